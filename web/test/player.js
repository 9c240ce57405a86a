// Reading the board, and sitting down to a game of `dropmate play`.

import { button, home, open, shows } from "./harness.js";

/** @import { TestContext } from "node:test" */
/** @import { Browser, BrowserContextOptions, Locator, Page } from "playwright-core" */

/**
 * The bot has only its king to move, and in three moves that cannot reach the queenside. So White
 * can take on c5, drop the pawn and promote on a8, whatever the bot plays.
 */
export const EXERCISE = "8/P7/7k/2p5/2P5/1N6/8/K7[] w - - 0 1";
export const MARKUP = "<img src=x onerror=alert(1)><i>hi</i>";
export const PHONE = { viewport: { width: 375, height: 553 }, hasTouch: true, isMobile: true };

/** @type {(page: Page, name: string) => Locator} */
export const square = (page, name) => page.locator(`[data-square="${name}"]`);

/** @type {(page: Page, color: string, letter: string) => Locator} */
export const slot = (page, color, letter) =>
  page.locator(`[data-pocket=${color}] [data-role=${letter}]`);

/** @type {(page: Page, name: string, label: string) => Promise<void>} */
export const labelled = (page, name, label) =>
  page.locator(`[data-square="${name}"][aria-label^="${name}, ${label}"]`).waitFor();

/** @type {(page: Page, selector: string) => Promise<string[]>} */
export const squares = (page, selector) =>
  page.$$eval(selector, (all) => all.map((cell) => cell.getAttribute("data-square") ?? "").sort());

/** @param {Page} page */
export const moves = (page) => page.locator("#moves button").allTextContents();

/** @param {Page} page */
export const myMoves = async (page) => (await moves(page)).filter((_, index) => index % 2 === 0);

/** @type {(page: Page, name: string) => Locator} */
export const radio = (page, name) => page.getByRole("radio", { name, exact: true });

/**
 * Waits until exactly `plies` are in the move list and the person may move.
 * @type {(page: Page, plies: number) => Promise<void>}
 */
export async function myTurn(page, plies) {
  if (plies > 0) await page.locator(`[data-ply="${plies}"]`).waitFor();
  await page.locator(`[data-ply="${plies + 1}"]`).waitFor({ state: "detached" });
  await page.locator("#board:not(.premoving) .movable").first().waitFor();
}

/** @type {(page: Page, from: string, to: string) => Promise<void>} */
export async function move(page, from, to) {
  await square(page, from).click();
  await square(page, to).click();
}

/** @param {Page} page */
export async function resign(page) {
  await button(page, "Resign").click();
  await button(page, "Really resign?").click();
  await shows(page, "#state", /resignation|aborted/);
}

/**
 * Holds back the page's requests to one of a game's routes, until the returned function is
 * called. That keeps the game still for as long as a test needs, on a machine of any speed.
 * @type {(page: Page, action: string) => Promise<() => void>}
 */
export async function hold(page, action) {
  let release = () => {};
  const released = new Promise((resolve) => {
    release = () => resolve(null);
  });
  await page.route(`**/play/*/${action}`, (route) => released.then(() => route.continue()));
  return release;
}

/**
 * Runs `dropmate play` and opens its page, which begins with the new-game dialog.
 * @type {(t: TestContext, browser: Browser, device?: BrowserContextOptions) => Promise<Page>}
 */
export async function openPlay(t, browser, device) {
  return open(t, browser, await runPlay(home(t).run).says(/(http:\S+)\n/), device);
}

/**
 * @param {ReturnType<typeof home>["run"]} run
 * @param {Record<string, string>} [variables]
 */
export const runPlay = (run, variables) =>
  run(["play", "--instant", "--listen", "127.0.0.1:0"], variables);

/**
 * Whether all of an element is on the screen, with nothing over its middle.
 * @type {(page: Page, selector: string) => Promise<boolean>}
 */
export const isInSight = (page, selector) =>
  page
    .locator(selector)
    .first()
    .evaluate((part) => {
      const { top, bottom, left, right } = part.getBoundingClientRect();
      const onTop = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
      return top > -1 && bottom < innerHeight + 1 && right <= innerWidth && part.contains(onTop);
    });

/**
 * Fills in the dialog and presses Play.
 * @type {(page: Page, choices: string[], fen?: string) => Promise<void>}
 */
export async function startGame(page, choices, fen) {
  for (const name of choices) await radio(page, name).check();
  if (fen) {
    await page.getByText("From a position").click();
    await page.getByLabel("FEN").fill(fen);
  }
  await button(page, "Play").click();
}
