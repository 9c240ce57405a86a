// The overview of the bot: its state, its queue, its arenas, and the lists of games.

/** @import { Arena, GameHeader, Overview } from "./types.js" */
import { byId, html, setChildren, setText } from "./dom.js";
import {
  capitalize,
  dateText,
  minuteText,
  opponent,
  personsResult,
  playerName,
  resultsText,
  terms,
  timeText,
} from "./format.js";

const PERSONS_TONE = { won: "lost", lost: "won", drawn: "drawn", aborted: "aborted" };

/**
 * @param {Overview | null} overview
 * @param {number | null} lostAt when the page's event stream went down, by `performance.now()`
 */
export function drawStatus(overview, lostAt) {
  const reachable = lostAt === null;
  document.body.classList.toggle("stale", !reachable);
  setChildren(byId("notices"), notices(overview, lostAt));
  setText(
    byId("live-title"),
    reachable && overview?.connected ? "Playing now" : "Last seen playing",
  );
  const known = overview?.connected ? "No game is running." : "No game is known to be running.";
  byId("live").dataset.empty = known;
  const title = [!reachable && "Unreachable", !overview?.play && overview?.account, "dropmate"];
  document.title = title.filter(Boolean).join(" · ");
  const [tone, text] = connection(overview, reachable);
  byId("connection").dataset.tone = tone;
  setText(byId("connection"), text);
  if (!overview) return;
  const { account, slots, lag, results, queue, arenas } = overview;
  setText(byId("account"), account ?? "The bot");
  const extra = slots.correspondence ? ` + ${slots.correspondence} corr.` : "";
  setText(byId("slots"), `${slots.used} of ${slots.limit}${extra}`);
  setText(byId("lag"), lag === null ? "–" : `${lag} ms`);
  setText(byId("waiting"), String(queue.length));
  setText(byId("results"), resultsText(results, false));
  setText(
    byId("history-title"),
    overview.play ? "Your games against the bot" : "The bot's results",
  );
  byId("queue-card").hidden = queue.length === 0;
  const rows = queue.map((entry) =>
    html("li", { class: "row" }, playerName(entry.challenger), html("small", {}, terms(entry))),
  );
  setChildren(byId("queue"), rows);
  byId("arena-card").hidden = arenas.length === 0;
  setChildren(byId("arenas"), arenas.map(arenaRow));
}

/** @param {Arena} arena */
function arenaRow({ name, link, timeControl, starts, ends, joined }) {
  const hasBegun = joined || starts <= Date.now();
  const when = hasBegun ? `until ${minuteText(ends)}` : `from ${minuteText(starts)}`;
  const row = html(
    "a",
    { class: "row", href: link, target: "_blank", rel: "noreferrer" },
    html("bdi", { class: "arena" }, name),
    html("small", {}, `${timeControl} · ${when}`),
    html("span", { class: joined ? "badge live" : "badge" }, joined ? "Joined" : "Waiting"),
  );
  return html("li", {}, row);
}

/** @type {(overview: Overview | null, reachable: boolean) => [tone: string, text: string]} */
function connection(overview, reachable) {
  if (!reachable) return ["bad", "Bot unreachable"];
  if (!overview) return ["warning", "Connecting…"];
  if (!overview.connected) return ["bad", "Not connected"];
  if (overview.stopping) return ["warning", "Stopping"];
  if (overview.paused) return ["warning", "Paused"];
  return ["good", "Connected"];
}

/** @type {(overview: Overview | null, lostAt: number | null) => HTMLElement[]} */
function notices(overview, lostAt) {
  /** @type {(tone: string, headline: string, ...detail: (string | HTMLElement)[]) => HTMLElement} */
  const notice = (tone, headline, ...detail) =>
    html("p", { class: tone }, html("b", {}, headline), " ", ...detail);
  if (lostAt !== null) {
    const time = timeText(performance.timeOrigin + lostAt);
    const detail = `The page has not been live since ${time}, and keeps trying.`;
    return [notice("bad", "The bot cannot be reached.", detail)];
  }
  if (overview?.play) {
    const { archiveError } = overview;
    return archiveError ? [notice("bad", "Your games cannot be saved.", archiveError)] : [];
  }
  const resume = "It finishes its games and takes no new ones until “dropmate resume”.";
  return [
    overview?.offlineSince &&
      notice(
        "bad",
        "The bot is not connected to Lichess.",
        `It has not been since ${timeText(overview.offlineSince)}, and keeps trying.`,
      ),
    overview?.archiveError &&
      notice("bad", "The archive cannot be written.", overview.archiveError),
    overview?.paused && notice("warning", "The bot is paused.", resume),
    overview?.unlisted &&
      notice(
        "warning",
        "Lichess does not list this bot.",
        "Log in as the bot, and ",
        html("a", { href: overview.unlisted.link, rel: "noreferrer" }, "give it a biography"),
        `, such as “${overview.unlisted.biography}”`,
      ),
  ].flatMap((element) => element || []);
}

/**
 * @param {HTMLElement} list
 * @param {(GameHeader & { lastSeen?: number | null })[]} games
 * @param {{ shown: string, playable: boolean, stale: boolean }} page `shown` is the id of the game
 * on the board
 */
export function drawGameList(list, games, { shown, playable, stale }) {
  /** @type {(game: (typeof games)[number]) => HTMLElement} */
  const row = (game) => {
    const player = playable ? { ...game[game.bot], rating: null } : opponent(game);
    const ended = game.ended === null ? "" : ` · ${new Date(game.ended).toLocaleString()}`;
    const running = game.lastSeen ? timeText(game.lastSeen) : stale ? "" : "Live";
    const label = game.result ? outcome(game, playable) : running;
    const tone = playable && game.result ? PERSONS_TONE[game.result] : game.result;
    const link = html(
      "a",
      { class: "row", href: `#${game.id}`, title: game.ending + ended },
      playerName(player),
      html(
        "small",
        {},
        terms(game, playable),
        game.ended === null ? "" : ` · ${dateText(game.ended)}`,
      ),
      html("span", { class: `badge ${tone ?? (game.lastSeen ? "unheard" : "live")}` }, label),
    );
    if (game.arena) link.append(html("small", { class: "note" }, html("bdi", {}, game.arena)));
    if (game.whyLost && !playable) {
      const title = "Scores are from the bot's side";
      link.append(html("small", { class: "note why-lost", title }, capitalize(game.whyLost)));
    }
    if (game.id === shown) link.setAttribute("aria-current", "true");
    return html("li", {}, link);
  };
  setChildren(list, games.map(row));
}

/** @type {(game: GameHeader, playable: boolean) => string} */
function outcome({ result, ratingDiff }, playable) {
  if (playable && (result === "won" || result === "lost")) return personsResult(result);
  const change = ratingDiff?.toLocaleString([], { signDisplay: "always" });
  return [capitalize(result ?? ""), change].filter(Boolean).join(" ");
}
