// The page in Chromium, served by the real binary, with the sandbox in place of Lichess.

import assert from "node:assert/strict";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import { follow } from "../assets/follow.js";
import { button, home, launch, open, proxy, shows, startSandbox } from "./harness.js";

/** @import { Locator, Page } from "playwright-core" */

/**
 * The bot has only its king to move, and in three moves that cannot reach the queenside. So White
 * can take on c5, drop the pawn and promote on a8, whatever the bot plays.
 */
const EXERCISE = "8/P7/7k/2p5/2P5/1N6/8/K7[] w - - 0 1";
const MARKUP = "<img src=x onerror=alert(1)><i>hi</i>";
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

const browser = await launch();
after(() => browser.close());

/** @type {(page: Page, name: string) => Locator} */
const square = (page, name) => page.locator(`[data-square="${name}"]`);

/** @type {(page: Page, color: string, letter: string) => Locator} */
const slot = (page, color, letter) => page.locator(`[data-pocket=${color}] [data-role=${letter}]`);

/** @type {(page: Page, name: string, label: string) => Promise<void>} */
const labelled = (page, name, label) =>
  page.locator(`[data-square="${name}"][aria-label^="${name}, ${label}"]`).waitFor();

/** @type {(page: Page, selector: string) => Promise<string[]>} */
const squares = (page, selector) =>
  page.$$eval(selector, (all) => all.map((cell) => cell.getAttribute("data-square") ?? "").sort());

/** @param {Page} page */
const moves = (page) => page.locator("#moves button").allTextContents();

/**
 * Waits until `plies` are in the move list and the person may move.
 * @type {(page: Page, plies: number) => Promise<void>}
 */
async function myTurn(page, plies) {
  if (plies > 0) await page.locator(`[data-ply="${plies}"]`).waitFor();
  await page.locator(".square.movable").first().waitFor();
}

/**
 * Runs `demo --play` and fills in the form.
 * @param {import("node:test").TestContext} t
 * @param {{ choices: string[], fen?: string }} game
 * @param {import("playwright-core").BrowserContextOptions} [device]
 */
async function sitDown(t, { choices, fen }, device) {
  const demo = home(t).run(["demo", "--play"]);
  const page = await open(t, browser, await demo.says(/(http:\S+)\n/), device);
  for (const name of choices) await page.getByRole("radio", { name, exact: true }).check();
  if (fen) {
    await page.getByText("From a position").click();
    await page.getByLabel("FEN").fill(fen);
  }
  await button(page, "Play").click();
  return page;
}

