// Starting a game: the new-game dialog, and rematches.

/** @import { Game } from "./types.js" */
import { byId, errorText, find, setText } from "./dom.js";
import { other } from "./format.js";
import { load, save } from "./preferences.js";
import { request } from "./server.js";

/** The fields that the browser remembers. A position is for the games in hand only. */
const REMEMBERED = ["color", "clock", "minutes", "increment", "level", "finer", "rules"];
/** The server gives the bot a minute to come to the board. */
const JOIN_MS = 70_000;

const dialog = find("setup", HTMLDialogElement);
const form = find("setup-form", HTMLFormElement);
const position = find("setup-position", HTMLDetailsElement);
const ownClock = find("own-clock", HTMLFieldSetElement);
const ownLevel = find("own-level", HTMLFieldSetElement);

/** Whether a new game has been asked for. A second would resign the first. */
let starting = false;
/** Whether the position in the form came from a game, rather than from the person. */
let playingOn = false;

/** @param {string} name */
function field(name) {
  const found = form.elements.namedItem(name);
  if (found instanceof RadioNodeList || found instanceof HTMLInputElement) return found;
  throw new Error(`the form has no field ${name}`);
}

/** @param {string} rules the rule set to offer first */
export function enableNewGame(rules) {
  for (const radio of form.querySelectorAll("input[name=rules]")) {
    radio.toggleAttribute("checked", radio.getAttribute("value") === rules);
  }
  byId("new-game").hidden = false;
}

/**
 * Opens the dialog with the person's last choices.
 * @param {Record<string, string>} [preset] values by field that take their place this time
 */
export function openSetup(preset = {}) {
  const typed = playingOn ? "" : field("fen").value;
  position.open = Boolean(preset.fen) || (position.open && !playingOn);
  playingOn = Boolean(preset.fen);
  form.reset();
  field("fen").value = preset.fen ?? typed;
  for (const name of REMEMBERED) {
    field(name).value = preset[name] ?? load(`setup.${name}`) ?? field(name).value;
  }
  showDependentFields();
  setText(byId("setup-error"), "");
  byId("setup-warning").hidden = !byId("live").hasChildNodes();
  dialog.showModal();
}

/**
 * Opens the dialog for a game from one of this game's positions, on the same side.
 * @type {(game: Game, ply: number) => void}
 */
export function playOn({ frames, bot, level, rules, imported }, ply) {
  const { fen, turn } = frames[ply];
  const color = imported ? (imported.player ?? turn) : other(bot);
  openSetup({ fen: fen ?? "", color, rules, ...(level && levelFields(level)) });
}

/** @type {(level: number) => Record<string, string>} */
const levelFields = (level) =>
  Number.isInteger(level) ? { level: String(level) } : { level: "finer", finer: String(level) };

/** @type {(game: Game, level: string) => Promise<void>} */
export const rematch = (game, level) => start(`play/${game.id}/rematch`, { level });

/**
 * Asks for a game and shows it, unless one is already on its way.
 * @param {string} path
 * @param {object} terms
 */
async function start(path, terms) {
  if (starting) return;
  starting = true;
  try {
    location.hash = (await request(path, terms, JOIN_MS)).id;
    dialog.close();
  } finally {
    starting = false;
  }
}

/** Disabled fields are not validated, so one that is out of sight cannot hold the form up. */
function showDependentFields() {
  ownClock.hidden = ownClock.disabled = field("clock").value !== "other";
  ownLevel.hidden = ownLevel.disabled = field("level").value !== "finer";
  byId("auto-note").hidden = field("level").value !== "auto";
}

/** In seconds, or null for no clock. */
function chosenClock() {
  const choice = field("clock").value;
  const [minutes, increment] = [field("minutes").value, field("increment").value].map(Number);
  if (choice === "other") return { limit: Math.round(60 * minutes), increment };
  const seconds = choice.split("+").map(Number);
  return choice ? { limit: seconds[0], increment: seconds[1] } : null;
}

byId("new-game").addEventListener("click", () => openSetup());
byId("setup-cancel").addEventListener("click", () => dialog.close());

form.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement && REMEMBERED.includes(target.name)) {
    save(`setup.${target.name}`, target.value);
  }
  showDependentFields();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const terms = {
    color: field("color").value,
    clock: chosenClock(),
    level: field(ownLevel.disabled ? "level" : "finer").value,
    rules: field("rules").value,
    fen: position.open ? field("fen").value : "",
  };
  start("play", terms).catch((error) => setText(byId("setup-error"), errorText(error)));
});
