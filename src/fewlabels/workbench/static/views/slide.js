// The slide: deep zoom, the model's map over it, and labels for regions and for the whole.

import { get } from "../data/api.js";
import { send } from "../data/outbox.js";
import { newest, on, preference, session } from "../data/session.js";
import { channelPanel, channelQuery, outlineKey, prepareChannels } from "../parts/channels.js";
import { SKIP, classButtons, classKeys, classNames, colours } from "../parts/classes.js";
import { fill, h } from "../parts/dom.js";
import { bindKeys } from "../parts/keys.js";
import { mapPanel } from "../parts/map.js";
import { Undo } from "../parts/undo.js";
import { Viewer, loadViewer } from "../parts/viewer.js";
import { button, count, failure, iconButton, loading, number, select, toast } from "../parts/widgets.js";

const [PICTURE, MAP, MINE] = [0, 1, 2];
const MINE_OPACITY = 0.5;
const PANS = { ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] };

export function slide(root, signal, query) {
  const remembered = (file) => preference(`slide ${session.project.id}`, file);
  const ask = async () => {
    const [{ scenes }] = await Promise.all([get("scenes"), loadViewer()]);
    const { file } = scenes.find(({ file }) => file === (query.get("file") ?? remembered())) ?? scenes[0];
    remembered(file);
    const scene = await get("scene", { file }).catch((error) => ({ file, error }));
    if (!scene.error) await prepareChannels();
    return [scenes, scene];
  };
  const open = newest(
    signal,
    ask,
    ([scenes, scene]) => {
      const picker = slidePicker(scenes, scene.file, signal);
      if (scene.error) fill(root, h(".work.whole", h(".caption.row", picker), failure(scene.error, open)));
      else showSlide(root, signal, query, scene, picker);
    },
    (error) => fill(root, failure(error, open)),
  );
  fill(root, loading());
  open();
}

function slidePicker(scenes, file, signal) {
  const go = (file) => (location.hash = `slide?${new URLSearchParams({ file })}`);
  const at = scenes.findIndex((scene) => scene.file === file);
  if (scenes.length === 1) return h("span.clip.name", file);
  bindKeys(
    () => [
      {
        keys: [",", "."],
        help: "Previous or next slide",
        run: (key) => go(scenes.at((at + (key === "," ? -1 : 1)) % scenes.length).file),
      },
    ],
    signal,
  );
  const options = scenes.map(({ file, mine }) => [file, mine && mine !== SKIP ? `${file} · ${mine}` : file]);
  return [
    select(options, file, go, { "aria-label": "Slide" }),
    h("span.note.number", `${at + 1} of ${number(scenes.length)}`),
  ];
}

