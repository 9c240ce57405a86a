// The panel beside the board: players, clocks and moves.

/** @import { Color, Frame, Game, Player, Review } from "./types.js" */
import { byId, find, html, setChildren, setText } from "./dom.js";
import {
  capitalize,
  clockText,
  lastPly,
  markedSan,
  other,
  playerName,
  resultText,
  terms,
  timeText,
} from "./format.js";
import { reviewedMoves } from "./review.js";

const LOW_TIME = 10_000;

/** @type {(orientation: Color) => [string, Color][]} */
const seats = (orientation) => [
  ["top", other(orientation)],
  ["bottom", orientation],
];

/**
 * @param {Game} game
 * @param {number} ply the one on the board
 * @param {Color} orientation
 * @param {{ playable: boolean, isOverdue: boolean }} state whether the page is in play mode, and
 * whether the person's move or takeback should have shown by now
 */
export function drawGamePanel(game, ply, orientation, { playable, isOverdue }) {
  // The sandbox's ratings mean nothing.
  const player = (/** @type {Color} */ color) =>
    playable && !game.imported ? { ...game[color], rating: null } : game[color];
  drawSeats({ white: player("white"), black: player("black") }, orientation);
  const details = [
    game.imported ? game.imported.date : terms(game, playable),
    game.level && (playable || game.level < 8) && levelText(game),
    game.rules === "strict" && "strict rules",
    !game.imported && game.arena,
  ];
  setText(byId("terms"), details.filter(Boolean).join(" · "));
  const overdue = `Not confirmed yet${game.clocks?.running ? ", and the clock runs" : ""}…`;
  setText(byId("state"), isOverdue ? overdue : stateText(game, ply, playable));
  byId("state").classList.toggle("overdue", isOverdue);
  const { move, turn: next } = game.frames[ply];
  setText(byId("spoken"), move ? `${capitalize(other(next))} played ${move.san}` : "");

  const [pgn, link] = ["pgn", "link"].map((id) => find(id, HTMLAnchorElement));
  pgn.hidden = !game.result || (Boolean(game.imported) && !reviewedMoves(game));
  pgn.href = `games/${game.id}/pgn`;
  link.hidden = !game.link;
  link.href = game.link ?? "";
  drawMoves(game.frames, ply, reviewedMoves(game));
}

/** @param {Game} game */
const levelText = ({ level, autoLevel }) => `level ${level}${autoLevel ? " (auto)" : ""}`;

/** @type {(players: Record<Color, Player>, orientation: Color) => void} */
export function drawSeats(players, orientation) {
  for (const [seat, color] of seats(orientation)) {
    const disc = html("span", { class: `disc ${color}` });
    setChildren(byId(`name-${seat}`), [disc, playerName(players[color])]);
  }
}

/** @type {(game: Game, ply: number, playable: boolean) => string} */
function stateText(game, ply, playable) {
  if (game.result) return resultText(game, playable);
  const toMove = `${capitalize(game.frames[ply].turn)} to move`;
  if (game.lastSeen !== null) return `${toMove} · last seen ${timeText(game.lastSeen)}`;
  const isYours = playable && game.frames[lastPly(game)].turn !== game.bot;
  if (ply === lastPly(game)) return isYours ? "Your move" : toMove;
  return `${toMove} here · ${isYours ? "the game awaits your move" : "the game has gone on"}`;
}

/**
 * Draws the clocks as they stood in the position on the board.
 * @param {Game} game
 * @param {number} ply
 * @param {Color} orientation
 * @param {number | null} lostAt when the bot was last heard, if it is unreachable
 * @returns {Color | null} the side whose clock is running low, in whatever position is shown
 */
export function drawClocks(game, ply, orientation, lostAt) {
  const now = lostAt ?? performance.now();
  const past = ply < lastPly(game);
  for (const [seat, color] of seats(orientation)) {
    const flagged = !past && game.flagged === color;
    const reading = (past ? null : liveClock(game, color, now)) ?? notedClock(game, color, ply);
    const left = flagged ? 0 : reading;
    const clock = byId(`clock-${seat}`);
    setText(clock, left === null ? "–" : clockText(left));
    clock.setAttribute("aria-label", `${color} clock`);
    clock.classList.toggle("running", !past && game.clocks?.running === color && lostAt === null);
    clock.classList.toggle("flagged", flagged);
    clock.classList.toggle("low", left !== null && left < LOW_TIME);
  }
  const running = game.clocks?.running;
  return running && (liveClock(game, running, now) ?? 0) < LOW_TIME ? running : null;
}

/** @type {(game: Game, color: Color, now: number) => number | null} */
function liveClock({ clocks, received }, color, now) {
  const elapsed = clocks?.running === color ? Math.max(0, now - received) : 0;
  return clocks && Math.max(0, clocks[color] - elapsed);
}

/** @type {(game: Game, color: Color, ply: number) => number | null} */
function notedClock({ frames }, color, ply) {
  const noted = frames.findLast(
    ({ turn, move }, index) => index <= ply && turn !== color && move?.clock,
  );
  // The clock does not run for a first move, so the clock after it is the clock at the start.
  const first = frames.slice(1, 3).find(({ turn }) => turn !== color);
  return (noted ?? first)?.move?.clock ?? null;
}

/** @type {(frames: Frame[], ply: number, reviewed: Review["moves"]) => void} */
export function drawMoves(frames, ply, reviewed) {
  const list = byId("moves");
  const cells = frames.flatMap(({ move, turn }, index) => {
    if (!move) return [];
    const attributes = { type: "button", tabindex: "-1", "data-ply": String(index) };
    const mistake = reviewed?.[index - 1].mistake;
    const button = html("button", attributes, markedSan(move.san, mistake));
    if (mistake) button.className = mistake.mark;
    if (index === ply) button.setAttribute("aria-current", "step");
    const number = html("span", { class: "number" }, String(move.number));
    if (turn === "black") return [number, button];
    return index === 1 ? [number, html("span", { class: "gap" }, "…"), button] : [button];
  });
  if (setChildren(list, cells)) scrollToCurrent();
}

function scrollToCurrent() {
  const list = byId("moves");
  const current = list.querySelector("[aria-current]");
  list.scrollTop = current instanceof HTMLElement ? current.offsetTop - list.clientHeight / 2 : 0;
}

new ResizeObserver(scrollToCurrent).observe(byId("moves"));
