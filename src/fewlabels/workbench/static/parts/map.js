// The controls and the legend of the model's map over a slide.

import { get } from "../data/api.js";
import { newest, on, preference, session } from "../data/session.js";
import { chip, classNames, colours } from "./classes.js";
import { fill, h } from "./dom.js";
import { button, field, number, percent, select, slider, sureness } from "./widgets.js";

/** `layer` can `show(label, opacity)`, `hide()` and `fade(opacity)`. It starts hidden if the rater came `blind`. */
export function mapPanel(scene, blind, signal, layer) {
  // To see the map is a hint that cannot be taken back, so each rater turns it on for themselves.
  const remembered = (value) => preference(`map ${session.project.id} ${session.project.me.name}`, value);
  const [element, legend] = [h("section.stack.map", { "aria-label": "The model's map" }), h(".stack.legend")];
  let wanted = !blind && remembered() === true;
  let label = null;
  let keptBack = false;
  let opacity = preference("map opacity") ?? 0.5;

  const toggle = () => {
    wanted = remembered(!wanted);
    draw();
  };
  const fade = (value) => layer.fade((opacity = preference("map opacity", value)));
  const showing = () => wanted && session.status.model > 0;

  function draw() {
    const options = [[null, "The likeliest class"], ...classNames().map((name) => [name, `Probability of ${name}`])];
    const off = session.status.model
      ? "Labels that you give after seeing it train the model, but do not test it."
      : "There is no model yet. Label a few regions of each class.";
    fill(
      element,
      h(
        ".row",
        h("h3.grow", scene.cells ? "Cell types" : "Heat map"),
        button("Show", toggle, { look: "quiet", key: "m", "aria-pressed": String(wanted), "data-focus": "map" }),
      ),
      showing()
        ? [
            field(
              "Colour",
              select(options, label, (value) => ((label = value), paint()), { "data-focus": "colour" }),
            ),
            field("Opacity", slider(opacity, fade, { min: 0.05 })),
            legend,
          ]
        : h("p.note", off),
    );
    paint();
  }

  function paint() {
    if (!showing()) return layer.hide();
    layer.show(label, opacity);
    return drawLegend();
  }

  const drawLegend = newest(
    signal,
    () => get("scene/guess", { file: scene.file }),
    (guess) => {
      keptBack = guess.kept_back;
      if (keptBack) return fill(legend, h("p.note", "This slide tests the model. Its map appears once you label it."));
      const total = Object.values(guess.counts).reduce((sum, n) => sum + n, 0) || 1;
      const share = (name, n = guess.counts[name] ?? 0) =>
        h(
          "li.row",
          chip(name),
          h("span.grow"),
          h("span.note.number", number(n)),
          h("span.number.share", percent(n / total)),
        );
      return fill(
        legend,
        label === null
          ? [
              h(
                "ul",
                { "aria-label": "Legend" },
                classNames().map((name) => share(name)),
              ),
              h("p.note", "Stronger colour is surer. ", scene.cells && "Cells kept for testing have none."),
            ]
          : h(".row.note", "0%", h(".ramp.grow", { style: colours(label) }), "100%"),
        guess.label &&
          h("p.note", `The model takes the whole slide for ${guess.label}, and is ${sureness(guess.confidence)} sure.`),
      );
    },
  );

  on("model", (refitted) => refitted && (element.contains(legend) ? paint() : draw()), signal);
  on("back", paint, signal);
  on("sent", () => showing() && (keptBack ? paint() : drawLegend()), signal);
  return { element, draw, binding: { keys: ["m"], help: "Show or hide the model's map", run: toggle } };
}
