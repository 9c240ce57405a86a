// The viewer's own choices, kept in local storage where that is allowed.

import { byId, find } from "./dom.js";

const root = document.documentElement;
/** With storage blocked, a choice lasts until the page is left. @type {Map<string, string>} */
const unstored = new Map();

/** @param {string} key */
export function load(key) {
  try {
    return unstored.get(key) ?? localStorage.getItem(`dropmate.${key}`);
  } catch {
    return null;
  }
}

/** @type {(key: string, value: string) => void} */
export function save(key, value) {
  try {
    localStorage.setItem(`dropmate.${key}`, value);
  } catch {
    unstored.set(key, value);
  }
}

root.dataset.theme = load("theme") ?? "";
byId("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  save("theme", root.dataset.theme);
});

/**
 * Playing and watching each keep their own switches: a player starts with sound and without the
 * bot's thoughts, and a viewer the other way round.
 * @param {boolean} playable
 */
export function enableSwitches(playable) {
  const prefix = playable ? "play." : "";
  const thoughts = find("thoughts", HTMLInputElement);
  root.dataset.thoughts = load(`${prefix}thoughts`) ?? (playable ? "hidden" : "");
  thoughts.checked = root.dataset.thoughts !== "hidden";
  thoughts.addEventListener("change", () => {
    root.dataset.thoughts = thoughts.checked ? "" : "hidden";
    save(`${prefix}thoughts`, root.dataset.thoughts);
  });

  const sound = byId("sound");
  sound.hidden = false;
  sound.ariaPressed = load(`${prefix}sound`) ?? String(playable);
  sound.addEventListener("click", () => {
    sound.ariaPressed = String(!soundIsOn());
    save(`${prefix}sound`, sound.ariaPressed);
  });
}

export const soundIsOn = () => byId("sound").ariaPressed === "true";
