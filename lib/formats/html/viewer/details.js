// What the tooltip and the bar at the bottom say about a frame or a function.

import { formatTime } from "../../../draw/web/axis.js";
import { fitLabel } from "../../../draw/web/caption.js";
import { formatShare } from "../../../draw/web/format.js";
import { byId, make, placeNear } from "./dom.js";
import { Scale, withSign } from "./figures.js";

/** @import { CallTree } from "./calltree.js" */
/** @import { Figures } from "./figures.js" */
/** @import { Box } from "./layout.js" */
/** @import { Model } from "./model.js" */

const LISTED_PLACES = 3;
const [LEAF_COLUMNS, TOOLTIP_NAME_COLUMNS] = [24, 300];
/** Of a bold name, on the wide side. */
const CHARACTER_PIXELS = 9;

/**
 * A box of a graph, or a row of the table.
 * @typedef {object} Subject
 * @property {number} frame
 * @property {Figures} figures
 * @property {number[]} stack Its frames, the outermost first.
 * @property {boolean} [upward] It is seen from its callees, and so has no weight of its own.
 * @property {number} [leaf] In a reversed graph, the frame whose self weight it has a part of.
 * @property {number[]} [nodes] Those of a box.
 * @property {number[]} [span] In a chart, when it starts and ends.
 * @property {Box} [zoomed] The box that it is seen within.
 */

/**
 * Frames of one name may be of several places, so this lists them, the heaviest first.
 * @param {CallTree} tree
 * @param {number} frame
 * @param {number[] | undefined} nodes Of `tree`, if not all of the function's are meant.
 */
function placesOf({ profile, unmerged, holder }, frame, nodes) {
  const { modules, files, lines, functionOf } = profile;
  /** @type {Map<number, number>} */
  const weights = new Map(holder ? [] : [[frame, 1]]);
  const wanted = nodes && new Set(nodes);
  for (let node = 1; holder && node < unmerged.count; node++) {
    const each = unmerged.frame[node];
    if (functionOf[each] !== functionOf[frame] || (wanted && !wanted.has(holder[node]))) continue;
    const weight = unmerged.total.width[node];
    if (weight) weights.set(each, (weights.get(each) ?? 0) + weight);
  }
  /** @type {Map<string, {weight: number, line: number}>} */
  const places = new Map();
  for (const [each, weight] of weights) {
    const key = [modules[each], files[each]].filter(Boolean).join(" · ");
    const known = places.get(key);
    const line = !known || known.line === lines[each] ? lines[each] : 0;
    places.set(key, { weight: weight + (known?.weight ?? 0), line });
  }
  const texts = [...places]
    .sort(([, a], [, b]) => b.weight - a.weight)
    .map(([key, { line }]) => key + (line ? `${files[frame] ? ":" : " line "}${line >>> 0}` : ""))
    .filter(Boolean);
  const more = texts.splice(LISTED_PLACES).length;
  return texts.join(", ").trim() + (more ? ` and ${more} more` : "");
}

/**
 * What the width of a box stands for.
 * @param {string[]} names
 * @param {Subject} subject
 */
function widthTitle(names, { leaf, stack }) {
  if (leaf === undefined) return "Total";
  return stack.length > 1 ? `Self of ${fitLabel(names[leaf], LEAF_COLUMNS)}` : "Self";
}

/**
 * @param {Scale} scale
 * @param {Subject} subject
 * @param {string} firstTitle
 * @returns {string[][]} A heading, then cells.
 */
function figureRows(scale, { figures, upward, zoomed, span }, firstTitle) {
  const { self, total, baseSelf, baseTotal } = figures;
  /** @type {(title: string, value: number, base: number) => string[]} */
  const row = (title, value, base) => {
    if (!scale.isDiff) return [title, scale.weight(value), scale.share(value)];
    const before = scale.before(base);
    const change = withSign(value - before, scale.brief(value - before));
    return [
      title,
      `${scale.brief(before)} → ${scale.weight(value)}`,
      change,
      scale.growth(value, base),
    ];
  };
  const rows = [row(firstTitle, total, baseTotal)];
  if (!upward) rows.push(row("Self", self, baseSelf));
  if (scale.isDiff) {
    rows.push(["Share", `${formatShare(baseTotal, scale.baseWhole)} → ${scale.share(total)}`]);
    const measured = scale.measured(baseTotal);
    if (measured !== scale.before(baseTotal)) rows.push(["Before scaling", scale.weight(measured)]);
  }
  if (span)
    rows.push([
      "Time",
      span.map((time) => formatTime(time, (span[1] - span[0]) / 100)).join(" to "),
    ]);
  if (zoomed) rows.push(["Of zoomed", "", formatShare(total, zoomed.total)]);
  return rows;
}

/**
 * The verdict is of all the function's calls, so it comes with their figures.
 * @param {Scale} scale
 * @param {number} frame
 */
function verdictOf(scale, frame) {
  const verdict = scale.verdict(frame);
  const found = scale.finding(frame);
  if (!found || verdict === "noise")
    return verdict && "Over repeated runs, this function changed within noise";
  const word = scale.verdictWord(frame);
  const outcome =
    verdict === "moved" ? "only moved" : word === verdict ? `${word} significantly` : `is ${word}`;
  const figures = `${scale.brief(scale.before(found.base))} → ${scale.weight(found.value)}`;
  return `Under all its callers, this function ${outcome}: ${figures} (${scale.growth(found.value, found.base)})`;
}

/**
 * @param {Model} model
 * @param {Subject} subject
 * @param {number} columns For the name.
 */
function describe(model, subject, columns) {
  const { frame, nodes } = subject;
  const { tree, profile } = model;
  const scale = new Scale(tree);
  const firstTitle = widthTitle(profile.names, subject);
  const rows = figureRows(scale, subject, firstTitle).map(([title, ...cells]) =>
    make("tr", make("th", title), ...cells.map((cell) => make("td", cell))),
  );
  const places = model.part("places", [tree, frame, nodes], () =>
    placesOf(model.exactTree, frame, tree.axis ? undefined : nodes),
  );
  return [
    make("div.name", fitLabel(profile.names[frame], columns)),
    make("div.place", places),
    make("table", ...rows),
    make("div.verdict", verdictOf(scale, frame)),
  ];
}

export class Details {
  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    /** @type {Subject | null} */
    this.selected = null;
  }

  /** @param {Subject | null} subject */
  select(subject) {
    this.selected = subject;
    const bar = byId("selected");
    // The bar has no width while it is empty.
    bar.replaceChildren(...(subject ? [make("div")] : []));
    const columns = Math.floor(bar.clientWidth / CHARACTER_PIXELS);
    if (subject) bar.replaceChildren(...describe(this.model, subject, columns));
  }

  /**
   * @param {Subject | null} subject
   * @param {MouseEvent} [pointer]
   */
  hover(subject, pointer) {
    const tooltip = byId("tooltip");
    tooltip.hidden = !subject;
    if (!subject || !pointer) return;
    tooltip.replaceChildren(...describe(this.model, subject, TOOLTIP_NAME_COLUMNS));
    placeNear(tooltip, pointer.clientX, pointer.clientY, 14);
  }
}
