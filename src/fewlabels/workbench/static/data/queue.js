// The items that a rater will see next. The page runs ahead of the server, so it leaves out what it has answered.

import { get } from "./api.js";
import { pending } from "./outbox.js";
import { newest, on } from "./session.js";

const AHEAD = 10;
const MOST = 500;
const HELD = 2; // the item on screen, and the one loaded behind it

export const nameOf = ({ id, level }) => `${level ?? "item"} ${id}`;

export class Queue {
  items = [];
  /** The server's last answer, or null while more may be coming. */
  answer = null;
  error = null;
  #answered = new Set();
  #passed = 0;

  /** `changed` is called whenever `items`, `answer` or `error` may differ. */
  constructor(route, query, changed, signal) {
    this.changed = changed;
    for (const { body, undo } of pending()) {
      for (const item of body.labels ?? []) this.#answered[undo ? "delete" : "add"](nameOf(item));
    }
    const ask = () => get(route, { ...query, n: Math.min(MOST, AHEAD + this.#passed + pending().length) });
    this.refill = newest(
      signal,
      ask,
      (answer) => this.#take(answer),
      (error) => this.#fail(error),
    );
    on("outbox", () => pending().length || this.refill(), signal);
    on("back setup model", () => this.refill(), signal);
    on("undone", () => (this.#answered.clear(), (this.items = []), this.refill()), signal);
    on("refused", ({ entry }) => entry.body.labels?.forEach((item) => this.#answered.delete(nameOf(item))), signal);
    this.refill();
  }

  /** Move past the first item. */
  advance() {
    this.#answered.add(nameOf(this.items.shift()));
    if (!this.items.length) this.answer = null;
    this.changed();
  }

  /** Move past the first item, which stays in the server's queue. */
  pass() {
    this.#passed += 1;
    this.advance();
    this.refill();
  }

  /** Show this item next. */
  bring(item) {
    this.#answered.delete(nameOf(item));
    this.items = [item, ...this.items.filter((other) => nameOf(other) !== nameOf(item))];
    this.changed();
  }

  #take(answer) {
    const held = this.items.slice(0, HELD);
    const known = new Set([...this.#answered, ...held.map(nameOf)]);
    this.items = [...held, ...answer.items.filter((item) => !known.has(nameOf(item)))];
    [this.answer, this.error] = [answer, null];
    this.changed();
  }

  #fail(error) {
    this.error = error;
    this.changed();
  }
}
