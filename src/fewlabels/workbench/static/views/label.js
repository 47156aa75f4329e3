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

/** With `n` in the address, this is a break from Bulk, and leads back there after so many answers. */
export function check(root, signal, query) {
  const n = Number(query.get("n"));
  oneAtATime(root, signal, {
    from: "next",
    query: { audit: true },
    to: "labels",
    heading: (item, answer, done) => [
      h(".row", h("h2.grow", "Check the accuracy"), item && n > 0 && h("span.note", `${done + 1} of ${n}`)),
      h("p.note", "These items were drawn at random. The model is tested on your answers."),
    ],
    empty: () =>
      message(
        "check",
        "Nothing left to check",
        "Every item that was set aside for testing has been asked.",
        n ? link("Back to Bulk", "bulk") : link("See the progress", "progress"),
      ),
    answered: (done) => done === n && (location.hash = "bulk"),
  });
}
