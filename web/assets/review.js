// After a game: the bot's advice, and the review with the person's mistakes.

/** @import { Game, Mistake, Review, Squares } from "./types.js" */
import { byId, find, html, setChildren, setText, showError } from "./dom.js";
import { capitalize, lastPly, markedSan } from "./format.js";
import { request } from "./server.js";

const POLL_MS = 300;

/** By game. @type {Map<string, Review>} */
const reviews = new Map();

/**
 * One entry for each move, once the review is done.
 * @param {Game} game
 */
export const reviewedMoves = (game) => reviews.get(game.id)?.moves ?? null;

/**
 * What should have been played in the position at `ply`, if the move made there was a mistake.
 * @type {(game: Game, ply: number) => Squares | null}
 */
export const betterMove = (game, ply) =>
  reviewedMoves(game)?.[ply]?.mistake?.better ??
  (game.advice?.ply === ply ? game.advice.better : null);

/**
 * Has the server review a game, and follows its progress.
 * @param {Game} game
 * @param {() => void} redraw
 */
export async function startReview({ id }, redraw) {
  if (reviews.has(id)) return;
  reviews.set(id, { progress: 0, moves: null });
  try {
    for (;;) {
      redraw();
      reviews.set(id, await request(`play/${id}/review`, {}));
      if (reviews.get(id)?.moves) break;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  } catch (error) {
    reviews.delete(id);
    showError(error);
  }
  redraw();
  byId("review").scrollIntoView({ block: "nearest" });
}

/**
 * @param {Game} game
 * @param {number} ply the one on the board
 * @param {boolean} playable
 */
export function drawReview(game, ply, playable) {
  const review = reviews.get(game.id);
  const start = find("start-review", HTMLButtonElement);
  start.hidden = !playable || !game.result || lastPly(game) === 0 || Boolean(review?.moves);
  start.disabled = Boolean(review);
  setText(start, review ? `Reviewing ${Math.floor(100 * review.progress)}%` : "Review");

  byId("review").hidden = !game.advice && !review?.moves;
  const advice = byId("advice");
  advice.hidden = !game.advice;
  advice.dataset.before = String(game.advice?.ply ?? "");
  setText(byId("advice-text"), game.advice?.text ?? "");

  const mistakes = (review?.moves ?? []).flatMap(({ mistake }, before) =>
    mistake && game.frames[before].turn !== game.bot ? [{ mistake, before }] : [],
  );
  setText(byId("mistake-count"), review?.moves ? countText(mistakes.map((m) => m.mistake)) : "");
  const list = byId("mistakes");
  setChildren(
    list,
    mistakes.map(({ mistake, before }) => mistakeRow(game, before, mistake)),
  );
  for (const row of list.querySelectorAll("button")) {
    row.ariaCurrent = Number(row.dataset.before) === ply ? "step" : null;
  }
}

/** @param {Mistake[]} mistakes */
function countText(mistakes) {
  const plurals = { blunder: "blunders", mistake: "mistakes", inaccuracy: "inaccuracies" };
  const counts = Object.entries(plurals).flatMap(([mark, plural]) => {
    const count = mistakes.filter((mistake) => mistake.mark === mark).length;
    return count ? [`${count} ${count === 1 ? mark : plural}`] : [];
  });
  return counts.length ? `You made ${counts.join(", ")}` : "The review found no mistake of yours";
}

/** @type {(game: Game, before: number, mistake: Mistake) => HTMLElement} */
function mistakeRow({ frames }, before, mistake) {
  const { move } = frames[before + 1];
  const number = `${move?.number}${frames[before].turn === "white" ? "." : "…"}`;
  const best = mistake.line.split(" ")[1];
  return html(
    "button",
    { type: "button", "data-before": String(before) },
    html("b", { class: mistake.mark }, `${number} ${markedSan(move?.san ?? "", mistake)}`),
    ` ${capitalize(mistake.mark)}. ${best} was best.`,
  );
}
