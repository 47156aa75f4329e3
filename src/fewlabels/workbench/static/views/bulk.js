// In bulk: items that the model takes for one class. Fix the odd ones, and accept the rest with one key.

import { get } from "../data/api.js";
import { drained, send } from "../data/outbox.js";
import { painted } from "../data/pictures.js";
import { newest, on, preference, session } from "../data/session.js";
import { channelPanel, outlineKey, prepareChannels } from "../parts/channels.js";
import { SKIP, classButtons, classKeys, classNames, swatch } from "../parts/classes.js";
import { dialog } from "../parts/dialog.js";
import { fill, h } from "../parts/dom.js";
import { Grid, capacity } from "../parts/grid.js";
import { drawItem, imageOf } from "../parts/item.js";
import { bindKeys, cap } from "../parts/keys.js";
import { Undo } from "../parts/undo.js";
import { button, count, failure, iconButton, link, loading, message, number, select, toast } from "../parts/widgets.js";

const SIDES = [80, 104, 144, 200, 280];
const REST_MS = 120;
const GLANCE_MS = 500; // so that a double press cannot accept the next grid too
const CHECKS = 10;
const GRIDS_BETWEEN_CHECKS = 3;

export function bulk(root, signal) {
  const [caption, stage, summary] = [h(".caption.row"), h(".stage"), h("p.note.summary", { "aria-live": "polite" })];
  const loupe = h("section.loupe.stack", { "aria-hidden": "true" });
  const channels = channelPanel(() => grid && imageOf(grid.tiles[0].item));
  const undo = new Undo(
    (action) => (show(action), toast(`${count(action.entry.body.labels.length, "label")} taken back`)),
  );
  const acceptText = h("span");
  const acceptButton = button(acceptText, accept, { look: "primary.accept", symbol: "check", key: "Enter" });
  const panel = h(
    "aside.panel",
    h(
      ".stack.heading",
      h("h2", "Fix the odd ones"),
      h(
        "p.note",
        "Select those that do not belong, then give them a class. ",
        h("span.keyboard-only", "Or point at one and press its class's key."),
      ),
    ),
    h(".choices", classButtons(give)),
    h(
      ".actions",
      button("Skip", () => give(SKIP), { symbol: "skip", key: "s" }),
      undo.button,
      acceptButton,
      summary,
    ),
    channels.element,
    loupe,
  );
  fill(root, h(".bench", h(".work", caption, stage), panel));

  const pictures = session.project.shows === "picture";
  let side = preference("grid side") ?? SIDES[2];
  let [wanted, order, counts] = [null, "sure", {}];
  let grid = null;
  let seen = false;
  let [grids, pausing] = [0, false];

  const box = () => {
    const { paddingLeft, paddingTop, paddingBottom } = getComputedStyle(stage);
    return {
      width: stage.clientWidth - 2 * parseFloat(paddingLeft),
      height: stage.clientHeight - parseFloat(paddingTop) - parseFloat(paddingBottom),
    };
  };

  // The server offers the same items until it has their labels.
  const ask = async (given) => {
    if (given) return given;
    await drained();
    if (signal.aborted) return null;
    const answer = await get("grid", { label: wanted, order, n: capacity(box(), pictures && side) });
    if (answer.items.length) await prepareChannels();
    return answer;
  };
  const show = newest(signal, ask, present, (error) => fill(stage, error.status ? failure(error, next) : away()));
  const away = () => loading("The next grid will come when the server is back.");

  let resting;
  const preview = newest(
    signal,
    async (item) => [await drawItem(item), h("p.note.clip", h("span.keyboard-only", cap("c"), " enlarges "), item.id)],
    (parts) => grid && fill(loupe, parts),
  );
  const enlarge = newest(
    signal,
    async (item) => ({ title: item.id, body: h(".enlarged", await drawItem(item)) }),
    (parts) => document.querySelector("dialog") ?? dialog(parts),
    (error) => toast(error.message),
  );
  function pointed(item) {
    clearTimeout(resting);
    if (item.picture) resting = setTimeout(preview, REST_MS, item);
  }

  function next() {
    fill(loupe);
    [grid, seen, pausing] = [null, false, false];
    fill(stage, session.away ? away() : loading());
    update();
    show();
  }

  function present({ label, items, labels, counts: offered }) {
    counts = offered ?? counts;
    grid = items.length ? new Grid(label, items, labels, { changed: update, pointed }) : null;
    [seen, pausing] = [false, false];
    fill(stage, grid?.element ?? nothing(label));
    drawCaption(label);
    update();
    if (!grid) return;
    channels.draw();
    grid.fit(box());
    load();
  }

  /** Grids test nothing, so someone who only took grids would never learn the accuracy. */
  function pause() {
    [grid, seen, pausing, grids] = [null, false, true, 0];
    const why = `Grids cannot test the model. Label ${CHECKS} items with no hint, and the grids go on.`;
    const start = button("Start", check, { look: "primary", key: "Enter" });
    fill(stage, message("one", "Time for a quick check", why, h(".row", button("Not now", next), start)));
    fill(loupe);
    fill(caption);
    update();
  }
  const check = () => (location.hash = `check?n=${CHECKS}`);

  const glance = newest(
    signal,
    async (loaded) => {
      await loaded.load(side);
      await painted();
      await new Promise((resolve) => setTimeout(resolve, GLANCE_MS));
      return loaded;
    },
    (loaded) => ((seen = loaded === grid), update()),
  );

  function load() {
    seen = false;
    update();
    glance(grid);
  }

  function nothing(label) {
    if (!session.status.model) {
      return message(
        "bulk",
        "No model yet",
        "Label a few items of each class first. The model will then sort the rest into grids for you.",
        link("Label one at a time", "label"),
      );
    }
    if (wanted)
      return message(
        "check",
        `No more of ${label}`,
        "The model takes no other unlabelled item for this class.",
        button("Show another class", () => choose(null), { look: "primary" }),
      );
    return message(
      "check",
      "Nothing left for a grid",
      "Any items that remain are kept for testing the model, and are shown with no hint.",
      link("Check the accuracy", "check"),
    );
  }

  function choose(label) {
    wanted = label;
    next();
  }

  function drawCaption(label) {
    const classes = classNames().map((name) => [name, `${name} (${number(counts[name] ?? 0)})`]);
    fill(
      caption,
      grid && [h("span.soft.lead", "Are these all"), swatch(label), h("h2.clip.name", `${label}?`)],
      h("span.grow"),
      (grid || session.status.model > 0) && [
        select([[null, "Each class in turn"], ...classes], wanted, choose, {
          "aria-label": "Class to show",
          "data-focus": "class",
        }),
        select(
          [
            ["sure", "Surest first"],
            ["unsure", "Least sure first"],
          ],
          order,
          (value) => ((order = value), next()),
          { "aria-label": "Order", "data-focus": "order" },
        ),
        pictures && [
          iconButton("minus", "Smaller pictures", () => resize(-1), { "data-focus": "-" }),
          iconButton("plus", "Larger pictures", () => resize(1), { "data-focus": "+" }),
        ],
      ],
    );
  }

  /** Fixes are kept: a grid that has any stays, and the new size comes with the next one. */
  function resize(step) {
    side = preference("grid side", SIDES[SIDES.indexOf(side) + step] ?? side);
    if (grid?.tiles.some((tile) => tile.selected || tile.label !== grid.label))
      toast("The next grid will have the new size.");
    else next();
  }

  function update() {
    const { accepted = [], tiles = [] } = grid ?? {};
    const fixed = accepted.filter(({ label }) => label !== grid.label).length;
    const out = seen ? tiles.length - accepted.length : 0;
    acceptText.textContent = grid?.unread ? "More columns" : seen ? `Accept ${accepted.length}` : "Accept";
    acceptButton.disabled = !seen || !accepted.length;
    summary.textContent = [fixed && `${fixed} fixed`, out && `${out} left out`].filter(Boolean).join(" · ");
    stage.toggleAttribute("data-ready", seen);
    panel.classList.toggle("idle", !grid);
  }

  function give(label) {
    if (grid && !grid.give(label)) toast("First select the items that do not belong.");
  }

  function closeUp() {
    const tile = grid?.cursor ?? grid?.selected.at(-1);
    if (tile) enlarge(tile.item);
    else toast("First point at an item.");
  }

  function accept() {
    if (acceptButton.disabled) return;
    if (grid.unread) {
      grid.readOn();
      load();
      return;
    }
    const { accepted, label } = grid;
    const entry = send("labels", {
      labels: accepted.map(({ item, label }) => ({ id: item.id, level: item.level, label })),
    });
    undo.actions.push({
      entry,
      label,
      items: accepted.map(({ item }) => item),
      labels: accepted.map(({ label }) => label),
    });
    toast(`${count(accepted.length, "item")} labelled`, h("span.soft.keyboard-only", cap("z"), " to undo"));
    if (++grids >= GRIDS_BETWEEN_CHECKS && session.status.check) pause();
    else next();
  }

  const fitting = new ResizeObserver(() => (grid?.fit(box()), update()));
  fitting.observe(stage);
  signal.addEventListener("abort", () => fitting.disconnect());
  on("model setup back undone", () => grid || pausing || show(), signal);
  on("away", () => grid || pausing || fill(stage, away()), signal);
  on("channels back", () => grid && load(), signal);
  const nextClass = () => classNames()[(classNames().indexOf(grid?.label ?? wanted) + 1) % classNames().length];
  bindKeys(
    () => [
      { keys: ["Enter"], help: "Accept the grid", run: pausing ? check : accept },
      ...classKeys("Give a class to the selected items, or to the one pointed at", give),
      { keys: ["s"], help: "Skip them: you cannot tell", run: () => give(SKIP) },
      {
        keys: ["ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"],
        help: "Point at an item",
        repeats: true,
        run: (key) => grid?.move(key),
      },
      { keys: [" "], help: "Select it", run: () => grid?.select([grid.cursor], !grid.cursor?.selected) },
      pictures && { keys: ["c"], help: "Enlarge it", run: closeUp },
      { keys: ["Ctrl+a"], help: "Select all", run: () => grid?.select(grid.tiles, true) },
      { keys: ["Escape"], help: "Select none", run: () => grid?.select(grid.tiles, false) },
      { keys: ["n"], help: "Show the next class", run: () => choose(nextClass()) },
      pictures && { keys: ["-", "+"], help: "Smaller or larger pictures", run: (key) => resize(key === "-" ? -1 : 1) },
      undo.binding,
      outlineKey(),
    ],
    signal,
  );
  next();
}
