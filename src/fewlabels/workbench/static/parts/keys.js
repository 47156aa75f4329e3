// The keyboard. Views bind keys while they are open, and the sheet of shortcuts is drawn from the same list.

import { h } from "./dom.js";
import { dialog } from "./dialog.js";

const layers = new Set();
const CAPS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", " ": "Space" };
const OF_A_CONTROL = /^(Enter| |Arrow.*|Home|End|Page.*)$/;

/**
 * Bind keys until the signal aborts. `bindings` returns a list of `{keys, help, run, repeats}`, and is asked
 * afresh at each press. A key that is held down acts once, unless it `repeats`.
 */
export function bindKeys(bindings, signal) {
  layers.add(bindings);
  signal?.addEventListener("abort", () => layers.delete(bindings));
}

const bound = () => [...layers].reverse().flatMap((bindings) => bindings().filter(Boolean));

export const cap = (key) =>
  h("kbd", { "aria-hidden": "true" }, CAPS[key] ?? key.replace(/\b[a-z]$/, (k) => k.toUpperCase()));

export function showShortcuts() {
  const rows = bound().filter(({ help }) => help);
  const list = h(
    "dl.shortcuts",
    rows.map(({ help, keys }) => [h("dt", help), h("dd", keys.map(spokenCap))]),
  );
  dialog({ title: "Keyboard shortcuts", body: list });
}

function spokenCap(key) {
  const element = cap(key);
  element.removeAttribute("aria-hidden");
  return element;
}

function names({ key, code, shiftKey, ctrlKey, metaKey, altKey }) {
  const letter = /^[a-z]$/i.test(key);
  const name = letter ? key.toLowerCase() : key;
  if (altKey) return [];
  if (ctrlKey || metaKey) return shiftKey ? [] : [`Ctrl+${name}`];
  if (shiftKey && (letter || key.length > 1)) return [`Shift+${name}`];
  // On a French keyboard the top row types digits only with Shift.
  return [!shiftKey && /^Digit(\d)$/.exec(code)?.[1], name];
}

function belongsTo(control, key) {
  if (control.matches("input[type=text]") || document.querySelector("dialog[open]")) return true;
  if (control.matches("input, select")) return OF_A_CONTROL.test(key);
  return control.matches("button, a, summary") && (key === "Enter" || key === " ");
}

addEventListener("keydown", (event) => {
  // A held Enter would otherwise click a focused class button over and over.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (!event.key || belongsTo(event.target, event.key)) return;
  for (const name of names(event)) {
    const binding = bound().find(({ keys }) => keys.includes(name));
    if (!binding) continue;
    event.preventDefault();
    if (!event.repeat || binding.repeats) binding.run(name, event);
    return;
  }
});

// A control that the pointer has used gives the focus back, so that Enter and the arrows mean what the view says.
let pointing = false;
addEventListener("pointerdown", () => (pointing = true), { capture: true });
addEventListener("keydown", () => (pointing = false), { capture: true });
for (const [type, controls] of Object.entries({ click: "button, a", change: "select, input" })) {
  addEventListener(type, () => {
    if (!pointing || !document.activeElement.matches(`:is(${controls}):not(form *)`)) return;
    document.getElementById("view").focus({ preventScroll: true });
  });
}
