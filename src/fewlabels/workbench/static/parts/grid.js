// A grid of items that always fits the screen, so that all of it is seen before it is accepted.

import { picture } from "../data/pictures.js";
import { SKIP, chip, colours } from "./classes.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { cell, pictureAddress } from "./item.js";

const GAP = 6;
const LINE = matchMedia("(pointer: coarse)").matches ? 44 : 32;
const MOST = 200;

/** How many items fit the box: pictures of about `side` pixels, or with no side, lines of a table below its head. */
export function capacity({ width, height }, side) {
  const along = (length) => Math.max(1, Math.round(length / (side + GAP)));
  return Math.min(MOST, side ? along(width) * along(height) : Math.max(1, Math.floor(height / LINE) - 2));
}

export class Grid {
  /** The tile that a key acts on when none is selected: the one under the pointer, or where the arrows went. */
  cursor = null;
  #columns = 1;
  #sweep = null;
  #reached = 0; // how far to the right a table has been in view

  /** `labels` has a label for each item. `changed` is called on a selection or a fix, and `pointed` with the cursor's item. */
  constructor(label, items, labels, { changed, pointed }) {
    Object.assign(this, { label, changed, pointed, lines: !items[0].picture });
    this.tiles = items.map((item, index) => this.#tile(item, labels?.[index] ?? label));
    const head =
      this.lines &&
      h(
        ".tile.head",
        h("span", "Label"),
        h("span", "id"),
        items[0].card.map(([name]) => h("span.clip", { title: name }, name)),
      );
    const attributes = {
      role: "listbox",
      "aria-multiselectable": "true",
      "aria-label": `Taken for ${label}`,
      style: { "--fields": items[0].card.length + 2 },
    };
    const onpointerleave = () => ((this.#sweep = null), this.#point(null));
    this.element = h(
      this.lines ? ".grid.lines" : ".grid",
      { ...attributes, onpointerleave, onscroll: changed },
      head,
      this.tiles.map(({ element }) => element),
    );
    this.tiles.forEach((tile) => this.#draw(tile));
  }

  get selected() {
    return this.tiles.filter(({ selected }) => selected);
  }

  /** The tiles to be sent. One that failed to load, or is selected as odd and has no class yet, is left out. */
  get accepted() {
    return this.tiles.filter(({ state, selected }) => state === "shown" && !selected);
  }

  /** Whether a wide table has columns that have not been in view. */
  get unread() {
    const { scrollLeft, clientWidth, scrollWidth } = this.element;
    this.#reached = Math.max(this.#reached, scrollLeft + clientWidth);
    return this.lines && this.#reached < scrollWidth - 1;
  }

  /** Scroll on to the first column that is cut off. */
  readOn() {
    const { element } = this;
    const [labels, ...names] = [...element.firstChild.children].map((name) => name.getBoundingClientRect());
    const { right } = element.getBoundingClientRect();
    const step = (names.find((name) => name.right > right + 1)?.left ?? right) - labels.right;
    element.scrollLeft += step > 1 ? step : right - labels.right;
  }

  /** Show the pictures, again if the channels have changed. */
  async load(side) {
    const size = Math.min(768, Math.ceil((side * devicePixelRatio) / 64) * 64);
    const loading = (this.loading = Symbol());
    await Promise.all(
      this.tiles
        .filter(({ item }) => item.picture)
        .map(async (tile) => {
          const image = await picture(pictureAddress(tile.item.picture, size)).catch(() => null);
          if (loading !== this.loading) return;
          Object.assign(tile, { image, state: image ? "shown" : "missing" });
          this.#draw(tile);
        }),
    );
  }

  fit({ width, height }) {
    const n = this.tiles.length;
    const side = (columns) => Math.min((width + GAP) / columns, (height + GAP) / Math.ceil(n / columns), 320) - GAP;
    if (!this.lines)
      this.#columns = this.tiles.reduce((best, _, index) => (side(index + 1) >= side(best) ? index + 1 : best), 1);
    this.element.style.setProperty("--columns", this.#columns);
    this.element.style.setProperty(
      "--side",
      `${Math.floor(this.lines ? Math.min(LINE, height / (n + 2)) : side(this.#columns))}px`,
    );
  }

  /** Give a label to the selected tiles, or else to the one at the cursor. False if there is neither. */
  give(label) {
    const tiles = this.selected.length ? this.selected : [this.cursor].filter((tile) => tile?.state === "shown");
    for (const tile of tiles) this.#draw(Object.assign(tile, { label, selected: false }));
    this.changed();
    return tiles.length > 0;
  }

  select(tiles, selected) {
    for (const tile of tiles) if (tile?.state === "shown") this.#draw(Object.assign(tile, { selected }));
    this.changed();
  }

  move(arrow) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.#columns, ArrowDown: this.#columns }[arrow];
    this.#point(this.cursor ? (this.tiles[this.tiles.indexOf(this.cursor) + step] ?? this.cursor) : this.tiles[0]);
    this.cursor.element.focus({ preventScroll: true });
  }

  #point(tile) {
    if (tile && tile !== this.cursor) this.pointed(tile.item);
    this.cursor?.element.classList.remove("cursor");
    this.cursor = tile;
    tile?.element.classList.add("cursor");
  }

  #tile(item, label) {
    const tile = { item, label, selected: false, state: item.picture ? "loading" : "shown" };
    const onpointerdown = (event) => {
      if (event.button) return;
      // A finger is captured by the tile that it lands on, which would stop it sweeping over others.
      event.target.releasePointerCapture(event.pointerId);
      this.pointed(item);
      this.select([tile], (this.#sweep = !tile.selected));
    };
    const onpointermove = (event) => {
      if (event.pointerType === "mouse") this.#point(tile);
      if (!event.buttons) this.#sweep = null;
      if (this.#sweep !== null && tile.selected !== this.#sweep) this.select([tile], this.#sweep);
    };
    // On a table, a finger's drag scrolls the columns, and must not leave a row selected.
    const onpointercancel = () => this.#sweep !== null && this.select([tile], !this.#sweep);
    tile.element = h(".tile", {
      role: "option",
      tabindex: -1,
      "data-id": item.id,
      onpointerdown,
      onpointermove,
      onpointercancel,
    });
    return tile;
  }

  #draw({ element, item, label, selected, state, image }) {
    const fixed = label !== this.label;
    Object.assign(element, { ariaSelected: String(selected), ariaLabel: `${item.id}: ${label}` });
    element.dataset.state = state;
    element.classList.toggle("fixed", fixed);
    element.classList.toggle("skipped", label === SKIP);
    element.style.setProperty("--colour", colours(label)["--colour"] ?? "var(--edge)");
    if (this.lines)
      fill(
        element,
        h("span", chip(label)),
        h("span.clip", item.id),
        item.card.map(([, value]) => h("span.clip", { title: value }, cell(value))),
      );
    else
      fill(
        element,
        image ?? (state === "missing" && icon("missing")),
        selected ? h("span.chip.ask", "Which class?") : fixed && chip(label),
      );
  }
}
