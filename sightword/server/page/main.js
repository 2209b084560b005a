// Starting the page, and choosing its view.

import { signIn } from "./api.js";
import { setUpBox } from "./box.js";
import { showDictionary } from "./dictionary.js";
import { $, icon, toast } from "./dom.js";
import { setUpFilters } from "./filters.js";
import { setUpKeys } from "./keys.js";
import { showNames } from "./names.js";
import { showResults } from "./results.js";
import { current, go } from "./state.js";
import { setUpTeaching } from "./teaching.js";
import { switchTheme } from "./theme.js";

const VIEWS = { search: showResults, dictionary: showDictionary, names: showNames };
const links = document.querySelectorAll("[data-view]");
let admitted = true;

function show() {
  const state = current();
  const view = Object.hasOwn(VIEWS, state.view) ? state.view : "search";
  $("detail").close();
  $("q").value = state.q;
  document.title = [state.q || state.word, "Sightword"].filter(Boolean).join(" · ");
  for (const link of links) {
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
    $(link.dataset.view).hidden = !admitted || link.dataset.view !== view;
  }
  $("locked").hidden = admitted;
  if (admitted) VIEWS[view](state);
}

for (const button of document.querySelectorAll("[data-icon]")) button.prepend(icon(button.dataset.icon));
for (const dialog of document.querySelectorAll("dialog")) dialog.onclick = ({ target }) => target === dialog && dialog.close();
for (const link of links) {
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ ...current(), word: "", view: link.search && link.dataset.view });
  };
}
$("theme").onclick = switchTheme;
$("ask-help").onclick = () => $("help").showModal();
addEventListener("unhandledrejection", (event) => toast(event.reason.message));
for (const setUp of [setUpBox, setUpFilters, setUpTeaching, setUpKeys]) setUp();

async function start() {
  admitted = await signIn();
  show();
}
addEventListener("popstate", () => (location.hash ? start() : show()));
if (!location.search) $("q").focus();
start();
