// The sounds of a game, synthesised with the Web Audio API.

/** @import { Game, Move } from "./types.js" */
import { soundIsOn } from "./preferences.js";

/** @typedef {[hertz: number, start: number, length: number]} Tone the times in seconds */

/** @satisfies {Record<string, Tone[]>} */
const SOUNDS = {
  move: [[330, 0, 0.08]],
  capture: [
    [440, 0, 0.05],
    [220, 0.04, 0.11],
  ],
  drop: [[175, 0, 0.16]],
  check: [
    [330, 0, 0.08],
    [880, 0.05, 0.22],
  ],
  lowTime: [
    [1175, 0, 0.12],
    [1175, 0.16, 0.12],
  ],
  end: [
    [392, 0.1, 0.5],
    [494, 0.2, 0.5],
    [587, 0.3, 0.7],
  ],
};
const VOLUME = 0.3;
/** In seconds. A tone that starts at full volume clicks. */
const ATTACK = 0.004;

/** @type {AudioContext | undefined} */
let audio;
/** The game in which the low-time warning has sounded. */
let warned = "";

// Autoplay policy: a browser starts audio only within a gesture.
for (const gesture of ["click", "pointerup", "keydown"]) {
  addEventListener(gesture, () => {
    if (!soundIsOn()) return;
    audio ??= new AudioContext();
    audio.resume();
  });
}

/** @param {keyof typeof SOUNDS} name */
function sound(name) {
  // A suspended context would save its sounds up, and play them all at once.
  if (!soundIsOn() || audio?.state !== "running") return;
  for (const [frequency, delay, length] of SOUNDS[name]) {
    const start = audio.currentTime + delay;
    const oscillator = new OscillatorNode(audio, { type: "triangle", frequency });
    const envelope = new GainNode(audio, { gain: 0 });
    envelope.gain.setValueAtTime(0, start);
    envelope.gain.linearRampToValueAtTime(VOLUME, start + ATTACK);
    envelope.gain.exponentialRampToValueAtTime(VOLUME / 100, start + length);
    oscillator.connect(envelope).connect(audio.destination);
    oscillator.start(start);
    oscillator.stop(start + length);
  }
}

/** @param {Move} move */
function soundOf({ san, from }) {
  if (/[+#]$/.test(san)) return "check";
  if (san.includes("x")) return "capture";
  return from ? "move" : "drop";
}

/** @param {Move} move */
export const soundMove = (move) => sound(soundOf(move));

/**
 * Sounds the new moves, and the end. A move and an instant reply can come in one update. Older
 * ones, as after a lost connection, stay silent.
 * @type {(old: Game, game: Game) => void}
 */
export function soundUpdate(old, game) {
  for (const { move } of game.frames.slice(old.frames.length).slice(-2)) {
    if (move) soundMove(move);
  }
  if (game.result && !old.result) sound("end");
}

/**
 * Warns once in a game.
 * @param {Game} game
 */
export function soundLowTime({ id }) {
  if (warned !== id) sound("lowTime");
  warned = id;
}
