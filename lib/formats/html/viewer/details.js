// What the tooltip and the bar at the bottom say about a frame or a function.

import { formatShare } from "../../../draw/web/format.js";
import { byId, make, placeNear } from "./dom.js";
import { VERDICTS, withSign } from "./figures.js";

/** @import { Figures, Scale } from "./figures.js" */
/** @import { Box } from "./layout.js" */
/** @import { Profile } from "./payload.js" */

/**
 * A box of a graph, or a row of the table.
 * @typedef {object} Subject
 * @property {number} frame
 * @property {Figures} figures
 * @property {number[]} stack Its frames, the outermost first.
 * @property {boolean} [upward] It is seen from its callees, and so has no weight of its own.
 * @property {Box} [zoomed] The box that it is seen within.
 */

/**
 * @param {Profile} profile
 * @param {number} frame
 */
function placeOf({ modules, files, lines }, frame) {
  const line = lines[frame] ? `${files[frame] ? ":" : "line "}${lines[frame] >>> 0}` : "";
  return [modules[frame], (files[frame] ?? "") + line].filter(Boolean).join(" · ");
}

/**
 * @param {Scale} scale
 * @param {Subject} subject
 * @returns {string[][]} A heading, then cells.
 */
function figureRows(scale, { figures, upward, zoomed }) {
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
  const rows = [row("Total", total, baseTotal)];
  if (!upward) rows.push(row("Self", self, baseSelf));
  if (scale.isDiff) {
    rows.push(["Share", `${formatShare(baseTotal, scale.baseWhole)} → ${scale.share(total)}`]);
    if (scale.metric.baseScale !== 1) rows.push(["Before scaling", scale.weight(baseTotal)]);
  }
  if (zoomed) rows.push(["Of zoomed", "", formatShare(total, zoomed.total)]);
  return rows;
}

/**
 * @param {Profile} profile
 * @param {Scale} scale
 * @param {Subject} subject
 */
function describe(profile, scale, subject) {
  const { frame } = subject;
  const rows = figureRows(scale, subject).map(([title, ...cells]) =>
    make("tr", make("th", title), ...cells.map((cell) => make("td", cell))),
  );
  const verdict = VERDICTS[scale.metric.verdicts?.[frame] ?? 0];
  const tested = verdict === "noise" ? "changed within noise" : `${verdict} significantly`;
  return [
    make("div.name", profile.names[frame]),
    make("div.place", placeOf(profile, frame)),
    make("table", ...rows),
    make("div.verdict", verdict && `Over repeated runs, its self weight ${tested}`),
  ];
}

export class Details {
  /**
   * @param {Profile} profile
   * @param {() => Scale} scale
   */
  constructor(profile, scale) {
    /** @param {Subject} subject */
    this.describe = (subject) => describe(profile, scale(), subject);
    /** @type {Subject | null} */
    this.selected = null;
  }

  /** @param {Subject | null} subject */
  select(subject) {
    this.selected = subject;
    byId("selected").replaceChildren(...(subject ? this.describe(subject) : []));
  }

  /**
   * @param {Subject | null} subject
   * @param {MouseEvent} [pointer]
   */
  hover(subject, pointer) {
    const tooltip = byId("tooltip");
    tooltip.hidden = !subject;
    if (!subject || !pointer) return;
    tooltip.replaceChildren(...this.describe(subject));
    placeNear(tooltip, pointer.clientX, pointer.clientY, 14);
  }
}
