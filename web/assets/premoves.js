// What may be entered during the bot's turn. Only the way a piece moves counts: its path may be
// clear by then, and its target may hold an enemy. The server's legal moves have the last word.

/** @import { Color, Frame } from "./types.js" */

const SQUARES = [..."abcdefgh"].flatMap((file) => [..."12345678"].map((rank) => file + rank));

/**
 * Whether a piece moves so many files to either side, and so many ranks forwards.
 * @type {Record<string, (files: number, ranks: number) => boolean>}
 */
const PATTERNS = {
  P: (files, ranks) => files <= 1 && ranks === 1,
  N: (files, ranks) => files * Math.abs(ranks) === 2,
  B: (files, ranks) => files === Math.abs(ranks),
  R: (files, ranks) => files === 0 || ranks === 0,
  Q: (files, ranks) => PATTERNS.B(files, ranks) || PATTERNS.R(files, ranks),
  K: (files, ranks) => files <= 1 && Math.abs(ranks) <= 1,
};

/**
 * Every premove and pre-drop of `color`, in UCI.
 * @param {Pick<Frame, "pieces" | "pockets">} frame
 * @param {Color} color
 */
export function premoves({ pieces, pockets }, color) {
  /** From 1 to 8, counted from the mover's own side. */
  const rankOf = (/** @type {string} */ square) =>
    color === "white" ? Number(square[1]) : 9 - Number(square[1]);
  /** The upper-case letter of the mover's piece there, or "". */
  const own = (/** @type {string} */ square) =>
    (color === "white" ? /^[A-Z]/ : /^[a-z]/).exec(pieces[square] ?? "")?.[0].toUpperCase() ?? "";

  /** @type {(from: string, to: string) => string[]} */
  const between = (from, to) => {
    const role = own(from);
    const files = Math.abs(to.charCodeAt(0) - from.charCodeAt(0));
    const ranks = rankOf(to) - rankOf(from);
    const doubleStep = role === "P" && rankOf(from) === 2 && files === 0 && ranks === 2;
    const atHome = role === "K" && from[0] === "e" && rankOf(from) === 1;
    const castles =
      atHome &&
      ranks === 0 &&
      "acgh".includes(to[0]) &&
      own((to < from ? "a" : "h") + to[1]) === "R";
    if (from === to || !(PATTERNS[role](files, ranks) || doubleStep || castles)) return [];
    const promotions = role === "P" && rankOf(to) === 8 ? [..."qnrb"] : [""];
    return promotions.map((letter) => from + to + letter);
  };
  const moves = SQUARES.filter(own).flatMap((from) => SQUARES.flatMap((to) => between(from, to)));

  const held = Object.keys(pockets[color]).filter((role) => pockets[color][role] > 0);
  const drops = held.flatMap((role) =>
    SQUARES.filter((to) => !own(to) && !(role === "P" && "18".includes(to[1]))).map(
      (to) => `${role}@${to}`,
    ),
  );
  return [...moves, ...drops];
}
