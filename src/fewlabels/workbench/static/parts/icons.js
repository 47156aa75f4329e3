// Line icons on a grid of 20 by 20.

import { svg } from "./dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  one: "M3.5 3.5h13v13h-13zM8 8h4v4H8z",
  bulk: "M3 3h5.5v5.5H3zM11.5 3H17v5.5h-5.5zM3 11.5h5.5V17H3zM11.5 11.5H17V17h-5.5z",
  slide: `M2 5h16v10H2zM6 5v10${circle(12, 10, 2)}`,
  progress: "M3 3v14h14M6 13c2-5 5-7 11-7.5",
  review: "M5 17V3.5h10.5L13 7l2.5 3.5H5",
  project: `M3 6h7M14 6h3M3 14h3M10 14h7${circle(12, 6, 2)}${circle(8, 14, 2)}`,
  keys: "M2 5h16v10H2zM5.5 8.5h0M8.5 8.5h0M11.5 8.5h0M14.5 8.5h0M7 12h6",
  theme: `${circle(10, 10, 7)}M10 3v14M10 7h6M10 10h7M10 13h6`,
  undo: "M7 4 3.5 7.5 7 11M4 7.5h8a4.25 4.25 0 0 1 0 8.5H8",
  skip: "m4 5 7 5-7 5zM15 5v10",
  check: "m4 10.5 4 4 8-9",
  alert: "M10 3 2.5 16.5h15zM10 8.5v3.5M10 14.3h0",
  link: "m8 12 4-4M9 5.5l1-1a3.9 3.9 0 0 1 5.5 5.5l-1 1M11 14.5l-1 1A3.9 3.9 0 0 1 4.5 10l1-1",
  label: "M3 3h6.5l8 8-6.5 6.5-8-8zM6.5 6.5h0",
  plus: "M10 4v12M4 10h12",
  minus: "M4 10h12",
  fit: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4",
  move: "M10 2.5v15M2.5 10h15M8 4.5l2-2 2 2M8 15.5l2 2 2-2M4.5 8l-2 2 2 2M15.5 8l2 2-2 2",
  download: "M10 3v10M6 9l4 4 4-4M4 17h12",
  folder: "M2.5 4.5h5l2 2h8v9.5h-15z",
  missing: "M3.5 3.5h13v13h-13zM3.5 16.5l13-13",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
