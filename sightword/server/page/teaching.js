// Selecting pictures, and giving them a name.

import { post } from "./api.js";
import { $, counted, fill, iconButton, toast } from "./dom.js";
import { go } from "./state.js";

const selected = new Set(); // it outlasts a search, so that examples can be gathered from several

export function selector(id) {
  const button = iconButton("check", "Select, to tag (x)", () => {
    if (!selected.delete(id)) selected.add(id);
    showSelection();
  });
  Object.assign(button, { className: "select", ariaPressed: selected.has(id) });
  button.dataset.key = "x";
  return button;
}

function showSelection() {
  $("teach").hidden = !selected.size;
  fill($("selected"), counted(selected.size, "picture"));
  for (const button of document.querySelectorAll(".select")) button.ariaPressed = selected.has(button.parentNode.dataset.id);
}

async function teach(event) {
  event.preventDefault();
  const [name, ids] = [$("name").value.trim(), [...selected]];
  $("teach").inert = true;
  fill($("selected"), "Learning…");
  try {
    await post("tags", { name, ids });
    $("teach").reset();
    toast(`Tagged ${counted(ids.length, "picture")} “${name}”.`);
    go({ q: name });
  } finally {
    $("teach").inert = false;
    showSelection();
  }
}

export function setUpTeaching() {
  $("teach").onsubmit = teach;
  $("teach").onreset = () => (selected.clear(), showSelection());
}
