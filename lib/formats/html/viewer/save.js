// Saving what is on view, as folded text or as a picture.

import { make } from "./dom.js";
import { Painter, ROW_HEIGHT } from "./paint.js";
import { markedName } from "./payload.js";

/** @import { CallTree } from "./calltree.js" */
/** @import { Graph } from "./graph.js" */

const PICTURE_DENSITY = 2;
/** Browsers refuse much taller canvases. */
const PICTURE_ROWS = 200;

/**
 * @param {Blob} blob
 * @param {string} suffix
 */
function download(blob, suffix) {
  const href = URL.createObjectURL(blob);
  Object.assign(make("a"), { href, download: `${document.title}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** @typedef {{node: number, value: number, at?: number}} Piece Self weight of a node. */

/**
 * Cuts self weights into the gaps between calls, and puts them in time order.
 * @param {CallTree} tree
 * @param {Float64Array} start
 * @param {number[]} nodes
 * @returns {Piece[]}
 */
function piecesInTime({ end, total }, start, nodes) {
  const pieces = [];
  for (const node of nodes) {
    let at = start[node];
    for (let child = node + 1; child < end[node]; child = end[child]) {
      pieces.push({ node, at, value: start[child] - at });
      at = start[child] + total.width[child];
    }
    pieces.push({ node, at, value: start[node] + total.width[node] - at });
  }
  return pieces.sort((a, b) => a.at - b.at);
}

/**
 * @param {Graph} graph
 * @returns {Piece[]}
 */
function zoomedPieces({ layout: { tree, upward }, zoomed }) {
  /** @param {number} top */
  const subtree = (top) => Array.from({ length: tree.end[top] - top }, (_, i) => top + i);
  const nodes = upward ? zoomed.origins : zoomed.nodes.flatMap(subtree);
  const widthIsWeight = tree.self.width === tree.self.value;
  if (tree.start && widthIsWeight) return piecesInTime(tree, tree.start, nodes);
  return nodes.map((node) => ({ node, value: tree.self.value[node] }));
}

/**
 * Saves the whole stacks that pass through the zoomed box.
 * @param {Graph} graph
 */
export function saveFolded(graph) {
  const { tree, upward } = graph.layout;
  const { profile, metric } = tree;
  const names = profile.names.map((_, frame) => markedName(profile, frame).replaceAll(";", ":"));
  /** @param {number} stored */
  const count = (stored) => Number((stored / 10 ** metric.decimals).toFixed(metric.decimals));
  const lines = [];
  for (const { node, value } of zoomedPieces(graph)) {
    const base = tree.self.base?.[node];
    if (!value && !base) continue;
    const stack = [];
    for (let at = node; at; at = tree.parent[at]) stack.push(names[tree.frame[at]]);
    if (!upward) stack.reverse();
    lines.push(
      `${stack.join(";")} ${base === undefined ? "" : `${count(base)} `}${count(value)}\n`,
    );
  }
  download(new Blob(lines), "folded");
}

/**
 * Saves graphs one above the other, with the rows that are scrolled away.
 * @param {Graph[]} graphs
 */
export function savePicture(graphs) {
  const parts = graphs.map((graph) => {
    const part = document.createElement("canvas");
    const { depth, rows } = graph.zoomed;
    const height = Math.min(depth + rows, PICTURE_ROWS) * ROW_HEIGHT;
    const scroll = Math.min(graph.scene().scroll, (depth + rows) * ROW_HEIGHT - height);
    new Painter(part, { ...graph.scene(), height, scroll }, PICTURE_DENSITY).paint();
    return part;
  });
  const picture = document.createElement("canvas");
  picture.width = parts[0].width;
  picture.height = parts.reduce((sum, part) => sum + part.height, 0);
  let y = 0;
  for (const part of parts) {
    picture.getContext("2d")?.drawImage(part, 0, y);
    y += part.height;
  }
  picture.toBlob((blob) => blob && download(blob, "png"));
}
