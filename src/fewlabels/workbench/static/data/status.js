// Following the server: the model's fits, and changes to the classes and the items.

import { get } from "./api.js";
import { announce, session } from "./session.js";

const EVERY_MS = 2000;

export async function refresh() {
  const status = await get("status");
  const [before, classes] = [session.status, JSON.stringify(session.project?.classes)];
  if (status.setup !== before?.setup) session.project = await get("project");
  session.status = status;
  announce("status");
  if (!before) return;
  if (classes !== JSON.stringify(session.project.classes)) announce("classes");
  if (status.setup !== before.setup) announce("setup");
  if (status.model !== before.model || status.state !== before.state) announce("model", status.model !== before.model);
}

export function follow(signal) {
  const poll = async () => {
    if (signal.aborted) return;
    // A failure has been announced already, as "away" or "revoked".
    if (!document.hidden) await refresh().catch(() => {});
    setTimeout(poll, EVERY_MS);
  };
  setTimeout(poll, EVERY_MS);
}
