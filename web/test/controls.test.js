// Playing the bot in Chromium: the dialog, offers, chat, sounds, and what follows a game.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { button, launch, shows } from "./harness.js";
import {
  EXERCISE,
  hold,
  isInSight,
  labelled,
  MARKUP,
  move,
  moves,
  myMoves,
  myTurn,
  openPlay,
  PHONE,
  radio,
  resign,
  slot,
  square,
  squares,
  startGame,
} from "./player.js";

/** White has Ra8 mate. */
const BACK_RANK = "6k1/5ppp/8/8/8/8/8/R3K3[] w - - 0 1";

const browser = await launch();
after(() => browser.close());

test("takes any clock, keeps the dialog's choices, and uses no FEN that is folded away", async (t) => {
  const page = await openPlay(t, browser);
  const [minutes, increment] = ["Minutes", "Increment"].map((name) => page.getByLabel(name));
  await startGame(page, ["Black", "Other", "2", "Strict"], "8/8/8/8/8/8/8/K7 w - - 0 1");
  await shows(page, "#setup-error", /cannot be played: .*king/);
  await page.getByLabel("FEN").fill(EXERCISE);
  await minutes.fill("0.25");
  await increment.fill("0");
  await button(page, "Play").click();
  await shows(page, "#setup-error", "at least half a minute");
  await minutes.fill("12.5");
  await increment.fill("7");
  await button(page, "Play").click();
  await shows(page, "#terms", "12.5+7 · level 2 · strict rules");
  await labelled(page, "h6", "black king");

  await button(page, "New game").click();
  assert.equal(await page.getByLabel("FEN").inputValue(), EXERCISE);
  await page.getByText("From a position").click();
  await button(page, "Play").click();
  await labelled(page, "e8", "black king");

  await page.reload();
  await button(page, "New game").click();
  for (const name of ["Black", "Other", "2", "Strict"]) assert(await radio(page, name).isChecked());
  assert.deepEqual([await minutes.inputValue(), await increment.inputValue()], ["12.5", "7"]);
});

test("takes moves back, and has one draw offer declined and one accepted", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "None", "1"]);
  await myTurn(page, 0);
  assert(await button(page, "Take back").isDisabled());
  assert(await button(page, "Offer draw").isDisabled());
  await move(page, "e2", "e3");
  await myTurn(page, 2);
  await button(page, "Offer draw").click();
  await shows(page, "#toast", "The bot declines the draw.");
  await button(page, "Offer draw").click();
  await shows(page, "#toast", "You can offer a draw in 10 moves.");

  await move(page, "g1", "e2");
  await myTurn(page, 4);
  // A browser counts quick presses as one double click.
  await button(page, "Take back").hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await myTurn(page, 4 - 2 * clickCount);
  }
  await move(page, "d2", "d4");
  await myTurn(page, 2);
  assert.deepEqual(await myMoves(page), ["d4"]);

  // With nothing but pawn moves against a full pocket, the bot knows that it is lost.
  await button(page, "New game").click();
  await startGame(page, [], "7k/5ppp/8/8/8/8/8/KN6[QRR] w - - 0 1");
  await labelled(page, "a1", "white king");
  for (const [turn, [from, to]] of [
    ["a1", "a2"],
    ["a2", "a3"],
  ].entries()) {
    await move(page, from, to);
    await myTurn(page, 2 * turn + 2);
  }
  await button(page, "Offer draw").click();
  await shows(page, "#state", "½–½");
});

test("loses no chat line, resigns only on purpose, and keeps a chosen level for the rematch", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "None", "1"], EXERCISE);
  await myTurn(page, 0);
  const field = page.getByLabel("Say something");
  const hasFocus = () => field.evaluate((input) => input === document.activeElement);
  const [releaseMove, releaseChat] = [await hold(page, "move"), await hold(page, "chat")];
  await move(page, "a1", "b1");
  await field.pressSequentially("one\ntwo\n!level 2\nthr");
  releaseMove();
  await myTurn(page, 2);
  releaseChat();
  await shows(page, "#terms", "level 2");
  await page.keyboard.type(`ee\n${MARKUP}\n`);
  await shows(page, "#chat-lines", MARKUP);
  const said = await page.locator("#chat-lines p", { hasText: /^Guest/ }).allTextContents();
  const typed = ["one", "two", "!level 2", "three", MARKUP];
  assert.deepEqual(
    said,
    typed.map((line) => `Guest ${line}`),
  );
  assert.equal(await page.locator("main img, main i").count(), 0);
  await page.route("**/chat", (route) => route.abort());
  await page.keyboard.type("lost\n");
  await shows(page, "#toast", "“lost” was not sent.");
  assert.equal(await field.inputValue(), "lost");

  let resignations = 0;
  page.on("request", (sent) => {
    resignations += Number(sent.url().endsWith("/resign"));
  });
  await page.locator("#resign").dblclick();
  assert(await button(page, "Really resign?").isVisible());
  // A double tap may arrive as two single clicks.
  const { x, y } = (await page.locator("#resign").boundingBox()) ?? assert.fail();
  for (const _ of [1, 2]) await page.mouse.click(x + 3, y + 3);
  const releaseResign = await hold(page, "resign");
  await button(page, "Really resign?").click();
  await field.focus();
  releaseResign();
  await shows(page, "#state", "0–1 · You lost · resignation");
  assert.equal(resignations, 1);
  assert(await hasFocus());
  await page.keyboard.press("Enter");
  await shows(page, "#toast", "the bot no longer listens");
  await shows(page, "#recent .badge.lost", "You lost");
  await shows(page, "#history-summary", "0 won · 0 drawn · 1 lost");

  await button(page, "Rematch").click();
  await page.locator("#pocket-bottom[data-pocket=black]").waitFor();
  assert.match((await page.locator("#terms").textContent()) ?? "", /level 2/);
});

