// The overview of the bot: its state, its queue, and the lists of games.

/** @import { Game, GameHeader, Overview } from "./types.js" */
import { byId, html, setChildren, setText } from "./dom.js";
import { capitalize, opponent, playerName, terms } from "./format.js";

/**
 * @param {Overview | null} overview
 * @param {boolean} reachable whether the page's event stream is up
 */
export function drawStatus(overview, reachable) {
  const [tone, text] = connection(overview, reachable);
  byId("connection").dataset.tone = tone;
  setText(byId("connection"), text);
  if (!overview) return;
  const { account, slots, lag, results, queue } = overview;
  document.title = account ? `${account} · dropmate` : "dropmate";
  setText(byId("account"), account ?? "The bot");
  const extra = slots.correspondence ? ` + ${slots.correspondence} corr.` : "";
  setText(byId("slots"), `${slots.used} of ${slots.limit}${extra}`);
  setText(byId("lag"), lag === null ? "–" : `${lag} ms`);
  setText(byId("waiting"), String(queue.length));
  setText(byId("results"), `${results.won} won · ${results.drawn} drawn · ${results.lost} lost`);
  byId("queue-card").hidden = queue.length === 0;
  const rows = queue.map((entry) =>
    html("li", { class: "row" }, playerName(entry.challenger), html("small", {}, terms(entry))),
  );
  setChildren(byId("queue"), rows);
}

/**
 * @param {Overview | null} overview
 * @param {boolean} reachable
 */
function connection(overview, reachable) {
  if (!overview || !reachable) return ["bad", "Bot unreachable"];
  if (!overview.connected) return ["bad", "Not connected"];
  if (overview.stopping) return ["warning", "Stopping"];
  return ["good", overview.play ? "Sandbox" : "Connected"];
}

/**
 * @param {Game[]} live
 * @param {GameHeader[]} recent
 * @param {string | null} shown the id of the game on the board
 * @param {boolean} playable
 */
export function drawLists(live, recent, shown, playable) {
  /** @type {(game: GameHeader) => HTMLElement} */
  const row = (game) => {
    const when = new Date(game.started).toLocaleDateString([], { month: "short", day: "numeric" });
    const player = playable ? { ...opponent(game), rating: null } : opponent(game);
    const link = html(
      "a",
      { class: "row", href: `#${game.id}`, title: game.ending },
      playerName(player),
      html("small", {}, game.result ? `${terms(game)} · ${when}` : terms(game)),
      html("span", { class: `badge ${game.result ?? "live"}` }, badge(game, playable)),
    );
    if (game.id === shown) link.setAttribute("aria-current", "true");
    return html("li", {}, link);
  };
  setChildren(byId("live"), live.map(row));
  setChildren(byId("recent"), recent.map(row));
}

/** @type {(game: GameHeader, playable: boolean) => string} */
function badge({ result }, playable) {
  const decided = result === "won" || result === "lost";
  return playable && decided ? `Bot ${result}` : capitalize(result ?? "live");
}
