// The owner's queue of disputed and suspect labels.

import { chip } from "../parts/classes.js";
import { h } from "../parts/dom.js";
import { count, message, number, sureness } from "../parts/widgets.js";
import { oneAtATime } from "./one-at-a-time.js";

const WHY = { disputed: "Raters disagree", suspect: "The model doubts it" };

export const review = (root, signal) =>
  oneAtATime(root, signal, {
    from: "review",
    to: "review",
    passes: true,
    heading: (item, answer) => [
      item && [
        h(
          ".row",
          h("span.tag.warn", WHY[item.why]),
          h("span.grow"),
          answer && h("span.note", `${number(answer.total)} to review`),
        ),
        h(
          "ul.opinions",
          { "aria-label": "Opinions" },
          item.labels.map(({ rater, label }) => opinion(rater, label)),
          item.guess && opinion(`Model, ${sureness(item.confidence)}`, item.guess),
        ),
      ],
      h("h2", "Your final answer"),
    ],
    empty: ({ answer }) =>
      answer.total
        ? message(
            "review",
            `${count(answer.total, "item")} left for later`,
            "They will be here when you next open this page.",
          )
        : message(
            "check",
            "Nothing to review",
            "Items come here when raters disagree, or when the model doubts a label.",
          ),
  });

const opinion = (who, label) => h("li.row", chip(label), h("span.clip.grow.note.number", { title: who }, who));
