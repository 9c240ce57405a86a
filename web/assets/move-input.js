// Turns drags, clicks and keys into one of the moves that the server has listed.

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
  #legal = [];
  /** @type {Color | null} */
  #color = null;
  /** @type {string | null} */
  #selected = null;
  /** @type {{ place: HTMLElement, x: number, y: number, again: boolean, ghost?: HTMLElement } | null} */
  #press = null;
  #promotion = find("promotion", HTMLDialogElement);
  #redraw;
  #play;

  /**
   * @param {() => void} redraw called when the hints have changed
   * @param {(uci: string) => void} play
   */
  constructor(redraw, play) {
    this.#redraw = redraw;
    this.#play = play;
    const game = byId("game");
    game.addEventListener("pointerdown", (event) => this.#down(event));
    game.addEventListener("keydown", (event) => this.#key(event));
    // Assistive technology clicks without pressing.
    game.addEventListener("click", (event) => {
      if (event.detail === 0) this.#activate(closest(event.target, PLACES));
    });
    addEventListener("pointermove", (event) => this.#drag(event));
    addEventListener("pointerup", (event) => this.#up(event));
    addEventListener("pointercancel", () => this.#release());
    this.#promotion.addEventListener("click", (event) => {
      if (event.target === this.#promotion) this.#promotion.close();
    });
  }

  /**
   * Sets the legal moves, and returns what the board should show of them.
   * @param {string[]} legal
   * @param {Color | null} color
   * @returns {MoveHints}
   */
  setLegalMoves(legal, color) {
    if (String(legal) !== String(this.#legal)) {
      this.#selected = null;
      this.#release();
      this.#promotion.close();
    }
    this.#legal = legal;
    this.#color = color;
    const selected = this.#selected;
    return {
      color,
      selected,
      origins: new Set(legal.map((uci) => uci.slice(0, 2))),
      targets: new Set(selected ? this.#matching(selected).map((uci) => uci.slice(2, 4)) : []),
    };
  }

  /** @param {string} start */
  #matching(start) {
    return this.#legal.filter((uci) => uci.startsWith(start));
  }

  /** @param {string | null} name */
  #select(name) {
    this.#selected = name && this.#matching(name).length > 0 ? name : null;
    this.#redraw();
  }

  /**
   * Moves the selected piece there if it can go, and says whether it could.
   * @param {string | null} target
   */
  #moveTo(target) {
    const moves = this.#selected && target ? this.#matching(this.#selected + target) : [];
    if (moves.length === 1) this.#play(moves[0]);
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
        button.addEventListener("click", () => this.#play(uci));
        return button;
      });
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
    if (event.key === "Escape") this.#select(null);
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
    if (!press || !isPrimary || !this.#selected || nameOf(press.place) !== this.#selected) return;
    if (!press.ghost) {
      if (Math.hypot(x - press.x, y - press.y) < DRAG_DISTANCE) return;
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
