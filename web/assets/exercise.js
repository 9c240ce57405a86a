// A position to solve on the board: a puzzle, or a mistake to try again. The server judges each move.

/** @import { Attempt, Color, Player, Squares } from "./types.js" */
/** @import { MoveInput } from "./move-input.js" */
import { animate, drawPosition } from "./board.js";
import { byId, setText, showError } from "./dom.js";
import { capitalize, other } from "./format.js";
import { drawMoves, drawSeats } from "./game-panel.js";
import { withMove } from "./pending-moves.js";
import { request } from "./server.js";
import { soundMove } from "./sounds.js";

/** The pause between the moves of a line that plays itself. */
const REPLAY_MS = 600;

/**
 * @typedef {object} Task
 * @property {string} path where attempts are posted
 * @property {string} goal as in "White to play and mate in 2"
 * @property {string} about a line below the task
 * @property {Record<Color, Player>} players
 * @property {Squares | null} lastMove the one that led to the position
 * @property {(attempt: Attempt) => void} onJudged
 * @property {{ label: string, action: () => unknown } | null} next what follows, once it is tried
 * @property {(() => void) | null} back leaves it
 */

/** The one that the buttons act on. @type {Exercise | null} */
let shown = null;

export class Exercise {
  /** @type {Attempt | null} */
  attempt = null;
  /** Whether the request for the position itself came to nothing. */
  hasFailed = false;
  /** The solver's right moves so far, in UCI. @type {string[]} */
  #moves = [];
  /** What is being judged: a move, or null for any other request. @type {{ uci: string | null } | null} */
  #sent = null;
  #ply = 0;
  #timer = 0;
  #redraw;

  /**
   * @param {Task} task
   * @param {() => void} redraw
   */
  constructor(task, redraw) {
    this.task = task;
    this.#redraw = redraw;
    this.ask(null, null);
  }

  /**
   * With no move and no help, it goes back to before a wrong move.
   * @param {string | null} uci
   * @param {"hint" | "answer" | null} help
   */
  async ask(uci, help) {
    if (this.#sent) return;
    this.#sent = { uci };
    const [moves, turn] = [[...this.#moves, ...(uci ? [uci] : [])], 2 * this.#moves.length];
    try {
      /** @type {Attempt} */
      const attempt = await request(this.task.path, { moves, help }, null);
      if (attempt.state !== "wrong") this.#moves = moves;
      this.attempt = attempt;
      this.#ply = uci ? turn + 1 : turn;
      const { move } = attempt.frames[this.#ply];
      if (uci && move) soundMove(move);
      this.#replay();
      this.task.onJudged(attempt);
    } catch (error) {
      this.hasFailed = !this.attempt;
      showError(error);
    }
    this.#sent = null;
    this.#redraw();
  }

  /** Plays the rest of the line, a move at a time. */
  #replay() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      const move = this.attempt?.frames[this.#ply + 1]?.move;
      if (!move || shown !== this || this.#sent) return;
      this.#ply += 1;
      this.#redraw();
      animate(move);
      soundMove(move);
      this.#replay();
    }, REPLAY_MS);
  }

  /** @param {(ply: number) => number} to */
  step(to) {
    clearTimeout(this.#timer);
    const last = (this.attempt?.frames.length ?? 1) - 1;
    this.#ply = Math.min(Math.max(to(this.#ply), 0), last);
    this.#redraw();
  }

  /**
   * @param {MoveInput} input
   * @param {boolean} flipped
   */
  draw(input, flipped) {
    if (!this.attempt) return;
    const { frames, legal, state, hint } = this.attempt;
    const solver = frames[0].turn;
    const orientation = flipped ? other(solver) : solver;
    const isLatest = this.#ply === frames.length - 1;
    const frame = { ...frames[this.#ply], move: frames[this.#ply].move ?? this.task.lastMove };
    const sent = this.#sent?.uci;
    drawPosition(sent ? withMove(frame, sent) : frame, orientation, {
      ...input.setMoves(isLatest && !this.#sent ? legal : [], solver),
      hint: isLatest && !sent ? hint : null,
    });
    drawSeats(this.task.players, orientation);
    drawMoves(frames, this.#ply, null);

    setText(byId("task"), this.#headline(this.attempt));
    byId("task").className = state;
    setText(byId("task-comment"), this.attempt.comment || this.task.about);
    const isOver = state === "solved" || state === "shown";
    byId("retry").hidden = state !== "wrong";
    byId("hint").hidden = state !== "open";
    byId("answer").hidden = isOver;
    byId("task-next").hidden = state === "open" || !this.task.next;
    byId("task-next").classList.toggle("primary", isOver);
    setText(byId("task-next"), this.task.next?.label ?? "");
    byId("task-back").hidden = !this.task.back;
  }

  /** @param {Attempt} attempt */
  #headline({ state, frames }) {
    const [move, reply] = frames.slice(2 * this.#moves.length + 1).map((frame) => frame.move?.san);
    if (state === "solved") return "Solved!";
    if (state === "shown") return `The answer is ${move}`;
    if (state === "wrong") return `Not ${move}${reply ? `, which is met by ${reply}` : ""}`;
    if (this.#moves.length > 0) return "Right. Now find the next move";
    return `${capitalize(frames[0].turn)} to play and ${this.task.goal}`;
  }
}

/**
 * Puts an exercise's controls in the place of a game's, or with null takes them away.
 * @param {Exercise | null} exercise
 */
export function showExercise(exercise) {
  shown = exercise;
  byId("game").classList.toggle("exercise", Boolean(exercise));
  byId("exercise").hidden = !exercise;
}

byId("retry").addEventListener("click", () => shown?.ask(null, null));
byId("hint").addEventListener("click", () => shown?.ask(null, "hint"));
byId("answer").addEventListener("click", () => shown?.ask(null, "answer"));
byId("task-next").addEventListener("click", () => shown?.task.next?.action());
byId("task-back").addEventListener("click", () => shown?.task.back?.());
