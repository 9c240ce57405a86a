// A player's own games in Chromium: opening them, their reviews, and the puzzles that they give.

import assert from "node:assert/strict";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import {
  button,
  home,
  launch,
  open,
  serve,
  shows,
  startHeldSandbox,
  startSandbox,
} from "./harness.js";
import {
  isInSight,
  labelled,
  MARKUP,
  move,
  moves,
  PHONE,
  radio,
  runPlay,
  slot,
  square,
  squares,
} from "./player.js";

/** @import { TestContext } from "node:test" */
/** @import { BrowserContextOptions, Page } from "playwright-core" */

/** @type {(white: string, moves: string, fen?: string) => string} */
const pgn = (white, moves, fen) =>
  `[Variant "Crazyhouse"]\n[White "${white}"]\n[Black "Bob"]\n${fen ? `[FEN "${fen}"]\n` : ""}\n${moves}\n\n`;

/** Black allows the scholar's mate. */
const SCHOLAR = "1. e4 { [%clk 0:03:00] } e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0";
/** White misses 1. Q@g8+ Rxg8 2. Nf7#. */
const MISSED_MATE = pgn("Ann", "1. h3 gxh6 0-1", "5r1k/6pp/7N/8/8/8/6PP/6RK[Q] w - - 0 1");

const browser = await launch();
after(() => browser.close());

/**
 * Runs `dropmate play`, and opens its page with the new-game dialog put away.
 * @param {TestContext} t
 * @param {ReturnType<typeof runPlay>} play
 * @param {BrowserContextOptions} [device]
 */
async function visit(t, play, device) {
  const page = await open(t, browser, await play.says(/(http:\S+)\n/), device);
  await button(page, "Cancel").click();
  return page;
}

/** @type {(page: Page, text: string) => Promise<void>} */
async function paste(page, text) {
  await button(page, "Open games").click();
  await radio(page, "PGN").check();
  await page.getByLabel("Paste it").fill(text);
  await button(page, "Open").click();
}

/** @param {Page} page */
async function download(page) {
  const saved = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download PGN" }).click();
  return (await readFile(await (await saved).path(), "utf8")).replaceAll("\n", " ");
}

/** @param {Page} page */
const myMove = (page) => page.locator("#board .movable").first().waitFor();

