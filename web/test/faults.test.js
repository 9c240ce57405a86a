// The page when things go wrong or out of order: lost requests, a lost server, a small screen.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { button, home, launch, open, shows, startHeldSandbox } from "./harness.js";
import {
  EXERCISE,
  hold,
  isInSight,
  labelled,
  move,
  myMoves,
  myTurn,
  openPlay,
  PHONE,
  resign,
  startGame,
} from "./player.js";

/** @import { Page } from "playwright-core" */

const browser = await launch();
after(() => browser.close());

/** @param {Page} page */
const clocks = (page) => page.locator(".clock").allTextContents();

/**
 * Starts a game that the bot would gladly draw, offers that while it thinks, and takes the move
 * back. Returns false if the bot, which thinks for five seconds, was quicker than the browser.
 * @param {Page} page
 */
async function offerDrawAndTakeBack(page) {
  const queenUp = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR[Q] w - - 0 30";
  await startGame(page, ["White", "30+20", "8"], queenUp);
  await myTurn(page, 0);
  await move(page, "h2", "h3");
  await myTurn(page, 2);
  await move(page, "a2", "a3");
  await page.locator('[data-ply="3"]').waitFor();
  const [offer, takeback] = ["draw", "takeback"].map((end) => page.waitForResponse(`**/${end}`));
  await button(page, "Offer draw").click();
  await shows(page, "#chat-lines", "offers draw");
  await page.locator("#takeback").dispatchEvent("click");
  return (await takeback).ok() && !(await (await offer).json()).declined;
}

test("withdraws a draw offer with a takeback", async (t) => {
  const page = await openPlay(t, browser);
  for (let tries = 1; !(await offerDrawAndTakeBack(page)); tries++) {
    assert(tries < 10, "the offer never lapsed");
    await page.reload();
    await button(page, "New game").click();
  }
  await myTurn(page, 2);
  await button(page, "Offer draw").waitFor();
  assert.equal(await page.locator("#toast").textContent(), "");
  await move(page, "b2", "b3");
  await myTurn(page, 4);
});

test("marks a move that does not arrive, and sends it until it does", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "30+20", "1"], EXERCISE);
  await myTurn(page, 0);
  await move(page, "a1", "b1");
  await myTurn(page, 2);
  await page.route("**/move", () => {});
  await move(page, "b1", "a1");
  await shows(page, "#state", "Not confirmed yet, and the clock runs");
  await labelled(page, "a1", "white king, not confirmed");
  await page.route("**/move", (route) => route.continue());
  await myTurn(page, 4);
  assert.deepEqual(await myMoves(page), ["Kb1", "Ka1"]);
  assert.equal(await page.locator(".unconfirmed, .overdue, #toast:not(:empty)").count(), 0);
});

test("plays a premove while its tab is hidden", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "None", "1"], EXERCISE);
  await myTurn(page, 0);
  const release = await hold(page, "move");
  await move(page, "a1", "b1");
  await move(page, "b1", "c1");
  await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"));
  });
  release();
  await shows(page, '[data-ply="3"]', "Kc1");
});

test("changes the level after a burst of other commands", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "None", "1"], EXERCISE);
  await myTurn(page, 0);
  // The lines go in one turn of the event loop, so that they outrun the limit on the bot's answers.
  await page.locator("#chat-text").evaluate((/** @type {HTMLInputElement} */ field) => {
    for (const line of [...Array(20).fill("!ping"), "!level 2"]) {
      field.value = line;
      field.form?.requestSubmit();
    }
  });
  await shows(page, "#terms", "level 2");
});

test("shows an earlier position with its own clocks and turn, and the way back", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "30+20", "1"], EXERCISE);
  for (const [turn, [from, to]] of [
    ["a1", "b1"],
    ["b1", "a1"],
  ].entries()) {
    await myTurn(page, 2 * turn);
    await move(page, from, to);
  }
  await myTurn(page, 4);
  await page.locator('[data-ply="1"]').click();
  assert.deepEqual(await clocks(page), ["30:00", "30:00"]);
  assert.equal(await page.locator(".clock.running").count(), 0);
  await shows(page, "#state", "Black to move here · the game awaits your move");

  await button(page, "New game").click();
  await startGame(page, ["None"]);
  await page.locator("#recent a").click();
  await shows(page, "#state", "a player left");
  await button(page, "Your game").click();
  await shows(page, "#state", "Your move");
});

