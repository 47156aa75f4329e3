// The learning curve, and an interval on a line from 0 to 100%.

import { h, svg } from "./dom.js";
import { number, percent } from "./widgets.js";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [230, 40, 12, 10, 40];

export function curveChart(points, width) {
  const most = points.at(-1).labels;
  const floor = Math.min(0.75, Math.floor(4 * Math.min(...points.map(({ low }) => low))) / 4);
  const x = (labels) => LEFT + ((width - LEFT - RIGHT) * labels) / most;
  const y = (value) => TOP + ((HEIGHT - TOP - BOTTOM) * (1 - value)) / (1 - floor);
  const along = (name) => points.map((point) => `${x(point.labels)},${y(point[name])}`);
  const words = ({ labels, value, low, high }) =>
    `${number(labels)} labels: ${percent(value)} (${percent(low)} to ${percent(high)})`;
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = Math.max(1, power * [1, 2, 5, 10].find((times) => most / (times * power) <= 6));
  const ticks = Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => index * step);
  return svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": points.map(words).join(". ") },
    [0, 0.25, 0.5, 0.75, 1]
      .filter((value) => value >= floor)
      .map((value) => [
        svg("line", { x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) }),
        svg("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, percent(value)),
      ]),
    ticks.map((labels) => svg("text", { x: x(labels), y: HEIGHT - 22, "text-anchor": "middle" }, number(labels))),
    svg("text", { x: (LEFT + width) / 2, y: HEIGHT - 3, "text-anchor": "middle" }, "Labels trained on"),
    svg("polygon", { points: [...along("high"), ...along("low").reverse()].join(" ") }),
    svg("polyline", { points: along("value").join(" ") }),
    points.map((point) => svg("circle", { cx: x(point.labels), cy: y(point.value), r: 4 }, svg("title", words(point)))),
  );
}

export function intervalBar(value, low, high) {
  const style = {
    "--value": `${100 * value}%`,
    "--low": `${100 * (low ?? value)}%`,
    "--high": `${100 * (high ?? value)}%`,
  };
  return h(".interval", { style, "aria-hidden": "true" });
}
