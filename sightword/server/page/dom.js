// Making elements. Text only ever goes in as text.

import { loadLater } from "./images.js";

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `el("a.chip", {href}, "text")`. A name with a hyphen is an attribute; children may be nested, false or null. */
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...present(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...present(children));

const ICONS = {
  search: "M11 4a7 7 0 1 0 0 14a7 7 0 0 0 0-14M16 16l4.5 4.5",
  picture: "M4 5h16v14H4zM4 16l5-5l4 4l2-2l5 5M15.5 9h.01",
  similar: "M9 9h11v11H9zM15 5V4H4v11h1",
  up: "M7 11v9H4v-9zM7 11l4-7q3 0 2.5 3L13 10h5.5q2 0 1.5 2l-1.5 6q-.5 2-2.5 2H7",
  down: "M7 13V4H4v9zM7 13l4 7q3 0 2.5-3L13 14h5.5q2 0 1.5-2l-1.5-6q-.5-2-2.5-2H7",
  check: "M5.5 12.5l4.5 4.5l8.5-9.5",
  close: "M6 6l12 12M18 6L6 18",
  left: "M14.5 5l-7 7l7 7",
  right: "M9.5 5l7 7l-7 7",
  filter: "M4 7h16M7 12h10M10 17h4",
  moon: "M20 14.5A8.5 8.5 0 1 1 9.5 4A7 7 0 0 0 20 14.5",
  help: "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3q-1 .5-1 1.7M12 16.8v.01",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export const iconButton = (name, title, onclick) => el("button", { title, onclick, "data-icon": name }, icon(name));

/** A picture of the server's, which leaves the page if it cannot be shown. */
export const picture = (url, alt = "") =>
  loadLater(el("img", { decoding: "async", alt, onerror: (event) => event.target.remove() }), url);

export const percent = (share) => (share > 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const lastName = (id) => id.split(/[\\/]/).at(-1) || id;

/** Lay an element over a box of its parent, which is given in fractions. */
export function placed(element, [left, top, right, bottom]) {
  element.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
  return element;
}

let fading;

export function toast(message) {
  fill($("toast"), message);
  $("toast").showPopover();
  clearTimeout(fading);
  fading = setTimeout(() => $("toast").hidePopover(), 6000);
}
