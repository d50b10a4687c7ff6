// Saving what is on view, as folded text or as a picture.

import { formatTime } from "../../../draw/web/axis.js";
import { byId, make } from "./dom.js";
import { Scale } from "./figures.js";
import { listFilters } from "./filters.js";
import { Painter, ROW_HEIGHT, freshPen, pageColors } from "./paint.js";
import { markedName } from "./payload.js";
import { piecesInView } from "./pieces.js";
import { inexactnessInWords, scalingInWords, totalsInWords } from "./summary.js";

/** @import { Graph } from "./graph.js" */
/** @import { Viewer } from "./viewer.js" */

const PICTURE_DENSITY = 2;
/** Browsers refuse much taller canvases. */
const PICTURE_ROWS = 200;
/** A line that the reader of folded text would skip, as a comment or a prompt. */
const READS_AS_COMMENT = /^\s*([#$]\s|#[^;]*$)/;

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
 * Which part of the width is on view, unless a zoomed frame says it all.
 * @param {Graph} graph
 */
function magnification({ layout, left, right, isMagnified, zoomed }) {
  const { axis } = layout.tree;
  if (axis && (isMagnified || zoomed.parent)) {
    const ends = [left, right].map((x) => formatTime(axis.from + x, (right - left) / 100));
    return `In view: ${ends.join(" to ")}`;
  }
  return isMagnified ? "Magnified: only the stacks in view count" : "";
}

/**
 * What is on view in words, the title first.
 * @param {Viewer} viewer
 * @param {ReturnType<typeof piecesInView>} inView
 */
function headingOf(viewer, { tree, pieces }) {
  const { model, graph, table, showsTable } = viewer;
  const { names, settings } = model.profile;
  const { search } = model.state;
  const scale = new Scale(model.tree);
  const value = pieces.reduce((sum, piece) => sum + piece.value, 0);
  const base = pieces.reduce((sum, { node }) => sum + (tree.self.base?.[node] ?? 0), 0);
  const totals = totalsInWords(model, scale, value, base);
  const whole = totalsInWords(model, scale, scale.whole, scale.baseWhole);
  const lines = [
    document.title,
    settings.subtitle,
    `${tree.metric.name}: ${totals}`,
    totals === whole ? "" : `Of a whole of ${whole}`,
    inexactnessInWords(model),
    ...listFilters(model).map(({ title, text }) => `${title}: ${text}`),
    showsTable && table.chosen ? `Function: ${names[table.chosen.func]}` : "",
    viewer.lastGraph.zoomed.parent ? `Zoomed to: ${names[viewer.lastGraph.zoomed.frame]}` : "",
    magnification(viewer.lastGraph),
    !showsTable && graph.layout.upward ? "Stacks are reversed" : "",
    search ? `Search: ${search} (${model.search.summary} of the whole)` : "",
  ];
  return lines.filter(Boolean).map((line) => line.replace(/\s/g, " "));
}

/**
 * Saves the whole stacks that are on view. Both sides of a diff are as they were measured.
 * @param {Viewer} viewer
 */
export function saveFolded(viewer) {
  const graph = viewer.lastGraph;
  const inView = piecesInView(viewer.model, graph);
  const { tree, pieces } = inView;
  const { profile, metric } = tree;
  const scale = new Scale(tree);
  const names = profile.names.map((_, frame) => markedName(profile, frame).replaceAll(";", ":"));
  /** @param {number} stored */
  const count = (stored) =>
    Number((stored / scale.runs / 10 ** metric.decimals).toFixed(metric.decimals + 2));
  const heading = headingOf(viewer, inView);
  if (metric.unit && metric.unit !== "count") heading.push(`Unit: ${metric.unit}`);
  // A comment must not end in a number, or it would be read as a stack.
  const lines = heading.map((line) => `# ${line}.\n`);
  for (const { node, value } of pieces) {
    const base = tree.self.base?.[node];
    if (!value && !base) continue;
    const stack = [];
    for (let at = node; at; at = tree.parent[at]) stack.push(names[tree.frame[at]]);
    if (!graph.layout.upward) stack.reverse();
    const counts = base === undefined ? [value] : [scale.measured(base), value];
    const line = `${stack.join(";")} ${counts.map(count).join(" ")}\n`;
    lines.push(READS_AS_COMMENT.test(line) ? `_${line}` : line);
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
  const { model } = viewer;
  const heading = headingOf(viewer, piecesInView(model, viewer.lastGraph));
  const scaling = scalingInWords(model, new Scale(model.tree));
  parts.unshift(paintText([...heading, scaling, ...changes].filter(Boolean), width));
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
