// Playing the bot in Chromium: entering moves with a mouse, a finger or the keyboard.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { premoves } from "../assets/premoves.js";
import { button, launch, shows } from "./harness.js";
import {
  EXERCISE,
  hold,
  labelled,
  move,
  myMoves,
  myTurn,
  openPlay,
  PHONE,
  resign,
  slot,
  square,
  squares,
  startGame,
} from "./player.js";

const browser = await launch();
after(() => browser.close());

test("plays a capture, a drop and a promotion with a mouse, resigns and has a rematch", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "30+20", "2", "Strict"], EXERCISE);
  await myTurn(page, 0);
  await shows(page, "#terms", "30+20 · level 2 · strict rules");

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
  assert.deepEqual(await myMoves(page), ["Nxc5", "P@b2", "a8=N"]);

  await page.locator('[data-ply="3"]').click();
  assert.deepEqual(await squares(page, ".dropped"), ["b2"]);
  assert.deepEqual(await squares(page, ".movable"), [], "the past cannot be played");

  await resign(page);
  let rematches = 0;
  page.on("request", (sent) => {
    rematches += Number(sent.url().endsWith("/rematch"));
  });
  await button(page, "Rematch").evaluate((rematch) => {
    for (const _ of [1, 2]) rematch.dispatchEvent(new Event("click"));
  });
  await page.locator("#pocket-bottom[data-pocket=black]").waitFor();
  await myTurn(page, 1);
  await shows(page, "#terms", "30+20 · level 2 · strict rules");
  assert.equal(rematches, 1, "a double click starts one game");

  await page.locator("#recent a", { hasText: "You lost" }).click();
  await shows(page, "#state", "resignation");
  assert(await button(page, "Rematch").isHidden(), "it would end the running game");
  await button(page, "First position").click();
  assert.deepEqual(await page.locator(".clock").allTextContents(), ["30:00", "30:00"]);
});

test("plays by touch on a phone, where the board and pockets fit either way up", async (t) => {
  const page = await openPlay(t, browser, PHONE);
  await startGame(page, ["White", "None"], EXERCISE);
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
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);

  const touch = await page.context().newCDPSession(page);
  for (const [type, name] of /** @type {const} */ ([
    ["touchStart", "a1"],
    ["touchMove", "a2"],
  ])) {
    const { x, y } = (await square(page, name).boundingBox()) ?? assert.fail(name);
    await touch.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x: x + 20, y: y + 20 }] });
  }
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await myTurn(page, 8);
  await labelled(page, "a2", "white king");

  /** Drags a finger upwards, and returns how far the page has scrolled. */
  const swipeFrom = async (/** @type {string} */ selector) => {
    await page.evaluate(() => scrollTo(0, 0));
    const { x, y } = (await page.locator(selector).boundingBox()) ?? assert.fail(selector);
    for (const [step, type] of /** @type {const} */ ([
      "touchStart",
      "touchMove",
      "touchMove",
    ]).entries()) {
      await touch.send("Input.dispatchTouchEvent", {
        type,
        touchPoints: [{ x: x + 9, y: y + 9 - 40 * step }],
      });
    }
    await touch.send("Input.dispatchTouchEvent", { type: "touchCancel", touchPoints: [] });
    await page.evaluate(
      () => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))),
    );
    return page.evaluate(() => scrollY);
  };
  const places = ['[data-square="a2"]', '[data-square="h1"]', "#pocket-bottom [data-role=Q]"];
  for (const place of places) assert.equal(await swipeFrom(place), 0, place);
  await swipeFrom("#clock-bottom");
  await page.waitForFunction(() => scrollY > 0);

  const sizes = [
    [375, 553],
    [320, 454],
    [360, 740],
    [600, 600],
    [740, 360],
    [568, 320],
  ];
  const screens = sizes.map(([width, height]) => ({ width, height }));
  for (const screen of screens) {
    await page.setViewportSize(screen);
    await page.evaluate(() => scrollTo(0, 0));
    for (const part of ["#board", "#pocket-top", "#pocket-bottom", "#clock-top", "#clock-bottom"]) {
      const box = await page.locator(part).boundingBox();
      const fits = box && box.x + box.width <= screen.width && box.y + box.height <= screen.height;
      assert(fits, `${part} at ${JSON.stringify(box)} on ${JSON.stringify(screen)}`);
    }
  }
});

