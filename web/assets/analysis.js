// The evaluation bar, the score and the evaluation graph: the review's once there is one, and
// until then the bot's own, with its search statistics.

/** @import { Color, Evaluation, Game } from "./types.js" */
import { byId, find, setChildren, setText, svg } from "./dom.js";
import { lastPly, speedText, whiteShare } from "./format.js";
import { reviewedMoves, reviewLine } from "./review.js";

/** The graph is at least this many plies wide, so that a young game does not fill it. */
const MIN_PLIES = 40;
const graph = find("graph", SVGSVGElement);

/** @param {Game} game */
const width = (game) => Math.max(lastPly(game), game.result ? 1 : MIN_PLIES);

/**
 * @param {Game} game
 * @param {number} ply the one on the board
 * @param {Color} orientation
 * @param {boolean} playable
 */
export function drawAnalysis(game, ply, orientation, playable) {
  const reviewed = reviewedMoves(game) !== null;
  byId("game").classList.toggle("reviewed", reviewed);
  byId("analysis").hidden = Boolean(game.imported) && !reviewed;
  byId("eval-bar").hidden = byId("analysis").hidden;
  const { evaluation, figures, line } = reviewed
    ? reviewReading(game, ply)
    : botsReading(game, ply, playable);
  setText(byId("score"), evaluation?.text ?? "–");
  setText(byId("figures"), figures);
  setText(byId("line"), line);
  byId("line").title = line;
  const bar = byId("eval-bar");
  bar.dataset.bottom = orientation;
  bar.style.setProperty("--white", String(evaluation ? whiteShare(evaluation) : 0.5));
  drawGraph(game, ply);
}

/** @typedef {{ evaluation?: Evaluation | null, figures: string, line: string }} Reading */

/** @type {(game: Game, ply: number, playable: boolean) => Reading} */
function botsReading(game, ply, playable) {
  const search = ply === lastPly(game) && !game.result ? game.thinking : null;
  const noted = game.frames.slice(0, ply + 1).findLast((frame) => frame.move?.eval)?.move;
  const { eval: evaluation, depth } = search ?? noted ?? {};
  const figures = [
    depth && `depth ${depth}`,
    !playable && search?.nps && speedText(search.nps),
    !playable && search?.pondering && "pondering",
    !search && noted && `at ${noted.san}`,
  ].filter(Boolean);
  return { evaluation, figures: figures.join(" · ") || "No search yet", line: search?.line ?? "" };
}

/** @type {(game: Game, ply: number) => Reading} */
function reviewReading(game, ply) {
  const evaluation = reviewedMoves(game)?.[ply - 1]?.eval;
  return { evaluation, figures: "Review", line: reviewLine(game, ply) };
}

/**
 * @param {Game} game
 * @param {number} ply
 */
function drawGraph(game, ply) {
  const x = (/** @type {number} */ index) => ((100 * index) / width(game)).toFixed(2);
  const review = reviewedMoves(game);
  const noted = game.frames.flatMap(({ move }, index) => {
    const evaluation = (review ? review[index - 1] : move)?.eval;
    if (!evaluation) return [];
    const point = `${x(index)} ${(94 - 88 * whiteShare(evaluation)).toFixed(1)}`;
    return [{ evaluation, point, mark: review?.[index - 1].mistake?.mark }];
  });
  // A line of no length with round caps is a dot that stays round when the graph is stretched.
  const dots = noted.flatMap(({ point, mark }) =>
    mark ? [svg("path", { class: `mark ${mark}`, d: `M${point}h0` })] : [],
  );
  const curve = `M0 50${noted.map(({ point }) => `L${point}`).join("")}`;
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
    ...dots,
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
