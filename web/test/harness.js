// The real binary and a real browser, for one test at a time.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** @import { RequestListener } from "node:http" */
/** @import { TestContext } from "node:test" */
/** @import { Browser, BrowserContextOptions, Locator, Page } from "playwright-core" */

/** How long any one wait may take. It only has to catch a hang. */
const TIMEOUT = 240_000;
const BINARY =
  process.env.PAGE_TEST_BINARY ??
  fileURLToPath(new URL("../../target/debug/dropmate", import.meta.url));

/** @type {(page: Page, name: string) => Locator} */
export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** @type {(page: Page, selector: string, hasText: string | RegExp) => Promise<void>} */
export const shows = (page, selector, hasText) =>
  page.locator(selector, { hasText }).first().waitFor();

export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath =
    process.env.CHROMIUM ?? folders.map((folder) => join(folder, "chromium")).find(existsSync);
  assert(executablePath, "install Chromium, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu"], timeout: TIMEOUT });
}

/**
 * Opens a page. An exception, a breach of the content policy or a request to another host fails
 * the test.
 * @param {TestContext} t
 * @param {Browser} browser
 * @param {string} url
 * @param {BrowserContextOptions} options
 */
export async function open(t, browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(TIMEOUT);
  const page = await context.newPage();
  /** @type {string[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(String(error.stack)));
  page.on("console", (message) => {
    const refused = message.text().startsWith("Failed to load resource");
    if (message.type() === "error" && !refused) errors.push(message.text());
  });
  page.on("request", (sent) => {
    if (!sent.url().startsWith(url)) errors.push(`a request to ${sent.url()}`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(url);
  return page;
}

/**
 * A home directory. What runs in it is killed when the test ends, and inherits no variables.
 * @param {TestContext} t
 */
export function home(t) {
  const cwd = mkdtempSync(join(tmpdir(), "dropmate-page-"));
  /** @type {(() => Promise<unknown>)[]} */
  const stops = [];
  t.after(async () => {
    await Promise.all(stops.map((stop) => stop()));
    rmSync(cwd, { recursive: true });
  });

  /** @type {(args: string[], variables?: Record<string, string>) => ReturnType<typeof follow>} */
  const run = (args, variables = {}) => {
    const env = { HOME: cwd, DROPMATE_LICHESS__URL: "http://127.0.0.1:1", ...variables };
    const running = follow(spawn(BINARY, args, { cwd, env }));
    stops.push(() => running.stop("SIGKILL"));
    return running;
  };
  return { run, directory: cwd };
}

/**
 * Starts the sandbox. Returns it, the settings of a light bot, and where in its home that archives.
 * @param {ReturnType<typeof home>["run"]} run
 * @param {string[]} options
 */
export async function startSandbox(run, options) {
  const sandbox = run(["sandbox", ...options]);
  const settings = {
    DROPMATE_LICHESS__URL: await sandbox.says(/URL=(\S+)\n/),
    LICHESS_BOT_TOKEN: await sandbox.says(/TOKEN=(\S+)\n/),
    DROPMATE_STATUS__LISTEN: "127.0.0.1:0",
    DROPMATE_ARCHIVE__DIRECTORY: "games",
    DROPMATE_ENGINE__THREADS: "1",
    DROPMATE_ENGINE__HASH_MB: "8",
    DROPMATE_ENGINE__BOOK: "false",
    DROPMATE_ENGINE__MAX_MOVE_TIME: "200",
  };
  return { sandbox, settings, archive: archiveOf(settings.DROPMATE_LICHESS__URL) };
}

/** @param {string} url the server's */
const archiveOf = (url) => join("games", `dropmate@127.0.0.1_${new URL(url).port}`);

/** @param {import("node:child_process").ChildProcessWithoutNullStreams} child */
function follow(child) {
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output += chunk;
      child.emit("output");
    });
  }
  const closed = once(child, "close");
  return {
    /** @param {NodeJS.Signals} signal */
    signal: (signal) => child.kill(signal),
    /** @param {NodeJS.Signals} signal */
    stop: (signal) => {
      child.kill(signal);
      return closed;
    },
    /**
     * Waits for the output to match, and returns the first group.
     * @param {RegExp} pattern
     */
    async says(pattern) {
      const signal = AbortSignal.timeout(TIMEOUT);
      while (!pattern.test(output)) {
        const more = once(child, "output", { signal }).then(() => true);
        assert(await Promise.race([more, closed.then(() => false)]), `it ended with: ${output}`);
      }
      return pattern.exec(output)?.[1] ?? "";
    },
  };
}

