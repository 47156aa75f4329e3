// Making elements. Every child that is not a node becomes text, so users' words can never become markup.

/** `h("button.primary", {onclick}, "Save")`. The attributes are optional, and null or false leaves one out. */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag || "div"), selector, rest);
}

export function svg(selector, ...rest) {
  return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, rest);
}

/** Replace an element's children. If the focus was on one with a `data-focus` name, it moves to its successor. */
export function fill(element, ...children) {
  const name = element.contains(document.activeElement) && document.activeElement.dataset.focus;
  element.replaceChildren(...children.flat(Infinity).filter(present));
  if (name) element.querySelector(`[data-focus="${CSS.escape(name)}"]`)?.focus();
  return element;
}

const present = (value) => value !== null && value !== undefined && value !== false;

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!present(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy forbids the style attribute, but not this way of setting it.
    else if (name === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}
