// The list of finished games: its filter, its pages, and keeping it and the rating graph current.

/** @import { GameHeader, HistoryPage } from "./types.js" */
import { byId, closest, find, html, setChildren, setText } from "./dom.js";
import { resultsText } from "./format.js";
import { drawRating } from "./rating-graph.js";
import { request } from "./server.js";

/** Files can reach the archive without the bot saying so. */
const POLL_MS = 60_000;

const filter = find("opponent", HTMLInputElement);
const lossesOnly = find("losses-only", HTMLInputElement);
const similar = byId("similar-names");
const pageNumber = find("page-number", HTMLInputElement);
const [newer, older] = ["page-newer", "page-older"].map((id) => find(id, HTMLButtonElement));

export class GameHistory {
  /** The page that is shown. @type {GameHeader[]} */
  games = [];
  /** The latest games, whatever the filter; null until known. @type {GameHeader[] | null} */
  latest = null;
  /** Whether results are worded for the person who plays the bot. */
  playable = false;
  #page = 1;
  #loading = false;
  /** What has been asked for since the running request began. */
  #wanted = { list: false, all: false };
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    filter.addEventListener("input", () => this.#turnTo(1));
    lossesOnly.addEventListener("change", () => this.#turnTo(1));
    similar.addEventListener("click", (event) => {
      filter.value = closest(event.target, "button")?.textContent ?? filter.value;
      this.#turnTo(1);
    });
    newer.addEventListener("click", () => this.#turnTo(this.#page - 1));
    older.addEventListener("click", () => this.#turnTo(this.#page + 1));
    pageNumber.addEventListener("change", () => {
      this.#turnTo(Number.parseInt(pageNumber.value.replace(/\D/g, ""), 10) || this.#page);
    });
    setInterval(() => document.hidden || this.reload(), POLL_MS);
    document.addEventListener("visibilitychange", () => document.hidden || this.reload());
  }

  /** For when the games themselves may have changed. */
  reload() {
    this.#wanted.all = true;
    this.#turnTo(this.#page);
  }

  /**
   * Request coalescing: one runs at a time, and what is typed meanwhile makes one more.
   * @param {number} page
   */
  async #turnTo(page) {
    this.#page = Math.min(Math.max(page, 1), 1e9);
    this.#wanted.list = true;
    if (this.#loading) return;
    this.#loading = true;
    while (this.#wanted.list) {
      const { all } = this.#wanted;
      this.#wanted = { list: false, all: false };
      await this.#load(all).catch((error) => setText(byId("history-summary"), error.message));
      this.#onChange();
    }
    this.#loading = false;
  }

  /** @param {boolean} all whether to fetch more than the list */
  async #load(all) {
    const opponent = filter.value.trim();
    const losses = lossesOnly.checked;
    const query = new URLSearchParams({
      opponent,
      losses: String(losses),
      page: String(this.#page),
    });
    /** @type {HistoryPage} */
    const list = await request(`history?${query}`);
    if (!this.#wanted.list) this.#page = list.page;
    this.games = list.games;
    drawSummary(list, opponent, this.playable);
    const buttons = list.similarNames.map((name) => html("button", { type: "button" }, name));
    setChildren(similar, buttons);
    similar.hidden = buttons.length === 0;
    if (!all) return;
    this.latest = opponent || losses || list.page > 1 ? await request("games") : list.games;
    drawRating(await request("rating"));
  }
}

/** @type {(list: HistoryPage, opponent: string, playable: boolean) => void} */
function drawSummary({ page, pages, results, leftOut }, opponent, playable) {
  const none = opponent ? `No game against “${opponent}”.` : "None yet.";
  const advice = playable ? "" : "; see “dropmate stats”";
  const unread = leftOut ? ` · ${leftOut} unreadable${advice}` : "";
  const hasGames = results.won + results.drawn + results.lost > 0;
  const summary = hasGames ? resultsText(results, playable) : none;
  setText(byId("history-summary"), summary + unread);
  byId("pager").hidden = pages === 1;
  // A reload must not overwrite a number that is being typed.
  if (document.activeElement !== pageNumber || Number(pageNumber.value) > pages) {
    pageNumber.value = String(page);
  }
  setText(byId("page-count"), `of ${pages}`);
  newer.disabled = page === 1;
  older.disabled = page === pages;
}