function showSlide(root, signal, query, scene, picker) {
  const { file } = scene;
  const noun = scene.cells ? "cell" : "tile";
  const [stage, choices, whole, hint] = [h(".stage.slide"), h(".choices"), h("section.stack"), h("p.note")];
  const channels = channelPanel(() => ({ file }));
  const undo = new Undo(({ before }) => before !== undefined && drawWhole(before));
  const move = button("Move", () => choose(null), { symbol: "move", key: "Escape" });
  const map = mapPanel(scene, query.has("blind"), signal, {
    show: (label, opacity) =>
      viewer.layer(MAP, "scene/overlay", { show: "guess", label, model: session.status.model }, opacity),
    hide: () => viewer.layer(MAP),
    fade: (opacity) => viewer.fade(MAP, opacity),
  });
  const caption = h(
    ".caption.row",
    picker,
    h("span.grow"),
    iconButton("minus", "Zoom out", () => viewer.zoom(0.5)),
    iconButton("plus", "Zoom in", () => viewer.zoom(2)),
    iconButton("fit", "Show all", () => viewer.home()),
  );
  fill(
    root,
    h(
      ".bench",
      h(".work", caption, stage),
      h(
        "aside.panel",
        h(".stack.heading", h("h2", "Label a region"), hint),
        choices,
        h(".actions", move, undo.button),
        map.element,
        whole,
        channels.element,
      ),
    ),
  );

  let brush = null;
  const viewer = new Viewer(stage, scene, { mark, fault: (error) => toast(error.message) });
  const drawPicture = () => viewer.layer(PICTURE, "scene/tile", channelQuery());
  const drawMine = () => viewer.layer(MINE, "scene/overlay", { show: "mine", at: Date.now() }, MINE_OPACITY);

  function choose(name) {
    brush = name === brush ? null : name;
    viewer.marking = brush !== null;
    stage.classList.toggle("marking", viewer.marking);
    stage.style.setProperty("--colour", colours(brush)["--colour"] ?? "");
    move.setAttribute("aria-pressed", !viewer.marking);
    hint.textContent = brush ? `Click a ${noun}, drag a box, or draw round a region.` : "Choose a class to draw with.";
    fill(choices, classButtons(choose, { chosen: brush }));
  }

  function mark(points) {
    if (!brush) return;
    undo.actions.push({ entry: send("scene/labels", { file, points, label: brush }) });
    if (session.away) toast("Kept. It will show when the server is back.");
  }

  function drawWhole(mine) {
    if (scene.bag === null) return;
    const give = (label) => {
      undo.actions.push({
        entry: send("labels", { labels: [{ id: scene.bag, level: "bag", label: label ?? SKIP }] }),
        before: mine,
      });
      drawWhole(label);
    };
    const options = [[null, "No label"], ...classNames().map((name) => [name, name])];
    fill(
      whole,
      h("h3", "The whole slide"),
      select(options, mine, give, { "aria-label": "Label of the whole slide", "data-focus": "whole" }),
    );
  }

  on(
    "sent",
    ({ entry, answer }) => {
      if (entry.route !== "scene/labels") return;
      if (answer.batch === null) undo.actions = undo.actions.filter((action) => action.entry.key !== entry.key);
      drawMine();
      const kept = answer.kept_back > 0 && h("span.soft", `${answer.kept_back} kept back for testing`);
      if (entry.undo) toast(`${count(answer.undone ?? 0, "label")} taken back`);
      else toast(answer.taken || kept ? `${count(answer.taken, noun)} labelled` : "Nothing new to label there", kept);
    },
    signal,
  );
  on("undone", drawMine, signal);
  on("channels", drawPicture, signal);
  on("back", () => (drawPicture(), drawMine()), signal);
  signal.addEventListener("abort", () => viewer.destroy());
  const pan = (key, { shiftKey }) => (
    stage.classList.add("aiming"),
    viewer.pan(...PANS[key.replace("Shift+", "")].map((share) => (shiftKey ? share / 8 : share)))
  );
  bindKeys(
    () => [
      ...classKeys("Choose a class to draw with", choose),
      { keys: ["Escape"], help: "Stop drawing. Shift and a drag also moves the slide", run: () => choose(null) },
      { keys: Object.keys(PANS), help: "Move. With Shift, in small steps", repeats: true, run: pan },
      { keys: Object.keys(PANS).map((key) => `Shift+${key}`), repeats: true, run: pan },
      {
        keys: ["Enter"],
        help: `Label the ${noun} in the centre`,
        run: () => (stage.classList.add("aiming"), viewer.markCentre()),
      },
      { keys: ["-", "+", "="], help: "Zoom", repeats: true, run: (key) => viewer.zoom(key === "-" ? 1 / 1.5 : 1.5) },
      { keys: ["Home"], help: "Show all", run: () => viewer.home() },
      map.binding,
      undo.binding,
      outlineKey(),
    ],
    signal,
  );
  stage.addEventListener("pointerdown", () => stage.classList.remove("aiming"), { capture: true });

  choose(null);
  drawWhole(scene.mine);
  channels.draw();
  drawPicture().then(() => {
    if (query.has("size")) viewer.visit(...["x", "y", "size"].map((name) => Number(query.get(name))));
    drawMine();
    map.draw();
    stage.toggleAttribute("data-ready", true);
  });
}
