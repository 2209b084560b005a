// What each of the collection's words looks like.

import { get } from "./api.js";
import { $, counted, el, fill, percent, picture, placed } from "./dom.js";
import { go } from "./state.js";

const AT_ONCE = 600;

export async function showDictionary({ word }) {
  fill($("dictionary"));
  fill($("dictionary"), await (word ? oneWord(word) : allWords()).catch((error) => el("p.empty.error", {}, error.message)));
}

/** A region, enlarged to fill a square. */
function crop({ thumbnail, box: [left, top, right, bottom] }) {
  const [width, height] = [right - left, bottom - top];
  const image = picture(thumbnail);
  image.onload = () => {
    const ratio = image.naturalWidth / image.naturalHeight;
    const side = Math.min(Math.max(Math.sqrt(width * ratio * height), 0.4), ratio, 1); // in heights of the picture
    const start = (middle, whole) => Math.min(Math.max(middle * whole - side / 2, 0), whole - side);
    const [x, y] = [start(left + width / 2, ratio), start(top + height / 2, 1)];
    image.style.cssText = `height: ${100 / side}%; left: ${(-100 * x) / side}%; top: ${(-100 * y) / side}%`;
  };
  return el("span.crop", {}, image);
}

/** Entries get their pictures as they come into sight. */
const inSight = new IntersectionObserver(async (seen) => {
  for (const { target } of seen.filter((one) => one.isIntersecting)) {
    inSight.unobserve(target);
    if (!target.isConnected) continue;
    const { terms } = await get("dictionary/look", { word: target.dataset.word, terms: 3 });
    const ranked = terms.flatMap(({ examples }) => examples.map((example, rank) => ({ ...example, rank })));
    const best = ranked.filter((one) => one.thumbnail).sort((one, other) => one.rank - other.rank);
    fill(target.firstChild, best.filter((one, at) => at === best.findIndex(({ id }) => id === one.id)).slice(0, 3).map(crop));
  }
});

function entry({ word, pictures, reliability }) {
  const about = el("small", { title: `Reliability ${percent(reliability)}` }, counted(pictures, "picture"));
  const onclick = () => go({ view: "dictionary", word });
  const element = el("button.entry", { onclick, "data-word": word }, el("span.crops"), el("b", {}, word), about);
  inSight.observe(element);
  return element;
}

async function allWords() {
  const words = (await get("dictionary")).words.filter((one) => !one.pruned);
  words.sort((one, other) => (one.origin === "caption") - (other.origin === "caption"));
  if (!words.length) return el("p.empty", {}, "No words have been learned yet. Select a few pictures, and tag them.");
  const entries = el("div.entries");
  const list = (typed) => {
    inSight.disconnect();
    fill(entries, words.filter(({ word }) => word.toLowerCase().includes(typed)).slice(0, AT_ONCE).map(entry));
  };
  list("");
  const oninput = ({ target }) => list(target.value.trim().toLowerCase());
  const about = el("p.muted", {}, `${counted(words.length, "word")} learned from this collection: tags and names, then words of its text.`);
  const finder = el("input", { type: "search", placeholder: "Find a word", "aria-label": "Find a word", oninput });
  return [el("div.heading", {}, el("div", {}, el("h1", {}, "Dictionary"), about), finder), entries];
}

async function oneWord(word) {
  const { terms } = await get("dictionary/look", { word, terms: 8 });
  const example = ({ id, thumbnail, box }) =>
    thumbnail &&
    el("button.example", { title: "More like this", onclick: () => go({ like: [id] }) }, picture(thumbnail), placed(el("span.best"), box));
  const row = ({ probability, examples }) =>
    examples.length > 0 && [el("h4", {}, `${percent(probability)} of its regions`), el("div.row", {}, examples.map(example))];
  const about = el("p.muted", {}, "Each row is one way in which the word looks.");
  const search = el("button.primary", { onclick: () => go({ q: word }) }, "Search for it");
  return [el("div.heading", {}, el("div", {}, el("h1", {}, word), about), search), terms.map(row)];
}
