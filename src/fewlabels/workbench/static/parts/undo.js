// Undo. A view takes back its own actions at a key press, because it can show what came back. Anything older,
// or from another view, is named first.

import { get, post } from "../data/api.js";
import { drained, takeBack } from "../data/outbox.js";
import { announce, session } from "../data/session.js";
import { chip } from "./classes.js";
import { dialog } from "./dialog.js";
import { h } from "./dom.js";
import { button, count, toast } from "./widgets.js";

export class Undo {
  /** What this view did, oldest first. Each has the outbox's `entry`. */
  actions = [];

  /** `restore` is given the action that was taken back. */
  constructor(restore) {
    const run = () => {
      const action = this.actions.pop();
      if (!action) return undoEarlier().catch((error) => toast(error.message));
      if (action.entry) takeBack(action.entry);
      return restore(action);
    };
    this.button = button("Undo", run, { symbol: "undo", key: "z" });
    this.binding = { keys: ["z", "Backspace", "Ctrl+z"], help: "Undo", run };
  }
}

async function undoEarlier() {
  if (session.away) return toast("Earlier labels can be undone when the server is back.");
  await drained();
  const [last] = (await get("history", { n: 1 })).batches;
  if (!last) return toast("There is nothing to undo.");
  if (document.querySelector("dialog")) return null;
  const when = new Date(last.at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return dialog({
    title: `Take back ${count(last.count, "earlier label")}?`,
    body: [
      last.count === 1 && h(".row", chip(last.label), h("span.soft.clip", last.id)),
      h("p.soft", `Given on ${when}.`),
    ],
    action: "Take back",
    run: async () => {
      await post("undo", { batch: last.batch });
      announce("outbox");
      announce("undone");
      toast(`${count(last.count, "label")} taken back`);
    },
  });
}