/**
 * Serves HTTP on loopback until the test ends. Returns the host and port.
 * @type {(t: TestContext, listener: RequestListener) => Promise<string>}
 */
export async function serve(t, listener) {
  const server = createServer(listener);
  t.after(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const address = server.address();
  assert(address && typeof address === "object");
  return `127.0.0.1:${address.port}`;
}

/**
 * Passes a request on to `url`. If `rewrite` is given, the answer is read whole and goes through it.
 * @param {string} url
 * @param {Parameters<RequestListener>} exchange
 * @param {(body: string) => string} [rewrite]
 */
function forward(url, [received, response], rewrite) {
  const { method, headers } = received;
  const passed = request(url, { method, headers, agent: false }, (answer) => {
    const status = answer.statusCode ?? 502;
    if (!rewrite) return pipeline(answer, response.writeHead(status, answer.headers), () => {});
    text(answer).then(
      (body) => response.writeHead(status).end(rewrite(body)),
      () => response.destroy(),
    );
  });
  received.pipe(passed.on("error", () => response.destroy()));
}

/**
 * A reverse proxy on loopback that serves `target()` under `/bot/`. Returns its host and port.
 * @type {(t: TestContext, target: () => string) => Promise<string>}
 */
export const proxy = (t, target) =>
  serve(t, (received, response) =>
    forward(target() + received.url?.replace(/^\/bot\//, ""), [received, response]),
  );

/**
 * Like `startSandbox`, with a proxy before it that holds back the bot's third move in every game.
 * So a game runs for as long as a test needs, on a machine of any speed. `release` lets one more
 * game go on to its end, in the order in which they began.
 * @param {TestContext} t
 * @param {ReturnType<typeof home>["run"]} run
 * @param {string[]} options
 * @param {(body: string) => string} [rewriteArena] changes what the server says of an arena
 */
export async function startHeldSandbox(t, run, options, rewriteArena) {
  const { sandbox, settings } = await startSandbox(run, ["--clock", "30+20", ...options]);
  /** The bot's moves so far, by game. @type {Map<string, Set<string>>} */
  const played = new Map();
  const gate = new EventEmitter().setMaxListeners(0);
  let released = 0;
  /** @type {(game: string, uci: string) => boolean} */
  const isHeld = (game, uci) => {
    const moves = played.get(game) ?? new Set();
    played.set(game, moves.add(uci));
    return moves.size > 2 && [...played.keys()].indexOf(game) >= released;
  };
  const host = await serve(t, async (received, response) => {
    const path = received.url ?? "";
    const [, game, uci] = /game\/(\w+)\/move\/([^?]+)/.exec(path) ?? [];
    while (game && isHeld(game, uci)) await once(gate, "release");
    // The bot has given this request up, and has sent the move again.
    if (received.socket.destroyed) return;
    const rewrite = path.startsWith("/api/tournament/") ? rewriteArena : undefined;
    forward(settings.DROPMATE_LICHESS__URL + path, [received, response], rewrite);
  });
  return {
    sandbox,
    settings: { ...settings, DROPMATE_LICHESS__URL: `http://${host}` },
    archive: archiveOf(`http://${host}`),
    release: () => gate.emit("release", ++released),
  };
}
