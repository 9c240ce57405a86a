// Holds what the server has said and what the viewer is looking at, and draws the page from it.

/** @import { Color, Game, GameUpdate, Overview } from "./types.js" */
import { drawAnalysis, plyAt } from "./analysis.js";
import { animate, drawPosition } from "./board.js";
import { drawChat } from "./chat.js";
import { byId, setText, showError, showNotice } from "./dom.js";
import { Exercise, showExercise } from "./exercise.js";
import { follow } from "./follow.js";
import { counted, lastPly, other } from "./format.js";
import { drawClocks, drawGamePanel } from "./game-panel.js";
import { GameHistory } from "./history.js";
import { ImportedGames } from "./imports.js";
import { MoveInput } from "./move-input.js";
import { enableNavigation } from "./navigation.js";
import { enableNewGame, openSetup } from "./new-game.js";
import { drawGameList, drawStatus } from "./overview.js";
import { PendingMoves } from "./pending-moves.js";
import { drawPiece } from "./pieces.js";
import { drawControls } from "./play.js";
import { Puzzles, retryTask } from "./practice.js";
import { enableSwitches } from "./preferences.js";
import {
  betterMove,
  drawReview,
  hideAnswers,
  loadReview,
  onMistakeChosen,
  reveal,
} from "./review.js";
import { request, statusOf, subscribe } from "./server.js";
import { soundLowTime, soundUpdate } from "./sounds.js";

/** How long a result stays on the board when another game is running. */
const RESULT_MS = 8000;
/** In the address, and in the place of a game's id, while the board is for puzzles. */
const PUZZLES = "/puzzles";

/** @type {Overview | null} */
let overview = null;
/** When the connection was lost; null while it is up. @type {number | null} */
let lostAt = null;
/** The running games, and the one on the board. @type {Map<string, Game>} */
const games = new Map();
/** While the bot is not connected: the games that ran when it last was. @type {string[]} */
let unfinished = [];
const gameHistory = new GameHistory(refresh);
const puzzles = new Puzzles(refresh);
const importedGames = new ImportedGames(puzzles, drawLists, showOpened);
let view = viewOf("");
const moveInput = new MoveInput(
  draw,
  (uci) => shownExercise()?.ask(uci, null) ?? withGame((game) => view.pending.play(game, uci)),
  () => {
    view.pending.premove = null;
  },
);

/** @param {string} id */
function viewOf(id) {
  return {
    id,
    /** The ply stepped to; null follows the game. */
    ply: /** @type {number | null} */ (null),
    flipped: false,
    /** The game has just ended, and its result is still to be read. */
    held: false,
    /** The bot knows no such game. */
    missing: false,
    fetching: false,
    /** The ply last drawn. */
    drawn: Number.NaN,
    pending: new PendingMoves(draw),
    /** What is being solved, in the place of the game. */
    exercise: /** @type {Exercise | null} */ (null),
  };
}

/** An exercise takes the board only once the server has sent its position. */
const shownExercise = () => (view.exercise?.attempt ? view.exercise : null);

/** @param {Game} game */
const shownPly = (game) => Math.min(view.ply ?? Infinity, lastPly(game));

/** @type {(game: Game) => Color} */
const orientation = (game) => (view.flipped === !overview?.play ? other(game.bot) : game.bot);

const liveIds = () => [...new Set([...(overview?.live ?? []), ...unfinished])];
const liveGames = () =>
  liveIds()
    .map((id) => games.get(id))
    .filter((game) => game?.imported === null);

function drawLists() {
  const page = { shown: view.id, playable: Boolean(overview?.play), stale: lostAt !== null };
  drawGameList(byId("live"), liveGames(), page);
  drawGameList(byId("recent"), gameHistory.games, page);
  importedGames.draw(view.id);
}

function draw() {
  const playable = Boolean(overview?.play);
  const game = games.get(view.id);
  drawStatus(overview, lostAt);
  drawLists();
  byId("follow").hidden = !isOffLive();
  const exercise = shownExercise();
  byId("game").hidden = !game && !exercise;
  byId("idle").hidden = !byId("game").hidden || !overview;
  setText(byId("idle-text"), idleText());
  showExercise(exercise);
  if (exercise) return exercise.draw(moveInput, view.flipped);
  if (!game) return;

  byId("game").classList.toggle("running", !game.result);
  byId("game").classList.toggle("unheard", game.lastSeen !== null);
  byId("game").classList.toggle("playing", playable && !game.result);
  const ply = shownPly(game);
  drawBoard(game, ply);
  drawGamePanel(game, ply, orientation(game), { playable, isOverdue: view.pending.isOverdue });
  drawAnalysis(game, ply, orientation(game), playable);
  drawReview(game, ply);
  drawChat(game, playable);
  byId("step-last").classList.toggle("behind", ply < lastPly(game) && !game.result);
  const mayTakeBack = view.pending.mayTakeBack(game);
  if (playable) drawControls(game, ply, { playing: liveIds().length > 0, mayTakeBack });
  tick();
}