test("plays Black from the start by keyboard, and keeps the chosen theme", async (t) => {
  const page = await openPlay(t, browser, { colorScheme: "light" });
  await startGame(page, ["Black", "30+20", "1"]);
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

test("plays premoves and pre-drops when they are legal, and drops them when not", async (t) => {
  const page = await openPlay(t, browser);
  await startGame(page, ["White", "None", "1"], EXERCISE);
  /** @type {(plies: number, from: string, to: string) => Promise<() => void>} */
  const moveAndHold = async (plies, from, to) => {
    await myTurn(page, plies);
    const release = await hold(page, "move");
    await move(page, from, to);
    return release;
  };

  let release = await moveAndHold(0, "b3", "c5");
  await move(page, "a1", "b1");
  assert.deepEqual(await squares(page, ".square.premove"), ["a1", "b1"]);
  await square(page, "f4").click({ button: "right" });
  assert.deepEqual(await squares(page, ".square.premove"), [], "a right click cancels");
  await move(page, "a1", "b1");
  assert.deepEqual(await squares(page, ".square.premove"), ["a1", "b1"]);
  await page.keyboard.press("Escape");
  assert.deepEqual(await squares(page, ".square.premove"), [], "so does Escape");
  await square(page, "a7").dragTo(square(page, "a8"));
  await button(page, "knight").click();
  release();

  release = await moveAndHold(4, "a1", "b1");
  await move(page, "c4", "c5");
  assert.deepEqual(await squares(page, ".square.premove"), ["c4", "c5"]);
  release();

  release = await moveAndHold(6, "b1", "a1");
  assert.equal(await page.locator("#toast").textContent(), "", "it was dropped, not refused");
  await slot(page, "white", "P").dragTo(square(page, "a2"));
  assert.equal(await page.locator(".slot.premove").getAttribute("data-role"), "P");
  release();

  // A piece that is in the air when the reply comes makes an ordinary move.
  release = await moveAndHold(10, "a1", "b1");
  await square(page, "a2").hover();
  await page.mouse.down();
  await square(page, "a3").hover();
  release();
  await myTurn(page, 12);
  await page.mouse.up();
  await myTurn(page, 14);
  assert.deepEqual(await myMoves(page), ["Nxc5", "a8=N", "Kb1", "Ka1", "P@a2", "Kb1", "a3"]);
});

test("offers as premoves whatever a piece could do once the board has changed", () => {
  const pieces = { e8: "k", h8: "r", b7: "p", g2: "p", a1: "n~", e1: "K" };
  const all = premoves({ pieces, pockets: { white: { Q: 1 }, black: { P: 1, N: 0 } } }, "black");
  const from = (/** @type {string} */ origin) =>
    all.flatMap((uci) => (uci.startsWith(origin) ? uci.slice(2) : []));
  assert.deepEqual(from("e8"), ["d7", "d8", "e7", "f7", "f8", "g8", "h8"]);
  assert.deepEqual(from("b7"), ["a6", "b5", "b6", "c6"]);
  assert.deepEqual(from("a1"), ["b3", "c2"]);
  assert.equal(from("h8").length, 14);
  assert.deepEqual(from("g2").slice(0, 5), ["f1q", "f1n", "f1r", "f1b", "g1q"]);
  assert.equal(from("P@").length, 48 - 2);
  assert.deepEqual(["e1", "N@", "Q@"].flatMap(from), []);
});
