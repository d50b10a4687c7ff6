// Zooming: moving and labelling frames.

import { fitLabel } from "../../../draw/web/caption.js";
import { childById, numberAttribute } from "./dom.js";
import { Box } from "./frames.js";

/** @typedef {import("./frames.js").Frame} Frame */

const SIDE_PAD = 10;
const LABEL_PAD = 3;
const CUE_COLUMNS = 2;
const CUES = Object.entries({
  added: "+ ",
  grew: "\u25b2 ",
  shrank: "\u25bc ",
  removed: "\u2212 ",
});

// Restyling more frames than this takes a browser too long. A larger graph is slid aside as it is,
// and copies stand in for the frames that are wide enough to see.
const MOST_MOVED_FRAMES = 5000;
const LEAST_COPIED_PIXELS = 0.4;

export class Layout {
  /**
   * @param {SVGSVGElement} svg
   * @param {Frame[]} frames
   */
  constructor(svg, frames) {
    this.svg = svg;
    this.frames = frames;
    this.zoomed = frames[0];
    this.fluid = svg.classList.contains("fluid");
    this.keepTail = svg.classList.contains("keep-tail");
    this.columnWidth = numberAttribute(svg, "data-column");
    this.baseline =
      numberAttribute(frames[0].box.rect, "height") / 2 + numberAttribute(svg, "font-size") / 4;
    this.width = this.measure();
    this.pad = SIDE_PAD;

    this.originals = childById(svg, "frames");
    this.copies = /** @type {SVGGraphicsElement} */ (this.originals.cloneNode());
    this.isLarge = frames.length > MOST_MOVED_FRAMES;
    if (this.isLarge) {
      this.originals.classList.add("large");
      this.originals.after(this.copies);
    }
  }

  measure() {
    return this.fluid ? this.svg.getBoundingClientRect().width : this.svg.viewBox.baseVal.width;
  }

  /** Follows a fluid width. Boxes are in percentages, so only their labels need to change. */
  refit() {
    const { zoomed, frames } = this;
    this.width = this.measure();
    this.pad = (parseFloat(String(frames[0].box.rect.getAttribute("x"))) / 100) * this.width;
    this.zoom(frames[0]);
    for (const frame of frames) this.label(frame);
    this.zoom(zoomed);
  }

  /** @param {Frame} zoomed */
  zoom(zoomed) {
    if (zoomed === this.zoomed) return;
    this.zoomed = zoomed;
    for (const frame of this.frames)
      frame.inSight = zoomed.contains(frame) || frame.contains(zoomed);
    if (this.isLarge) this.placeCopies();
    else this.placeOriginals();
  }

  placeOriginals() {
    for (const frame of this.frames) {
      frame.box.element.classList.toggle("outside", !frame.inSight);
      if (frame.inSight) this.place(frame);
    }
  }

  placeCopies() {
    const isZoomed = this.zoomed.index > 0;
    const copies = document.createDocumentFragment();
    for (const frame of this.frames) {
      frame.box = frame.original;
      if (!isZoomed) continue;
      frame.inSight &&= this.extent(frame).width >= LEAST_COPIED_PIXELS;
      if (!frame.inSight) continue;
      frame.box = new Box(/** @type {Element} */ (frame.box.element.cloneNode(true)), frame);
      this.place(frame);
      copies.append(frame.box.element);
    }
    this.copies.replaceChildren(copies);
    this.originals.style.transform = isZoomed ? "translateX(-200%)" : "";
  }

  /** @param {Frame} frame */
  extent(frame) {
    const room = this.width - 2 * this.pad;
    if (frame.contains(this.zoomed)) return { left: this.pad, width: room };
    const scale = room / this.zoomed.width;
    return { left: this.pad + (frame.x - this.zoomed.x) * scale, width: frame.width * scale };
  }

  /** @param {number} pixels */
  across(pixels) {
    if (this.fluid) return `${Math.round((pixels / this.width) * 1e5) / 1e3}%`;
    return String(Math.round(pixels * 100) / 100);
  }

  /** @param {Frame} frame */
  place(frame) {
    const { element, rect } = frame.box;
    const { left, width } = this.extent(frame);
    element.classList.toggle("ancestor", frame.depth < this.zoomed.depth);
    rect.setAttribute("x", this.across(left));
    rect.setAttribute("width", this.across(width));
    this.label(frame);
  }

  /** @param {Frame} frame */
  label(frame) {
    const { element, rect, text } = frame.box;
    const { left, width } = this.extent(frame);
    const columns = Math.floor(width / this.columnWidth);
    let label = "";
    if (columns >= CUE_COLUMNS) {
      const cue = CUES.find(([kind]) => element.classList.contains(kind))?.[1] ?? "";
      label = cue + fitLabel(frame.name, columns - cue.length, this.keepTail);
    }
    if (label !== text.textContent) text.textContent = label;
    if (!label) return;
    text.setAttribute("x", this.across(left + LABEL_PAD));
    text.setAttribute("y", String(numberAttribute(rect, "y") + this.baseline));
  }
}
