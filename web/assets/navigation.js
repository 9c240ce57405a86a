// Stepping through a game: with the buttons and keys, or by a click on a move or the graph.

import { byId, closest, find } from "./dom.js";

/**
 * @param {(to: (ply: number) => number) => void} step goes to another ply
 * @param {() => void} flip
 * @param {(event: MouseEvent) => void} onGraphClick
 */
export function enableNavigation(step, flip, onGraphClick) {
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
    const taken =
      event.defaultPrevented || closest(event.target, "input[type=text], select, dialog");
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
  find("graph", SVGSVGElement).addEventListener("click", onGraphClick);
}
