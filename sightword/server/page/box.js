// The search box, which also takes pictures: chosen, dropped or pasted.

import { $, toast } from "./dom.js";
import { fetchPicture } from "./images.js";
import { current, refine } from "./state.js";

const read = new WeakMap();

/** A picture as the server takes it. */
export function contentOf(file) {
  const reading = (resolve, reject) => {
    const onerror = () => reject(new Error(`${file.name} can no longer be read. Drop it again.`));
    Object.assign(new FileReader(), { onload: ({ target }) => resolve(target.result), onerror }).readAsDataURL(file);
  };
  if (!read.has(file)) read.set(file, new Promise(reading));
  return read.get(file);
}

function search(files = []) {
  const [before, q] = [current(), $("q").value.trim()];
  const forgotten = q !== before.q && before.q ? { like: [], unlike: [] } : {}; // they judged the old words
  refine({ q, sense: "", pictures: [...before.pictures, ...files], ...forgotten });
}

/** A picture that is dragged from this page has no file, so it is fetched. */
async function dropped({ files, types }, url) {
  if (files.length) return [...files];
  if (types.includes("text/uri-list") && url.startsWith(`${location.origin}/api/thumbnail?`)) {
    return [new File([await fetchPicture(url)], "picture")];
  }
  return [];
}

export function setUpBox() {
  const dragging = (on) => document.body.classList.toggle("dragging", on);
  $("box").onsubmit = (event) => (event.preventDefault(), search());
  $("browse").onclick = () => $("file").click();
  $("file").onchange = ({ target }) => (search([...target.files]), (target.value = ""));
  addEventListener("paste", (event) => {
    if (event.clipboardData.files.length) event.preventDefault(), search([...event.clipboardData.files]);
  });
  addEventListener("dragover", (event) => (event.preventDefault(), dragging(true)));
  addEventListener("dragleave", (event) => dragging(Boolean(event.relatedTarget)));
  addEventListener("drop", async (event) => {
    event.preventDefault();
    dragging(false);
    const files = await dropped(event.dataTransfer, event.dataTransfer.getData("text/uri-list"));
    files.length ? search(files) : toast("That is not a file. Save the picture or copy it, then drop or paste it.");
  });
}
