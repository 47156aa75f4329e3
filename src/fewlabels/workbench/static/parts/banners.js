// What has gone wrong, said above the view for as long as it lasts.

import { pending, storageFull, trouble } from "../data/outbox.js";
import { on, session } from "../data/session.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { button, count } from "./widgets.js";

export function showBanners(signal) {
  const place = document.getElementById("banners");
  let refusals = [];
  let said;

  const draw = () => {
    const waiting = pending().length;
    const kept = storageFull()
      ? "This browser's storage is full, so keep this tab open."
      : waiting
        ? `${count(waiting, "answer")} kept in this browser will be sent when it is back.`
        : "Your answers are kept in this browser until it is back.";
    const { state, error } = session.status;
    const banners = [
      session.away && ["The server cannot be reached.", kept],
      !session.away && waiting > 0 && trouble && ["The server is not saving labels.", `${trouble} ${kept}`],
      state === "failed" && ["The model could not be fitted.", `${error} Your labels are safe, and you can go on.`],
      session.project.warning && ["Images are missing.", session.project.warning],
      refusals.length > 0 && [
        `${count(refusals.length, "answer")} could not be saved.`,
        [...new Set(refusals)].slice(0, 3).join(" "),
        true,
      ],
    ].filter(Boolean);
    // A screen reader speaks whatever is redrawn here.
    if (said === (said = JSON.stringify(banners))) return;
    const dismiss = () => ((refusals = []), draw());
    fill(
      place,
      banners.map(([title, text, final]) =>
        h(
          final ? ".banner.bad" : ".banner",
          icon("alert"),
          h("p.grow", h("strong", title), " ", text),
          final && button("Dismiss", dismiss),
        ),
      ),
    );
  };
  on("refused", ({ error }) => refusals.push(error.message), signal);
  on("status outbox away back", draw, signal);
  draw();
}
