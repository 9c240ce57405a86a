// Draws a position: the board and both pockets.

/** @import { Color, Frame, Move, Places, Squares } from "./types.js" */
import { byId, closest, html, setText } from "./dom.js";
import { counted, other } from "./format.js";
import { codeOf, drawPiece, pieceName, roleName } from "./pieces.js";

/**
 * What a person may do. An origin is a square, or a pocket piece such as `N@`.
 * @typedef {object} MoveHints
 * @property {Color | null} color the side that they move
 * @property {Set<string>} origins
 * @property {string | null} selected
 * @property {Set<string>} targets
 */

/**
 * @typedef {object} MoveMarks
 * @property {boolean} premoving whether the hints are for a premove
 * @property {string | null} premove the one that waits, in UCI
 * @property {string | null} unconfirmed the square of a move that the server has yet to show
 * @property {Places | null} better the move that would have been better
 * @property {string | null} hint the origin of the move to find
 * @property {string | null} hintTarget where that move goes, if that is given away too
 */

/** @typedef {MoveHints & Partial<MoveMarks>} Marks */
/** @typedef {Omit<Frame, "move"> & { move: Squares | null }} Diagram */

const board = byId("board");
/** @type {Map<string, HTMLElement>} */
const squares = new Map();
/** @type {Color | null} */
let bottom = null;

/** @param {Color} color the side at the bottom */
function layOut(color) {
  bottom = color;
  const inOrder = (/** @type {string} */ all) =>
    color === "white" ? [...all] : [...all].reverse();
  const rows = inOrder("87654321").map((rank, row) => {
    const cells = inOrder("abcdefgh").map((file, column) => {
      const cell = html("div", {
        role: "gridcell",
        class: (row + column) % 2 ? "square dark" : "square light",
        tabindex: row === 6 && column === 4 ? "0" : "-1",
        "data-square": file + rank,
      });
      if (row === 7) cell.dataset.file = file;
      if (column === 0) cell.dataset.rank = rank;
      squares.set(file + rank, cell);
      return cell;
    });
    return html("div", { role: "row" }, ...cells);
  });
  board.replaceChildren(...rows);
  layOutPocket(byId("pocket-top"), other(color));
  layOutPocket(byId("pocket-bottom"), color);
}

/**
 * @param {HTMLElement} pocket
 * @param {Color} color
 */
function layOutPocket(pocket, color) {
  pocket.dataset.pocket = color;
  pocket.setAttribute("aria-label", `${color} pocket`);
  const slots = [..."PNBRQ"].map((letter) =>
    html(
      "button",
      { type: "button", class: "slot", "data-role": letter },
      drawPiece(codeOf(letter, color)),
      html("span", { class: "count" }),
    ),
  );
  pocket.replaceChildren(...slots);
}

/**
 * @param {Diagram} frame
 * @param {Color} orientation
 * @param {Marks} hints
 */
export function drawPosition(frame, orientation, hints) {
  if (orientation !== bottom) layOut(orientation);
  board.classList.toggle("premoving", Boolean(hints.premoving));
  for (const [name, cell] of squares) drawSquare(cell, name, frame, hints);
  drawPocket(byId("pocket-top"), other(orientation), frame, hints);
  drawPocket(byId("pocket-bottom"), orientation, frame, hints);
}

/**
 * @param {HTMLElement} cell
 * @param {string} name
 * @param {Diagram} frame
 * @param {Marks} hints
 */
function drawSquare(cell, name, { pieces, move, check }, hints) {
  const { origins, selected, targets, premoving, premove, unconfirmed, better } = hints;
  const premoved = premove?.includes(name) ?? false;
  const isBetter = better?.from === name || better?.to === name;
  const isHint = hints.hint === name || hints.hintTarget === name;
  const code = pieces[name] ?? "";
  if (cell.dataset.piece !== code) {
    cell.dataset.piece = code;
    cell.replaceChildren(code && drawPiece(code));
  }
  const dropped = move?.to === name && move.from === null;
  cell.classList.toggle("last", move?.to === name || move?.from === name);
  cell.classList.toggle("dropped", dropped);
  cell.classList.toggle("check", check === name);
  cell.classList.toggle("movable", origins.has(name));
  cell.classList.toggle("target", targets.has(name));
  cell.classList.toggle("premove", premoved);
  cell.classList.toggle("unconfirmed", unconfirmed === name);
  cell.classList.toggle("better", isBetter);
  cell.classList.toggle("hint", isHint);
  cell.setAttribute("aria-selected", String(selected === name));
  const label = [
    name,
    code ? pieceName(code) : "empty",
    check === name && "in check",
    move?.to === name && (dropped ? "just dropped" : "just moved"),
    targets.has(name) && (premoving ? "premove target" : "legal target"),
    premoved && "premove",
    unconfirmed === name && "not confirmed",
    isBetter && "better move",
    isHint && "hint",
  ];
  cell.setAttribute("aria-label", label.filter(Boolean).join(", "));
}

/**
 * @param {HTMLElement} pocket
 * @param {Color} color
 * @param {Diagram} frame
 * @param {Marks} hints
 */
function drawPocket(pocket, color, frame, hints) {
  for (const slot of pocket.querySelectorAll("button")) {
    const letter = slot.dataset.role ?? "";
    const count = frame.pockets[color][letter] ?? 0;
    const movable = hints.color === color && hints.origins.has(`${letter}@`);
    slot.dataset.count = String(count);
    slot.disabled = !movable;
    slot.classList.toggle("movable", movable);
    slot.classList.toggle("premove", movable && hints.premove?.slice(0, 2) === `${letter}@`);
    const isHint = movable && hints.hint === `${letter}@`;
    slot.classList.toggle("hint", isHint);
    const isBetter = frame.turn === color && hints.better?.from === `${letter}@`;
    slot.classList.toggle("better", isBetter);
    const pieces = counted(count, `${color} ${roleName(letter)}`);
    const label = [pieces, isHint && "hint", isBetter && "better move"];
    slot.setAttribute("aria-label", label.filter(Boolean).join(", "));
    slot.setAttribute("aria-pressed", String(movable && hints.selected === `${letter}@`));
    setText(slot.children[1], count ? String(count) : "");
  }
}

/**
 * Slides the piece of a move that has just been drawn, or lets a dropped one fall.
 * @param {Move} move
 */
export function animate({ from, to }) {
  const end = squares.get(to);
  if (!end || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const start = squares.get(from ?? "");
  const transform = start
    ? `translate(${start.offsetLeft - end.offsetLeft}px, ${start.offsetTop - end.offsetTop}px)`
    : "scale(1.7)";
  const frames = { transform: [transform, "none"], zIndex: [3, 3] };
  end.firstElementChild?.animate(frames, { duration: 170, easing: "ease-out" });
}

/**
 * Roving tabindex: makes this square the board's one tab stop, and focuses it.
 * @param {string} name
 */
export function focusSquare(name) {
  for (const [square, cell] of squares) cell.tabIndex = square === name ? 0 : -1;
  squares.get(name)?.focus();
}

/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

board.addEventListener("keydown", (event) => {
  const from = closest(event.target, "[data-square]")?.dataset.square;
  if (!from || !ARROWS[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  const sign = bottom === "white" ? 1 : -1;
  const codes = ARROWS[event.key].map((step, axis) => from.charCodeAt(axis) + sign * step);
  const to = String.fromCharCode(...codes);
  if (squares.has(to)) focusSquare(to);
});
