// What the person has done in a game that the server has yet to show: a move on its way, a premove
// behind it, or a takeback.

/** @import { Frame, Game } from "./types.js" */
import { showError } from "./dom.js";
import { lastPly, other } from "./format.js";
import { codeOf } from "./pieces.js";
import { premoves } from "./premoves.js";
import { request, statusOf } from "./server.js";

/** A move or takeback that the game does not show after this long is marked as overdue. */
const OVERDUE_MS = 1000;
/** One that has had no answer is sent again this often. The server acts on it only once. */
const RESEND_MS = 2000;

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class PendingMoves {
  /** A move that has been sent, and the ply it will make. @type {{ uci: string, ply: number } | null} */
  sent = null;
  /** In UCI. @type {string | null} */
  premove = null;
  /** Whether the move or takeback that was sent should have shown by now. */
  isOverdue = false;
  /** The ply that a takeback will return to. @type {{ ply: number } | null} */
  #takeback = null;
  #redraw;

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.#redraw = redraw;
  }

  /**
   * Forgets what the server now shows. On the person's turn a premove is played, or dropped if it
   * is not legal.
   * @param {Game} game
   */
  update(game) {
    if (game.result) this.#clear();
    if (this.sent && lastPly(game) >= this.sent.ply) this.sent = null;
    if (this.#takeback && lastPly(game) <= this.#takeback.ply) this.#takeback = null;
    if (!this.sent && !this.#takeback) this.isOverdue = false;
    if (this.premove && this.mayMove(game)) this.play(game, this.premove);
  }

  /** Whether something is still to be sent, now or after the bot's reply. */
  get isWaiting() {
    return Boolean(this.sent || this.premove || this.#takeback);
  }

  /**
   * The latest position. Optimistic update: a piece stays where it was put down.
   * @param {Game} game
   * @returns {Frame}
   */
  position(game) {
    const frame = game.frames[lastPly(game)];
    return this.sent ? withMove(frame, this.sent.uci) : frame;
  }

  /**
   * What may be entered now: the legal moves, or else premoves.
   * @param {Game} game
   */
  choices(game) {
    if (game.result || this.#takeback !== null) return [];
    return this.mayMove(game) ? game.legal : premoves(this.position(game), other(game.bot));
  }

  /** @type {(game: Game, uci: string) => void} */
  play(game, uci) {
    this.premove = this.mayMove(game) ? null : uci;
    if (this.premove || !game.legal.includes(uci)) return;
    this.sent = { uci, ply: lastPly(game) + 1 };
    this.#deliver(this.sent, `play/${game.id}/move`, { uci, ply: lastPly(game) });
  }

  /** @param {Game} game */
  mayTakeBack(game) {
    return !this.sent && this.#takeback === null && previousTurn(game) >= 0;
  }

  /**
   * Takes back the person's last move, with the bot's reply if there is one.
   * @param {Game} game
   */
  takeBack(game) {
    if (!this.mayTakeBack(game)) return;
    this.premove = null;
    this.#takeback = { ply: previousTurn(game) };
    this.#deliver(this.#takeback, `play/${game.id}/takeback`, this.#takeback);
  }

  /** @param {Game} game */
  mayMove(game) {
    return !this.sent && game.legal.length > 0;
  }

  /**
   * Posts until the server answers, or the game shows the change.
   * @param {object} change the sent move or the takeback
   * @param {string} path
   * @param {object} body
   */
  async #deliver(change, path, body) {
    const isPending = () => change === this.sent || change === this.#takeback;
    sleep(OVERDUE_MS).then(() => {
      if (!isPending()) return;
      this.isOverdue = true;
      this.#redraw();
    });
    while (isPending()) {
      const pause = sleep(RESEND_MS);
      try {
        return await request(path, body, RESEND_MS);
      } catch (error) {
        if (statusOf(error) !== null && isPending()) {
          this.#clear();
          showError(error);
          return this.#redraw();
        }
      }
      await pause;
    }
  }

  #clear() {
    this.sent = this.premove = this.#takeback = null;
    this.isOverdue = false;
  }
}

/**
 * The position with the piece of a move put down. The rest of the move awaits the server.
 * @template {Pick<Frame, "pieces" | "pockets" | "turn">} T
 * @param {T} frame
 * @param {string} uci
 * @returns {T}
 */
export function withMove(frame, uci) {
  const { [uci.slice(0, 2)]: moved, ...rest } = frame.pieces;
  const pieces = { ...rest, [uci.slice(2, 4)]: moved ?? codeOf(uci[0], frame.turn) };
  const pocket = { ...frame.pockets[frame.turn] };
  if (!moved) pocket[uci[0]] -= 1;
  return { ...frame, pieces, pockets: { ...frame.pockets, [frame.turn]: pocket } };
}

/**
 * The ply at which the person made their last move; negative if they have made none.
 * @param {Game} game
 */
const previousTurn = (game) =>
  lastPly(game) - (game.frames[lastPly(game)].turn === game.bot ? 1 : 2);
