// Chips for the senses of an ambiguous word.

import { get, thumbnailOf } from "./api.js";
import { $, el, fill, picture } from "./dom.js";
import { refine } from "./state.js";

const MOST = 6;
const EXAMPLES = 3;
let split = { q: null, senses: [] }; // the last that were offered, which stay while one of them is chosen

export async function showSenses(state, { hits, senses, choices }, signal) {
  const chosen = choices.find((choice) => state.sense || choice.passed_over);
  const pictured = (name) => hits.filter((hit) => hit.sense === name && hit.thumbnail).map((hit) => hit.id);
  const illustrated = (sense) => ({ ...sense, examples: pictured(sense.name).slice(0, EXAMPLES) });
  senses = senses.map(illustrated);
  if (senses.length) split = { q: state.q, senses };
  else if (chosen && split.q === state.q && state.sense) senses = split.senses;
  else if (chosen) senses = (await get("senses", { word: chosen.word })).senses.filter((one) => one.examples.length);
  if (signal.aborted) return;
  const isChosen = ({ name, also }) => [name, ...also].includes(chosen?.sense.name);
  senses = senses.slice(0, MOST);
  if (chosen && !senses.some(isChosen)) senses.unshift(illustrated(chosen.sense));
  fill($("senses"), senses.map((sense) => chip(sense, isChosen(sense), state)));
}

function chip({ name, gloss, examples }, isChosen, state) {
  const onclick = () => refine({ sense: state.sense === name ? "" : name });
  return el(
    "button.sense",
    { title: gloss, onclick, "aria-pressed": isChosen },
    el("span.examples", {}, examples.map((id) => picture(thumbnailOf(id)))),
    el("span", {}, el("b", {}, name), el("small", {}, gloss)),
  );
}
