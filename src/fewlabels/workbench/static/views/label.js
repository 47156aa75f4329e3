// The rater's own queue, and the part of it that measures accuracy.

import { h } from "../parts/dom.js";
import { link, message, number } from "../parts/widgets.js";
import { oneAtATime } from "./one-at-a-time.js";

const title = (text, answer) =>
  h(".row", h("h2.grow", text), answer?.left > 0 && h("span.note", `${number(answer.left)} left`));

export const label = (root, signal) =>
  oneAtATime(root, signal, {
    from: "next",
    to: "labels",
    heading: (item, answer) => title(item?.level === "bag" ? "What is this slide?" : "What is this?", answer),
    empty: () =>
      message(
        "check",
        "Nothing left to label",
        "New items will appear here if the project needs more from you.",
        link("See the progress", "progress"),
      ),
  });

export const check = (root, signal) =>
  oneAtATime(root, signal, {
    from: "next",
    query: { audit: true },
    to: "labels",
    heading: () => [
      title("Check the accuracy"),
      h("p.note", "These items were drawn at random. The model is tested on your answers."),
    ],
    empty: () =>
      message(
        "check",
        "Nothing left to check",
        "You have labelled every item that was set aside for testing.",
        link("See the progress", "progress"),
      ),
  });
