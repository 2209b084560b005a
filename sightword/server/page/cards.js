// A hit, as a card of the grid.

import { counted, el, iconButton, lastName, percent, picture } from "./dom.js";
import { current, go, mark } from "./state.js";
import { selector } from "./teaching.js";

const LEAD_IN = 30; // letters of a card's passage before its first marked word

export const nameOf = (hit) => hit.title || lastName(hit.id);

/** What tells a hit from the others of its document. */
export const placeOf = ({ id, page, start, picture }) => ({ id, page, start, picture });

/** Each has its key. Thumbs judge whole documents, so they have no use within one. */
export function actions({ id, long }) {
  const { q, pictures, weak, within } = current();
  const keyed = (key, name, title, act) => {
    const button = iconButton(name, `${title} (${key})`, act);
    button.dataset.key = key;
    return button;
  };
  return [
    long && !within && keyed("f", "search", "Search in this document", () => go({ q, pictures, weak, within: id })),
    keyed("m", "similar", "More like this", () => go({ like: [id] })),
    !within && keyed("+", "up", "Thumbs up", () => mark(id, "like")),
    !within && keyed("-", "down", "Thumbs down", () => mark(id, "unlike")),
  ];
}

/** The passage with the query's words marked, less the title and tags that it opens with. A brief one starts near them. */
export function passageOf({ passage = "", highlights = [], title = "", tags = [] }, brief) {
  let rest = passage;
  for (const said of [title, tags.join(", ")]) {
    if (rest.startsWith(said) && /^(\s|$)/.test(rest.slice(said.length))) rest = rest.slice(said.length).trimStart();
  }
  const letters = [...passage];
  let done = letters.length - [...rest].length;
  const [first = 0] = highlights.find(([start]) => start >= done) ?? [];
  const cut = brief && first > done + 2 * LEAD_IN && letters.indexOf(" ", first - LEAD_IN);
  const isCut = cut > 0 && cut < first;
  if (isCut) done = cut;
  const upTo = (end) => letters.slice(done, (done = end)).join("");
  const pieces = highlights.flatMap(([start, stop]) => (start < done ? [] : [upTo(start), el("mark", {}, upTo(stop))]));
  return rest && el("p", {}, isCut && "…", pieces, upTo(letters.length));
}

export function card(hit, open, { scored, state }) {
  const passage = passageOf(hit, hit.long && hit.thumbnail);
  const tags = hit.tags && el("small", {}, hit.tags.join(" · "));
  const heading = !state.within && (hit.title || hit.page || !(hit.thumbnail || passage)) && el("h3", {}, nameOf(hit));
  const badges = [
    hit.page && el("span", {}, `page ${hit.page}`),
    hit.inferred && el("span.learned", { title: "Learned from other pictures" }, `looks like ${hit.inferred.join(", ")}`),
    hit.duplicates && el("span", { title: counted(hit.duplicates.length, "near-duplicate") }, `+${hit.duplicates.length}`),
    scored && el("span.score", { title: "How likely it is to be relevant" }, percent(hit.score)),
  ];
  const onclick = ({ target }) => target.closest("button") || open();
  return el(
    `article.card${hit.thumbnail ? "" : ".words"}${hit.page ? ".paged" : ""}`,
    { tabIndex: 0, onclick, "aria-label": hit.page ? `${nameOf(hit)}, page ${hit.page}` : nameOf(hit), "data-id": hit.id },
    hit.thumbnail && el("div.frame", { "data-name": nameOf(hit) }, picture(hit.thumbnail)),
    (heading || passage || tags) && el("div.caption", {}, heading, passage, tags),
    el("div.badges", {}, badges),
    "picture" in hit && selector(hit.id),
    el("div.actions", {}, actions(hit)),
  );
}
