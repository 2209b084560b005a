// The filters, and a chip for each further part of the search.

import { get, thumbnailOf } from "./api.js";
import { $, el, fill, icon, lastName, picture } from "./dom.js";
import { current, refine, without } from "./state.js";

const KINDS = { "": "All", photo: "Photos", document: "Documents", bare: "Bare pictures" };
const form = $("filters").elements;
let fields = {};
let previews = [];

export function showFilters(state) {
  const choice = ([kind, name]) =>
    el("button", { "aria-pressed": kind === state.kind, onclick: () => refine({ kind }) }, name);
  fill($("kinds"), Object.entries(KINDS).map(choice));
  for (const name of ["type", "since", "until", "sort"]) form[name].value = state[name];

  previews.forEach(URL.revokeObjectURL);
  previews = state.pictures.map(URL.createObjectURL);
  const chip = (changes, ...content) =>
    el("button.chip.part", { title: "Remove", onclick: () => refine(changes) }, content, icon("close"));
  const listed = (name, show) => state[name].map((item, at) => chip({ [name]: without(state[name], item) }, show(item, at)));
  const label = (text) => el("span", {}, text);
  const marked = (sign) => (id) => [picture(thumbnailOf(id)), icon(sign), label(lastName(id))];
  const single = (name, words) => state[name] && chip({ [name]: "" }, label(`${words} ${state[name]}`));
  fill(
    $("parts"),
    listed("pictures", (file, at) => [el("img", { alt: "", src: previews[at], onerror: ({ target }) => target.remove() }), label(file.name)]),
    listed("like", marked("up")),
    listed("unlike", marked("down")),
    listed("where", label),
    single("type", "type"),
    single("since", "from"),
    single("until", "to"),
    single("sort", "by"),
  );
}

function offerValues() {
  fill($("values"), (fields[form.field.value] ?? []).map((value) => new Option(value)));
}

async function toggle() {
  $("filters").hidden = !$("filters").hidden;
  $("show-filters").ariaExpanded = !$("filters").hidden;
  if ($("filters").hidden) return;
  ({ fields } = await get("fields"));
  const names = Object.keys(fields);
  const orders = names.flatMap((name) => [new Option(`${name}, ascending`, name), new Option(`${name}, descending`, `-${name}`)]);
  fill(form.field, names.map((name) => new Option(name, name, false, name === "tags")));
  fill(form.sort, new Option("best first", ""), orders);
  form.sort.value = current().sort;
  offerValues();
}

function apply(event) {
  event.preventDefault();
  const value = form.value.value.trim();
  const added = value ? [form.field.value + (/^[<>]/.test(value) ? "" : "=") + value] : [];
  form.value.value = "";
  const where = [...new Set([...current().where, ...added])];
  const typed = ["type", "since", "until"].map((name) => [name, form[name].value.trim()]);
  refine({ where, ...Object.fromEntries(typed), sort: form.sort.value });
}

export function setUpFilters() {
  $("show-filters").onclick = toggle;
  $("filters").onsubmit = form.sort.onchange = apply;
  form.field.onchange = offerValues;
}
