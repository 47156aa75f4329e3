// Adding, renaming and merging classes.

import { post } from "../data/api.js";
import { on, session } from "../data/session.js";
import { refresh } from "../data/status.js";
import { adder } from "../parts/adder.js";
import { chip, classNames } from "../parts/classes.js";
import { dialog } from "../parts/dialog.js";
import { fill, h } from "../parts/dom.js";
import { button, card, field, message, select } from "../parts/widgets.js";

const change = (route, body) => post(route, body).then(refresh);

const classAdder = (action) =>
  adder("New classes", "tumour, stroma, …", action, (text) =>
    change("classes", {
      names: text
        .split(",")
        .map((name) => name.trim())
        .filter(Boolean),
    }),
  );

/** What the labelling views show until there are classes. */
export function noClasses(root) {
  const { owner } = session.project.me;
  fill(
    root,
    owner
      ? message(
          "label",
          "What do you want to tell apart?",
          "Name the classes, with commas between them. You can add, rename and merge them later.",
          classAdder("Start labelling"),
        )
      : message(
          "label",
          "No classes yet",
          "Labelling starts here as soon as the project's owner has named the classes.",
        ),
  );
  root.querySelector("input")?.focus();
}

export function classesCard(signal) {
  const list = h("ul.list");
  const action = (text, run, name) => button(text, () => run(name), { look: "quiet", "aria-label": `${text} ${name}` });
  const row = (name, _, all) =>
    h(
      "li.row",
      chip(name),
      h("span.grow"),
      action("Rename", rename, name),
      all.length > 1 && action("Merge", merge, name),
    );
  const draw = () => fill(list, classNames().map(row));
  on("classes", draw, signal);
  return card("Classes", draw(), classAdder("Add"));
}

function rename(name) {
  const input = h("input", { type: "text", value: name, required: true });
  dialog({
    title: `Rename ${name}`,
    body: field("Name", input),
    action: "Rename",
    run: () => change("classes/rename", { name, to: input.value }),
  });
  input.select();
}

function merge(name) {
  const others = classNames().filter((other) => other !== name);
  let [into] = others;
  dialog({
    title: `Merge ${name}`,
    body: [
      field(
        "Into",
        select(
          others.map((other) => [other, other]),
          into,
          (value) => (into = value),
        ),
      ),
      h("p.soft", `Every label of ${name} will count as that class. This cannot be undone here.`),
    ],
    action: "Merge",
    danger: true,
    run: () => change("classes/merge", { name, into }),
  });
}
