// One item at a time. Labelling, checking the accuracy and the owner's review are this view with different queues.

import { send } from "../data/outbox.js";
import { painted, picture } from "../data/pictures.js";
import { Queue, nameOf } from "../data/queue.js";
import { newest, on, preference, session } from "../data/session.js";
import { channelPanel, outlineKey } from "../parts/channels.js";
import { SKIP, chip, classButtons, classKeys, swatch } from "../parts/classes.js";
import { fill, h } from "../parts/dom.js";
import { drawItem, imageOf, pictureAddress, preloadItem } from "../parts/item.js";
import { bindKeys } from "../parts/keys.js";
import { Undo } from "../parts/undo.js";
import { button, failure, loading, message } from "../parts/widgets.js";

const RECENT = 8;

/**
 * `job` has the routes to ask `from` (with a `query`) and to post `to`, the panel's `heading(item, answer, done)`, the
 * `empty(queue)` message, and perhaps `answered(done)`. With `passes`, a skip only moves on.
 */
export function oneAtATime(root, signal, job) {
  const [caption, stage] = [h(".caption.row"), h(".stage")];
  const [heading, choices, recent] = [h(".stack.heading"), h(".choices"), h("section.recent.stack")];
  const channels = channelPanel(() => shown && imageOf(shown));
  const undo = new Undo(({ item }) => (queue.bring(item), drawRecent()));
  const skip = button(job.passes ? "Later" : "Skip", () => answer(SKIP), { symbol: "skip", key: "s" });
  const panel = h("aside.panel", heading, choices, h(".actions", skip, undo.button), channels.element, recent);
  fill(root, h(".bench", h(".work", caption, stage), panel));

  let shown = null;
  let readable = false;
  /** Whether `shown` has been on screen. Until then keys do nothing, so no item is answered unseen. */
  let seen = false;
  let ahead = null;
  let preloads = 0;
  const queue = new Queue(job.from, job.query, update, signal);

  function update() {
    const [item] = queue.items;
    fill(heading, job.heading(item, queue.answer, undo.actions.length));
    if (item && item === shown) return preloadNext();
    shown = item ?? null;
    setSeen(false);
    fill(choices, classButtons(answer, { chosen: undo.actions.findLast((done) => done.item === item)?.label }));
    drawCaption();
    if (item) return (fill(stage, loading()), draw());
    if (session.away) return fill(stage, loading("More items will come when the server is back."));
    return fill(stage, queue.error ? failure(queue.error, queue.refill) : queue.answer ? job.empty(queue) : loading());
  }

  const present = async (item, element, error) => {
    if (item !== shown) return;
    readable = !error;
    if (ahead?.item === item) ahead = null;
    fill(stage, element ?? unreadable(error));
    channels.draw();
    preloadNext();
    await painted();
    if (item === shown) setSeen(true);
  };
  const draw = newest(
    signal,
    async () => [shown, await (ahead?.item === shown ? ahead.element : drawItem(shown))],
    (drawn) => present(...drawn),
    (error) => shown && present(shown, null, error),
  );

  function unreadable(error) {
    if (error.status === 0) return loading("This picture will come when the server is back.");
    return message("missing", "This image cannot be shown", error.message, button("Try again", draw));
  }

  /** One item after another, so that a label never waits for a connection. The very next is decoded too. */
  async function preloadNext() {
    const turn = ++preloads;
    for (const [place, item] of queue.items.slice(1).entries()) {
      if (turn !== preloads || !readable || signal.aborted) return;
      try {
        if (place) await preloadItem(item);
        else if (ahead?.item !== item) await (ahead = { item, element: drawItem(item) }).element;
      } catch {
        ahead = null; // the reason is shown when its turn comes
      }
    }
  }

  function setSeen(value) {
    seen = value;
    stage.toggleAttribute("data-ready", seen && readable);
    panel.classList.toggle("idle", !shown || (seen && !readable));
  }

  function answer(label) {
    if (!seen || !(readable || label === SKIP)) return;
    const [item, passes] = [shown, job.passes && label === SKIP];
    const entry = passes ? null : send(job.to, { labels: [{ id: item.id, level: item.level, label }] });
    undo.actions.push({ entry, item, label });
    if (passes) queue.pass();
    else queue.advance();
    drawRecent();
    job.answered?.(undo.actions.length);
  }

  function drawCaption() {
    const { id, level, context, scene, place } = shown ?? {};
    const where = scene && `#slide?${new URLSearchParams({ file: scene, ...place, blind: true })}`;
    fill(
      caption,
      level === "bag" ? h("span.tag", "Whole slide") : shown && !shown.picture && h("span.soft", "Item"),
      h("span.clip.grow.name", { title: id, "aria-live": "polite" }, id),
      context &&
        button("Close-up", toggleCloseUp, {
          look: "quiet",
          key: "c",
          "aria-pressed": String(stage.matches(".close")),
          "data-focus": "close",
        }),
      where && h("a.button.quiet", { href: where }, "Show in slide"),
    );
  }

  function toggleCloseUp() {
    preference("close-up", stage.classList.toggle("close"));
    drawCaption();
  }

  function drawRecent() {
    const latest = [
      ...new Map(undo.actions.slice(-4 * RECENT).map((action) => [nameOf(action.item), action])).values(),
    ];
    const buttons = latest
      .slice(-RECENT)
      .reverse()
      .map((action) => (action.element ??= thumbnail(action, () => queue.bring(action.item))));
    fill(recent, latest.length > 0 && [h("h3", "Just labelled"), h(".thumbnails", buttons)]);
  }

  stage.classList.toggle("close", preference("close-up") === true);
  on(
    "channels",
    () => {
      [ahead, preloads] = [null, preloads + 1];
      if (shown) draw();
    },
    signal,
  );
  on("away", update, signal);
  on("back", () => shown && !readable && draw(), signal);
  bindKeys(
    () => [
      ...classKeys("Give a class", answer),
      { keys: ["s"], help: job.passes ? "Leave it for later" : "Skip: you cannot tell", run: () => answer(SKIP) },
      undo.binding,
      shown?.context && { keys: ["c"], help: "Close-up or surroundings", run: toggleCloseUp },
      outlineKey(),
    ],
    signal,
  );
  update();
}

function thumbnail({ item, label }, onclick) {
  const name = `${item.id}: ${label}. Change it`;
  if (!item.picture)
    return h("button.line.row", { "aria-label": name, onclick }, h("span.clip.grow.soft", item.id), chip(label));
  const element = h("button.thumbnail", { title: name, "aria-label": name, onclick }, swatch(label));
  picture(pictureAddress(item.picture)).then(
    (image) => element.prepend(image),
    () => {},
  );
  return element;
}
