// What every part of the page shares: the project, the server's status, and news of their changes.

export const session = { project: null, status: null, away: false };

const news = new EventTarget();

export const announce = (topic, detail) => news.dispatchEvent(new CustomEvent(topic, { detail }));

/** Listen to topics, given with spaces between them, until the signal aborts. */
export function on(topics, listener, signal) {
  for (const topic of topics.split(" ")) news.addEventListener(topic, (event) => listener(event.detail), { signal });
}

/** A preference of this browser. With no value, read it. */
export function preference(name, value) {
  const key = `fewlabels preference ${name}`;
  if (value === undefined) return JSON.parse(localStorage.getItem(key));
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    // Storage is full. The preference lasts as long as the view does.
  }
  return value;
}

/** Wrap an async function so that only its newest call, made while the signal is live, reaches `then` or `otherwise`. */
export function newest(signal, ask, then, otherwise) {
  let calls = 0;
  return async (...given) => {
    const call = ++calls;
    const wanted = () => call === calls && !signal.aborted;
    await ask(...given).then(
      (answer) => wanted() && then(answer),
      (error) => wanted() && otherwise?.(error),
    );
  };
}
