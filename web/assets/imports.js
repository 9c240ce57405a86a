// The person's own games: the dialog that opens them from PGN or Lichess, and their list.

/** @import { ImportedHeader } from "./types.js" */
/** @import { Puzzles } from "./practice.js" */
import { byId, errorText, find, html, setChildren, setText, showError } from "./dom.js";
import { capitalize, counted, other, playerName, scoreText } from "./format.js";
import { load, save } from "./preferences.js";
import { request } from "./server.js";

/** The server's limit. A larger upload would be cut off before its answer could be read. */
const MAX_FILE_MIB = 16;

const dialog = find("open", HTMLDialogElement);
const form = find("open-form", HTMLFormElement);
const file = find("open-file", HTMLInputElement);
const user = find("open-user", HTMLInputElement);
const submit = find("open-submit", HTMLButtonElement);
const finder = find("find-puzzles", HTMLButtonElement);

export class ImportedGames {
  /** @type {ImportedHeader[]} */
  #games = [];
  /** The search for puzzles that is running. @type {{ isStopped: boolean } | null} */
  #search = null;
  #onChange;
  #onOpened;

  /**
   * @param {Puzzles} puzzles
   * @param {() => void} onChange
   * @param {(id: string) => void} onOpened gets the first of the games that were just opened
   */
  constructor(puzzles, onChange, onOpened) {
    this.#onChange = onChange;
    this.#onOpened = onOpened;
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#open(...chosenRequest());
    });
    file.addEventListener("change", () => {
      const [chosen] = file.files ?? [];
      if (chosen) this.#open("imports", chosen).then(() => (file.value = ""));
    });
    finder.addEventListener("click", () => {
      if (!this.#search) return this.#findPuzzles(puzzles);
      this.#search.isStopped = finder.disabled = true;
    });
  }

  async reload() {
    this.#games = await request("imports");
    this.#onChange();
  }

  /** @param {string} shown the id of the game on the board */
  draw(shown) {
    byId("imports").hidden = this.#games.length === 0;
    setChildren(
      byId("imported"),
      this.#games.map((game) => row(game, shown)),
    );
  }

  /** @type {(path: string, body: object) => Promise<void>} */
  async #open(path, body) {
    if (submit.disabled) return;
    submit.disabled = true;
    setText(submit, "Opening…");
    try {
      if (body instanceof Blob && body.size > MAX_FILE_MIB * 2 ** 20) {
        throw new Error(`A file may have up to ${MAX_FILE_MIB} MiB.`);
      }
      /** @type {{ ids: string[], faults: string[] }} */
      const { ids, faults } = await request(path, body, null);
      await this.reload();
      const opened = ids.length > 0 ? [`${counted(ids.length, "game")} opened.`] : [];
      setText(byId("open-error"), [...opened, ...faults].join("\n"));
      setText(byId("open-cancel"), ids.length > 0 ? "Close" : "Cancel");
      if (ids.length > 0) this.#onOpened(ids[0]);
      if (faults.length === 0) dialog.close();
    } catch (error) {
      setText(byId("open-error"), errorText(error));
      if (!dialog.open) showError(error);
    }
    submit.disabled = false;
    setText(submit, "Open");
  }

  /** @param {Puzzles} puzzles */
  async #findPuzzles(puzzles) {
    const [search, games, status] = [{ isStopped: false }, this.#games, byId("find-status")];
    this.#search = search;
    setText(finder, "Stop");
    let [found, done] = [0, 0];
    try {
      for (; done < games.length && !search.isStopped; done++) {
        setText(status, `Game ${done + 1} of ${games.length} · ${counted(found, "new puzzle")}`);
        found += await puzzles.addFrom(games[done].id);
      }
    } catch (error) {
      showError(error);
    }
    setText(status, `${counted(found, "new puzzle")} from ${counted(done, "game")}`);
    setText(finder, "Find puzzles");
    finder.disabled = false;
    this.#search = null;
  }
}

/** @type {(game: ImportedHeader, shown: string) => HTMLElement} */
function row(game, shown) {
  const { id, white, black, imported } = game;
  const { player, date } = imported;
  const name = (/** @type {string} */ text) => html("bdi", { class: "name" }, text);
  const [tone, result] = resultOf(imported);
  const link = html(
    "a",
    { class: "row", href: `#${id}` },
    player
      ? playerName(game[other(player)])
      : html("span", { class: "who pair" }, name(white.name), " – ", name(black.name)),
    html("small", {}, [date, player && `as ${capitalize(player)}`].filter(Boolean).join(" · ")),
    html("span", { class: `badge ${tone}` }, result),
  );
  if (id === shown) link.setAttribute("aria-current", "true");
  return html("li", {}, link);
}

/** @type {(imported: ImportedHeader["imported"]) => [tone: string, text: string]} */
function resultOf({ score, player }) {
  if (!player || (score !== "1-0" && score !== "0-1")) return ["", scoreText(score)];
  return (score === "1-0") === (player === "white") ? ["won", "Won"] : ["lost", "Lost"];
}

/** @returns {[path: string, body: object]} */
function chosenRequest() {
  const fields = new FormData(form);
  const text = (/** @type {string} */ name) => String(fields.get(name));
  if (fields.has("pgn")) return ["imports", new Blob([text("pgn")])];
  if (fields.has("game")) return ["imports/lichess", { game: text("game") }];
  save("open.user", text("user"));
  return ["imports/lichess", { user: text("user"), last: Number(text("last")) }];
}

/** The fields of the other sources are disabled, so they are neither validated nor sent. */
function showSource() {
  const source = new FormData(form).get("source");
  for (const part of form.querySelectorAll("fieldset")) {
    if (part.dataset.source) part.hidden = part.disabled = part.dataset.source !== source;
  }
  setText(byId("open-error"), "");
}

form.addEventListener("input", showSource);
byId("open-cancel").addEventListener("click", () => dialog.close());
byId("open-games").addEventListener("click", () => {
  user.value ||= load("open.user") ?? "";
  setText(byId("open-cancel"), "Cancel");
  showSource();
  dialog.showModal();
});
