// Inviting raters, and revoking their links.

import { get, post } from "../data/api.js";
import { newest, on } from "../data/session.js";
import { adder } from "../parts/adder.js";
import { dialog } from "../parts/dialog.js";
import { fill, h } from "../parts/dom.js";
import { button, card, count, field, toast } from "../parts/widgets.js";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export function teamCard(signal) {
  const list = h("ul.list");
  const load = newest(
    signal,
    () => get("raters"),
    ({ raters }) => fill(list, raters.map(row)),
    (error) => fill(list, h("li.problem", error.message)),
  );

  const invite = async (name, again) => {
    showLink(await post("raters", { name, again }));
    load();
  };
  const revoke = ({ name, owner }) =>
    dialog({
      title: owner ? "Revoke your other links?" : `Revoke the links of ${name}?`,
      body: h(
        "p.soft",
        owner ? "The link that you are using stays." : "Their links stop working at once. Their labels stay.",
      ),
      action: "Revoke",
      danger: true,
      run: () => post("raters/revoke", { name }).then(() => load()),
    });
  const price = ({ name, cost }) => {
    const input = h("input", { type: "text", inputmode: "decimal", value: cost, required: true });
    const why = h("p.soft", "The price of their label beside the others'. A dearer rater is asked only where it pays.");
    dialog({
      title: `Cost of ${name}`,
      body: [why, field("Cost", input)],
      action: "Save",
      run: async () => {
        const cost = Number(input.value.replace(",", "."));
        if (!Number.isFinite(cost)) throw new Error("Give a number, such as 10 for an expert beside a trainee's 1.");
        await post("raters/cost", { name, cost });
        load();
      },
    });
    input.select();
  };

  function row(rater) {
    const { name, owner, active, labels, cost } = rater;
    const action = (text, onclick) =>
      button(text, onclick, { look: "quiet", "aria-label": `${text}: ${name}`, "data-focus": `${text} ${name}` });
    return h(
      "li.row",
      h(
        ".grow",
        h(".row", h("strong.clip", { title: name }, name), !active && h("span.tag.warn", "No link")),
        h(
          "p.note.clip",
          [owner && "Owner", count(labels, "label"), cost !== 1 && `cost ${cost}`].filter(Boolean).join(" · "),
        ),
      ),
      action("Cost", () => price(rater)),
      !owner && action("New link", () => invite(name, true).catch((error) => toast(error.message))),
      active && action("Revoke", () => revoke(rater)),
    );
  }

  on("back", () => load(), signal);
  load();
  return card("Team", list, adder("Colleague's name", "A colleague's name", "Invite", invite));
}

function showLink({ name, link }) {
  const input = h("input.grow", { type: "text", readonly: true, value: link, "aria-label": "Link" });
  const copy = button(
    "Copy",
    async () => {
      input.select();
      // There is no clipboard on plain HTTP, and a browser may refuse it.
      copy.textContent = await Promise.resolve()
        .then(() => navigator.clipboard.writeText(link))
        .then(
          () => "Copied",
          () => "Press Ctrl+C",
        );
    },
    { look: "primary" },
  );
  dialog({
    title: `The link for ${name}`,
    body: [
      h("p.soft", "It is shown only this once. Whoever has it labels under this name, so send it privately."),
      h(".row", input, copy),
      LOOPBACK.includes(new URL(link).hostname) &&
        h(
          "p.note",
          "This address works only on this computer. To reach it from others, see “Serving a team” in the manual.",
        ),
    ],
  });
  input.select();
}
