// Stepping through a game: with the buttons and keys, or by a click on a move, a mistake or the graph.

/** @import { Game } from "./types.js" */
import { plyAt } from "./analysis.js";
import { byId, closest, find } from "./dom.js";

/**
 * @param {(to: (ply: number, game: Game) => number) => void} step goes to another ply
 * @param {() => void} flip
 */
export function enableNavigation(step, flip) {
  /** @type {[button: string, key: string, action: () => void][]} */
  const commands = [
    ["step-first", "Home", () => step(() => 0)],
    ["step-back", "ArrowLeft", () => step((ply) => ply - 1)],
    ["step-on", "ArrowRight", () => step((ply) => ply + 1)],
    ["step-last", "End", () => step(() => Infinity)],
    ["flip", "f", flip],
  ];
  for (const [button, , action] of commands) byId(button).addEventListener("click", action);
  addEventListener("keydown", (event) => {
    const taken = event.defaultPrevented || closest(event.target, "input[type=text], dialog");
    const command = commands.find(([, key]) => key === event.key);
    if (!command || taken || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    command[2]();
  });
  // A click leaves the arrow keys to the move list; the board gets them once it is tabbed to.
  byId("board").addEventListener("mousedown", (event) => event.preventDefault());

  byId("moves").addEventListener("click", (event) => {
    const ply = closest(event.target, "[data-ply]")?.dataset.ply;
    if (ply) step(() => Number(ply));
  });
  byId("review").addEventListener("click", (event) => {
    const ply = closest(event.target, "[data-before]")?.dataset.before;
    if (!ply) return;
    step(() => Number(ply));
    // On a phone the list is far below, and a position cannot be read without its pockets.
    for (const part of ["board", "pocket-top"]) byId(part).scrollIntoView({ block: "nearest" });
  });
  find("graph", SVGSVGElement).addEventListener("click", (event) => {
    step((_, game) => plyAt(game, event));
  });
}
