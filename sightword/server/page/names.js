// The names that were taught: looking them over, taking them back, and exporting them.

import { call, get, thumbnailOf } from "./api.js";
import { $, counted, el, fill, iconButton, picture } from "./dom.js";
import { go } from "./state.js";

const SHOWN = 60;

export async function showNames() {
  const names = Object.entries((await get("tags")).tags);
  const about = el("p.muted", {}, "Select a few pictures among the hits, and give them a name. Search then finds the others.");
  const save = names.length > 0 && el("button.primary", { onclick: () => download(names) }, "Export tags");
  fill($("names"), el("div.heading", {}, el("div", {}, el("h1", {}, "Names"), about), save), names.map(lesson));
}

function lesson([name, ids]) {
  const forget = (id) => call("DELETE", "tags", { query: { name, id } }).then(showNames);
  const example = (id) =>
    el("div.example", { title: id }, picture(thumbnailOf(id, 240)), iconButton("close", `Not ${name}`, () => forget(id)));
  const heading = [
    el("h2", {}, el("button.link", { onclick: () => go({ q: name }) }, name)),
    el("small", {}, counted(ids.length, "picture")),
    el("button.chip", { onclick: () => confirm(`Forget “${name}”?`) && forget() }, "Forget"),
  ];
  return el("div.lesson", {}, el("div.row", {}, heading), el("div.row", {}, ids.slice(0, SHOWN).map(example)));
}

/** JSON Lines: each document's id, with its taught tags. */
function download(names) {
  const pairs = names.flatMap(([name, ids]) => ids.map((id) => [id, name]));
  const rows = [...Map.groupBy(pairs, ([id]) => id)].map(([id, own]) => ({ id, tags: own.map(([, name]) => name) }));
  const href = URL.createObjectURL(new Blob(rows.map((row) => `${JSON.stringify(row)}\n`)));
  el("a", { href, download: "tags.jsonl" }).click();
}
