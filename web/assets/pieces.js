// The pieces, drawn for dropmate on a square of 100 units. The style sheet colours them.

import { svg } from "./dom.js";

/** @type {(x: number, y: number, r: number) => string} */
const ball = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;

/** @type {(y: number, width: number, height: number) => string} */
const band = (y, width, height) => {
  const [r, flat] = [height / 2, width - height];
  return `M${50 - flat / 2} ${y}h${flat}a${r} ${r} 0 0 1 0 ${height}h${-flat}a${r} ${r} 0 0 1 0 ${-height}z`;
};

/** @param {number} width */
const foot = (width) => `M${50 - width / 2} 89v-4q0-7 7-7h${width - 14}q7 0 7 7v4z`;

/**
 * `body` is painted back to front; `lines` are engraved on it.
 * @type {Record<string, { name: string, body: string[], lines: string }>}
 */
const PIECES = {
  P: {
    name: "pawn",
    body: [
      "M42 50c0 13-4 21-11 28h38c-7-7-11-15-11-28z",
      ball(50, 32, 13),
      band(43, 32, 8),
      foot(50),
    ],
    lines: "",
  },
  N: {
    name: "knight",
    body: [
      "M30 78c0-12 8-17 15-24 2-2 4-5 3-9-4 5-9 6-14 8-3 2-4 6-8 7-5 1-12-4-12-9 0-4 5-9 8-15" +
        " 2-5 5-10 12-15l1-11 10 8c23 0 35 20 31 60z",
      foot(60),
    ],
    lines: `M53 26c12 5 17 20 15 44M21 50l1-1${ball(35, 33, 1.2)}`,
  },
  B: {
    name: "bishop",
    body: [
      "M41 65c0 6-4 10-10 13h38c-6-3-10-7-10-13z",
      "M50 18c11 8 19 17 19 28 0 6-3 11-7 14H38c-4-3-7-8-7-14 0-11 8-20 19-28z",
      ball(50, 14, 5),
      band(59, 36, 8),
      foot(56),
    ],
    lines: "M57 33l-8 13",
  },
  R: {
    name: "rook",
    body: [
      "M35 39l-3 32h36l-3-32z",
      "M26 15h12v9h6v-9h12v9h6v-9h12v17l-9 8H35l-9-8z",
      band(70, 46, 8),
      foot(58),
    ],
    lines: "",
  },
  Q: {
    name: "queen",
    body: [
      "M29 71L14 31l19 20-2-30 13 27 6-32 6 32 13-27-2 30 19-20-15 40z",
      ball(13, 28, 5),
      ball(30, 18, 5),
      ball(50, 13, 5),
      ball(70, 18, 5),
      ball(87, 28, 5),
      band(70, 48, 8),
      foot(60),
    ],
    lines: "M35 63q15-5 30 0",
  },
  K: {
    name: "king",
    body: [
      "M46.5 6h7v7h7v7h-7v12h-7V20h-7v-7h7z",
      "M30 71c-3-9-15-14-15-25 0-15 22-18 35-2 13-16 35-13 35 2 0 11-12 16-15 25z",
      "M50 28c6 0 10 5 10 11 0 8-7 14-10 24-3-10-10-16-10-24 0-6 4-11 10-11z",
      band(70, 48, 8),
      foot(60),
    ],
    lines: "M25 47q0-7 8-5M75 47q0-7-8-5",
  },
};

/** @param {string} letter in either case */
export const roleName = (letter) => PIECES[letter.toUpperCase()].name;

/** @param {string} code as in `Frame.pieces` */
export const colorOf = (code) => (code[0] === code[0].toUpperCase() ? "white" : "black");

/** @type {(letter: string, color: string) => string} */
export const codeOf = (letter, color) =>
  color === "white" ? letter.toUpperCase() : letter.toLowerCase();

/** @param {string} code */
export const pieceName = (code) =>
  `${colorOf(code)} ${roleName(code[0])}${code.endsWith("~") ? ", promoted" : ""}`;

/** @param {string} code */
export function drawPiece(code) {
  const { body, lines } = PIECES[code[0].toUpperCase()];
  return svg(
    "svg",
    { class: `piece ${colorOf(code)}`, viewBox: "0 0 100 100", "aria-hidden": "true" },
    ...body.map((d) => svg("path", { d })),
    lines && svg("path", { class: "lines", d: lines }),
    code.endsWith("~") ? svg("path", { class: "promoted", d: ball(84, 83, 9) }) : "",
  );
}
