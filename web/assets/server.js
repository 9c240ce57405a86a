// Talks to the bot. Every address is relative, so a proxy may serve the page under any path.

/** @import { Update } from "./types.js" */

const RETRY_MS = 2000;
/** The server sends a heartbeat every 3 s, so this much silence means a dead connection. */
const SILENCE_MS = 8000;
/** A request that the bot answers at once is given up after this long. */
const TIMEOUT_MS = 20_000;

/**
 * Gets JSON, or posts `body`: a blob as it is, and anything else as JSON. An error status is thrown
 * with the response's text, and the status as its cause.
 * @param {string} path
 * @param {object} [body]
 * @param {number | null} [timeout] in milliseconds. By default only a post has one, since the first
 * reading of a large archive takes long
 */
export async function request(path, body, timeout = body ? TIMEOUT_MS : null) {
  const signal = timeout === null ? null : AbortSignal.timeout(timeout);
  const content =
    body instanceof Blob
      ? { body }
      : { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  const options = { signal, ...(body && { method: "POST", ...content }) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The bot does not answer. Is it still running?");
  });
  if (!response.ok) {
    const text = (await response.text()) || `Error ${response.status}`;
    throw new Error(text, { cause: response.status });
  }
  return response.status === 204 ? null : response.json();
}

/**
 * The HTTP status of an error that `request` threw, or null if no answer came.
 * @param {unknown} error
 */
export const statusOf = (error) =>
  error instanceof Error && typeof error.cause === "number" ? error.cause : null;

/**
 * Follows the bot. A hidden page lets go as soon as it can, since a browser has only six
 * connections for all its tabs. Each new stream begins with the whole state.
 * @param {(update: Update) => void} onUpdate
 * @param {() => void} onLost
 * @param {() => boolean} isWaiting whether the page has to act on an update even while hidden
 */
export function subscribe(onUpdate, onLost, isWaiting) {
  /** @type {EventSource | null} */
  let source = null;
  let timer = 0;

  /** @type {(action: () => void, delay: number) => void} */
  const schedule = (action, delay) => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
  const isWanted = () => !document.hidden || isWaiting();
  const close = () => {
    source?.close();
    source = null;
    clearTimeout(timer);
  };
  const lose = () => {
    close();
    onLost();
    schedule(openOrClose, RETRY_MS);
  };
  function openOrClose() {
    if (!isWanted()) return close();
    if (source) return;
    source = new EventSource("events");
    source.addEventListener("error", lose);
    schedule(lose, SILENCE_MS);
    source.addEventListener("message", (event) => {
      schedule(lose, SILENCE_MS);
      onUpdate(JSON.parse(event.data));
      openOrClose();
    });
  }
  document.addEventListener("visibilitychange", openOrClose);
  openOrClose();
}
