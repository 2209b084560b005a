// The names that were taught: looking them over, taking them back, and exporting them.

import { call, get, thumbnailOf } from "./api.js";
import { $, counted, el, fill, iconButton, picture } from "./dom.js";
import { go } from "./state.js";

const SHOWN = 60;

export async function showNames() {
  const [{ tags }, { rows }] = await Promise.all([get("tags"), get("tags/export")]);
  const names = Object.entries(tags);
  const about = el("p.muted", {}, "Select a few pictures among the hits, and tag them. Search then finds the others.");
  const save = rows.length > 0 && el("button.primary", { onclick: () => download(rows) }, "Export tags");
  fill($("names"), el("div.heading", {}, el("div", {}, el("h1", {}, "Tags"), about), save), names.map(lesson));
}

function lesson([name, ids]) {
  const forget = (id) => call("DELETE", "tags", { query: { name, id } }).then(showNames);
  const example = (id) =>
    el("div.example", { title: id }, picture(thumbnailOf(id, 240)), iconButton("close", `Not ${name}`, () => forget(id)));
  const heading = [
    el("h2", {}, el("button.link", { onclick: () => go({ q: name }) }, name)),
    el("small", {}, counted(ids.length, "picture")),
    el("button.chip", { onclick: () => confirm(`Remove the tag “${name}” from all its pictures?`) && forget() }, "Remove"),
  ];
  return el("div.lesson", {}, el("div.row", {}, heading), el("div.row", {}, ids.slice(0, SHOWN).map(example)));
}

/** JSON Lines: each document's id, with its taught tags. */
function download(rows) {
  const href = URL.createObjectURL(new Blob(rows.map((row) => `${JSON.stringify(row)}\n`)));
  el("a", { href, download: "tags.jsonl" }).click();
}
