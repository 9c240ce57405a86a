// Arenas on the operator's page.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { home, launch, open, shows, startHeldSandbox } from "./harness.js";
import { MARKUP, PHONE } from "./player.js";

const PAGE_ADDRESS = /page is at (\S+)\n/;

const browser = await launch();
after(() => browser.close());

test("names an arena that it is in, and the arena's game while it runs and afterwards", async (t) => {
  const { run } = home(t);
  const rename = (/** @type {string} */ body) => body.replace("Practice Arena", MARKUP);
  const { settings, release } = await startHeldSandbox(t, run, ["--challenges", "0"], rename);
  const bot = run(["run"], settings);
  const narrow = { ...PHONE, viewport: { width: 320, height: 553 } };
  const page = await open(t, browser, await bot.says(PAGE_ADDRESS), narrow);
  await shows(page, "#connection", /^Connected/);
  assert(await page.locator("#arena-card").isHidden());

  run(["join", "practice"], settings);
  await shows(page, "#arenas li", /1\+0 · until .*\d:\d\d.*Joined/);
  const link = page.getByRole("link", { name: "Joined" });
  const address = `${settings.DROPMATE_LICHESS__URL}/tournament/practice`;
  assert.equal(await link.getAttribute("href"), address);
  for (const part of ["#arenas", "#live", "#terms"]) await shows(page, part, MARKUP);
  assert.equal(await page.locator("main img, main i").count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);

  release();
  await shows(page, "#recent", MARKUP);
  run(["pause"], settings);
  await shows(page, "#arenas .badge", "Waiting");
  run(["join", "practice", "--leave"], settings);
  await page.locator("#arena-card").waitFor({ state: "hidden" });

  await bot.stop("SIGTERM");
  const later = await open(t, browser, await run(["run"], settings).says(PAGE_ADDRESS));
  for (const part of ["#recent", "#terms"]) await shows(later, part, MARKUP);
});

test("names an arena that is still to come, with its start", async (t) => {
  const { run } = home(t);
  const startsAt = "2100-01-02T12:30:00Z";
  const postpone = (/** @type {string} */ body) => {
    const secondsToStart = Math.round((Date.parse(startsAt) - Date.now()) / 1000);
    const { secondsToFinish, isStarted, ...arena } = JSON.parse(body);
    return JSON.stringify({ ...arena, startsAt, secondsToStart });
  };
  const { settings } = await startHeldSandbox(t, run, ["--challenges", "0"], postpone);
  const address = await run(["run"], settings).says(PAGE_ADDRESS);
  const page = await open(t, browser, address, { locale: "en-GB", timezoneId: "UTC" });
  await shows(page, "#connection", /^Connected/);
  run(["join", "practice"], settings);
  await shows(page, "#arenas li", /Practice Arena.*1\+0 · from 2 Jan 2100, 12:\d\d.*Waiting/);
});
