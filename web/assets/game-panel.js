// The panel beside the board: players, clocks and moves.

/** @import { Color, Game } from "./types.js" */
import { byId, find, html, setChildren, setText } from "./dom.js";
import {
  capitalize,
  clockText,
  markedSan,
  other,
  playerName,
  resultText,
  terms,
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
 * @param {boolean} playable whether the page is in play mode
 */
export function drawGamePanel(game, ply, orientation, playable) {
  for (const [seat, color] of seats(orientation)) {
    // The sandbox's ratings mean nothing.
    const player = playable ? { ...game[color], rating: null } : game[color];
    setChildren(byId(`name-${seat}`), [
      html("span", { class: `disc ${color}` }),
      playerName(player),
    ]);
  }
  const details = [
    terms(game),
    (playable || game.level < 8) && `level ${game.level}`,
    game.rules === "strict" && "strict rules",
  ];
  setText(byId("terms"), details.filter(Boolean).join(" · "));
  const { turn } = game.frames[game.frames.length - 1];
  const prompt = playable && turn !== game.bot ? "Your move" : `${capitalize(turn)} to move`;
  setText(byId("state"), game.result ? resultText(game, playable) : prompt);
  const { move, turn: next } = game.frames[ply];
  setText(byId("spoken"), move ? `${capitalize(other(next))} played ${move.san}` : "");

  const [pgn, link] = ["pgn", "link"].map((id) => find(id, HTMLAnchorElement));
  pgn.hidden = !game.result;
  pgn.href = `games/${game.id}/pgn`;
  link.hidden = !game.link;
  link.href = game.link ?? "";
  drawMoves(game, ply);
}

/**
 * @param {Game} game
 * @param {number} ply
 * @param {Color} orientation
 * @param {number | null} lostAt when the bot was last heard, if it is unreachable
 * @returns {Color | null} the side whose clock is running low
 */
export function drawClocks(game, ply, orientation, lostAt) {
  const now = lostAt ?? performance.now();
  const past = game.result !== null && ply < game.frames.length - 1;
  let hurried = null;
  for (const [seat, color] of seats(orientation)) {
    const running = game.clocks?.running === color;
    const noted = game.frames.findLast(
      ({ turn, move }, index) => index <= ply && turn !== color && move?.clock,
    );
    // The clock does not run for a first move, so the clock after it is the clock at the start.
    const first = game.frames.slice(1, 3).find(({ turn }) => turn !== color);
    const reading = (past ? null : game.clocks?.[color]) ?? (noted ?? first)?.move?.clock ?? null;
    const flagged = !past && game.flagged === color;
    const time = flagged ? 0 : reading;
    const left =
      time === null ? null : Math.max(0, time - (running ? Math.max(0, now - game.received) : 0));
    const clock = byId(`clock-${seat}`);
    setText(clock, left === null ? "–" : clockText(left));
    clock.setAttribute("aria-label", `${color} clock`);
    clock.classList.toggle("running", running && lostAt === null);
    clock.classList.toggle("flagged", flagged);
    const low = left !== null && left < LOW_TIME;
    clock.classList.toggle("low", low);
    if (low && running) hurried = color;
  }
  return hurried;
}

/**
 * @param {Game} game
 * @param {number} ply
 */
function drawMoves(game, ply) {
  const list = byId("moves");
  const cells = game.frames.flatMap(({ move, turn }, index) => {
    if (!move) return [];
    const attributes = { type: "button", tabindex: "-1", "data-ply": String(index) };
    const mistake = reviewedMoves(game)?.[index - 1].mistake;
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