/** @type {(game: Game, ply: number) => void} */
function drawBoard(game, ply) {
  const { pending } = view;
  const latest = ply === lastPly(game);
  const moves = overview?.play && latest && lostAt === null ? pending.choices(game) : [];
  const hint = latest && pending.mayMove(game) ? game.hint : null;
  drawPosition(latest ? pending.position(game) : game.frames[ply], orientation(game), {
    ...moveInput.setMoves(moves, other(game.bot)),
    premoving: !pending.mayMove(game),
    premove: latest ? pending.premove : null,
    unconfirmed: latest && pending.isOverdue ? (pending.sent?.uci.slice(2, 4) ?? null) : null,
    better: betterMove(game, ply),
    hint: hint?.slice(0, 2) ?? null,
    hintTarget: hint?.slice(2, 4) ?? null,
  });
  const { move } = game.frames[ply];
  if (move && ply === view.drawn + 1) animate(move);
  view.drawn = latest && pending.sent ? pending.sent.ply : ply;
}

/** Whether the board would show something else, now or when a game starts, if left to follow. */
function isOffLive() {
  // In play mode every game is in the address, and none starts by itself.
  if (overview?.play) return liveIds().some((id) => id !== view.id);
  const next = follow(view.id, liveGames(), []);
  return Boolean(pinned()) || view.ply !== null || (view.held && next !== view.id);
}

function followLive() {
  if (pinned()) history.pushState(null, "", location.pathname);
  view.ply = null;
  view.held = false;
  if (!overview?.live.includes(view.id)) view = viewOf("");
  refresh();
}

function idleText() {
  if (view.exercise?.hasFailed) return "The puzzle did not arrive. The page will ask again.";
  if (view.id === PUZZLES) return puzzles.idleText();
  if (view.missing && overview?.play) {
    return "That game is not here. One from PGN or Lichess has to be opened again after a restart.";
  }
  if (view.missing && overview?.connected) {
    return `Game ${view.id} is not running, and is not in the archive.`;
  }
  if (view.missing) return `The bot has no record of game ${view.id}, and cannot ask the server.`;
  if (view.id) return "Looking for that game…";
  if (!gameHistory.latest) return "Looking for the latest game…";
  if (overview?.play)
    return "Press New game to play the bot, or open your own games to review them.";
  return "No game yet. The next one appears here by itself.";
}

function tick() {
  const game = games.get(view.id);
  if (!game) return;
  const hurried = drawClocks(game, shownPly(game), orientation(game), lostAt);
  if (overview?.play && hurried === other(game.bot)) soundLowTime(game);
}

/**
 * Does something to the game on the board, if there is one, and draws the outcome.
 * @param {(game: Game) => void} action
 */
function withGame(action) {
  const game = games.get(view.id);
  if (game) action(game);
  draw();
}

/** @param {GameUpdate} update */
function store(update) {
  const old = games.get(update.id);
  const frames = [...(old?.frames.slice(0, update.kept) ?? []), ...update.frames];
  const chat = update.chat ?? old?.chat ?? [];
  const game = { ...update, frames, chat, received: performance.now() };
  games.set(game.id, game);
  if (game.id === view.id && game.reviewed) review(game, false);
  if (game.id !== view.id || !old) return;
  if (!old.result && game.result) holdResult();
  view.pending.update(game);
  soundUpdate(old, game);
}

function holdResult() {
  if (overview?.play) return;
  const ended = view;
  ended.held = true;
  setTimeout(() => {
    ended.held = false;
    refresh();
  }, RESULT_MS);
}

/** Picks the game for the board. It stays if it is in the address, stepped through, or just over. */
function refresh() {
  const stays = view.ply !== null || view.held;
  const id = pinned() || (stays ? view.id : follow(view.id, liveGames(), gameHistory.latest ?? []));
  if (id !== view.id) view = viewOf(id);
  const live = liveIds();
  for (const known of games.keys()) if (known !== id && !live.includes(known)) games.delete(known);
  if (id === PUZZLES) startPuzzle();
  else fetchIfOver();
  draw();
}

/**
 * Shows a game that has just been opened. It is fetched even if the address already names it, since
 * the server may have lost it, or may now know the person's side.
 * @param {string} id
 */
function showOpened(id) {
  games.delete(id);
  view = viewOf("");
  location.hash = id;
  refresh();
  scrollTo(0, 0);
}

function pinned() {
  const id = location.hash.slice(1);
  return /^[\w-]+$/.test(id) || (id === PUZZLES && overview?.play) ? id : "";
}

function startPuzzle() {
  if ((view.exercise && !view.exercise.hasFailed) || !puzzles.deck?.next) return;
  const task = puzzles.task(puzzles.deck.next, () => {
    view = viewOf("");
    refresh();
  });
  view.exercise = new Exercise(task, draw);
}

/** @type {(game: Game, ply: number) => void} */
function retry(game, ply) {
  const back = () => {
    view.exercise = null;
    draw();
    showReview();
  };
  view.ply = ply;
  view.exercise = new Exercise(
    retryTask(game, ply, { retry: (next) => retry(game, next), back }),
    draw,
  );
}

/** On a phone the review is far below the board. */
const showReview = () => byId("review").scrollIntoView({ block: "nearest" });

