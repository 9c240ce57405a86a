// The controls of `dropmate demo --play`: new game, resign, rematch and chat.

/** @import { Game } from "./types.js" */
import { byId, find, setText, showError } from "./dom.js";
import { request } from "./server.js";

const dialog = find("setup", HTMLDialogElement);
const form = find("setup-form", HTMLFormElement);
const resign = byId("resign");

/** @type {Game | undefined} */
let current;
/** Resigning takes two clicks, with nothing else touched between them. */
let confirming = false;
/** Whether a new game has been asked for. A second would resign the first. */
let starting = false;

/** @param {string} rules the rule set to offer first */
export function enablePlay(rules) {
  find(`rules-${rules}`, HTMLInputElement).checked = true;
  byId("new-game").hidden = false;
}

export function openSetup() {
  setText(byId("setup-error"), "");
  byId("setup-warning").hidden = !byId("live").hasChildNodes();
  dialog.showModal();
}

/**
 * @param {Game} game
 * @param {boolean} playing whether any game is running, which a rematch would resign
 */
export function drawControls(game, playing) {
  if (game.id !== current?.id) stopConfirming();
  current = game;
  resign.hidden = game.result !== null;
  byId("rematch").hidden = game.result === null || playing;
  // The bot no longer listens once a game is over.
  byId("chat-form").hidden = game.result !== null;
}

function stopConfirming() {
  confirming = false;
  setText(resign, "Resign");
}

/**
 * Asks for a game and shows it, unless one is already on its way.
 * @param {string} path
 * @param {object} terms
 */
async function start(path, terms) {
  if (starting) return;
  starting = true;
  try {
    location.hash = (await request(path, terms)).id;
    dialog.close();
  } finally {
    starting = false;
  }
}

byId("new-game").addEventListener("click", openSetup);
byId("setup-cancel").addEventListener("click", () => dialog.close());

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { color, clock, level, rules, fen } = Object.fromEntries(new FormData(form));
  const [limit, increment] = String(clock).split("+").map(Number);
  const terms = {
    color,
    rules,
    fen,
    level: Number(level),
    clock: clock ? { limit, increment } : null,
  };
  try {
    await start("play", terms);
  } catch (error) {
    setText(byId("setup-error"), error instanceof Error ? error.message : String(error));
  }
});

resign.addEventListener("click", () => {
  if (confirming) {
    stopConfirming();
    request(`play/${current?.id}/resign`, {}).catch(showError);
  } else {
    setText(resign, "Really resign?");
    confirming = true;
  }
});

resign.addEventListener("blur", stopConfirming);
byId("board").addEventListener("pointerdown", stopConfirming);

byId("rematch").addEventListener("click", () => {
  start(`play/${current?.id}/rematch`, {}).catch(showError);
});

byId("chat-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = find("chat-text", HTMLInputElement);
  request(`play/${current?.id}/chat`, { text: input.value }).then(() => {
    input.value = "";
  }, showError);
});