test("opens pasted PGN as text, reviews it, and downloads the review", async (t) => {
  const page = await visit(t, runPlay(home(t).run));
  await paste(page, pgn(MARKUP, SCHOLAR));
  await shows(page, "#state", "1–0");
  await shows(page, "#name-bottom", MARKUP);
  await shows(page, "#clock-bottom", "3:00");
  assert.equal(await page.locator("#rematch:visible, #chat:visible").count(), 0);

  await button(page, "Review").click();
  await shows(page, "#summaries", /^<img.*Bob: .*1 mate allowed/);
  const row = page.locator("#mistakes li", { hasText: "3… Nf6?? Blunder. Allows mate in 1." });
  await row.locator(".verdict").click();
  await labelled(page, "g8", "black knight");
  assert.deepEqual(await squares(page, ".better"), []);
  assert.doesNotMatch(await page.locator("#game").innerText(), /Better/);
  await row.getByRole("button", { name: "Answer" }).click();
  await shows(page, "#mistakes", /Better: 3… .*Punished by 4\. Qxf7#/);
  assert.notDeepEqual(await squares(page, ".better"), []);
  assert.equal(await page.locator("main img, main i").count(), 0);

  await page.reload();
  await shows(page, "#moves", "Nf6??");
  assert.match(await download(page), /%clk 0:03:00.*Nf6\?\? .*Allows mate in 1/);
});

test("opens a file as it was saved, names what it leaves out, and refuses one too large", async (t) => {
  const page = await visit(t, runPlay(home(t).run), PHONE);
  await button(page, "Open games").click();
  await radio(page, "PGN").check();
  /** @param {Buffer} buffer */
  const upload = (buffer) =>
    page.getByLabel("Or choose a file").setInputFiles({ name: "a.pgn", mimeType: "", buffer });
  for (const [buffer, message] of /** @type {[Buffer, string][]} */ ([
    [Buffer.alloc(2 ** 24 + 1, " "), "A file may have up to 16 MiB."],
    [Buffer.from("\x1f\x8b\0\0gzip\n", "latin1"), "this is not text"],
    [Buffer.from("Dear Ann,"), "That holds no game in PGN."],
    [Buffer.from(pgn("Ann", "1. e4 (".repeat(101))), "nest deeper than the limit of 100"],
  ])) {
    await upload(buffer);
    await shows(page, "#open-error", message);
    assert(await isInSight(page, "#open-error"));
  }

  const text = pgn("Zoë", SCHOLAR) + pgn(MARKUP, "1. e5 *") + pgn("Cy", "1. d4 *");
  await upload(Buffer.from(`\ufeff${text}`.replaceAll("\n", "\r\n"), "utf16le"));
  await shows(page, "#open-error", /2 games opened\.\sLine 11: game 2 \(<img .* is left out/);
  await button(page, "Close").click();
  await shows(page, "#name-top", "Zoë");
  await shows(page, "#name-bottom", "Bob");
  await page.locator("#imported a", { hasText: "Cy" }).click();
  await shows(page, "#state", "No result");
  assert.deepEqual(await moves(page), ["d4"]);
  assert.equal(await page.locator("main img, dialog img").count(), 0);
});

test("opens a Lichess game or a player's last ones, and finds their puzzles", async (t) => {
  const exported = (/** @type {string} */ id, /** @type {string} */ last) =>
    JSON.stringify({
      id,
      variant: "crazyhouse",
      createdAt: 1_800_000_000_000,
      status: "resign",
      winner: "white",
      players: {
        white: { user: { id: "ann", name: "Ann" }, rating: 1700 },
        black: { user: { id: "bob", name: "Bob" }, rating: 1600 },
      },
      moves: `e4 e5 Bc4 Nc6 Qh5 ${last}`,
    });
  /** @type {Record<string, string>} */
  const answers = {
    "/game/export/first123": exported("first123", "g6"),
    "/api/games/user/bob": `${exported("second12", "Nf6")}\n${exported("first123", "g6")}\n`,
  };
  const host = await serve(t, ({ url = "" }, response) => {
    const answer = answers[url.split("?")[0]];
    response.writeHead(answer ? 200 : 404).end(answer);
  });
  const variables = { DROPMATE_LICHESS__URL: `http://${host}` };
  const page = await visit(t, runPlay(home(t).run, variables));

  await button(page, "Open games").click();
  await radio(page, "Lichess game").check();
  for (const [link, message] of [
    ["../api/account", "not the link or the id"],
    ["missing1", "no such game"],
  ]) {
    await page.getByLabel("Link or id").fill(link);
    await button(page, "Open").click();
    await shows(page, "#open-error", message);
  }
  // The answer to a dialog that has been closed must still be seen.
  await page.route(
    "**/imports/lichess",
    async (route) => {
      await button(page, "Cancel").click();
      await route.continue();
    },
    { times: 1 },
  );
  await button(page, "Open").click();
  await shows(page, "#toast", "no such game");
  await button(page, "Open games").click();
  await page.getByLabel("Link or id").fill(`${variables.DROPMATE_LICHESS__URL}/first123/black#4`);
  await button(page, "Open").click();
  await shows(page, "#name-bottom", "Ann 1700");

  await button(page, "Open games").click();
  await radio(page, "Lichess player").check();
  await page.getByLabel("User name").fill("@Bob");
  await button(page, "Open").click();
  await shows(page, "#name-bottom", "Bob 1600");
  const rows = await page.locator("#imported a").allTextContents();
  assert.deepEqual(rows, Array(2).fill("Ann 17002027.01.15 · as BlackLost"));
  await button(page, "Find puzzles").click();
  await shows(page, "#find-status", "1 new puzzle from 2 games");
  await page.getByRole("link", { name: "Puzzles 1" }).click();
  await shows(page, "#task", "White to play and mate in 1");
  await move(page, "h5", "f7");
  await shows(page, "#task", "Solved!");
  await button(page, "Next puzzle").click();
  await shows(page, "#idle", "All done: 1 solved.");
});

test("lets a mistake be tried again before it shows the answer", async (t) => {
  const page = await visit(t, runPlay(home(t).run), PHONE);
  await paste(page, pgn("Ann", "1. Ra2 *", "7k/6pp/8/8/8/8/6PP/R3R2K[] w - - 0 1"));
  await button(page, "Review").click();
  await button(page, "Try again").click();
  await shows(page, "#task-comment", /1\. Ra2\?+ was played\. \w+\. Missed mate in 1\./);
  for (const part of ["#pocket-top", "#board", "#task", "#hint"]) {
    assert(await isInSight(page, part), part);
  }
  await move(page, "a1", "a2");
  await shows(page, "#task-comment", "That is the move of the game.");
  // Both rooks mate, and the review names only one of them.
  const comments = [];
  for (const file of "ae") {
    await button(page, "Back").click();
    if (file === "e") await page.reload();
    await button(page, "Try again").click();
    await myMove(page);
    await move(page, `${file}1`, `${file}8`);
    await shows(page, "#task", "Solved!");
    comments.push(await page.locator("#task-comment").textContent());
  }
  assert.match(comments.sort().join(" "), /^That is the best move\. The review chose 1\. R.8#\.$/);
  await button(page, "Back").click();
  await shows(page, "#mistakes", /Better: 1\. R.8#/);
  assert(await isInSight(page, "#mistakes"));
});

test("defends a puzzle, gives a hint and another try, and asks it again after a restart", async (t) => {
  const { run, directory } = home(t);
  const play = runPlay(run);
  const page = await visit(t, play);
  await page.getByRole("link", { name: "Puzzles" }).click();
  await shows(page, "#idle", "No puzzles yet.");
  await paste(page, MISSED_MATE);
  await button(page, "Review").click();
  await shows(page, "#toast", /That game gave you \d new puzzle/);
  await page.getByRole("link", { name: "Puzzles" }).click();
  await shows(page, "#task", "White to play and mate in 2");

  await move(page, "h2", "h3");
  await shows(page, "#task", /^Not h3, which is met by \S+/);
  await button(page, "Try again").click();
  await button(page, "Hint").click();
  assert.equal(await page.locator(".hint").getAttribute("aria-label"), "1 white queen, hint");
  await slot(page, "white", "Q").dragTo(square(page, "g8"));
  await labelled(page, "g8", "black rook");
  await move(page, "h6", "f7");
  await shows(page, "#exercise", /Solved!\s+Smothered mate\. The game went on with h3\./);
  await button(page, "Next puzzle").click();
  await shows(page, "#idle", "1 puzzle will come back");

  await play.stop("SIGINT");
  const file = join(directory, ".local/state/dropmate/demo/puzzles.json");
  await writeFile(file, (await readFile(file, "utf8")).replace(/"due":\d+/, '"due":1'));
  const later = await visit(t, runPlay(run));
  await later.getByRole("link", { name: "Puzzles 1" }).click();
  await button(later, "Answer").click();
  await shows(later, "#task", "The answer is Q@g8+");
  await labelled(later, "f7", "white knight");
});

test("opens a game again after a restart, while the address still names it", async (t) => {
  const { run } = home(t);
  const play = runPlay(run);
  const page = await visit(t, play);
  await paste(page, MISSED_MATE);
  await shows(page, "#state", "0–1");
  await play.stop("SIGINT");

  const later = await visit(t, runPlay(run));
  await later.goto(later.url() + new URL(page.url()).hash);
  await shows(later, "#idle", "has to be opened again");
  await paste(later, MISSED_MATE);
  await shows(later, "#state", "0–1");
});

test("shows on a phone which piece the answer drops, with nothing over it", async (t) => {
  const narrow = { ...PHONE, viewport: { width: 320, height: 454 } };
  const page = await visit(t, runPlay(home(t).run), narrow);
  await paste(page, MISSED_MATE);
  await button(page, "Review").click();
  await shows(page, "#toast", "1 new puzzle");
  await button(page, "Answer").tap();
  assert.deepEqual(await squares(page, ".square.better"), ["g8"]);
  const label = await page.locator(".slot.better").getAttribute("aria-label");
  assert.equal(label, "1 white queen, better move");
  for (const part of [".square.better", ".slot.better"]) assert(await isInSight(page, part), part);
  assert.equal(await page.locator("#toast").textContent(), "");
});

test("recovers from lost requests for a game's puzzles, a second try and a puzzle", async (t) => {
  const page = await visit(t, runPlay(home(t).run));
  /** @type {(pattern: string, action: () => Promise<void>) => Promise<void>} */
  const losing = async (pattern, action) => {
    await page.route(pattern, (route) => route.abort());
    await action();
    await shows(page, "#toast", "The bot does not answer.");
    await page.unroute(pattern);
  };
  await paste(page, MISSED_MATE);
  await losing("**/games/*/puzzles", () => button(page, "Review").click());
  await page.reload();
  await shows(page, "#puzzles-due", "1");

  await losing("**/retry/*", () => button(page, "Try again").click());
  await button(page, "Next move").click();
  await labelled(page, "h3", "white pawn");

  await page.clock.install();
  await page.reload();
  await losing("**/puzzles/*", () => page.locator("#puzzles").click());
  await shows(page, "#idle", "The puzzle did not arrive.");
  await page.clock.fastForward(60_000);
  await shows(page, "#task", "White to play and mate in 2");
});

test("keeps a reviewed game on the operator's board while another is played", async (t) => {
  const { run, directory } = home(t);
  const { settings, archive } = await startHeldSandbox(t, run, ["--challenges", "0"]);
  await mkdir(join(directory, archive), { recursive: true });
  const released = new URL("../../tests/formats/game.pgn", import.meta.url);
  await copyFile(released, join(directory, archive, "game.pgn"));
  const page = await open(t, browser, await run(["run"], settings).says(/page is at (\S+)\n/));
  await shows(page, "#connection", /^Connected/);
  await button(page, "Review").click();
  // The bot has one thread, which the review and the game's moves share.
  run(["join", "practice"], settings);
  await shows(page, "#live", "ArenaRival");
  await shows(page, "#mistakes", "2… Qg5?");
  await shows(page, "#name-top", "BOT Rival");
  await button(page, "Follow live").click();
  await shows(page, "#name-top", "ArenaRival");
  await page.locator('[data-ply="4"]').waitFor();
});

test("reviews an archived game on the operator's page, with the answers shown", async (t) => {
  const { run } = home(t);
  const { settings } = await startSandbox(run, ["--clock", "10+5"]);
  const bot = run(["run"], { ...settings, DROPMATE_ENGINE__MAX_MOVE_TIME: "50" });
  await shows(await open(t, browser, await bot.says(/page is at (\S+)\n/)), "#recent", "Visitor");
  await bot.stop("SIGTERM");
  const page = await open(t, browser, await run(["run"], settings).says(/page is at (\S+)\n/));
  await button(page, "Review").click();
  await shows(page, "#summaries", /Visitor: \d/);
  await shows(page, "#mistakes", "Better: ");
  assert.equal(await page.locator("#mistakes [data-action], .player-only:visible").count(), 0);
  assert.match(await download(page), /\[Annotator "dropmate .*was best/);
});
