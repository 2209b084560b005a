// What is shown. It lives in the URL; dropped pictures live beside it, in the history.

import { fromQuery, toQuery } from "./api.js";

const TEXTS = ["view", "word", "q", "kind", "type", "since", "until", "sort", "sense", "weak", "within"];
const LISTS = ["where", "like", "unlike"];

export function current() {
  const pairs = fromQuery(location.search);
  const all = (wanted) => pairs.filter(([name]) => name === wanted).map(([, value]) => value);
  const entries = [...TEXTS.map((name) => [name, all(name)[0] ?? ""]), ...LISTS.map((name) => [name, all(name)])];
  return { ...Object.fromEntries(entries), pictures: history.state?.pictures ?? [] };
}

/** Show this, and nothing of what was shown. */
export function go({ pictures = [], ...rest }) {
  const query = toQuery(rest);
  history.pushState({ pictures }, "", query ? `/?${query}` : "/");
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Change part of the search. */
export const refine = (changes) => go({ ...current(), view: "", word: "", weak: "", ...changes });

export const without = (list, item) => list.filter((other) => other !== item);

export function mark(id, as) {
  const { like, unlike } = current();
  const marks = { like: without(like, id), unlike: without(unlike, id) };
  refine({ ...marks, [as]: [...marks[as], id] });
}
