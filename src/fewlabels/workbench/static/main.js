// Start the page, and open the view that the address names.

import { openOutbox, pending } from "./data/outbox.js";
import { on, session } from "./data/session.js";
import { follow, refresh } from "./data/status.js";
import { token } from "./data/token.js";
import { showBanners } from "./parts/banners.js";
import { applyTheme, drawBar } from "./parts/bar.js";
import { fill } from "./parts/dom.js";
import { bindKeys, showShortcuts } from "./parts/keys.js";
import { button, count, loading, message, toast } from "./parts/widgets.js";
import { bulk } from "./views/bulk.js";
import { check, label } from "./views/label.js";
import { progress } from "./views/progress.js";
import { noClasses } from "./views/project-classes.js";
import { project } from "./views/project.js";
import { review } from "./views/review.js";
import { slide } from "./views/slide.js";

const RETRY_MS = 2000;
const root = document.getElementById("view");
const signedIn = new AbortController();
let viewing = new AbortController();

function allViews({ scenes, me }) {
  return [
    { name: "label", title: "Label", symbol: "one", key: "l", open: label, labels: true },
    { name: "check", title: "Check the accuracy", under: "label", open: check, labels: true },
    { name: "bulk", title: "Bulk", symbol: "bulk", key: "b", open: bulk, labels: true },
    scenes > 0 && { name: "slide", title: "Slide", symbol: "slide", key: "v", open: slide, labels: true },
    { name: "progress", title: "Progress", symbol: "progress", key: "p", open: progress },
    me.owner && { name: "review", title: "Review", symbol: "review", key: "r", open: review, labels: true },
    me.owner && { name: "project", title: "Project", symbol: "project", key: "o", open: project },
  ].filter(Boolean);
}

function run() {
  const { signal } = signedIn;
  const views = allViews(session.project);
  const tabs = views.filter(({ under }) => !under);
  let view;
  openOutbox();
  const markOpen = drawBar(tabs, signal);

  const open = () => {
    const [name, query] = location.hash.slice(1).split("?");
    view = views.find((other) => other.name === name) ?? views[0];
    viewing.abort();
    viewing = new AbortController();
    document.title = `${view.title} · ${session.project.name} · fewlabels`;
    markOpen(view.under ?? view.name);
    root.focus();
    if (view.labels && !session.project.classes.length) noClasses(root);
    else if (view.labels && session.project.warning && session.project.shows !== "picture") noImages();
    else view.open(root, viewing.signal, new URLSearchParams(query));
  };
  addEventListener("hashchange", open, { signal });
  on(
    "classes",
    () => view.labels && (root.querySelector(".panel") && toast("The classes have changed. Check their keys."), open()),
    signal,
  );
  on("outbox", () => pending().length || refresh().catch(() => {}), signal);
  bindKeys(
    () => [
      ...tabs.map(({ name, title, key }) => ({
        keys: [`Shift+${key}`],
        help: `Go to ${title}`,
        run: () => (location.hash = name),
      })),
      { keys: ["?"], help: "Show this list", run: showShortcuts },
    ],
    signal,
  );
  showBanners(signal);
  follow(signal);
  open();
}

function noImages() {
  const again = button("Look again", () => location.reload());
  fill(
    root,
    message(
      "missing",
      "There are no images to show",
      "Labelling can go on once they are found. No label is lost.",
      again,
    ),
  );
}

function lockOut() {
  if (signedIn.signal.aborted) return;
  signedIn.abort();
  viewing.abort();
  for (const id of ["bar", "banners"]) fill(document.getElementById(id));
  document.querySelector("dialog")?.close();
  const waiting = session.status ? pending().length : 0;
  const kept = waiting ? ` ${count(waiting, "answer")} kept in this browser will be sent when you open it.` : "";
  fill(
    root,
    message(
      "link",
      "This link does not work",
      `It was revoked, or is not complete. Ask the project's owner for a new one.${kept}`,
    ),
  );
}

async function start() {
  try {
    await refresh();
  } catch (error) {
    if (signedIn.signal.aborted) return null;
    fill(
      root,
      message(
        "alert",
        error.status ? "The project did not open" : "The server cannot be reached",
        `${error.status ? error.message : "Any unsent answers are kept in this browser."} This page keeps trying.`,
      ),
    );
    return setTimeout(start, RETRY_MS);
  }
  return run();
}

applyTheme();
on("revoked", lockOut);
fill(
  root,
  token
    ? loading()
    : message(
        "link",
        "Open your link",
        "Each rater has a link of their own. The project's owner can make one for you, on the Project page or with “fewlabels invite”.",
      ),
);
if (token) start();
