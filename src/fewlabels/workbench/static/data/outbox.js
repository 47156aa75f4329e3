// Answers on their way to the server. Each is written to the browser's storage first, and leaves it only when the
// server has acknowledged or refused it.
//
// Every answer has a storage key of its own, so tabs cannot overwrite each other. Two tabs may both send one: the
// server counts a request's key once. Both send oldest first, which keeps the order. Storage keys start with the
// project and the rater, so an answer is never sent with another person's link.

import { post } from "./api.js";
import { announce, on, session } from "./session.js";

const RETRY_MS = 2000;
const HOPELESS = [400, 404, 413, 422];

const unstored = new Map();
let prefix;
let sending = false;
let retry;
let lastTime = 0;

/** Why the server, though it answers, is not taking labels. */
export let trouble = null;

export const storageFull = () => unstored.size > 0;

export function openOutbox() {
  prefix = `fewlabels outbox ${JSON.stringify([session.project.id, session.project.me.name])} `;
  addEventListener("storage", ({ key }) => key?.startsWith(prefix) && changed());
  // With the server away, a page that is left or reloaded cannot be opened again to send what it holds.
  const unsafe = () => storageFull() || (session.away && pending().length > 0);
  addEventListener("beforeunload", (event) => unsafe() && event.preventDefault());
  on("back", flush);
  changed();
}

/** The entries not yet acknowledged, oldest first. */
export function pending() {
  const stored = Object.keys(localStorage).filter((name) => name.startsWith(prefix));
  const entries = stored.map((name) => JSON.parse(localStorage.getItem(name))).filter(Boolean);
  return [...entries, ...unstored.values()].sort((a, b) => a.time - b.time);
}

/** Queue a request that gives labels. Keep the entry to take it back. */
export function send(route, body) {
  const key = newKey();
  return add({ key, route, body: { ...body, key } });
}

export const takeBack = ({ route, body }) => add({ key: newKey(), route, body, undo: true });

/** Resolves once nothing is waiting. */
export function drained() {
  return new Promise((resolve) => {
    const waiting = new AbortController();
    const look = () => pending().length || (waiting.abort(), resolve());
    on("outbox", look, waiting.signal);
    look();
  });
}

// crypto.randomUUID is missing on plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function add(entry) {
  entry.time = lastTime = Math.max(Date.now(), lastTime + 1, (pending().at(-1)?.time ?? 0) + 1);
  try {
    localStorage.setItem(prefix + entry.key, JSON.stringify(entry));
  } catch {
    unstored.set(entry.key, entry);
  }
  changed();
  return entry;
}

function changed() {
  announce("outbox");
  flush();
}

async function flush() {
  if (sending) return;
  sending = true;
  clearTimeout(retry);
  for (let entry; ([entry] = pending()).length;) {
    try {
      announce("sent", { entry, answer: await deliver(entry) });
    } catch (error) {
      if (!HOPELESS.includes(error.status)) {
        trouble = error.status ? error.message : null;
        retry = error.status === 401 ? undefined : setTimeout(flush, RETRY_MS);
        announce("outbox");
        break;
      }
      if (!entry.undo) announce("refused", { entry, error });
    }
    trouble = null;
    localStorage.removeItem(prefix + entry.key);
    unstored.delete(entry.key);
    announce("outbox");
  }
  sending = false;
}

async function deliver({ route, body, undo }) {
  // To undo needs the batch, whose first mention may have been lost or gone to another tab. A repeat gets it again.
  const answer = await post(route, body);
  return undo && answer.batch !== null ? post("undo", { batch: answer.batch }) : answer;
}
