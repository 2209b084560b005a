// Running a search, and showing more of it on scroll.

import { post } from "./api.js";
import { contentOf } from "./box.js";
import { card, placeOf } from "./cards.js";
import { showDetail } from "./detail.js";
import { $, el, fill, icon, lastName } from "./dom.js";
import { showFilters } from "./filters.js";
import { showSenses } from "./senses.js";
import { refine } from "./state.js";

const PAGE = 48;
const DEEPEST = 10000;
let search; // the one on show

export function showResults(state) {
  search?.stop.abort();
  const scored = Boolean(state.q || state.pictures.length || state.like.length);
  search = { state, scored, hits: [], offset: 0, more: true, loading: null, stop: new AbortController() };
  showFilters(state);
  const leave = { title: "Search in all documents", onclick: () => refine({ within: "" }) };
  fill($("within"), state.within && el("button.chip.part", leave, el("span", {}, `In ${lastName(state.within)}`), icon("close")));
  return loadMore();
}

async function requestOf({ state, scored, offset }) {
  const { q, kind, type, since, until, sense, where, like, within } = state;
  const image = await Promise.all(state.pictures.map(contentOf));
  const [sort, unlike] = scored ? [state.sort, state.unlike] : [state.sort || "-date", []];
  const given = Object.entries({ q, kind, type, since, until, sense, sort, within, passages: Boolean(within) && scored }).filter(([, value]) => value);
  const manner = { syntax: true, fold: !within, cutoff: !state.weak, suggest: !offset };
  return { ...Object.fromEntries(given), image, where, like, unlike, ...manner, top: PAGE, offset };
}

function loadMore() {
  const own = search;
  if (own.more) own.loading ??= load(own).finally(() => (own.loading = null));
  return own.loading;
}

async function load(own) {
  const { signal } = own.stop;
  const isFirst = !own.offset;
  let [request, reply] = [null, { hits: [], senses: [], choices: [] }];
  $("search").ariaBusy = isFirst;
  try {
    request = await requestOf(own);
    reply = await post("search", request, signal);
  } catch (error) {
    reply.error = error.message;
  }
  if (signal.aborted) return;
  $("search").ariaBusy = false;
  const hadFocus = isFirst && $("grid").contains(document.activeElement);
  if (isFirst) {
    fill($("grid"));
    fill($("notice"), notices(own, reply));
    showSenses(own.state, reply, signal);
    scrollTo(0, 0);
  }
  const key = (hit) => (own.state.within ? JSON.stringify(placeOf(hit)) : hit.id);
  const shown = new Set(own.hits.map(key)); // the index may have changed between two pages
  for (const hit of reply.hits.filter((hit) => !shown.has(key(hit)))) {
    if (own.state.like.length) hit.highlights = []; // a liked text lends the query too many words to mark
    const position = own.hits.push({ ...hit, request, scored: own.scored }) - 1;
    $("grid").append(card(hit, () => open(position), own));
  }
  if (hadFocus) $("grid").firstChild?.focus();
  own.offset += PAGE;
  own.more = reply.more && own.offset <= DEEPEST;
  fill($("end"), reply.hidden > 0 && own.hits.length > 0 && weaker("Show weak hits"), !isFirst && reply.error);
  nearEnd.unobserve($("end")); // it reports anew, in case the end is still in sight
  nearEnd.observe($("end"));
}

const weaker = (label) => el("button.chip", { onclick: () => refine({ weak: "1" }) }, label);

function notices({ scored }, { error, hits, suggestion, hidden, matches_well }) {
  if (error) return el("p.empty.error", {}, error);
  const corrected = el("button.link", { onclick: () => refine({ q: suggestion, sense: "" }) }, suggestion);
  const offer = suggestion && el("p", {}, "Did you mean ", corrected, "?");
  if (hits.length) return [offer, !matches_well && el("p", {}, "Nothing matches well. These are only the nearest.")];
  const heading = el("h2", {}, scored ? "Nothing matches well" : "There are no such documents");
  return el("div.empty", {}, heading, offer, hidden > 0 && weaker("Show the nearest"));
}

async function open(position) {
  const own = search;
  if (position >= own.hits.length) await loadMore();
  if (own !== search || !own.hits[position]) return;
  showDetail(own.hits[position], (step) => open(position + step), () => $("grid").children[position]?.focus());
}

const nearEnd = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && loadMore(), { rootMargin: "900px" });
