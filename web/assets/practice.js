// What there is to practise: the person's puzzles, and the mistakes of a review.

/** @import { Deck, Game, Puzzle } from "./types.js" */
/** @import { Task } from "./exercise.js" */
import { byId, setText, showError } from "./dom.js";
import { counted, numberedSan, timeText } from "./format.js";
import { listedMistakes, reveal, reviewedMoves } from "./review.js";
import { request } from "./server.js";

/** A failed puzzle falls due without the server saying so. */
const POLL_MS = 60_000;

export class Puzzles {
  /** Null until known. @type {Deck | null} */
  deck = null;
  #requests = 0;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  enable() {
    this.load().catch(showError);
    // A banner already says so if the bot cannot be reached.
    setInterval(() => document.hidden || this.load().catch(() => {}), POLL_MS);
  }

  async load() {
    const number = ++this.#requests;
    /** @type {Deck} */
    const deck = await request("puzzles");
    if (number === this.#requests) this.deck = deck;
    setText(byId("puzzles-due"), String(this.deck?.counts.due || ""));
    this.#onChange();
    return deck;
  }

  /**
   * Adds a game's puzzles, for which the server reviews it if need be. Returns how many were new.
   * @param {string} id
   * @returns {Promise<number>}
   */
  async addFrom(id) {
    const { added } = await request(`games/${id}/puzzles`, {}, null);
    await this.load();
    return added;
  }

  /**
   * @param {Puzzle} puzzle
   * @param {() => void} advance puts the deck's next puzzle on the board
   * @returns {Task}
   */
  task({ id, goal, difficulty, white, black, lastMove }, advance) {
    const player = (/** @type {string} */ name) => ({ name, title: null, rating: null });
    const next = async () => {
      this.deck = await this.load();
      advance();
    };
    return {
      path: `puzzles/${id}`,
      goal,
      about: `From one of your games · ${difficulty}`,
      players: { white: player(white), black: player(black) },
      lastMove,
      onJudged: () => this.load().catch(showError),
      next: { label: "Next puzzle", action: () => next().catch(showError) },
      back: null,
    };
  }

  /** What to say while no puzzle is on the board. */
  idleText() {
    if (!this.deck || this.deck.next) return "Looking for a puzzle…";
    const { later, done, nextDue } = this.deck.counts;
    const more =
      "The mates and wins that you missed or allowed become puzzles when you review a game, " +
      "or open your games and press Find puzzles.";
    if (nextDue === null)
      return `${done ? `All done: ${done} solved.` : "No puzzles yet."} ${more}`;
    const waiting = `${counted(later, "puzzle")} will come back, from ${timeText(1000 * nextDue)}`;
    return `That is all for now. ${waiting}. ${more}`;
  }
}

/**
 * The task of finding a better move than a mistake.
 * @param {Game} game
 * @param {number} ply that of the position before the mistake
 * @param {{ retry: (ply: number) => void, back: () => void }} actions
 * @returns {Task}
 */
export function retryTask(game, ply, { retry, back }) {
  const mistake = reviewedMoves(game)?.[ply].mistake;
  const following = listedMistakes(game).find((found) => found.ply > ply);
  const player = (/** @type {Game["white"]} */ side) => ({ ...side, rating: null });
  return {
    path: `games/${game.id}/retry/${ply}`,
    goal: "do better",
    about: `${numberedSan(game, ply, mistake)} was played. ${mistake?.headline}`,
    players: { white: player(game.white), black: player(game.black) },
    lastMove: game.frames[ply].move,
    onJudged: ({ state }) => (state === "solved" || state === "shown") && reveal(game, ply),
    next: following ? { label: "Next mistake", action: () => retry(following.ply) } : null,
    back,
  };
}
