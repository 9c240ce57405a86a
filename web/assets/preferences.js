// The viewer's own choices, kept in local storage where that is allowed.

import { byId, find } from "./dom.js";

const root = document.documentElement;

/** @param {string} key */
function load(key) {
  try {
    return localStorage.getItem(`dropmate.${key}`);
  } catch {
    return null;
  }
}

/** @type {(key: string, value: string) => void} */
function save(key, value) {
  root.dataset[key] = value;
  try {
    localStorage.setItem(`dropmate.${key}`, value);
  } catch {
    // With storage blocked, the choice lasts until the page is left.
  }
}

for (const key of ["theme", "thoughts"]) root.dataset[key] = load(key) ?? "";

byId("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  save("theme", (root.dataset.theme || system) === "dark" ? "light" : "dark");
});

const thoughts = find("thoughts", HTMLInputElement);
thoughts.checked = root.dataset.thoughts !== "hidden";
thoughts.addEventListener("change", () => save("thoughts", thoughts.checked ? "" : "hidden"));
