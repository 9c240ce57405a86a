// Small helpers for the document. Strings only ever become text nodes.

/**
 * The element with this id, which must be of this type.
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`the page has no ${type.name} #${id}`);
}

/** @param {string} id */
export const byId = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * Leaves equal text alone, so that a selection survives and a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Replaces only the children that differ, so that focus and clicks in progress survive an update.
 * @param {Element} parent
 * @param {Element[]} children
 * @returns {boolean} whether anything changed
 */
export function setChildren(parent, children) {
  const old = [...parent.children];
  let changed = old.length !== children.length;
  children.forEach((child, index) => {
    if (!old[index]) parent.append(child);
    else if (!old[index].isEqualNode(child)) {
      old[index].replaceWith(child);
      changed = true;
    }
  });
  for (const child of old.slice(children.length)) child.remove();
  return changed;
}

/**
 * The nearest element around an event's target that matches.
 * @param {EventTarget | null} target
 * @param {string} selector
 */
export function closest(target, selector) {
  const found = target instanceof Element ? target.closest(selector) : null;
  return found instanceof HTMLElement ? found : null;
}

let toastTimer = 0;

/** @param {unknown} error */
export const errorText = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows what went wrong for a few seconds.
 * @param {unknown} error
 */
export const showError = (error) => showNotice(errorText(error), "bad");

/**
 * Shows a message for a few seconds.
 * @param {string} text
 * @param {"" | "bad"} tone
 */
export function showNotice(text, tone = "") {
  const toast = byId("toast");
  toast.className = tone;
  toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), 6000);
  addEventListener("pointerdown", dismissNotice);
}

/** On a phone a notice covers part of the position, so it gives way. An error stays its time. */
function dismissNotice() {
  const toast = byId("toast");
  if (toast.className !== "bad") toast.replaceChildren();
}
