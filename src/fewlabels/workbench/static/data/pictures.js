// Pictures. They need the token, which an <img> cannot send, so they are fetched and then decoded.

import { blob } from "./api.js";

const KEPT = 200;
const fetched = new Map();

/** Fetch a picture before it is needed. */
export function preload(url) {
  const coming = fetched.get(url) ?? blob(url);
  coming.catch(() => fetched.delete(url));
  fetched.delete(url);
  fetched.set(url, coming);
  if (fetched.size > KEPT) fetched.delete(fetched.keys().next().value);
  return coming;
}

/** An image element that is ready to paint. */
export const picture = async (url) => decode(await preload(url));

export async function decode(data) {
  const image = new Image();
  image.src = URL.createObjectURL(data);
  image.draggable = false;
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

/** Resolves once the browser has drawn a frame, and so never in a hidden tab. */
export const painted = () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