test("has a sound for each event until switched off, and hides the bot's thoughts until asked", async (t) => {
  const page = await openPlay(t, browser);
  const tones = await page.evaluateHandle(() => {
    /** @type {number[]} */
    const started = [];
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function (when = 0) {
      started.push(this.frequency.value);
      start.call(this, when);
    };
    return started;
  });
  const heard = () => tones.evaluate((started) => started.splice(0));
  await startGame(page, ["White", "30+20", "1"], EXERCISE);
  await myTurn(page, 0);
  await move(page, "b3", "c5");
  await myTurn(page, 2);
  assert.deepEqual(await heard(), [440, 220, 330], "a capture and a move");
  await slot(page, "white", "P").dragTo(square(page, "a2"));
  await myTurn(page, 4);
  assert.deepEqual(await heard(), [175, 330], "a drop and a move");
  await page.evaluate(async () => {
    const main = /** @type {HTMLScriptElement} */ (document.querySelector("script[type=module]"));
    const { soundUpdate } = await import(new URL("sounds.js", main.src).href);
    const played = [{ san: "exd5", from: "e4" }, { san: "N@f6" }, { san: "a3", from: "a2" }];
    soundUpdate({ frames: [] }, { frames: played.map((move) => ({ move })) });
  });
  assert.deepEqual(await heard(), [175, 330], "the last two moves of one update");
  await page.evaluate(() => {
    const now = performance.now.bind(performance);
    performance.now = () => now() + 3_600_000;
  });
  await page.locator("#clock-bottom.low").waitFor();
  assert.deepEqual(await heard(), [1175, 1175], "low time");

  const thoughts = page.locator("#score, #line, #graph, #eval-bar").filter({ visible: true });
  assert.equal(await thoughts.count(), 0);
  await page.getByLabel("Bot's thoughts").check();
  assert.equal(await thoughts.count(), 4);

  await button(page, "Sound").click();
  await move(page, "a1", "b1");
  await myTurn(page, 6);
  assert.deepEqual(await heard(), []);
  await button(page, "Sound").click();
  await resign(page);
  assert.deepEqual(await heard(), [392, 494, 587], "the end");

  await button(page, "Sound").click();
  await page.reload();
  await shows(page, "#state", "resignation");
  assert.equal(await button(page, "Sound").getAttribute("aria-pressed"), "false");
  assert.equal(await thoughts.count(), 4);
});

test("reviews a game, and plays on from its mistake", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "None", "1"], BACK_RANK);
  await myTurn(page, 0);
  assert(await button(page, "Review").isHidden());
  await move(page, "a1", "a2");
  await myTurn(page, 2);
  await resign(page);

  await button(page, "Review").click();
  await shows(page, "#summaries", /You: .*1 mate missed/);
  assert.match((await moves(page))[0], /^Ra2\?/);
  assert(await page.locator("#graph").isVisible());
  assert.match((await page.locator("#graph .curve").getAttribute("d")) ?? "", /L50.00 .*L100.00 /);
  assert.match((await page.locator("#graph .mark").first().getAttribute("d")) ?? "", /^M50.00 /);
  await button(page, "Answer").click();
  await labelled(page, "a1", "white rook");
  assert.deepEqual(await squares(page, ".better"), ["a1", "a8"]);
  await shows(page, "#line", "1. Ra8#");

  await button(page, "Next move").click();
  await button(page, "Play on from here").click();
  assert.match(await page.getByLabel("FEN").inputValue(), /R7\/4K3\[\] b /);
  await button(page, "Cancel").click();
  await button(page, "Previous move").click();
  await button(page, "Play on from here").click();
  await button(page, "Play").click();
  await myTurn(page, 0);
  await move(page, "a1", "a8");
  await shows(page, "#state", "1–0 · You won · checkmate");
  assert(await button(page, "Play on from here").isDisabled());
  await shows(page, "#recent .badge.won", "You won");

  await button(page, "New game").click();
  await button(page, "Play").click();
  await labelled(page, "d1", "white queen");
});

test("shows the result on a phone, then the bot's advice and the position that it is about", async (t) => {
  const page = await openPlay(t, browser, PHONE);
  await startGame(page, ["White", "None", "8"], "6k1/5ppp/8/8/8/8/2r2PPP/R5K1[] w - - 0 1");
  await myTurn(page, 0);
  await move(page, "a1", "a3");
  await shows(page, "#state", "0–1 · You lost · checkmate");
  assert(await isInSight(page, "#state"));
  await shows(page, "#advice", "The game turned at 1. Ra3. Press Review");
  await button(page, "First position").click();
  assert.deepEqual(await squares(page, ".better"), []);
  await page.locator("#advice").click();
  await shows(page, "#advice", "1. Ra3; 1. Ra8+ would have won");
  await labelled(page, "a1", "white rook");
  assert.deepEqual(await squares(page, ".better"), ["a1", "a8"]);
  for (const part of ["#pocket-top", "#board", "#pocket-bottom"])
    assert(await isInSight(page, part), part);
  await button(page, "Review").click();
  await shows(page, "#mistakes", "The game turned here.");
});
