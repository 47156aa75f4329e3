// Requests to the server. Addresses are relative, so that a proxy may serve the workbench below any path.

import { announce, session } from "./session.js";
import { token } from "./token.js";

const PATIENCE_MS = 20_000;

/** `status` is 0 where the server did not answer. */
class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function address(path, query = {}) {
  const url = new URL(path.replace(/^\//, ""), document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    if (value !== null && value !== undefined && value !== false) url.searchParams.set(name, value);
  }
  return url.href;
}

export const get = (route, query) => request(address(`api/${route}`, query), "json");

export function post(route, body = {}) {
  const sent = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_MS) };
  return request(address(`api/${route}`), "json", sent);
}

export const blob = (url, signal) => request(url, "blob", { signal });

async function request(url, kind, options = {}) {
  const headers = { Authorization: `Bearer ${token}`, ...(options.body && { "Content-Type": "application/json" }) };
  let response;
  try {
    response = await fetch(url, { ...options, headers });
    if (response.ok) {
      const answer = await response[kind]();
      reached(true);
      return answer;
    }
  } catch (error) {
    if (error.name === "AbortError") throw error;
    response = null;
  }
  const { error } = (await response?.json().catch(() => null)) ?? {};
  // Any other answer is a proxy's, or that of another program on the port, and must not cost a label.
  const answered = typeof error === "string" || response?.status === 500;
  reached(answered);
  if (!answered) throw new Refusal(0, "The server cannot be reached.");
  if (response.status === 401) announce("revoked");
  throw new Refusal(response.status, error ?? "The server met a fault.");
}

function reached(yes) {
  if (session.away !== yes) return;
  session.away = !yes;
  announce(yes ? "back" : "away");
}
