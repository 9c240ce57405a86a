// The history, and what the page says when a game ends or the bot is away.

import assert from "node:assert/strict";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import {
  button,
  home,
  launch,
  open,
  proxy,
  shows,
  startHeldSandbox,
  startSandbox,
} from "./harness.js";

const RELEASED = await readFile(new URL("../../tests/formats/game.pgn", import.meta.url), "utf8");
const PAGE_ADDRESS = /page is at (\S+)\n/;

const browser = await launch();
after(() => browser.close());

/**
 * Archives games 1 to 25, one a day, won against Ann or Bob. Game 1 ends last, lost on time.
 * @param {string} directory
 */
async function fillArchive(directory) {
  await mkdir(directory, { recursive: true });
  for (let day = 1; day <= 25; day++) {
    let text = RELEASED.replaceAll("sVzqR82A", `game${day}`)
      .replaceAll("2026.12.26", `2020.01.${String(day).padStart(2, "0")}`)
      .replace("Rival", day % 2 ? "Ann" : "Bob")
      .replace('WhiteElo "2000"', `WhiteElo "${2000 + day}"`);
    if (day === 1) {
      text = text
        .replace(/8\. Q@f7#.*/s, "0-1")
        .replace('"1-0"]', '"0-1"]\n[EndDate "2020.02.01"]\n[EndTime "12:00:00"]')
        .replace('"mate"]', '"outoftime"]\n[WhiteRatingDiff "-9"]');
    }
    await writeFile(join(directory, `${day}.pgn`), text);
  }
}

test("pages through the archive by the games' ends, filters it and draws the rating", async (t) => {
  const { run, directory } = home(t);
  const { settings, archive } = await startSandbox(run, ["--challenges", "0"]);
  await fillArchive(join(directory, archive));
  const page = await open(t, browser, await run(["run"], settings).says(PAGE_ADDRESS));
  /** @type {(first: number, ...rest: number[]) => Promise<void>} */
  const lists = async (first, ...rest) => {
    await page.locator(`#recent li:first-child a[href="#game${first}"]`).waitFor();
    const links = await page.$$eval("#recent a", (all) => all.map((a) => a.getAttribute("href")));
    assert.deepEqual(
      links,
      [first, ...rest].map((day) => `#game${day}`),
    );
  };

  await lists(1, 25, 24, 23, 22, 21, 20, 19, 18, 17);
  await shows(page, "#history-summary", "24 won · 0 drawn · 1 lost");
  await shows(page, "#recent .badge", "Lost -9");
  await shows(page, "#rating-value", "2016");
  assert.deepEqual(await page.locator("#rating-high, #rating-low").allTextContents(), [
    "2025",
    "2001",
  ]);
  await page.locator("#rating-graph").hover({ position: { x: 1, y: 20 } });
  await shows(page, "#rating-value", "2001");

  await shows(page, "#state", "out of time");
  assert.deepEqual(await page.locator(".clock").allTextContents(), ["3:11", "0:00.0"]);
  await button(page, "Previous move").click();
  assert.deepEqual(await page.locator(".clock").allTextContents(), ["3:09", "3:11"]);
  assert(await page.getByText("from White's side").isVisible());

  await button(page, "Older games").click();
  await lists(16, 15, 14, 13, 12, 11, 10, 9, 8, 7);
  await page.locator("#page-number").fill("99");
  await page.keyboard.press("Enter");
  await lists(6, 5, 4, 3, 2);
  assert(await button(page, "Older games").isDisabled());
  await page.getByLabel("Filter by opponent").fill("bo");
  await shows(page, "#history-summary", "No game against “bo”.");
  await button(page, "Bob").click();
  await lists(24, 22, 20, 18, 16, 14, 12, 10, 8, 6);
  await shows(page, "#history-summary", "12 won · 0 drawn · 0 lost");

  await page.locator('a[href="#game6"]').click();
  await shows(page, "#name-top", "Bob");
  await button(page, "Follow live").click();
  await shows(page, "#state", "out of time");
  assert.equal(new URL(page.url()).hash, "");
  assert(await button(page, "Follow live").isHidden());

  await page.getByLabel("Filter by opponent").fill("<i>&page=%");
  await shows(page, "#history-summary", "No game against “<i>&page=%”.");
  await page.goto(`${page.url()}#unknown`);
  await shows(page, "#idle", "Game unknown is not running, and is not in the archive.");
});

test("agrees with stats on a name, on the losses and on the lowest rating", async (t) => {
  const { run, directory } = home(t);
  const { settings, archive } = await startSandbox(run, ["--challenges", "0"]);
  await mkdir(join(directory, archive), { recursive: true });
  // The lowest rating lasts for a minute of a year.
  for (const [id, date, minute, name, rating, won] of /** @type {const} */ ([
    ["a", "2020.01.01", "00", "Zugzwang", 2000, true],
    ["b", "2020.06.01", "00", "Zugzwang2", 2010, false],
    ["c", "2020.06.01", "01", "Zugzwang", 1900, false],
    ["d", "2020.06.01", "02", "Zugzwang2", 2005, true],
    ["e", "2020.12.31", "00", "Zugzwang2", 2020, true],
  ])) {
    let text = RELEASED.replaceAll("sVzqR82A", id)
      .replaceAll("2026.12.26", date)
      .replace("09:05:41", `09:${minute}:00`)
      .replace("Rival", name)
      .replace('WhiteElo "2000"', `WhiteElo "${rating}"`);
    if (!won) {
      const moves =
        "1. e4 { [%book] } e5 2. Qh5 { [%eval 0.20] } Nc6 3. Qxf7+ { [%eval -6.00] } 0-1";
      text = text
        .replace(/\n1\. .*/s, `\n${moves}`)
        .replace('"1-0"]', '"0-1"]\n[DropmateChat1 "player Ann: <b>gg</b>"]')
        .replace('"mate"]', '"resign"]\n[DropmateStudy "ply 3: g1f3"]');
    }
    await writeFile(join(directory, archive, `${id}.pgn`), text);
  }
  const page = await open(t, browser, await run(["run"], settings).says(PAGE_ADDRESS));
  /** @type {(ids: string) => Promise<unknown>} */
  const lists = (ids) =>
    page.waitForFunction((expected) => {
      const links = [...document.querySelectorAll("#recent a")];
      return links.map((link) => link.getAttribute("href")).join("") === expected;
    }, ids);
  await lists("#e#d#c#b#a");
  const printed = run(["stats", "--json", "--opponent", "zugzwang"], settings);
  const stats = JSON.parse(await printed.says(/^(\{\n.*\n\})/s));

  assert.equal(stats.rating.lowest, 1900);
  await shows(page, "#rating-low", "1900");
  await page.getByLabel("Losses only").check();
  await lists("#c#b");
  await page.getByLabel("Filter by opponent").fill("zugzwang");
  await lists("#c");
  assert.deepEqual([stats.score.won, stats.score.lost], [1, 1]);
  await shows(page, "#history-summary", "1 won · 0 drawn · 1 lost");
  const why =
    "ook ended with 1. e4 at +0.20; turned at 2. Qh5 (+0.20 to -6.00); " +
    "the study replaced 2. Qh5 with 2. Nf3";
  assert.equal(stats.latest_losses[0].why, `b${why}`);
  await shows(page, ".why-lost", `B${why}`);

  await page.locator('a[href="#c"]').click();
  await page.getByText("<b>gg</b>").waitFor();
  await page.getByLabel("Losses only").uncheck();
  await button(page, "Zugzwang2").click();
  await lists("#e#d#b");
});

test("keeps a result on the board for a while, although the next game is running", async (t) => {
  const { run } = home(t);
  const { sandbox, settings, release } = await startHeldSandbox(t, run, ["--challenges", "2"]);
  sandbox.signal("SIGSTOP");
  const page = await open(t, browser, await run(["run"], settings).says(PAGE_ADDRESS));
  await page.clock.install({ time: 0 });
  await page.reload();
  await shows(page, "#idle", "No game yet");
  await page.clock.pauseAt(3_600_000);
  // The jump has timed the stream out, and this lets the page open it again.
  await page.clock.runFor(2000);
  await shows(page, "#connection", "Not connected");
  sandbox.signal("SIGCONT");
  await page.locator("#live a[aria-current]").waitFor();
  release();

  await shows(page, "#state", /1–0|0–1|½–½/);
  await page.locator("#live a:not([aria-current])").waitFor();
  assert.match((await page.locator("#state").textContent()) ?? "", /1–0|0–1|½–½/);
  assert(await button(page, "Follow live").isVisible());
  await page.clock.runFor(8000);
  await page.locator("#live a[aria-current]").waitFor();
});

test("stops looking live when the bot is away, and shows no error after its restart", async (t) => {
  const { run, directory } = home(t);
  const { sandbox, settings, archive } = await startHeldSandbox(t, run, []);
  await fillArchive(join(directory, archive));
  let address = "";
  const host = await proxy(t, () => address);
  const start = () => run(["run"], { ...settings, DROPMATE_STATUS__ALLOWED_HOSTS: host });
  // An earlier run tells the bot its account, and so its archive, while the server is away.
  const earlier = start();
  await earlier.says(/connected, and/);
  await earlier.stop("SIGKILL");
  sandbox.signal("SIGSTOP");
  const bot = start();
  address = await bot.says(PAGE_ADDRESS);
  const page = await open(t, browser, `http://${host}/bot/`);
  await shows(page, "#state", "out of time");
  sandbox.signal("SIGCONT");
  await page.locator(".clock.running").waitFor();
  sandbox.signal("SIGSTOP");

  // A frozen process closes no connection, so only its silence tells.
  bot.signal("SIGSTOP");
  await shows(page, "#notices", "The bot cannot be reached.");
  assert.match(await page.title(), /^Unreachable/);
  assert.equal(await page.locator(".clock.running").count(), 0);
  assert.equal(await page.locator("#live .badge").textContent(), "");

  await bot.stop("SIGKILL");
  address = await start().says(PAGE_ADDRESS);
  await shows(page, "#state", "last seen");
  assert.equal(await page.locator("#toast").textContent(), "");
  sandbox.signal("SIGCONT");
  await shows(page, "#connection", /^Connected/);
  await page.locator("#game:not(.unheard)").waitFor();
  await shows(page, "#name-top", "Visitor");
});

test("shows a failed write to the archive, still lists the game, and shows a pause", async (t) => {
  const { run, directory } = home(t);
  const { settings, archive } = await startSandbox(run, ["--clock", "10+5"]);
  // A file in the place of the month's folder, for whenever the game starts.
  await mkdir(join(directory, archive), { recursive: true });
  for (const time of [Date.now(), Date.now() + 3_600_000]) {
    await writeFile(join(directory, archive, new Date(time).toISOString().slice(0, 7)), "");
  }
  const page = await open(t, browser, await run(["run"], settings).says(PAGE_ADDRESS));
  await shows(page, "#notices", /The archive cannot be written\. .*games/);
  await shows(page, "#recent", "Visitor");

  run(["pause"], settings);
  await shows(page, "#notices", "The bot is paused.");
  await shows(page, "#connection", "Paused");
  run(["resume"], settings);
  await shows(page, "#connection", /^Connected/);
  assert.equal(await page.locator("#notices p").count(), 1);
});
