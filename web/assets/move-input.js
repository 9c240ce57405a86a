// Turns drags, clicks and keys into one of the moves on offer: legal moves, or premoves.

/** @import { Color } from "./types.js" */
/** @import { MoveHints } from "./board.js" */
import { focusSquare } from "./board.js";
import { byId, closest, find, html } from "./dom.js";
import { codeOf, drawPiece, roleName } from "./pieces.js";

/** A press that travels fewer pixels than this is a click. */
const DRAG_DISTANCE = 5;
const PLACES = "[data-square], .slot";

/**
 * A square's name, or for a pocket piece the way its drops begin, such as `N@`.
 * @param {HTMLElement | null} place
 */
function nameOf(place) {
  if (place?.dataset.square) return place.dataset.square;
  return place?.classList.contains("movable") ? `${place.dataset.role}@` : null;
}

export class MoveInput {
  /** @type {string[]} */
  #moves = [];
  /** @type {Color | null} */
  #color = null;
  /** @type {string | null} */
  #selected = null;
  /** @type {{ place: HTMLElement, x: number, y: number, again: boolean, ghost?: HTMLElement } | null} */
  #press = null;
  #promotion = find("promotion", HTMLDialogElement);
  #redraw;
  /** The moves among which the promotion dialog chooses. @type {string[]} */
  #promotions = [];
  #play;
  #cancel;

  /**
   * @param {() => void} redraw called when the hints have changed
   * @param {(uci: string) => void} play
   * @param {() => void} cancel called when the person starts over, which withdraws a premove
   */
  constructor(redraw, play, cancel) {
    this.#redraw = redraw;
    this.#play = play;
    this.#cancel = cancel;
    const game = byId("game");
    game.addEventListener("pointerdown", (event) => this.#down(event));
    game.addEventListener("keydown", (event) => this.#key(event));
    // Assistive technology clicks without pressing.
    game.addEventListener("click", (event) => {
      if (event.detail === 0) this.#activate(closest(event.target, PLACES));
    });
    // A right click cancels, and a long press is the start of a drag.
    game.addEventListener("contextmenu", (event) => {
      if (this.#moves.length > 0 && closest(event.target, PLACES)) event.preventDefault();
    });
    // A click leaves the focus outside the game, so Escape is heard everywhere.
    addEventListener("keydown", ({ key }) => {
      if (key === "Escape") this.#select(null);
    });
    addEventListener("pointermove", (event) => this.#drag(event));
    addEventListener("pointerup", (event) => this.#up(event));
    addEventListener("pointercancel", () => this.#release());
    this.#promotion.addEventListener("click", (event) => {
      if (event.target === this.#promotion) this.#promotion.close();
    });
  }

  /**
   * Sets the moves on offer, and returns what the board should show of them. A move that is half
   * made survives the bot's reply if it can still be finished.
   * @param {string[]} moves
   * @param {Color | null} color
   * @returns {MoveHints}
   */
  setMoves(moves, color) {
    this.#moves = moves;
    this.#color = color;
    if (this.#selected && this.#matching(this.#selected).length === 0) {
      this.#selected = null;
      this.#release();
    }
    if (!this.#promotions.some((uci) => moves.includes(uci))) this.#promotion.close();
    const selected = this.#selected;
    return {
      color,
      selected,
      origins: new Set(moves.map((uci) => uci.slice(0, 2))),
      targets: new Set(selected ? this.#matching(selected).map((uci) => uci.slice(2, 4)) : []),
    };
  }

  /** @param {string} start */
  #matching(start) {
    return this.#moves.filter((uci) => uci.startsWith(start));
  }

  /** @param {string | null} name */
  #select(name) {
    this.#selected = name && this.#matching(name).length > 0 ? name : null;
    this.#cancel();
    this.#redraw();
  }

  /** @param {string} uci */
  #finish(uci) {
    this.#selected = null;
    this.#promotion.close();
    this.#play(uci);
    this.#redraw();
  }

  /**
   * Moves the selected piece there if it can go, and says whether it could.
   * @param {string | null} target
   */
  #moveTo(target) {
    const moves = this.#selected && target ? this.#matching(this.#selected + target) : [];
    if (moves.length === 1) this.#finish(moves[0]);
    if (moves.length > 1) this.#askPromotion(moves);
    return moves.length > 0;
  }

  /** @param {string[]} moves */
  #askPromotion(moves) {
    const rank = (/** @type {string} */ uci) => "qnrb".indexOf(uci[4]);
    const buttons = moves
      .toSorted((a, b) => rank(a) - rank(b))
      .map((uci) => {
        const piece = drawPiece(codeOf(uci[4], this.#color ?? "white"));
        const button = html("button", { type: "button", "aria-label": roleName(uci[4]) }, piece);
        button.addEventListener("click", () => this.#finish(uci));
        return button;
      });
    this.#promotions = moves;
    byId("promotion-choices").replaceChildren(...buttons);
    this.#promotion.showModal();
  }

  /** @param {HTMLElement | null} place */
  #activate(place) {
    const name = nameOf(place);
    if (!name || this.#moveTo(name)) return;
    this.#select(name === this.#selected ? null : name);
    if (this.#selected?.endsWith("@")) focusSquare(this.#matching(name)[0].slice(2, 4));
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const square = closest(event.target, "[data-square]");
    if (square && (event.key === "Enter" || event.key === " ")) {
      event.preventDefault();
      this.#activate(square);
    }
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const place = closest(event.target, PLACES);
    if (!place || !event.isPrimary) return;
    this.#release();
    if (event.button !== 0) return this.#select(null);
    const name = nameOf(place);
    const again = name === this.#selected;
    // A move is made on release, so that the press cannot go on to hit the promotion choice.
    if (!place.classList.contains("target")) this.#select(name);
    this.#press = { place, x: event.clientX, y: event.clientY, again };
  }

  /** @param {PointerEvent} event */
  #drag({ clientX: x, clientY: y, isPrimary }) {
    const press = this.#press;
    if (!press || !isPrimary || !press.place.classList.contains("movable")) return;
    if (!press.ghost) {
      if (Math.hypot(x - press.x, y - press.y) < DRAG_DISTANCE) return;
      // The press did not select a piece that was also the target of another's premove.
      this.#select(nameOf(press.place));
      press.ghost = html("div", { class: "ghost" }, press.place.children[0].cloneNode(true));
      press.ghost.style.width = `${byId("board").clientWidth / 8}px`;
      press.place.classList.add("lifted");
      document.body.append(press.ghost);
    }
    press.ghost.style.translate = `calc(${x}px - 50%) calc(${y}px - 50%)`;
  }

  /** @param {PointerEvent} event */
  #up(event) {
    const press = this.#press;
    if (!press || !event.isPrimary) return;
    this.#release();
    const place = closest(document.elementFromPoint(event.clientX, event.clientY), PLACES);
    // A tap is followed by a click on whatever is under the finger by then.
    if (event.pointerType === "touch") swallowClick();
    if (this.#moveTo(nameOf(place))) return;
    if (place !== press.place || press.again) this.#select(null);
  }

  #release() {
    this.#press?.ghost?.remove();
    this.#press?.place.classList.remove("lifted");
    this.#press = null;
  }
}

/** Ignores the click that belongs to the touch now ending. */
function swallowClick() {
  addEventListener("touchend", (event) => event.cancelable && event.preventDefault(), {
    once: true,
    passive: false,
  });
}
