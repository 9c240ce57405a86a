// Watching the bot in Chromium, served by the real binary, with the sandbox in place of Lichess.

import assert from "node:assert/strict";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import { follow } from "../assets/follow.js";
import { button, home, launch, open, proxy, shows, startHeldSandbox } from "./harness.js";
import { labelled, MARKUP, moves, squares } from "./player.js";

const browser = await launch();
after(() => browser.close());

test("watches a live game, and finds it in the archive after a restart", async (t) => {
  const { run, directory } = home(t);
  const archive = join(directory, "games");
  const { sandbox, settings, release } = await startHeldSandbox(t, run, []);
  sandbox.signal("SIGSTOP");
  const bot = run(["run"], settings);
  const page = await open(t, browser, await bot.says(/page is at (\S+)\n/));
  await shows(page, "#connection", "Not connected");
  await shows(page, "#idle", "No game yet");
  sandbox.signal("SIGCONT");
  await page.locator('[data-ply="4"]').waitFor({ state: "attached" });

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
  assert.equal(await button(page, "Sound").getAttribute("aria-pressed"), "false");

  release();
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
