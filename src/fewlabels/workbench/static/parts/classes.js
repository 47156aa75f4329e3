// Classes on screen: their keys, their colours, and the buttons that give them.

import { session } from "../data/session.js";
import { dialog } from "./dialog.js";
import { fill, h } from "./dom.js";
import { button } from "./widgets.js";

export const SKIP = "skip";
const KEYS = [..."1234567890qwertyuiopadfghjkl"];
const MANY = 9;

export const classNames = () => session.project.classes.map(({ name }) => name);
const keyOf = (name) => KEYS[classNames().indexOf(name)];

/** The CSS properties that paint a class. Its text is black or white, whichever has the higher WCAG contrast. */
export function colours(name) {
  const colour = session.project.classes.find((other) => other.name === name)?.colour;
  if (!colour) return {};
  const [red, green, blue] = colour.match(/\w\w/g).map((hex) => (parseInt(hex, 16) / 255) ** 2.2);
  return { "--colour": colour, "--on-colour": 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 ? "#000" : "#fff" };
}

export function swatch(name) {
  return h(
    "span.swatch",
    { style: colours(name), "aria-hidden": "true" },
    name === SKIP ? "?" : keyOf(name)?.toUpperCase(),
  );
}

export const chip = (name) =>
  h("span.chip", { title: name }, swatch(name), h("span.clip", name === SKIP ? "Skipped" : name));

/** A button for each class. `beside` gives a class's figure, and `chosen` is the one shown as pressed. */
export function classButtons(choose, { beside, chosen } = {}) {
  const one = (name) => {
    const pressed = chosen !== undefined && String(name === chosen);
    const attributes = {
      "data-focus": `class ${name}`,
      "aria-keyshortcuts": keyOf(name),
      "aria-pressed": pressed,
      title: name,
    };
    const figure = beside && h("span.note.number", beside(name));
    return h(
      "button.class",
      { ...attributes, style: colours(name), onclick: () => choose(name) },
      swatch(name),
      h("span.clip.grow", name),
      figure,
    );
  };
  const names = classNames();
  return h(
    names.length > MANY ? ".classes.many" : ".classes",
    { role: "group", "aria-label": "Classes" },
    names.map(one),
    names.length > MANY && button("Find", () => findClass(choose), { look: "quiet", key: "/" }),
  );
}

export function classKeys(help, choose) {
  const names = classNames();
  return [
    { keys: KEYS.slice(0, names.length), help, run: (key) => choose(names[KEYS.indexOf(key)]) },
    { keys: ["/"], help: "Find a class by its name", run: () => findClass(choose) },
  ];
}

function findClass(choose) {
  const list = h(".classes.found");
  const pick = (name) => (box.close(), choose(name));
  const matches = () => {
    const typed = input.value.trim().toLowerCase();
    const rank = (name) => (name.toLowerCase() === typed ? -1 : name.toLowerCase().indexOf(typed));
    return classNames()
      .filter((name) => name.toLowerCase().includes(typed))
      .sort((a, b) => rank(a) - rank(b));
  };
  const draw = () =>
    fill(
      list,
      matches().map((name) => h("button.class", { type: "button", onclick: () => pick(name) }, chip(name))),
    );
  const onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    event.stopPropagation();
    if (input.value.trim() && matches().length) pick(matches()[0]);
  };
  const input = h("input", {
    type: "text",
    "aria-label": "Class",
    placeholder: "Type a name, then Enter",
    oninput: draw,
    onkeydown,
  });
  const box = dialog({ title: "Find a class", body: [input, list] });
  draw();
}
