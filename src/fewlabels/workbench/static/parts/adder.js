// A line to type a name in, and a button that adds it.

import { h } from "./dom.js";

/** `run` is given the text. If it fails, the reason is shown and the text stays. */
export function adder(name, placeholder, action, run) {
  const input = h("input.grow", { type: "text", "aria-label": name, placeholder, required: true, autocomplete: "off" });
  const [submit, problem] = [h("button.button", action), h("p.problem", { role: "alert" })];
  const onsubmit = async (event) => {
    event.preventDefault();
    [submit.disabled, problem.textContent] = [true, ""];
    try {
      await run(input.value.trim());
      input.value = "";
    } catch (error) {
      problem.textContent = error.message;
    }
    submit.disabled = false;
  };
  return h("form.stack.adder", { onsubmit }, h(".row", input, submit), problem);
}
