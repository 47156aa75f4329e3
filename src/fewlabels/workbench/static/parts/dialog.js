// Modal dialogs.

import { h } from "./dom.js";

/**
 * Show `body` over the page. With an `action`, its button calls `run`; if that fails, the dialog shows why and
 * stays open.
 */
export function dialog({ title, body, action, danger, run }) {
  const problem = h("p.problem", { role: "alert" });
  const close = h("button.button", { type: "button", onclick: () => element.close() }, action ? "Cancel" : "Close");
  const submit = action && h(`button.button.${danger ? "danger" : "primary"}`, action);
  const onsubmit = async (event) => {
    event.preventDefault();
    if (!action) return;
    submit.disabled = true;
    try {
      await run();
      element.close();
    } catch (error) {
      problem.textContent = error.message;
      submit.disabled = false;
    }
  };
  const form = h("form.stack", { onsubmit }, h("h2", title), body, problem, h("footer.row", close, submit));
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, form);
  document.body.append(element);
  element.showModal();
  return element;
}
