// The owner's page: classes, the team, new files and results.

import { address, blob, post } from "../data/api.js";
import { drained } from "../data/outbox.js";
import { on, session } from "../data/session.js";
import { refresh } from "../data/status.js";
import { fill, h } from "../parts/dom.js";
import { button, card, count, toast } from "../parts/widgets.js";
import { classesCard } from "./project-classes.js";
import { teamCard } from "./project-team.js";

export function project(root, signal) {
  fill(
    root,
    h(
      ".page",
      h("header", h("h1", session.project.name), h("p.soft", "Only you, the owner, see this page.")),
      h(".columns", h(".stack", classesCard(signal), itemsCard(signal)), h(".stack", teamCard(signal), resultsCard())),
    ),
  );
}

function itemsCard(signal) {
  const [size, news] = [h("p"), h("p", { role: "status" })];
  const start = () =>
    post("intake")
      .then(refresh)
      .catch((error) => toast(error.message));
  const takeIn = button("Take in new files", start, { symbol: "folder" });
  const draw = () => {
    const { items, scenes } = session.project;
    const { state, message } = session.status.intake;
    size.textContent = count(items, "item") + (scenes ? ` in ${count(scenes, "image")}.` : ".");
    takeIn.disabled = state === "running";
    news.className = state === "failed" ? "problem" : "soft";
    news.textContent = message || (state === "running" ? "Reading the folder…" : "");
  };
  on("status", draw, signal);
  draw();
  const more = [
    h("p.note", "Copy new images into the project's image folder, then take them in. Labelling goes on meanwhile."),
    h(".row.wrap", takeIn, news),
  ];
  return card("Items", size, session.project.growable && more);
}

function resultsCard() {
  const problem = h("p.problem", { role: "alert" });
  const download = (text, name, look) => {
    const words = h("span", text);
    const element = button(
      words,
      async () => {
        [element.disabled, words.textContent, problem.textContent] = [true, "Preparing…", ""];
        try {
          if (!session.away) await drained();
          const href = URL.createObjectURL(await blob(address(`api/export/${name}`)));
          h("a", { href, download: `${session.project.name} ${name}` }).click();
          setTimeout(() => URL.revokeObjectURL(href), 60_000);
        } catch (error) {
          problem.textContent = error.message;
        }
        [element.disabled, words.textContent] = [false, text];
      },
      { symbol: "download", look },
    );
    return element;
  };
  return card(
    "Results",
    h("p.note", "The results are the labels, the model, a prediction for every item, and a report."),
    h(".row.wrap", download("Download results", "results.zip", "primary"), download("Labels only", "labels.csv")),
    problem,
  );
}
