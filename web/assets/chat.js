// A game's chat: its lines, and in play mode the field for the person's own.

/** @import { Game } from "./types.js" */
import { byId, errorText, find, html, setChildren, showError } from "./dom.js";
import { request } from "./server.js";

const input = find("chat-text", HTMLInputElement);

/** @type {Game | undefined} */
let shown;
/** Lines are sent one after another, so that they arrive in the order typed. */
let queue = Promise.resolve();

/**
 * @param {Game} game
 * @param {boolean} playable
 */
export function drawChat(game, playable) {
  shown = game;
  byId("chat").hidden = Boolean(game.imported);
  const list = byId("chat-lines");
  const lines = game.chat
    .filter(({ room }) => !playable || room === "player")
    .map(({ room, username, text }) =>
      html(
        "p",
        {},
        html("bdi", { class: "speaker" }, username),
        room === "spectator" ? html("span", { class: "room" }, " (spectators) ") : " ",
        html("bdi", {}, text),
      ),
    );
  if (setChildren(list, lines)) list.scrollTop = list.scrollHeight;
  // The bot no longer listens once a game is over, but the field is not taken from someone typing.
  const inUse = document.activeElement === input || input.value !== "";
  byId("chat-form").hidden = !playable || (game.result !== null && !inUse);
}

byId("chat-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const [game, text] = [shown, input.value.trim()];
  if (!game || !text) return;
  if (game.result) return showError("The game is over, so the bot no longer listens.");
  input.value = "";
  queue = queue
    .then(() => request(`play/${game.id}/chat`, { text }))
    .catch((error) => {
      input.value ||= text;
      showError(`“${text}” was not sent. ${errorText(error)}`);
    });
});
