// The channels of a multiplex image: which are on, their colours and their contrast. All views share one setting.

import { get } from "../data/api.js";
import { announce, preference, session } from "../data/session.js";
import { fill, h } from "./dom.js";
import { button, slider, toast } from "./widgets.js";

const SPARE = ["#00ff00", "#ff00ff", "#00ffff", "#ffff00", "#ff8000", "#ffffff", "#ff0000", "#4080ff"];
const ALL_OFF = "0:000000:0:1";
const SETTLE_MS = 80;

let channels = null;
let outline = true;
let settling;

const remembered = (value) => preference(`channels ${session.project.id}`, value);
const hasChannels = () => session.project.channels.length > 0;

/** Get a first setting from a sample of all the images. It then stays, so that cells can be compared. */
export async function prepareChannels() {
  if (channels || !hasChannels()) return;
  const kept = remembered();
  const fits = kept?.map(({ name }) => name).join() === session.project.channels.join();
  const start = fits ? kept : (await get("channels")).channels;
  channels ??= start;
}

/** What to add to the address of a picture or a tile. */
export function channelQuery() {
  if (!channels) return { outline };
  const parts = channels.flatMap(({ on, colour, low, high }, index) =>
    on ? `${index}:${colour.slice(-6)}:${low}:${high}` : [],
  );
  return { channels: parts.join() || ALL_OFF, outline };
}

export const outlineKey = () => hasChannels() && { keys: ["x"], help: "Show or hide the outline", run: toggleOutline };

function toggleOutline() {
  outline = !outline;
  changed();
}

function changed() {
  remembered(channels);
  clearTimeout(settling);
  settling = setTimeout(() => announce("channels"), SETTLE_MS);
  document.querySelector("[data-focus=outline]")?.setAttribute("aria-pressed", outline);
}

/** The controls. Call `draw` once the channels are prepared. `current` gives the image that Auto fits, `{id}` or `{file}`. */
export function channelPanel(current) {
  const element = h("section.channels", { "aria-label": "Channels", hidden: !hasChannels() });
  const rows = h("div");

  const toggle = (channel) => {
    const used = channels.filter(({ on }) => on).map(({ colour }) => colour.toLowerCase());
    channel.on = !channel.on;
    if (channel.on && used.includes(channel.colour.toLowerCase()))
      channel.colour = SPARE.find((c) => !used.includes(c)) ?? channel.colour;
    changed();
    drawRows();
  };
  const pill = (channel) => h("button.pill", { onclick: () => toggle(channel) }, channel.name);
  const paintPills = () =>
    element.querySelectorAll(".pill").forEach((pill, index) => {
      pill.ariaPressed = channels[index].on;
      pill.style.setProperty("--colour", channels[index].colour);
    });
  const drawRows = () => {
    const shown = channels.filter(({ on }) => on);
    fill(
      rows,
      shown.length > 0 && h(".channel.note", h("span", "Black at"), h("span", "Full at")),
      shown.map(channelRow),
    );
    paintPills();
  };
  rows.addEventListener("input", paintPills);
  const fit = async () => {
    if (!current()) return;
    const fitted = (await get("channels", current())).channels;
    fitted.forEach(({ low, high, most }, index) => Object.assign(channels[index], { low, high, most }));
    changed();
    draw();
  };
  const draw = () => {
    if (!channels) return;
    fill(
      element,
      h(
        ".row",
        h("h3.grow", "Channels"),
        button("Outline", toggleOutline, {
          look: "quiet",
          key: "x",
          "aria-pressed": String(outline),
          "data-focus": "outline",
        }),
        button("Auto", () => fit().catch((error) => toast(error.message)), {
          look: "quiet",
          "data-focus": "auto",
          title: "Fit the contrast to this image",
        }),
      ),
      h(".pills", channels.map(pill)),
      rows,
    );
    drawRows();
  };
  return { element, draw: () => element.hasChildNodes() || draw() };
}

function channelRow(channel) {
  const { name, most } = channel;
  // Markers are dim beside their brightest pixel, so the sliders run on a square-root scale.
  const end = (which, title) => {
    const move = (share) => {
      channel[which] = Number((most * share ** 2).toPrecision(4));
      if (channel.high <= channel.low) channel.high = channel.low + most / 1000;
      changed();
    };
    return slider(Math.sqrt(Math.max(0, channel[which]) / most), move, {
      step: 0.005,
      title,
      "aria-label": `${title} of ${name}`,
    });
  };
  const recolour = (event) => ((channel.colour = event.target.value), changed());
  return h(
    ".channel",
    h("input", { type: "color", value: channel.colour, "aria-label": `Colour of ${name}`, oninput: recolour }),
    h("span.clip", { title: name }, name),
    end("low", "Black level"),
    end("high", "Full level"),
  );
}
