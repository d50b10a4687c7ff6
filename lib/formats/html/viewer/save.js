// Saving what is on view, as folded text or as a picture.

import { byId, make } from "./dom.js";
import { listFilters } from "./filters.js";
import { Painter, ROW_HEIGHT, freshPen, pageColors } from "./paint.js";
import { markedName } from "./payload.js";

/** @import { CallTree } from "./calltree.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Viewer } from "./viewer.js" */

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

/**
 * What the page says about the view, the title first.
 * @param {Viewer} viewer
 */
function headingOf({ model, graph, table, showsTable }) {
  const { names } = model.profile;
  const { search } = model.state;
  const lines = [
    document.title,
    `${model.tree.metric.name}: ${byId("summary").textContent}`,
    ...listFilters(model).map(({ title, text }) => `${title}: ${text}`),
    showsTable && table.chosen ? `Function: ${names[table.chosen.func]}` : "",
    !showsTable && graph.zoomed.parent ? `Zoomed to: ${names[graph.zoomed.frame]}` : "",
    !showsTable && graph.layout.upward ? "Stacks are reversed" : "",
    search ? `Search: ${search} (${model.search.summary})` : "",
  ];
  return lines.filter(Boolean).map((line) => line.replace(/\s/g, " "));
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
function zoomedPieces({ layout: { tree, upward }, zoomed, left, right }) {
  /** @param {number} top */
  const subtree = (top) => Array.from({ length: tree.end[top] - top }, (_, i) => top + i);
  const { start, axis, total } = tree;
  const inView =
    start &&
    axis &&
    subtree(0).filter((node) => start[node] < right && start[node] + total.width[node] > left);
  const nodes = inView || (upward ? zoomed.origins : zoomed.nodes.flatMap(subtree));
  const widthIsWeight = !axis && tree.self.width === tree.self.value;
  if (tree.start && widthIsWeight) return piecesInTime(tree, tree.start, nodes);
  return nodes.map((node) => ({ node, value: tree.self.value[node] }));
}

/**
 * Saves the whole stacks that pass through the zoomed box.
 * @param {Viewer} viewer
 */
export function saveFolded(viewer) {
  const graph = viewer.shown[viewer.shown.length - 1];
  const { tree, upward } = graph.layout;
  const { profile, metric } = tree;
  const runs = metric.baseSelf ? metric.runs : 1;
  const names = profile.names.map((_, frame) => markedName(profile, frame).replaceAll(";", ":"));
  /** @param {number} stored */
  const count = (stored) =>
    Number((stored / runs / 10 ** metric.decimals).toFixed(metric.decimals + 2));
  // A comment must not end in a number, or it would be read as a stack.
  const lines = headingOf(viewer).map((line) => `# ${line}.\n`);
  for (const { node, value } of zoomedPieces(graph)) {
    const base = tree.self.base?.[node];
    if (!value && !base) continue;
    const stack = [];
    for (let at = node; at; at = tree.parent[at]) stack.push(names[tree.frame[at]]);
    if (!upward) stack.reverse();
    lines.push(
      `${stack.join(";")} ${base === undefined ? "" : `${count(base * metric.baseScale)} `}${count(value)}\n`,
    );
  }
  download(new Blob(lines), "folded");
}

/**
 * @param {string[]} lines
 * @param {number} width
 */
function paintText(lines, width) {
  const canvas = document.createElement("canvas");
  const pen = freshPen(
    canvas,
    { width, height: (lines.length + 0.5) * ROW_HEIGHT },
    PICTURE_DENSITY,
  );
  const { font, text } = pageColors();
  pen.fillStyle = text;
  lines.forEach((line, row) => {
    pen.font = row ? font : `bold ${font}`;
    pen.fillText(line, 4, (row + 0.75) * ROW_HEIGHT, width - 8);
  });
  return canvas;
}

/**
 * Saves the graphs on view under their heading, with the rows that are scrolled away.
 * @param {Viewer} viewer
 */
export function savePicture(viewer) {
  const { width } = viewer.shown[0].scene();
  const changes = byId("legend").hidden
    ? []
    : [
        [...byId("largest").childNodes]
          .map(
            (part) =>
              [...part.childNodes].map((each) => each.textContent).join(" ") || part.textContent,
          )
          .join("  "),
      ];
  const parts = viewer.shown.flatMap((graph) => {
    const part = document.createElement("canvas");
    const { depth, rows } = graph.layout.tree.axis ? graph.layout.root : graph.zoomed;
    const height = Math.min(depth + rows, PICTURE_ROWS) * ROW_HEIGHT;
    const scroll = Math.min(graph.scene().scroll, (depth + rows) * ROW_HEIGHT - height);
    new Painter(part, { ...graph.scene(), height, scroll }, PICTURE_DENSITY).paint();
    return viewer.showsTable ? [paintText([String(graph.element.ariaLabel)], width), part] : [part];
  });
  parts.unshift(paintText([...headingOf(viewer), ...changes], width));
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
