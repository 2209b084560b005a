// A picture's labelled regions, as a layer over it.

import { el, placed } from "./dom.js";

const SIDE = 560; // pixels of the canvas
const UNLIKELY = 0.1; // of a region's word, which is then left out
const TINTS = [[255, 92, 92], [56, 189, 248], [250, 204, 21], [74, 222, 128], [192, 132, 252], [251, 146, 60]];

export function regionMap({ regions, patch_map }) {
  const wordOf = ({ word, probability }) => probability >= UNLIKELY && word;
  const words = [...new Set(regions.map(wordOf))].filter(Boolean);
  const grid = patch_map.map((row) => row.map((region) => words.indexOf(wordOf(regions[region]))));
  const labels = words.map((word, number) => placed(el("div.label", {}, el("span", {}, word)), deepest(grid, number)));
  return [tinted(smoothed(grid)), labels];
}

/** For each pixel, the label with most weight among the four patches around it. */
function smoothed(grid) {
  const last = grid.length - 1;
  const around = Array.from({ length: SIDE }, (_, pixel) => {
    const at = Math.min(Math.max(((pixel + 0.5) * grid.length) / SIDE - 0.5, 0), last);
    return [[Math.floor(at), 1 - (at % 1)], [Math.ceil(at), at % 1]];
  });
  const weights = new Float32Array(Math.max(...grid.flat()) + 2);
  return Int8Array.from({ length: SIDE * SIDE }, (_, pixel) => {
    weights.fill(0);
    for (const [row, down] of around[Math.floor(pixel / SIDE)]) {
      for (const [column, across] of around[pixel % SIDE]) weights[grid[row][column] + 1] += down * across;
    }
    return weights.reduce((best, weight, label) => (weight > weights[best] ? label : best), 0) - 1;
  });
}

function tinted(labels) {
  const pixels = new ImageData(SIDE, SIDE);
  labels.forEach((label, at) => {
    const isEdge = (at % SIDE > 0 && labels[at - 1] !== label) || (at >= SIDE && labels[at - SIDE] !== label);
    if (isEdge || label >= 0) pixels.data.set(isEdge ? [255, 255, 255, 255] : [...TINTS[label % TINTS.length], 80], 4 * at);
  });
  const canvas = el("canvas", { width: SIDE, height: SIDE });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

/** The box of the patch that has most of its own kind near it. */
function deepest(grid, label) {
  const own = grid.flatMap((row, y) => row.flatMap((one, x) => (one === label ? [[x, y]] : [])));
  const depth = ([x, y]) => own.reduce((sum, [u, v]) => sum + 1 / (1 + (x - u) ** 2 + (y - v) ** 2), 0);
  const [x, y] = own.reduce((best, patch) => (depth(patch) > depth(best) ? patch : best));
  return [x, y, x + 1, y + 1].map((edge) => edge / grid.length);
}