/**
 * Brings a game's review, and in play mode its puzzles. A review that the server already has may
 * lack them, if the page was closed while it ran.
 * @param {Game} game
 * @param {boolean} isAskedFor whether the viewer pressed Review
 */
async function review(game, isAskedFor) {
  if (!(await loadReview(game, draw))) return;
  if (isAskedFor && view.id === game.id) showReview();
  const added = overview?.play ? await puzzles.addFrom(game.id).catch(showError) : 0;
  if (added) showNotice(`That game gave you ${counted(added, "new puzzle")}.`);
}

/**
 * Whether the stream, which carries only running games, has left something out of this one.
 * @param {string} id
 */
function isIncomplete(id) {
  const game = games.get(id);
  if (liveIds().includes(id)) return false;
  return !game?.result || (!game.advice && Boolean(overview?.advised.includes(id)));
}

async function fetchIfOver() {
  const asked = view;
  const { id } = asked;
  const wanted = () => asked === view && isIncomplete(id);
  if (!id || !overview || asked.fetching || !wanted()) return;
  const askedAt = overview;
  asked.fetching = true;
  try {
    const game = await request(`games/${id}`);
    if (wanted()) store(game);
  } catch (error) {
    if (!wanted()) return;
    if (statusOf(error) !== 404) return showError(error);
    // After a restart with no journal, the bot knows nothing of the last game until it has picked
    // it up again or fetched its end. So that is no error, and one in the address is asked for again.
    games.delete(id);
    asked.missing = true;
    if (!pinned() && gameHistory.latest?.[0]?.id !== id) {
      view = viewOf("");
      refresh();
    }
  } finally {
    asked.fetching = false;
    draw();
    if (overview !== askedAt) fetchIfOver();
  }
}

async function fetchUnfinished() {
  /** @type {GameUpdate[]} */
  const entries = await request("unfinished");
  if (overview?.connected) return;
  unfinished = entries.map((game) => game.id);
  for (const game of entries) if (!overview?.live.includes(game.id)) store(game);
  refresh();
}

/** @param {Overview} next */
function onOverview(next) {
  const before = overview;
  const record = (/** @type {Overview | null} */ bot) =>
    JSON.stringify([bot?.account, bot?.results, bot?.caughtUp, bot?.rating]);
  gameHistory.playable = Boolean(next.play);
  document.documentElement.dataset.mode = next.play ? "play" : "watch";
  setText(byId("follow"), next.play ? "Your game" : "Follow live");
  if (!before) enableSwitches(Boolean(next.play));
  if (next.play && (!before || lostAt !== null)) importedGames.reload().catch(showError);
  if (lostAt !== null || record(before) !== record(next)) gameHistory.reload();
  overview = next;
  lostAt = null;
  if (!before && next.play) {
    enableNewGame(next.play);
    hideAnswers();
    puzzles.enable();
    if (next.live.length === 0 && !pinned()) openSetup();
  }
  if (next.connected) unfinished = [];
  else fetchUnfinished().catch(showError);
  refresh();
}

/** @param {(ply: number) => number} to */
function step(to) {
  const exercise = shownExercise();
  if (exercise) return exercise.step(to);
  withGame((game) => {
    const ply = Math.max(0, to(shownPly(game)));
    // The end of a finished game is a position like any other, and keeps the game on the board.
    view.ply = ply < lastPly(game) || game.result ? Math.min(ply, lastPly(game)) : null;
  });
}

function flip() {
  view.flipped = !view.flipped;
  draw();
}

enableNavigation(step, flip, (event) => withGame((game) => step(() => plyAt(game, event))));
byId("start-review").addEventListener("click", () =>
  withGame((game) => {
    // The board must not move on to a new game while this one is reviewed.
    view.ply ??= lastPly(game);
    review(game, true);
  }),
);
onMistakeChosen((ply, action) => {
  withGame((game) => {
    view.ply = ply;
    if (action === "reveal") reveal(game, ply);
    if (action === "retry") retry(game, ply);
  });
  // On a phone the list is far below, and a position cannot be read without its pockets.
  for (const part of ["board", "pocket-top"]) byId(part).scrollIntoView({ block: "nearest" });
});
byId("takeback").addEventListener("click", () => {
  view.ply = null;
  withGame((game) => view.pending.takeBack(game));
});
byId("follow").addEventListener("click", followLive);
addEventListener("hashchange", () => {
  refresh();
  scrollTo(0, 0);
});
for (const holder of document.querySelectorAll("[data-draw]")) {
  holder.prepend(drawPiece(holder.getAttribute("data-draw") ?? ""));
}

setInterval(tick, 100);
subscribe(
  (update) => {
    for (const game of update.games ?? []) store(game);
    if (update.overview) onOverview(update.overview);
    else if (update.games?.some((game) => game.id === view.id)) draw();
    else if (update.games?.length) drawLists();
    // No update says when the bot has learnt how a game of its journal ended.
    if (games.get(view.id)?.lastSeen) fetchIfOver();
  },
  () => {
    lostAt ??= performance.now();
    draw();
  },
  () => view.pending.isWaiting,
);
