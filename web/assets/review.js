// After a game: the bot's advice, and the review with its summaries and mistakes.

/** @import { Color, Game, Mistake, Places, Review } from "./types.js" */
import { byId, closest, find, html, setChildren, setText, showError } from "./dom.js";
import { lastPly, numberedSan, other } from "./format.js";
import { request } from "./server.js";

/** By game. @type {Map<string, Review>} */
const reviews = new Map();
/** The mistakes whose answers the person has found or asked for, each as `game:ply`. */
const revealed = new Set();
/** Whether a person plays here. Their own mistakes then keep their answers until they have tried. */
let playable = false;

export function hideAnswers() {
  playable = true;
}

/** @type {(game: Game, ply: number) => unknown} */
export const reveal = (game, ply) => revealed.add(`${game.id}:${ply}`);

/**
 * One entry for each move, once the review is done.
 * @param {Game} game
 */
export const reviewedMoves = (game) => reviews.get(game.id)?.moves ?? null;

/**
 * The side of the person at the page, if that is known.
 * @param {Game} game
 */
const ownSide = ({ imported, bot }) => (imported ? imported.player : playable ? other(bot) : null);

/** @type {(game: Game, ply: number) => boolean} */
const isListed = (game, ply) => [null, game.frames[ply].turn].includes(ownSide(game));

/** @type {(game: Game, ply: number) => boolean} */
const isHidden = (game, ply) =>
  playable && isListed(game, ply) && !revealed.has(`${game.id}:${ply}`);

/**
 * The person's mistakes, or else both sides', each with the ply of the position before it.
 * @param {Game} game
 */
export const listedMistakes = (game) =>
  (reviewedMoves(game) ?? []).flatMap(({ mistake }, ply) =>
    mistake && isListed(game, ply) ? [{ mistake, ply }] : [],
  );

/**
 * What should have been played in the position at `ply`, if that is to be shown.
 * @type {(game: Game, ply: number) => Places | null}
 */
export function betterMove(game, ply) {
  const moves = reviewedMoves(game);
  if (isHidden(game, ply)) return null;
  if (!moves) return game.advice?.ply === ply ? game.advice.better : null;
  return moves[ply]?.mistake?.better ?? null;
}

/**
 * What the review says of the move made in the position at `ply`, or else of the move before.
 * @type {(game: Game, ply: number) => string}
 */
export function reviewLine(game, ply) {
  const [last, next] = [ply - 1, ply].map((index) => reviewedMoves(game)?.[index]?.mistake);
  if (next) {
    const played = numberedSan(game, ply, next);
    if (isHidden(game, ply)) return `${played} came next. ${next.headline}`;
    return `Better than ${played}: ${next.line}`;
  }
  return last ? `${numberedSan(game, ply - 1, last)} ${last.headline} ${last.refutation}` : "";
}

/**
 * Waits for the server's review of a game. Each request waits a moment for it too.
 * @param {string} id
 * @param {(review: Review) => void} onProgress
 */
async function awaitReview(id, onProgress) {
  for (;;) {
    /** @type {Review} */
    const review = await request(`games/${id}/review`, {}, null);
    onProgress(review);
    if (review.moves) return;
  }
}

/**
 * Has the server review a game, unless that is in hand, and draws its progress.
 * @param {Game} game
 * @param {() => void} redraw
 * @returns {Promise<boolean>} whether this call brought the review
 */
export async function loadReview({ id }, redraw) {
  if (reviews.has(id)) return false;
  const show = (/** @type {Review} */ review) => {
    reviews.set(id, review);
    redraw();
  };
  try {
    show({ progress: 0, moves: null, summaries: null });
    await awaitReview(id, show);
    return true;
  } catch (error) {
    reviews.delete(id);
    showError(error);
    redraw();
    return false;
  }
}

/**
 * @param {Game} game
 * @param {number} ply the one on the board
 */
export function drawReview(game, ply) {
  const review = reviews.get(game.id);
  const isDone = Boolean(review?.moves);
  const start = find("start-review", HTMLButtonElement);
  start.hidden = !game.result || lastPly(game) === 0 || isDone;
  start.disabled = Boolean(review);
  setText(start, review ? progressText(review.progress) : "Review");
  byId("pgn").dataset.reviewed = isDone ? game.id : "";

  byId("review").hidden = !game.advice && !isDone;
  const advice = byId("advice");
  advice.hidden = !game.advice || isDone;
  advice.dataset.before = String(game.advice?.ply ?? "");
  setText(byId("advice-text"), adviceText(game));

  /** @param {Color} color */
  const summary = (color) => {
    const name = color === ownSide(game) ? "You" : game[color].name;
    return html("p", {}, html("bdi", {}, name), `: ${review?.summaries?.[color]}`);
  };
  setChildren(byId("summaries"), isDone ? [summary("white"), summary("black")] : []);
  const rows = listedMistakes(game).map((found) => mistakeRow(game, found.ply, found.mistake));
  setChildren(byId("mistakes"), rows);
  for (const row of byId("mistakes").querySelectorAll("li")) {
    row.ariaCurrent = Number(row.dataset.before) === ply ? "step" : null;
  }
}

/** @param {Game} game */
function adviceText(game) {
  if (!game.advice) return "";
  const { ply, played, text } = game.advice;
  if (!isHidden(game, ply)) return text;
  return `The game turned at ${played}. Press Review to try again, or here for the answer.`;
}

/** @param {number | null} progress */
const progressText = (progress) =>
  progress === null ? "Waiting to review…" : `Reviewing ${Math.floor(100 * progress)}%`;

/** @type {(game: Game, ply: number, mistake: Mistake) => HTMLElement} */
function mistakeRow(game, ply, mistake) {
  const hasTurned = reviews.get(game.id)?.turnedAt === ply;
  const verdict = html(
    "button",
    { type: "button", class: "verdict" },
    html("b", { class: mistake.mark }, numberedSan(game, ply, mistake)),
    ` ${mistake.headline}${hasTurned ? " The game turned here." : ""}`,
  );
  const row = html("li", { "data-before": String(ply) }, verdict);
  if (isHidden(game, ply)) {
    row.append(
      html("button", { type: "button", "data-action": "retry" }, "Try again"),
      html("button", { type: "button", "data-action": "reveal" }, "Answer"),
    );
  } else {
    verdict.append(html("small", {}, `Better: ${mistake.line}`));
    if (mistake.refutation) verdict.append(html("small", {}, `Punished by ${mistake.refutation}`));
  }
  return row;
}

// A restart empties the server's reviews, and the download must still hold the one that is shown.
byId("pgn").addEventListener("click", (event) => {
  const { reviewed } = byId("pgn").dataset;
  if (!reviewed) return;
  event.preventDefault();
  const file = html("a", { href: `games/${reviewed}/pgn`, download: "" });
  awaitReview(reviewed, () => {}).then(() => file.click(), showError);
});

/** @param {(ply: number, action: string | undefined) => void} choose */
export function onMistakeChosen(choose) {
  byId("review").addEventListener("click", ({ target }) => {
    const ply = closest(target, "[data-before]")?.dataset.before;
    if (ply) choose(Number(ply), closest(target, "[data-action]")?.dataset.action);
  });
}
