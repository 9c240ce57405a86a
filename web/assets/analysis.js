// The bot's analysis: the evaluation bar, the search statistics and the evaluation graph.

/** @import { Color, Game } from "./types.js" */
import { byId, find, setChildren, setText, svg } from "./dom.js";
import { speedText, whiteShare } from "./format.js";

/** The graph is at least this many plies wide, so that a young game does not fill it. */
const MIN_PLIES = 40;
const graph = find("graph", SVGSVGElement);

/** @param {Game} game */
const width = (game) => Math.max(game.frames.length - 1, game.result ? 1 : MIN_PLIES);

/**
 * @param {Game} game
 * @param {number} ply the one on the board
 * @param {Color} orientation
 */
export function drawAnalysis(game, ply, orientation) {
  const search = ply === game.frames.length - 1 && !game.result ? game.thinking : null;
  const noted = game.frames.slice(0, ply + 1).findLast((frame) => frame.move?.eval)?.move;
  const { eval: evaluation, depth } = search ?? noted ?? {};
  const figures = [
    depth && `depth ${depth}`,
    search?.nps && speedText(search.nps),
    search?.pondering && "pondering",
    !search && noted && `at ${noted.san}`,
  ];
  setText(byId("score"), evaluation?.text ?? "–");
  setText(byId("figures"), figures.filter(Boolean).join(" · ") || "No search yet");
  setText(byId("line"), search?.line ?? "");
  byId("line").title = search?.line ?? "";
  const bar = byId("eval-bar");
  bar.dataset.bottom = orientation;
  bar.style.setProperty("--white", String(evaluation ? whiteShare(evaluation) : 0.5));
  drawGraph(game, ply);
}

/**
 * @param {Game} game
 * @param {number} ply
 */
function drawGraph(game, ply) {
  const x = (/** @type {number} */ index) => ((100 * index) / width(game)).toFixed(2);
  const noted = game.frames.flatMap(({ move }, index) =>
    move?.eval ? [{ index, evaluation: move.eval }] : [],
  );
  const points = noted.map(
    ({ index, evaluation }) => `L${x(index)} ${(96 - 92 * whiteShare(evaluation)).toFixed(1)}`,
  );
  const curve = `M0 50${points.join("")}`;
  const area = `${curve}V50z`;
  /** A nested SVG clips the area to one side of the axis. */
  const half = (/** @type {Color} */ color, /** @type {string} */ y) =>
    svg(
      "svg",
      { y, width: "100", height: "50", viewBox: `0 ${y} 100 50` },
      svg("path", { class: color, d: area }),
    );
  setChildren(graph, [
    half("white", "0"),
    half("black", "50"),
    svg("path", { class: "axis", d: "M0 50H100" }),
    svg("path", { class: "curve", d: curve }),
    svg("path", { class: "cursor", d: `M${x(ply)} 0V100` }),
  ]);
  const latest = noted.at(-1)?.evaluation.text ?? "none";
  graph.setAttribute("aria-label", `Evaluation by move, from White's side. Latest: ${latest}`);
}

/**
 * The ply under a click on the graph.
 * @param {Game} game
 * @param {MouseEvent} event
 */
export function plyAt(game, event) {
  const box = graph.getBoundingClientRect();
  return Math.round(((event.clientX - box.left) / box.width) * width(game));
}
