// One hit in full: why it was found, its words and its regions.

import { get, post } from "./api.js";
import { actions, nameOf, passageOf, placeOf } from "./cards.js";
import { $, el, fill, iconButton, percent, picture, placed } from "./dom.js";
import { load } from "./images.js";
import { regionMap } from "./regions.js";
import { go } from "./state.js";

const SIDE = 1400;
const UNLIKELY = 0.05; // of a word
const SIGNALS = { embedding: "meaning", lexical: "matching words", lsi: "topic", learned: "learned words", translation: "translation model" };
let layer = "Picture"; // it stays from one hit to the next

const section = (title, ...content) => [el("h4", {}, title), content];
const failed = (element) => (error) => fill(element, el("p.muted", {}, error.message));
const bar = (label, share) => el("div.bar", {}, label, el("meter", { value: share }), el("span", {}, percent(share)));

export function showDetail(hit, step, onclose) {
  const [stage, why, words, whole, strip] = ["div.stage", "div", "div", "div", "div.strip"].map((name) => el(name));
  const explained = hit.scored ? post("explain", { ...hit.request, ...(hit.request.passages ? placeOf(hit) : { id: hit.id }) }) : Promise.resolve(null);
  explained.then((reasons) => reasons && fill(why, explanation(hit, reasons)), failed(why));

  function show(number, url) {
    const annotated = post("annotate", { id: hit.id, picture: number, words: 8, regions: true });
    annotated.then((found) => fill(words, annotation(found.words)), failed(words));
    const box = explained.then((reasons) => number === hit.picture && reasons?.region).catch(() => null);
    if (url) fill(stage, viewer(url, box, annotated.catch(() => null)), strip);
  }
  if ("picture" in hit) show(hit.picture, hit.thumbnail);
  else if (hit.thumbnail) fill(stage, viewer(hit.thumbnail, Promise.resolve(), Promise.resolve())); // a page

  get("documents", { id: hit.id }).then((stored) => {
    const choice = (url, number) =>
      url && el("button", { title: `Picture ${number + 1}`, onclick: () => show(number, url) }, picture(url));
    fill(strip, stored.thumbnails.length > 1 && stored.thumbnails.map(choice));
    fill(whole, contents(stored, hit));
  }, failed(whole));

  const dialog = $("detail");
  const [back, on] = [iconButton("left", "Previous", () => step(-1)), iconButton("right", "Next", () => step(1))];
  [back.dataset.key, on.dataset.key] = ["ArrowLeft", "ArrowRight"];
  const tools = el("div.tools", {}, actions(hit), el("span"), back, on, iconButton("close", "Close", () => dialog.close()));
  const place = [hit.page && `page ${hit.page}`, hit.long && hit.end && `characters ${hit.start}–${hit.end}`].filter(Boolean);
  const heading = [el("h2", {}, nameOf(hit)), place.length > 0 && el("p.muted", {}, place.join(", "))];
  const about = el("div.about", { tabIndex: -1 }, tools, heading, passageOf(hit), why, words, whole);
  fill(dialog, hit.thumbnail && stage, about);
  dialog.onclose = onclose;
  if (!dialog.open) dialog.showModal();
  about.focus();
}

function viewer(url, box, annotated) {
  const [overlay, tabs] = [el("div.overlay"), el("div.switch")];
  const layers = { Picture: () => [] };
  function draw() {
    const shown = layer in layers ? layer : "Picture";
    const tab = (name) => el("button", { "aria-pressed": name === shown, onclick: () => ((layer = name), draw()) }, name);
    fill(tabs, ["Picture", "Best match", "Regions"].filter((name) => name in layers).map(tab));
    fill(overlay, layers[shown]());
  }
  const offer = (name, make) => ((layers[name] = make), draw());
  box.then((found) => found && offer("Best match", () => placed(el("div.best"), found)));
  annotated.then((found) => found && offer("Regions", () => regionMap(found)));
  draw();

  const image = el("img", { alt: "" });
  load(image, `${url}&size=${SIDE}`);
  const figure = el("figure", {}, image, overlay);
  image.onload = () => figure.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
  image.onerror = () => figure.replaceWith(el("p", {}, "The file has changed or gone since it was indexed."));
  return [el("div.easel", {}, figure), tabs];
}

function explanation(hit, { shares, words, learned, sense }) {
  const said = { "Has the words": words.join(", "), "Looks like": learned.join(", "), Sense: sense };
  const bars = Object.entries(shares).filter(([, share]) => share >= 0.005);
  const heading = `Why it was found · ${percent(hit.score)} likely`;
  return section(heading, bars.map(([signal, share]) => bar(el("span", {}, SIGNALS[signal] ?? signal), share)), facts(said));
}

function annotation(words) {
  const link = (word) => el("button.link", { onclick: () => go({ q: word }) }, word);
  const bars = words.filter((one) => one.probability >= UNLIKELY).map((one) => bar(link(one.word), one.probability));
  return section("Seen in the picture", bars.length ? bars : el("p.muted", {}, "None of the collection's words."));
}

function facts(values) {
  const text = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  const given = Object.entries(values).filter(([, value]) => value !== "" && value != null);
  return el("dl", {}, given.map(([name, value]) => [el("dt", {}, name), el("dd", {}, text(value))]));
}

function contents({ id, text, tags, fields }, { passage = "", duplicates }) {
  const tag = (name) => el("button.chip", { onclick: () => go({ where: [`tags=${name}`] }) }, name);
  const unfold = ({ target }) => fill(target.lastChild, text); // a long text is laid out only when it is asked for
  return section(
    "Document",
    el("div.row", {}, tags.map(tag)),
    facts({ id, ...fields, "near-duplicates": duplicates?.join("\n") }),
    !passage.includes(text) && el("details", { ontoggle: unfold }, el("summary", {}, "The whole text"), el("p.text")),
  );
}
