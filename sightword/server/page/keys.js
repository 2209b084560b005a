// The keyboard. A button with `data-key` is pressed by that key while its card or dialog has the focus.

import { $ } from "./dom.js";

function inGrid(card, key) {
  const columns = getComputedStyle($("grid")).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
  const cards = [...$("grid").children];
  const to = cards.indexOf(card) + step;
  return step && (key === "ArrowUp" && to < 0 ? $("q") : cards[Math.min(Math.max(to, 0), cards.length - 1)]);
}

/** What the key does, if anything. */
function action({ key, target }) {
  const focus = (element) => element && (() => (element.focus(), element.select?.()));
  const [card, dialog] = [target.closest(".card"), document.querySelector("dialog[open]")];
  if (target.matches("input, select")) return target === $("q") && key === "ArrowDown" && focus($("grid").firstChild);
  const button = [...((dialog ?? card)?.querySelectorAll("[data-key]") ?? [])].find((one) => one.dataset.key === key);
  if (button) return () => button.click();
  if (dialog) return null;
  if (key === "/") return focus($("q"));
  if (key === "t") return focus($("name"));
  if (key === "?") return () => $("help").showModal();
  if (key === "Enter" && target === card) return () => card.click();
  return card ? focus(inGrid(card, key)) : key === "ArrowRight" && focus($("grid").firstChild);
}

export function setUpKeys() {
  addEventListener("keydown", (event) => {
    const act = !(event.ctrlKey || event.metaKey || event.altKey) && action(event);
    if (act) event.preventDefault(), act();
  });
}
