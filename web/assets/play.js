// The buttons of `dropmate play`: hint, takeback, draw and resign, and what follows a game.

/** @import { Game } from "./types.js" */
import { byId, find, setText, showError, showNotice } from "./dom.js";
import { lastPly } from "./format.js";
import { playOn, rematch } from "./new-game.js";
import { request } from "./server.js";

/** @param {string} id */
const button = (id) => find(id, HTMLButtonElement);

const FULL_STRENGTH = 8;

const rematchLevel = find("rematch-level", HTMLSelectElement);
rematchLevel.append(new Option("Auto", "auto"));
for (let tenths = 10; tenths <= 10 * FULL_STRENGTH; tenths++) {
  rematchLevel.append(new Option(String(tenths / 10)));
}

/** What is on the board. @type {{ game: Game, ply: number } | undefined} */
let shown;
/** The game in which a draw offer awaits its answer. */
let drawOfferedIn = "";

/**
 * @param {Game} game
 * @param {number} ply the one on the board
 * @param {{ playing: boolean, mayTakeBack: boolean }} state `playing` is whether any game is
 * running, which a rematch would end
 */
export function drawControls(game, ply, { playing, mayTakeBack }) {
  if (game.id !== shown?.game.id) askToConfirm(false);
  const over = game.result !== null;
  // Once the game is over, the level is the person's to change.
  if (game.id !== shown?.game.id || !shown.game.result) {
    rematchLevel.value = game.autoLevel ? "auto" : String(game.level);
  }
  shown = { game, ply };
  byId("offers").hidden = over;
  const isTheirTurn = ply === lastPly(game) && game.frames[ply].turn !== game.bot;
  button("ask-hint").disabled = !isTheirTurn || game.level === FULL_STRENGTH || game.hint !== null;
  button("takeback").disabled = !mayTakeBack;
  drawOfferButton(game);
  byId("again").hidden = !over || playing || Boolean(game.imported);
  button("play-on").hidden = !over;
  button("play-on").disabled = game.frames[ply].fen === null;
}

/** @param {Game} game */
function drawOfferButton(game) {
  const offered = drawOfferedIn === game.id;
  button("offer-draw").disabled = offered || lastPly(game) < 2;
  setText(button("offer-draw"), offered ? "Offered…" : "Offer draw");
}

/** @param {Game} game */
async function offerDraw(game) {
  drawOfferedIn = game.id;
  drawOfferButton(game);
  try {
    // The answer may come only with the bot's move.
    const { declined } = await request(`play/${game.id}/draw`, {}, null);
    if (declined && shown?.game.id === game.id) showNotice("The bot declines the draw.");
  } finally {
    drawOfferedIn = "";
    drawOfferButton(shown?.game ?? game);
  }
}

/**
 * The confirmation appears beside Resign, and Cancel in its place, so that clicking one spot twice
 * never resigns.
 * @param {boolean} asking
 */
function askToConfirm(asking) {
  button("resign-confirm").hidden = !asking;
  for (const id of ["ask-hint", "takeback", "offer-draw"]) button(id).hidden = asking;
  setText(button("resign"), asking ? "Cancel" : "Resign");
}

/** @type {Record<string, (game: Game, ply: number) => unknown>} */
const ACTIONS = {
  "ask-hint": (game) => request(`play/${game.id}/chat`, { text: "!hint" }),
  "offer-draw": offerDraw,
  resign: () => askToConfirm(button("resign-confirm").hidden),
  "resign-confirm": (game) => {
    askToConfirm(false);
    return request(`play/${game.id}/resign`, {});
  },
  rematch: (game) => rematch(game, rematchLevel.value),
  "play-on": playOn,
};

for (const [id, action] of Object.entries(ACTIONS)) {
  button(id).addEventListener("click", () => {
    Promise.resolve(shown && action(shown.game, shown.ply)).catch(showError);
  });
}
byId("board").addEventListener("pointerdown", () => askToConfirm(false));

/** What the latest single click, or the first of several, landed on. @type {EventTarget | null} */
let firstClicked = null;

// The second click of a double click would land on whatever the first has put under the pointer.
// Only Take back is meant to be pressed several times in a row.
byId("actions").addEventListener(
  "click",
  (event) => {
    const repeated = event.detail > 1;
    if (!repeated) firstClicked = event.target;
    const takesBackAgain = event.target === firstClicked && event.target === button("takeback");
    if (repeated && !takesBackAgain) {
      event.stopPropagation();
      event.preventDefault();
    }
  },
  { capture: true },
);
