// The line under the graph: details of a frame on the left, and the search's result on the right.

import { formatCount, formatShare, formatWeight } from "../../../draw/web/format.js";
import { fitLabel, fitPixels, textWidth } from "../../../draw/web/caption.js";
import { childById, numberAttribute, windowSize } from "./dom.js";

/** @typedef {import("./frames.js").Frame} Frame */
/** @typedef {import("./layout.js").Layout} Layout */

const LEAST_NAME_COLUMNS = 20;
const MARGINS = 36;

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
    /** If set, weights are shown as means of so many runs, in units for people. */
    this.runs = numberAttribute(svg, "data-runs");
    this.leavesOut = svg.hasAttribute("data-omitted");
    this.isPage = svg.parentNode === document;
  }

  /** @param {number} stored */
  value(stored) {
    return (stored * this.factor) / 10 ** this.decimals;
  }

  /** @param {Frame} frame */
  selfWeight({ self, total, baseSelf }) {
    const exact = `${formatCount(this.value(self), this.decimals)} ${this.unit}`;
    if (this.runs) {
      const [after, before] = [self, baseSelf * this.baseScale].map((stored) =>
        formatWeight(this.value(stored) / this.runs, this.unit, this.decimals),
      );
      return `${after} (before ${before})`;
    }
    if (this.isDiff) {
      return `${exact} (before ${formatCount(this.value(baseSelf * this.baseScale), this.decimals)})`;
    }
    const [own, whole] = [self, total].map((part) =>
      formatWeight(this.value(part), this.unit, this.decimals),
    );
    return !self || whole.endsWith(` ${this.unit}`) ? exact : `${exact} (${own} of ${whole})`;
  }

  /**
   * A weight's share of a frame. Outside a diff, widths count what is negative and a stated total.
   * @param {number} weight
   * @param {Frame} frame
   */
  share(weight, frame) {
    return formatShare(weight, this.isDiff || this.layout.axis ? frame.total : frame.width);
  }

  /** @param {string} text */
  say(text) {
    this.details.textContent = text;
  }

  /** @param {Frame | undefined} frame */
  describe(frame) {
    if (!frame) return this.say("");
    const { zoomed, width, measureText } = this.layout;
    const name = frame.tooltip.startsWith(frame.name) ? frame.name : "";
    const facts = [frame.tooltip.slice(name.length), `self ${this.selfWeight(frame)}`];
    if (zoomed.parent && zoomed.contains(frame)) {
      facts.push(`${formatShare(frame.width, zoomed.width)} of the zoomed frame`);
    }
    if (frame.isCut) facts.splice(1, 0, "in the part of this tower that is cut off");

    // Figures matter more than all of a long name, which the tooltip has. They go whole or not at all.
    const visible = this.isPage ? Math.min(width, windowSize().width) : width;
    const room = visible - MARGINS - measureText(`${this.matched.textContent}${this.nameType} `);
    const least = measureText(fitLabel(name, LEAST_NAME_COLUMNS));
    while (facts.length && least + measureText(facts.join(", ")) > room) facts.pop();
    const rest = facts.join(", ");
    const label = fitPixels(name, textWidth(name) + 3, room - measureText(rest), measureText);
    this.say(`${this.nameType} ${label}${rest}`);
  }

  /** @param {string} text */
  sayOfSearch(text) {
    this.matched.textContent = text;
  }

  /**
   * @param {Frame[]} matches In pre-order.
   * @param {number} step The number of the match that was stepped to, or 0.
   */
  showMatches(matches, step) {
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
    if (step) text = `${step} of ${formatCount(matches.length)}. ${text}`;
    const none = this.leavesOut ? "No match among the frames wide enough to draw" : "No matches";
    this.sayOfSearch(matches.length ? text : none);
  }
}
