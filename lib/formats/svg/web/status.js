// The line under the graph: details of a frame on the left, and the search's result on the right.

import { formatCount, formatShare, formatWeight } from "../../../draw/web/format.js";
import { fitLabel, textWidth } from "../../../draw/web/caption.js";
import { childById, numberAttribute } from "./dom.js";

/** @typedef {import("./frames.js").Frame} Frame */
/** @typedef {import("./layout.js").Layout} Layout */

const LEAST_NAME_COLUMNS = 20;
const SPARE_COLUMNS = 5;

export class Status {
  /**
   * @param {SVGSVGElement} svg
   * @param {Layout} layout
   */
  constructor(svg, layout) {
    const footer = childById(svg, "footer");
    this.details = childById(footer, "details");
    this.matched = childById(footer, "matched");
    this.layout = layout;
    this.nameType = svg.getAttribute("data-nametype");
    this.unit = svg.getAttribute("data-countname") ?? "";
    this.decimals = numberAttribute(svg, "data-decimals");
    this.factor = numberAttribute(svg, "data-factor");
    this.isDiff = svg.hasAttribute("data-diff");
    this.baseScale = numberAttribute(svg, "data-diff");
  }

  /** @param {number} stored */
  value(stored) {
    return (stored * this.factor) / 10 ** this.decimals;
  }

  /** @param {Frame} frame */
  selfWeight({ self, total, baseSelf }) {
    const exact = `${formatCount(this.value(self), this.decimals)} ${this.unit}`;
    if (this.isDiff) {
      return `${exact} (before ${formatCount(this.value(baseSelf * this.baseScale), this.decimals)})`;
    }
    const [own, whole] = [self, total].map((part) => formatWeight(this.value(part), this.unit));
    return !self || whole.endsWith(` ${this.unit}`) ? exact : `${exact} (${own} of ${whole})`;
  }

  /**
   * A weight's share of a frame. Outside a diff, widths count what is negative and a stated total.
   * @param {number} weight
   * @param {Frame} frame
   */
  share(weight, frame) {
    return formatShare(weight, this.isDiff ? frame.total : frame.width);
  }

  /** @param {string} text */
  say(text) {
    this.details.textContent = text;
  }

  /** @param {Frame | undefined} frame */
  describe(frame) {
    if (!frame) return this.say("");
    const { zoomed, width, columnWidth } = this.layout;
    const name = frame.tooltip.startsWith(frame.name) ? frame.name : "";
    let facts = `${frame.tooltip.slice(name.length)}, self ${this.selfWeight(frame)}`;
    if (zoomed.parent && zoomed.contains(frame)) {
      facts += `, ${formatShare(frame.width, zoomed.width)} of the zoomed frame`;
    }
    this.say(`${this.nameType} ${name}${facts}`);

    // The numbers matter more than all of a long name, which the tooltip has.
    const used = [this.details, this.matched].map((text) => text.getBBox().width);
    const perColumn = used[0] / textWidth(this.details.textContent ?? "") || columnWidth;
    const excess = Math.ceil((used[0] + used[1] - width) / perColumn) + SPARE_COLUMNS;
    if (excess <= 0) return;
    const columns = Math.max(LEAST_NAME_COLUMNS, textWidth(name) - excess);
    this.say(`${this.nameType} ${fitLabel(name, columns)}${facts}`);
  }

  /** @param {string} text */
  sayOfSearch(text) {
    this.matched.textContent = text;
  }

  /** @param {Frame[]} matches In pre-order. */
  showMatches(matches) {
    const { zoomed, frames } = this.layout;
    const [root] = frames;
    let total = 0;
    let before = 0;
    let inZoomed = 0;
    let end = 0;
    for (const frame of matches) {
      // A match inside another is already counted.
      if (frame.index < end) continue;
      end = frame.end;
      total += frame.total;
      before += frame.baseTotal;
      if (zoomed.contains(frame)) inZoomed += frame.width;
      else if (frame.contains(zoomed)) inZoomed = zoomed.width;
    }
    let text = `Matched: ${this.share(total, root)}`;
    if (this.isDiff) text += `, before ${formatShare(before, root.baseTotal)}`;
    if (zoomed.parent) text += ` (${formatShare(inZoomed, zoomed.width)} of the zoomed frame)`;
    this.sayOfSearch(matches.length ? text : "No matches");
  }
}
