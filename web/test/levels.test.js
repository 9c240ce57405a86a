// The level and the hints of `dropmate play`.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { button, home, launch, open, shows } from "./harness.js";
import {
  EXERCISE,
  isInSight,
  move,
  myTurn,
  openPlay,
  PHONE,
  radio,
  resign,
  runPlay,
  slot,
  square,
  squares,
  startGame,
} from "./player.js";

/** @import { Page } from "playwright-core" */

/** White's only mate in one is N@f7. */
const SMOTHERED = "6rk/6pp/8/8/8/8/8/K7[N] w - - 0 1";

const browser = await launch();
after(() => browser.close());

/** @param {Page} page */
const rematchLevel = (page) => page.getByLabel("Level of the rematch");

/**
 * Loses as White after one move, by default in `EXERCISE`. The game is then not aborted.
 * @param {Page} page
 */
async function lose(page, from = "a1", to = "b1") {
  await myTurn(page, 0);
  await move(page, from, to);
  await myTurn(page, 2);
  await resign(page);
}

test("plays a level in between, and another in the rematch", async (t) => {
  const page = await openPlay(t, browser);
  const finer = page.getByLabel("Level, in steps of 0.1");
  assert(await finer.isHidden());
  await radio(page, "In between").check();
  await finer.fill("2.75");
  await startGame(page, ["White", "None"], EXERCISE);
  assert(await finer.evaluate((input) => input.matches(":invalid")));
  await finer.fill("2.7");
  await button(page, "Play").click();
  await shows(page, "#terms", "level 2.7");
  await lose(page);

  await button(page, "Play on from here").click();
  assert(await radio(page, "In between").isChecked());
  assert.equal(await finer.inputValue(), "2.7");
  await button(page, "Cancel").click();

  assert.equal(await rematchLevel(page).inputValue(), "2.7");
  await rematchLevel(page).selectOption("2.2");
  await button(page, "Previous move").click();
  assert.equal(await rematchLevel(page).inputValue(), "2.2", "drawing again keeps the choice");
  await button(page, "Rematch").click();
  await shows(page, "#terms", "level 2.2");
  assert(await rematchLevel(page).isHidden());
});

test("has an automatic level that follows the results, through a restart", async (t) => {
  const { run } = home(t);
  const first = runPlay(run);
  let page = await open(t, browser, await first.says(/(http:\S+)\n/));
  await startGame(page, ["White", "None", "Auto"]);
  await shows(page, "#terms", "level 3 (auto)");
  await lose(page, "e2", "e4");
  await shows(page, "#chat-lines", "Your next game is at level 2.");
  assert.equal(await rematchLevel(page).inputValue(), "auto");
  await button(page, "Rematch").click();
  await shows(page, "#terms", "level 2 (auto)");
  await myTurn(page, 1);
  await move(page, "g8", "f6");
  await myTurn(page, 3);
  await first.stop("SIGINT");

  page = await open(t, browser, await runPlay(run).says(/(http:\S+)\n/));
  await startGame(page, ["White", "None", "5"], EXERCISE);
  await shows(page, "#terms", /level 5$/);
  await lose(page);
  await rematchLevel(page).selectOption("Auto");
  await button(page, "Rematch").click();
  await shows(page, "#terms", "level 2 (auto)");
});

test("marks a hint on the board of a phone, and has none at full strength", async (t) => {
  const page = await openPlay(t, browser, { ...PHONE, viewport: { width: 320, height: 553 } });
  const hint = button(page, "Hint");
  await startGame(page, ["White", "None", "1"], SMOTHERED);
  await myTurn(page, 0);
  assert(await isInSight(page, "#ask-hint"));
  await hint.click();
  await page.locator(".slot.hint[data-role=N]").waitFor();
  assert.deepEqual(await squares(page, ".square.hint"), ["f7"]);
  await shows(page, "#chat-lines", "Hint for move 1: N@f7#.");
  assert(await hint.isDisabled());
  await slot(page, "white", "N").click();
  await square(page, "f7").click();
  await shows(page, "#state", "You won");
  assert.equal(await page.locator(".square.hint, .slot.hint").count(), 0);
  assert(await isInSight(page, "#rematch-level"));

  await button(page, "New game").click();
  await radio(page, "8").check();
  await button(page, "Play").click();
  await shows(page, "#terms", "level 8");
  await myTurn(page, 0);
  assert(await hint.isDisabled());
});

test("gives a hint on every move", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "None", "1"], EXERCISE);
  for (const [turn, to] of ["b1", "a1", "a2"].entries()) {
    await myTurn(page, 2 * turn);
    assert.deepEqual(await squares(page, ".square.hint"), []);
    await button(page, "Hint").click();
    await shows(page, "#chat-lines", `Hint for move ${turn + 1}: `);
    assert.equal((await squares(page, ".square.hint")).length, 2);
    await move(page, turn === 1 ? "b1" : "a1", to);
  }
});
