// The bar at the top: the views, the model's state, whether all is saved, and who is labelling.

import { pending } from "../data/outbox.js";
import { on, preference, session } from "../data/session.js";
import { signOut } from "../data/token.js";
import { dialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { showShortcuts } from "./keys.js";
import { count, field, iconButton, number, select } from "./widgets.js";

const STATES = {
  starting: "Starting",
  waiting: "No model yet",
  training: "Learning",
  ready: "Model up to date",
  failed: "Fit failed",
};

export function applyTheme(theme) {
  document.documentElement.dataset.theme = preference("theme", theme) ?? "system";
}

/** Draw the bar, and return a function that marks the open view. */
export function drawBar(views, signal) {
  const { name, me } = session.project;
  const [model, saved] = [h("span.status.row", { id: "model" }), h("span.status.row", { id: "saved" })];
  const links = views.map((view) =>
    h("a", { href: `#${view.name}`, "aria-label": view.title }, icon(view.symbol), h("span", view.title)),
  );
  fill(
    document.getElementById("bar"),
    h(".brand.row", h("img", { src: "static/icon.svg", alt: "fewlabels" }), h("span.clip", { title: name }, name)),
    h("nav", { "aria-label": "Views" }, links),
    model,
    saved,
    iconButton("keys", "Keyboard shortcuts", showShortcuts),
    h(
      "button.button.quiet.rater",
      { onclick: settings, "aria-label": `${me.name}: settings` },
      h("span.initial", [...me.name][0].toUpperCase()),
      h("span.clip", me.name),
    ),
  );

  const draw = () => {
    const { state, mine } = session.status;
    const waiting = pending().length;
    const stuck = waiting > 0 && session.away;
    fill(model, h(`span.dot.${state}`), STATES[state]);
    saved.classList.toggle("unsent", stuck);
    saved.dataset.waiting = waiting;
    fill(
      saved,
      icon(stuck ? "alert" : "check"),
      h("span", stuck ? `${number(waiting)} unsent` : `${count(mine, "label")} saved`),
    );
  };
  on("status outbox away back", draw, signal);
  draw();
  return (open) => links.forEach((link, index) => (link.ariaCurrent = views[index].name === open ? "page" : null));
}

function settings() {
  const themes = [
    ["system", "As the system"],
    ["light", "Light"],
    ["dark", "Dark"],
  ];
  const waiting = pending().length;
  const unsent =
    waiting > 0 &&
    h(
      "p.problem",
      `${count(waiting, "answer")} not yet sent will wait in this browser until you open your link again.`,
    );
  dialog({
    title: `You label as ${session.project.me.name}`,
    body: [
      field("Theme", select(themes, document.documentElement.dataset.theme, applyTheme)),
      h("p.soft", "This browser remembers your link. On a shared computer, sign out when you finish."),
      unsent,
    ],
    action: "Sign out",
    run: signOut,
  }).querySelector("footer button").textContent = "Close";
}
