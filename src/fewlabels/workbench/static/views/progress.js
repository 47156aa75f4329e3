// How good the model is, whether to go on, and who has labelled what.

import { get } from "../data/api.js";
import { newest, on, session } from "../data/session.js";
import { curveChart, intervalBar } from "../parts/charts.js";
import { chip, colours } from "../parts/classes.js";
import { fill, h } from "../parts/dom.js";
import { capital, card, count, failure, loading, number, percent, table } from "../parts/widgets.js";

const EVERY_MS = 3000; // the figures come some time after the model that they are of

export function progress(root, signal) {
  let drawn;
  const draw = (figures) => {
    if (drawn === (drawn = JSON.stringify([figures, root.clientWidth]))) return;
    const curve = card("Learning curve");
    fill(
      root,
      h(
        ".page",
        h(
          "header",
          h("h1", "Progress"),
          h(
            "p.soft",
            `${number(figures.labelled)} of ${count(figures.items, "item")} labelled`,
            figures.slides > 0 && `, and ${count(figures.slides, "whole slide")}`,
            figures.updating && " · Testing the model on the latest labels…",
          ),
        ),
        h(".columns", h(".stack", accuracy(figures.estimate), advice(figures.advice)), curve),
        h(".columns", classCounts(figures), raters(figures.raters)),
      ),
    );
    curve.append(
      ...(figures.curve.length > 1
        ? [
            h("p.note", "Accuracy as the labels came in. The band is the 95% interval."),
            curveChart(figures.curve, curve.clientWidth - 44),
          ]
        : [h("p.blank", "The curve appears once there is an accuracy.")]),
    );
  };
  const load = newest(
    signal,
    () => get("progress"),
    draw,
    (error) => root.querySelector(".page") ?? fill(root, failure(error, load)),
  );
  fill(root, loading());
  const poll = async () => {
    if (!document.hidden) await load();
    setTimeout(() => signal.aborted || poll(), EVERY_MS);
  };
  on("sent", () => load(), signal);
  poll();
}

function accuracy({ accuracy, low, high, labels, about, note }) {
  const check = h("a.button", { href: "#check", "data-focus": "check" }, "Check the accuracy");
  if (accuracy === null)
    return card("Accuracy", h("p.headline.soft", "Not known yet"), h("p.soft", capital(note)), h(".row", check));
  return card(
    "Accuracy",
    h(
      "p.row.wrap.figure",
      h("span.headline", percent(accuracy)),
      h("span.soft", `95% interval: ${percent(low)} to ${percent(high)}`),
    ),
    intervalBar(accuracy, low, high),
    h("p.soft", `It holds for ${about}. ${note}`),
    h(
      ".row",
      h("p.note.grow", `Tested on ${count(labels, "label")} given with no hint. More of those narrow the interval.`),
      check,
    ),
  );
}

function advice(given) {
  if (!given?.text) return null;
  const reason = given.text.replace(/^(You can stop|Keep labelling)[:.] ?/, "");
  return h(
    `section.card.advice${given.stop ? ".stop" : ""}`,
    { "aria-label": "Advice" },
    h("h2", given.stop ? "You can stop" : "Keep labelling"),
    reason && h("p", capital(reason)),
  );
}

function classCounts({ counts, skipped, hinted }) {
  const team = counts.some(({ team, mine }) => team !== null && team !== mine);
  const size = (row) => row.team ?? row.mine;
  const most = Math.max(1, ...counts.map(size));
  const bar = (row) => h(".bar", { style: { ...colours(row.name), width: `${(100 * size(row)) / most}%` } });
  const rows = counts.map((row) => [chip(row.name), bar(row), number(row.mine), ...(team ? [number(row.team)] : [])]);
  return card(
    "Labels by class",
    table(["Class", "", ">Yours", ...(team ? [">Team"] : [])], rows),
    skipped + hinted > 0 &&
      h(
        "p.note",
        skipped > 0 && `You skipped ${count(skipped, "item")}. `,
        hinted > 0 && `You gave ${count(hinted, "label")} after a hint.`,
      ),
  );
}

function raters(people) {
  const quality = ({ accuracy, low, high }) =>
    accuracy === null
      ? ["", h("span.soft", "–")]
      : [
          intervalBar(accuracy, low, high),
          [percent(accuracy), low !== null && h("span.note", ` ${Math.round(100 * low)}–${percent(high)}`)],
        ];
  const rows = people.map((rater) => [
    h("span.chip", h("span.clip", { title: rater.name }, rater.name)),
    number(rater.labels),
    ...quality(rater),
  ]);
  return card(
    session.project.me.owner ? "Raters" : "You",
    rows.length ? table(["Name", ">Labels", "", ">Accuracy"], rows) : h("p.blank", "Nobody has labelled yet."),
    h(
      "p.note",
      "A rater's accuracy is estimated from items that others labelled too. Labels given after a hint do not count.",
      session.project.me.owner && people.length < 2 && " You can invite a colleague on the Project page.",
    ),
  );
}
