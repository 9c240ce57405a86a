// Talks to the bot. Every address is relative, so a proxy may serve the page under any path.

/** @import { Update } from "./types.js" */

const RETRY_MS = 2000;
/** The server sends a heartbeat every 3 s, so this much silence means a dead connection. */
const SILENCE_MS = 8000;

/**
 * Gets JSON, or posts `body`. An error status is thrown with the response's text, and the
 * status as its cause.
 * @param {string} path
 * @param {object} [body]
 */
export async function request(path, body) {
  const headers = { "content-type": "application/json" };
  const options = body && { method: "POST", headers, body: JSON.stringify(body) };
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
 * Follows the bot for as long as the page is visible; a browser has only six connections for all
 * its tabs. Each new stream begins with the whole state.
 * @param {(update: Update) => void} onUpdate
 * @param {() => void} onLost
 */
export function subscribe(onUpdate, onLost) {
  /** @type {EventSource | null} */
  let source = null;
  let timer = 0;

  /** @type {(action: () => void, delay: number) => void} */
  const schedule = (action, delay) => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
  const lose = () => {
    source?.close();
    onLost();
    schedule(open, RETRY_MS);
  };
  function open() {
    source?.close();
    clearTimeout(timer);
    if (document.hidden) return;
    source = new EventSource("events");
    source.addEventListener("error", lose);
    schedule(lose, SILENCE_MS);
    source.addEventListener("message", (event) => {
      schedule(lose, SILENCE_MS);
      onUpdate(JSON.parse(event.data));
    });
  }
  document.addEventListener("visibilitychange", open);
  open();
}
