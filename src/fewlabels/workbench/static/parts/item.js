// One item, drawn large: its picture beside its surroundings, or its row of the table as a card.

import { address } from "../data/api.js";
import { picture, preload } from "../data/pictures.js";
import { channelQuery, prepareChannels } from "./channels.js";
import { h } from "./dom.js";

const SIZE = devicePixelRatio > 1 ? 1280 : 896;

export const imageOf = ({ id, level, scene }) => (level === "bag" && scene ? { file: scene } : { id });

export const pictureAddress = (path, size = SIZE) => address(path, { size, ...channelQuery() });

export const preloadItem = (item) =>
  Promise.all([item.picture, item.context].map((path) => path && preload(pictureAddress(path))));

/** The item's element, once all of it can be painted. */
export async function drawItem(item) {
  if (!item.picture) return h(".record", { tabindex: 0, role: "group", "aria-label": item.id }, record(item));
  await prepareChannels();
  const [alone, around] = await Promise.all(
    [item.picture, item.context].map((path) => path && picture(pictureAddress(path))),
  );
  alone.alt = item.id;
  const shape = { "--shape": alone.naturalWidth / alone.naturalHeight };
  if (!around) return h(".pictures", h("figure.alone", { style: shape }, alone));
  around.alt = "Its surroundings";
  return h(".pictures.pair", h("figure.alone", { style: shape }, alone), h("figure.around", around, h(".frame")));
}

/** A computed 0.3 may come as 0.30000001192092896. */
export function cell(value) {
  if (value === null || value === "") return "–";
  return String(typeof value === "number" && Math.abs(value) < 1e6 ? Number(value.toPrecision(7)) : value);
}

function record({ card }) {
  if (!card.length) return h("p.soft", "There is nothing to show but its name.");
  return h(
    card.length > 12 ? "dl.long" : "dl",
    card.map(([name, value]) => h("div", h("dt", name), h("dd", cell(value)))),
  );
}