test("watches a live game, and finds it in the archive after a restart", async (t) => {
  const { run, directory } = home(t);
  const archive = join(directory, "games");
  const { sandbox, settings } = await startSandbox(run, ["--clock", "10+5"]);
  // Pausing the server keeps the game from running ahead of a slow browser.
  sandbox.signal("SIGSTOP");
  const bot = run(["run"], settings);
  const page = await open(t, browser, await bot.says(/page is at (\S+)\n/));
  await shows(page, "#connection", "Not connected");
  await shows(page, "#idle", "No game yet");
  sandbox.signal("SIGCONT");
  await page.locator('[data-ply="4"]').waitFor({ state: "attached" });
  sandbox.signal("SIGSTOP");

  await shows(page, "#slots", "1 of 2");
  await shows(page, "#live", "Visitor");
  await shows(page, "#name-top", "Visitor");
  await shows(page, "#name-bottom", "BOT Dropmate");
  await shows(page, "#figures", /depth \d+ · [\d.]+ [kM]?n\/s/);
  await shows(page, "#line", /^\d+[.…] \S+/);
  await shows(page, "#score", /^[+#-]/);
  assert.match((await page.locator("#graph .curve").getAttribute("d")) ?? "", /L/);
  assert.equal(await page.getByRole("gridcell", { name: /^[a-h][1-8], \w/ }).count(), 64);
  assert.notDeepEqual(await squares(page, ".last"), []);
  const time = await page.locator(".clock.running").textContent();
  await page.locator(".clock.running", { hasNotText: time ?? "" }).waitFor();
  assert.equal(await page.locator(".movable, #new-game:visible, #resign:visible").count(), 0);

  sandbox.signal("SIGCONT");
  await shows(page, "#recent", "Visitor");
  await shows(page, "#state", /1–0|0–1|½–½/);
  await shows(page, "#connection", /^Connected/);
  await shows(page, "#lag", /\d+ ms/);
  const played = await moves(page);
  await bot.stop("SIGTERM");
  await shows(page, "#connection", "Bot unreachable");

  const [name] = (await readdir(archive, { recursive: true })).filter((n) => n.endsWith(".pgn"));
  const file = join(archive, name);
  await writeFile(file, (await readFile(file, "utf8")).replace("Visitor", MARKUP));

  let address = "";
  const host = await proxy(t, () => address);
  const again = run(["run"], { ...settings, DROPMATE_STATUS__ALLOWED_HOSTS: host });
  address = await again.says(/page is at (\S+)\n/);
  const later = await open(t, browser, `http://${host}/bot/`);
  await later.locator("#recent a", { hasText: MARKUP }).click();
  await later.locator(`[data-ply="${played.length}"]`).waitFor();
  assert.deepEqual(await moves(later), played);
  await shows(later, "#name-top", MARKUP);
  assert.equal(await later.locator("main img, main i").count(), 0);
  await button(later, "First position").click();
  await labelled(later, "e2", "white pawn");
  assert.deepEqual(await squares(later, ".last"), []);
  await later.keyboard.press("ArrowRight");
  assert.equal(await later.locator("#moves [aria-current]").textContent(), played[0]);
  assert.equal((await squares(later, ".last")).length, 2);

  const download = later.waitForEvent("download");
  await later.getByRole("link", { name: "Download PGN" }).click();
  const pgn = await readFile(await (await download).path(), "utf8");
  assert.match(pgn, /\[Variant "Crazyhouse"\]/);
  assert(pgn.includes(`1. ${played[0]}`) && pgn.includes(played[played.length - 1]), pgn);
});

test("plays a capture, a drop and a promotion with a mouse, resigns and has a rematch", async (t) => {
  const page = await sitDown(t, { choices: ["White", "30+20", "2", "Strict"], fen: EXERCISE });
  await myTurn(page, 0);
  await shows(page, "#terms", "30+20 · casual · level 2 · strict rules");

  await square(page, "b3").dragTo(square(page, "b5"));
  await labelled(page, "b3", "white knight");
  await square(page, "b3").click();
  assert.deepEqual(await squares(page, ".target"), ["a5", "c1", "c5", "d2", "d4"]);
  await square(page, "c5").click();
  await myTurn(page, 2);
  assert.equal(await slot(page, "white", "P").getAttribute("aria-label"), "1 white pawn");

  await slot(page, "white", "P").dragTo(square(page, "b2"));
  await myTurn(page, 4);
  await labelled(page, "b2", "white pawn");
  assert.equal(await slot(page, "white", "P").getAttribute("data-count"), "0");
  await square(page, "b2").click();
  assert.deepEqual(await squares(page, ".target"), ["b3"], "strict rules allow no double step");

  await square(page, "a7").dragTo(square(page, "a8"));
  await button(page, "knight").click();
  await myTurn(page, 6);
  await labelled(page, "a8", "white knight, promoted");
  assert.deepEqual(await squares(page, ".square:has(.promoted)"), ["a8"]);
  const mine = (await moves(page)).filter((_, index) => index % 2 === 0);
  assert.deepEqual(mine, ["Nxc5", "P@b2", "a8=N"]);

  await page.locator('[data-ply="3"]').click();
  assert.deepEqual(await squares(page, ".dropped"), ["b2"]);
  assert.deepEqual(await squares(page, ".movable"), [], "the past cannot be played");

  await page.getByLabel("Say something").fill(MARKUP);
  await page.keyboard.press("Enter");
  await shows(page, "#chat-lines", MARKUP);
  assert.equal(await page.locator("main img, main i").count(), 0);

  await button(page, "Resign").click();
  await button(page, "Really resign?").click();
  await shows(page, "#state", "0–1 · Black wins · resignation");
  assert(await page.getByLabel("Say something").isHidden(), "nobody would hear it");
  let rematches = 0;
  page.on("request", (sent) => {
    rematches += Number(sent.url().endsWith("/rematch"));
  });
  await button(page, "Rematch").evaluate((rematch) => {
    for (const _ of [1, 2]) rematch.dispatchEvent(new Event("click"));
  });
  await page.locator("#pocket-bottom[data-pocket=black]").waitFor();
  await myTurn(page, 1);
  await shows(page, "#terms", "30+20 · casual · level 2 · strict rules");
  assert.equal(rematches, 1, "a double click starts one game");

  await page.locator("#recent a", { hasText: "Bot won" }).click();
  await shows(page, "#state", "resignation");
  assert(await button(page, "Rematch").isHidden(), "it would resign the running game");
  await button(page, "First position").click();
  assert.deepEqual(await page.locator(".clock").allTextContents(), ["30:00", "30:00"]);
});

test("plays by touch on a phone, where the board and pockets fit either way up", async (t) => {
  const page = await sitDown(t, { choices: ["White", "None"], fen: EXERCISE }, PHONE);
  const turns = [
    [square(page, "b3"), square(page, "c5")],
    [slot(page, "white", "P"), square(page, "b2")],
    [square(page, "a7"), square(page, "a8"), button(page, "rook")],
  ];
  for (const [turn, taps] of turns.entries()) {
    await myTurn(page, 2 * turn);
    for (const target of taps) await target.tap();
  }
  await myTurn(page, 6);
  await labelled(page, "a8", "white rook, promoted");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

  for (const screen of [PHONE.viewport, { width: 740, height: 360 }, { width: 568, height: 320 }]) {
    await page.setViewportSize(screen);
    await page.evaluate(() => scrollTo(0, 0));
    for (const part of ["#board", "#pocket-top", "#pocket-bottom", "#clock-bottom"]) {
      const box = await page.locator(part).boundingBox();
      const fits = box && box.x + box.width <= screen.width && box.y + box.height <= screen.height;
      assert(fits, `${part} at ${JSON.stringify(box)} on ${JSON.stringify(screen)}`);
    }
  }
});

test("plays Black from the start by keyboard, and keeps the chosen theme", async (t) => {
  const page = await sitDown(t, { choices: ["Black", "30+20", "1"] }, { colorScheme: "light" });
  await myTurn(page, 1);
  assert.equal(await page.locator(".square").first().getAttribute("data-square"), "h1");
  await page.locator('.square[tabindex="0"]').focus();
  for (const key of ["ArrowLeft", "Enter", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await page.locator('[data-ply="2"]', { hasText: "e6" }).waitFor();

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await button(page, "Switch between light and dark").click();
  const dark = await background();
  assert.notEqual(dark, light);
  await page.reload();
  await page.locator('[data-ply="2"]', { hasText: "e6" }).waitFor();
  assert.equal(await background(), dark);
});

test("follows real-time games, and lets no correspondence game hide them", () => {
  const slow = { id: "slow", realTime: false };
  const [first, second] = ["first", "second"].map((id) => ({ id, realTime: true }));
  const recent = [{ id: "over" }];
  assert.equal(follow("", [], recent), "over");
  assert.equal(follow("", [slow], recent), "slow");
  assert.equal(follow("slow", [slow, first], recent), "first");
  assert.equal(follow("second", [slow, first, second], recent), "second");
  assert.equal(follow("over", [slow, first], recent), "first");
  assert.equal(follow("over", [slow], recent), "over");
});

test("says why a position cannot be played", async (t) => {
  const page = await sitDown(t, { choices: [], fen: "8/8/8/8/8/8/8/K7 w - - 0 1" });
  await shows(page, "#setup-error", /cannot be played: .*king/);
});