test("keeps a finished game that was stepped to its end, while another runs", async (t) => {
  const { run } = home(t);
  const { settings, release } = await startHeldSandbox(t, run, ["--challenges", "2"]);
  const page = await open(t, browser, await run(["run"], settings).says(/page is at (\S+)\n/));
  await page.locator('[data-ply="2"]').click();
  release();
  await shows(page, "#state", /1–0|0–1|½–½/);
  await page.locator("#live a").waitFor();
  await page.keyboard.press("End");
  const result = await page.locator("#state").textContent();
  assert(await button(page, "Follow live").isVisible());
  release();
  // The list is drawn again with every change of the overview, which the second game's end is.
  await page.locator("#recent a").nth(1).waitFor();
  assert.equal(await page.locator("#state").textContent(), result);
  assert.equal(await page.locator("#recent a").nth(1).getAttribute("aria-current"), "true");
  assert(await button(page, "Follow live").isVisible());
});

test("says since when a game has not been heard of, also after a restart", async (t) => {
  const { run } = home(t);
  const { sandbox, settings } = await startHeldSandbox(t, run, []);
  const bot = run(["run"], settings);
  const page = await open(t, browser, await bot.says(/page is at (\S+)\n/));
  await page.locator('[data-ply="4"]').waitFor({ state: "attached" });
  const link = await page.locator("#live a").getAttribute("href");
  await sandbox.stop("SIGKILL");
  /** @param {Page} shown */
  const saysWhatIsKnown = async (shown) => {
    await shows(shown, "#notices", /not connected to Lichess\. It has not been since \d/);
    await shows(shown, "#state", /to move · last seen \d/);
    await shows(shown, "#live .badge", /\d:\d\d/);
    await shows(shown, "#live-title", "Last seen playing");
    assert.equal(await shown.locator(".clock.running, .clock.low").count(), 0);
  };
  await saysWhatIsKnown(page);

  await bot.stop("SIGKILL");
  const address = await run(["run"], settings).says(/page is at (\S+)\n/);
  const later = await open(t, browser, address);
  await saysWhatIsKnown(later);
  await later.goto(`${address}#unknown1`);
  await shows(later, "#idle", "no record of game unknown1, and cannot ask the server");
  await later.goto(address + link);
  await saysWhatIsKnown(later);
});

test("stops the clocks while the server is silent, and starts them when it is back", async (t) => {
  const { run } = home(t);
  const { sandbox, settings } = await startHeldSandbox(t, run, []);
  const page = await open(t, browser, await run(["run"], settings).says(/page is at (\S+)\n/));
  await page.locator(".clock.running").waitFor();
  // A frozen process closes no connection.
  sandbox.signal("SIGSTOP");
  await shows(page, "#state", /to move · last seen \d/);
  assert.equal(await page.locator(".clock.running").count(), 0);
  sandbox.signal("SIGCONT");
  await page.locator("#game:not(.unheard) .clock.running").waitFor();
  await shows(page, "#live .badge", "Live");
});

test("keeps what comes of an action in sight on a phone", async (t) => {
  const page = await openPlay(t, browser, PHONE);
  await startGame(page, ["White", "Other", "1"], "8/8/8/8/8/8/8/K7 w - - 0 1");
  await shows(page, "#setup-error", "cannot be played");
  assert(await isInSight(page, "#setup-error"));
  await page.getByLabel("FEN").fill("6k1/5ppp/8/8/8/8/8/R3K3[] w - - 0 1");
  await button(page, "Play").click();
  await myTurn(page, 0);
  await move(page, "a1", "a2");
  await myTurn(page, 2);
  await resign(page);
  await button(page, "Review").click();
  await page.locator("#mistakes button").first().waitFor();
  assert(await isInSight(page, "#mistakes button"));
});

test("fits the pockets and whole names beside the clocks at 320 px", async (t) => {
  const page = await openPlay(t, browser, { ...PHONE, viewport: { width: 320, height: 454 } });
  await startGame(page, ["White", "30+20", "1"], "6k1/5ppp/8/8/8/8/8/R3K3[QQqq] w - - 0 1");
  await myTurn(page, 0);
  const box = async (/** @type {string} */ part) =>
    (await page.locator(part).boundingBox()) ?? assert.fail(part);
  for (const seat of ["top", "bottom"]) {
    const queen = await box(`#pocket-${seat} [data-role=Q] .count`);
    assert(queen.x + queen.width <= (await box(`#clock-${seat}`)).x, seat);
  }
  const isWhole = await page.locator("#name-top .name").evaluate((name) => {
    name.textContent = "CrazyhouseWizard2000";
    const parts = [name, name.parentElement ?? name];
    return parts.every(
      (part) => part.scrollWidth <= part.clientWidth && part.scrollHeight <= part.clientHeight + 2,
    );
  });
  assert(isWhole);
});

test("shows a player nothing that only an operator needs", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "None", "8"], EXERCISE);
  await myTurn(page, 0);
  await page.getByLabel("Bot's thoughts").check();
  await move(page, "a1", "b1");
  await myTurn(page, 2);
  const text = await page.locator("body").innerText();
  assert.doesNotMatch(text, /slots|queue|lag|sandbox|connected|casual|n\/s|archive|playing now/i);
});
