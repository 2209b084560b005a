// A hit, as a card of the grid.

import { counted, el, iconButton, lastName, percent, picture } from "./dom.js";
import { go, mark } from "./state.js";
import { selector } from "./teaching.js";

export const nameOf = (hit) => hit.title || lastName(hit.id);

/** Each has its key. */
export function actions({ id }) {
  const keyed = (key, name, title, act) => {
    const button = iconButton(name, `${title} (${key})`, act);
    button.dataset.key = key;
    return button;
  };
  return [
    keyed("m", "similar", "More like this", () => go({ like: [id] })),
    keyed("+", "up", "Thumbs up", () => mark(id, "like")),
    keyed("-", "down", "Thumbs down", () => mark(id, "unlike")),
  ];
}

/** The passage with the query's words marked, less the title and tags that it opens with. */
export function passageOf({ passage = "", highlights = [], title = "", tags = [] }) {
  let rest = passage;
  for (const said of [title, tags.join(", ")]) {
    if (rest.startsWith(said) && /^(\s|$)/.test(rest.slice(said.length))) rest = rest.slice(said.length).trimStart();
  }
  const letters = [...passage];
  let done = letters.length - [...rest].length;
  const upTo = (end) => letters.slice(done, (done = end)).join("");
  const pieces = highlights.flatMap(([start, stop]) => (start < done ? [] : [upTo(start), el("mark", {}, upTo(stop))]));
  return rest && el("p", {}, pieces, upTo(letters.length));
}

export function card(hit, open, { scored }) {
  const passage = passageOf(hit);
  const tags = hit.tags && el("small", {}, hit.tags.join(" · "));
  const heading = (hit.title || !(hit.thumbnail || passage)) && el("h3", {}, nameOf(hit));
  const badges = [
    hit.inferred && el("span.learned", { title: "Learned from other pictures" }, `looks like ${hit.inferred.join(", ")}`),
    hit.duplicates && el("span", { title: counted(hit.duplicates.length, "near-duplicate") }, `+${hit.duplicates.length}`),
    scored && el("span.score", { title: "How likely it is to be relevant" }, percent(hit.score)),
  ];
  const onclick = ({ target }) => target.closest("button") || open();
  return el(
    hit.thumbnail ? "article.card" : "article.card.words",
    { tabIndex: 0, onclick, "aria-label": nameOf(hit), "data-id": hit.id },
    hit.thumbnail && el("div.frame", { "data-name": nameOf(hit) }, picture(hit.thumbnail)),
    (heading || passage || tags) && el("div.caption", {}, heading, passage, tags),
    el("div.badges", {}, badges),
    "picture" in hit && selector(hit.id),
    el("div.actions", {}, actions(hit)),
  );
}
