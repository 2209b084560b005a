// Pictures from the server. An <img> cannot send the token, so the page fetches them itself.

import { authorization } from "./api.js";

const collected = new FinalizationRegistry((url) => URL.revokeObjectURL(url));
const waiting = new WeakMap();

export async function fetchPicture(url, priority = "auto") {
  const reply = await fetch(url, { headers: authorization(), priority });
  if (!reply.ok) throw new Error("That picture has changed or gone since it was indexed.");
  return reply.blob();
}

/** Give an <img> its picture, or else an error event. A drag carries the server's URL. */
export async function load(image, url, priority) {
  image.ondragstart = ({ dataTransfer }) => dataTransfer.setData("text/uri-list", new URL(url, location).href);
  try {
    image.src = URL.createObjectURL(await fetchPicture(url, priority));
    collected.register(image, image.src);
  } catch {
    image.dispatchEvent(new Event("error"));
  }
}

const nearSight = new IntersectionObserver(
  (seen) => {
    for (const { target } of seen.filter((one) => one.isIntersecting)) {
      nearSight.unobserve(target);
      load(target, waiting.get(target), "low");
    }
  },
  { rootMargin: "1200px", scrollMargin: "1200px" },
);

/** The <img>, which gets its picture as it nears the screen. */
export function loadLater(image, url) {
  waiting.set(image, url);
  nearSight.observe(image);
  return image;
}
