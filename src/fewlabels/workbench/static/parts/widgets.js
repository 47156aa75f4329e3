// Small things that several views show.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { cap } from "./keys.js";

export const number = (n) => n.toLocaleString("en");
export const count = (n, noun, plural = `${noun}s`) => `${number(n)} ${n === 1 ? noun : plural}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
/** A model is never certain, and should not seem so beside an expert's opinion. */
export const sureness = (share) => (share > 0.99 ? "over 99%" : percent(share));
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** `look` is any of primary, quiet and danger, joined by dots. `key` is only shown: the view binds it. */
export function button(text, onclick, { look, symbol, key, ...attributes } = {}) {
  const selector = look ? `button.button.${look}` : "button.button";
  return h(selector, { type: "button", onclick, ...attributes }, symbol && icon(symbol), text, key && cap(key));
}

export function iconButton(symbol, name, onclick, attributes) {
  return button(null, onclick, { look: "quiet.square", symbol, title: name, "aria-label": name, ...attributes });
}

export const link = (text, view) => h("a.button.primary", { href: `#${view}` }, text);

export const message = (symbol, title, text, action) =>
  h(".message", icon(symbol), h("h2", title), text && h("p", text), action);

export const loading = (text) => h(".message.loading", { "aria-busy": "true" }, h(".spinner"), text && h("p", text));

export const failure = (error, retry) =>
  message("alert", "This did not load", error.message, button("Try again", retry));

export const card = (title, ...children) => h("section.card", { "aria-label": title }, h("h2", title), children);

export const field = (name, control) => h("label.field", name, control);

/** `options` are pairs of a value and its text. */
export function select(options, chosen, onchange, attributes) {
  const choices = options.map(([value, text]) => h("option", { selected: value === chosen }, text));
  return h("select", { ...attributes, onchange: (event) => onchange(options[event.target.selectedIndex][0]) }, choices);
}

export function slider(value, oninput, attributes) {
  const range = { type: "range", min: 0, max: 1, step: 0.01, ...attributes };
  return h("input", { ...range, value, oninput: (event) => oninput(event.target.valueAsNumber) });
}

/** A heading that starts with `>` stands over numbers. */
export function table(headings, rows) {
  const kind = (column) => (headings[column].startsWith(">") ? ".number" : "");
  const head = h(
    "tr",
    headings.map((text, column) => h(`th${kind(column)}`, { scope: "col" }, text.replace(/^>/, ""))),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      row.map((cell, column) => h(`td${kind(column)}`, [cell])),
    ),
  );
  return h(".scroll", h("table", h("thead", head), h("tbody", body)));
}

let fading;

export function toast(...children) {
  const place = document.getElementById("toast");
  fill(place, h(".row", children));
  clearTimeout(fading);
  fading = setTimeout(() => fill(place), 4000);
}
