// Formats names, clocks, speeds and results for display.

/** @import { Color, Evaluation, Game, GameHeader, Mistake, Player } from "./types.js" */
import { html } from "./dom.js";

/** @type {(color: Color) => Color} */
export const other = (color) => (color === "white" ? "black" : "white");

/** @param {Game} game */
export const lastPly = (game) => game.frames.length - 1;

const SUFFIXES = { inaccuracy: "?!", mistake: "?", blunder: "??" };

/** @type {(san: string, mistake?: Mistake | null) => string} */
export const markedSan = (san, mistake) => san + (mistake ? SUFFIXES[mistake.mark] : "");

/**
 * The move made in the position at `ply`, as in "12… Qh5??".
 * @type {(game: Game, ply: number, mistake?: Mistake | null) => string}
 */
export function numberedSan({ frames }, ply, mistake) {
  const { move } = frames[ply + 1];
  const dots = frames[ply].turn === "white" ? "." : "…";
  return `${move?.number}${dots} ${markedSan(move?.san ?? "", mistake)}`;
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string | null} score as PGN writes it */
export const scoreText = (score) => score?.replaceAll("1/2", "½").replace("-", "–") ?? "No result";

/** @param {string} word */
export const capitalize = (word) => word.charAt(0).toUpperCase() + word.slice(1);

/**
 * @param {{ timeControl: string, rated: boolean }} game
 * @param {boolean} playable whether the page is in play mode, where no game is rated
 */
export const terms = ({ timeControl, rated }, playable = false) =>
  playable ? timeControl : `${timeControl} · ${rated ? "rated" : "casual"}`;

/** @param {GameHeader} game */
export const opponent = (game) => game[other(game.bot)];

/** @param {Player} player */
export function playerName({ name, title, rating }) {
  return html(
    "span",
    { class: "who" },
    title ? html("span", { class: "title" }, `${title} `) : "",
    html("bdi", { class: "name" }, name),
    rating === null ? "" : html("span", { class: "rating" }, ` ${rating}`),
  );
}

/** @param {number} milliseconds */
export function clockText(milliseconds) {
  const seconds = Math.floor(milliseconds / 1000);
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(seconds / unit));
  const two = (/** @type {number} */ count) => String(count % 60).padStart(2, "0");
  if (days > 0) return `${days}d ${hours % 24}h`;
  if (hours > 0) return `${hours}:${two(minutes)}:${two(seconds)}`;
  const tenths = seconds < 10 ? `.${Math.floor(milliseconds / 100) % 10}` : "";
  return `${minutes}:${two(seconds)}${tenths}`;
}

/** @param {number} nodes a second */
export function speedText(nodes) {
  if (nodes >= 1e6) return `${(nodes / 1e6).toFixed(1)} Mn/s`;
  return nodes >= 1e3 ? `${Math.round(nodes / 1e3)} kn/s` : `${nodes} n/s`;
}

/**
 * Logistic scale for the evaluation bar and graph: White's share, from 0 to 1. It is flat because
 * crazyhouse scores swing widely.
 * @param {Evaluation} evaluation
 */
export const whiteShare = ({ pawns }) => 1 / (1 + Math.exp(-pawns / 3.5));

/**
 * @param {{ won: number, drawn: number, lost: number }} results the bot's
 * @param {boolean} playable whether to word them from the side of the person who plays it
 */
export function resultsText({ won, drawn, lost }, playable) {
  const counts = playable ? [lost, drawn, won] : [won, drawn, lost];
  const [wins, draws, losses] = counts.map((count) => count.toLocaleString());
  return `${wins} won · ${draws} drawn · ${losses} lost`;
}

/** @param {"won" | "lost"} result the bot's */
export const personsResult = (result) => (result === "won" ? "You lost" : "You won");

/**
 * The day, with the year unless it is this one.
 * @param {number} time milliseconds since the epoch
 */
export function dateText(time) {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString([], { year, month: "short", day: "numeric" });
}

/**
 * The time of day, with the day unless it is today.
 * @param {number} time milliseconds since the epoch
 * @param {"medium" | "short"} timeStyle
 */
export function timeText(time, timeStyle = "medium") {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return `${isToday ? "" : `${dateText(time)}, `}${date.toLocaleTimeString([], { timeStyle })}`;
}

/** @param {number} time milliseconds since the epoch */
export const minuteText = (time) => timeText(time, "short");

/**
 * @param {Game} game a finished one
 * @param {boolean} playable
 */
export function resultText(game, playable) {
  if (game.imported) return scoreText(game.imported.score);
  const { result, winner, bot, ending } = game;
  if (result === "aborted") return "Game aborted";
  if (!winner) return `½–½ · ${ending}`;
  const verdict = playable
    ? personsResult(winner === bot ? "won" : "lost")
    : `${capitalize(winner)} wins`;
  return `${winner === "white" ? "1–0" : "0–1"} · ${verdict} · ${ending}`;
}
