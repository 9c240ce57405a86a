// The bot's rating through time. Pointing at the graph reads off a day.

/** @import { RatingPoint } from "./types.js" */
import { byId, find, setChildren, setText, svg } from "./dom.js";
import { dateText } from "./format.js";

const graph = find("rating-graph", SVGSVGElement);
/** In order of time, with every peak and trough that the graph can show. @type {RatingPoint[]} */
let points = [];

/** @param {RatingPoint[]} latest */
export function drawRating(latest) {
  points = latest;
  byId("rating-card").hidden = points.length === 0;
  draw(null);
}

/**
 * How far along the graph a point lies, from 0 to 1.
 * @param {RatingPoint} point
 */
function share({ time }) {
  const [from, to] = [points[0].time, points[points.length - 1].time];
  return (time - from) / Math.max(to - from, 1);
}

/** @param {number | null} pointed the index of the point under the pointer */
function draw(pointed) {
  if (points.length === 0) return;
  const last = points.length - 1;
  const ratings = points.map(({ rating }) => rating);
  const [low, high] = [Math.min(...ratings), Math.max(...ratings)];
  const x = (/** @type {number} */ index) => (100 * share(points[index])).toFixed(1);
  const y = (/** @type {number} */ rating) =>
    (high === low ? 50 : 90 - (80 * (rating - low)) / (high - low)).toFixed(1);
  const steps = ratings.map((rating, index) => `H${x(index)}V${y(rating)}`);
  const curve = `M0 ${y(ratings[0])}${steps.join("")}H100`;
  setChildren(graph, [
    svg("path", { class: "area", d: `${curve}V100H0z` }),
    svg("path", { class: "curve", d: curve }),
    ...(pointed === null ? [] : [svg("path", { class: "cursor", d: `M${x(pointed)} 0V100` })]),
  ]);
  const [from, to] = [dateText(points[0].time), dateText(points[last].time)];
  const texts = {
    value: ratings[pointed ?? last],
    date: pointed === null ? "" : dateText(points[pointed].time),
    high,
    low,
    from,
    to,
  };
  for (const [name, text] of Object.entries(texts)) setText(byId(`rating-${name}`), String(text));
  const label = `The bot's rating, from ${ratings[0]} on ${from} to ${ratings[last]} on ${to}`;
  graph.setAttribute("aria-label", label);
}

graph.addEventListener("pointermove", (event) => {
  const box = graph.getBoundingClientRect();
  const pointer = (event.clientX - box.left) / box.width;
  const distances = points.map((point) => Math.abs(share(point) - pointer));
  draw(distances.lastIndexOf(Math.min(...distances)));
});
graph.addEventListener("pointerleave", () => draw(null));
