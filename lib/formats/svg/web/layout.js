// Zooming: moving and labelling frames.

import { timeTicks } from "../../../draw/web/axis.js";
import { fitLabel } from "../../../draw/web/caption.js";
import { childById, createSvg, numberAttribute, windowSize } from "./dom.js";
import { Box } from "./frames.js";

/** @typedef {import("./frames.js").Frame} Frame */

const SIDE_PAD = 10;
const LABEL_PAD = 3;
const CUE_COLUMNS = 2;
const TICK_COLUMNS = 14;
const CUES = Object.entries({
  new: "+ ",
  grew: "\u25b2 ",
  shrank: "\u25bc ",
  gone: "\u2212 ",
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
    /** The width of the zoomed frame, in pixels. */
    this.room = this.width - 2 * this.pad;
    /** Only a flame chart has one. There, zooming chooses a stretch of time in all lanes. */
    this.axis = svg.querySelector(':scope > [id="axis"]');
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(1, 1).getContext("2d")
    );
    pen.font = `${svg.getAttribute("font-size")}px ${svg.getAttribute("font-family")}`;
    /** @param {string} text */
    this.measureText = (text) => pen.measureText(text).width;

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

  /**
   * In a window that is narrower than the picture, a zoomed frame takes the window's width.
   * @param {Frame} zoomed
   */
  zoom(zoomed) {
    const fitsWindow = zoomed.parent && this.svg.parentNode === document;
    const room = Math.min(this.width, fitsWindow ? windowSize().width : Infinity) - 2 * this.pad;
    const isAsItWas = zoomed === this.zoomed && (room === this.room || !zoomed.parent);
    this.room = room;
    if (isAsItWas) return;
    this.zoomed = zoomed;
    for (const frame of this.frames) {
      const overlaps = frame.x < zoomed.x + zoomed.width && zoomed.x < frame.x + frame.width;
      const isRelated = zoomed.contains(frame) || frame.contains(zoomed);
      frame.inSight = !frame.isCut && (this.axis ? overlaps : isRelated);
    }
    if (this.isLarge) this.placeCopies();
    else this.placeOriginals();
    if (this.axis) this.placeTicks(this.axis);
  }

  /** @param {Element} axis */
  placeTicks(axis) {
    const { x, width } = this.zoomed;
    const { room } = this;
    const model = axis.firstElementChild;
    const [y1, y2] = ["y1", "y2"].map((name) => model?.getAttribute(name) ?? 0);
    const ticks = timeTicks(x, x + width, room / this.columnWidth / TICK_COLUMNS);
    const marks = ticks.flatMap(({ across, label }) => {
      const at = this.pad + across * room;
      const text = createSvg("text", {
        x: this.across(at + LABEL_PAD),
        y: numberAttribute(axis, "data-y"),
      });
      text.textContent = label;
      return [createSvg("line", { x1: this.across(at), x2: this.across(at), y1, y2 }), text];
    });
    axis.replaceChildren(createSvg("line", { y1, y2, display: "none" }), ...marks);
  }

  /** Labels were fitted for a font that this machine may lack. */
  squeezeLabels() {
    for (const frame of this.frames) if (frame.box.text.textContent) this.squeeze(frame);
  }

  /** @param {Frame} frame */
  squeeze(frame) {
    const { text } = frame.box;
    const room = this.extent(frame).width - LABEL_PAD;
    if (this.measureText(String(text.textContent)) > room) {
      text.setAttribute("textLength", this.across(room));
      text.setAttribute("lengthAdjust", "spacingAndGlyphs");
    } else text.removeAttribute("textLength");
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
    const { room } = this;
    if (frame.contains(this.zoomed)) return { left: this.pad, width: room };
    const scale = room / this.zoomed.width;
    const left = Math.max(0, (frame.x - this.zoomed.x) * scale);
    const right = Math.min(room, (frame.x + frame.width - this.zoomed.x) * scale);
    return { left: this.pad + left, width: right - left };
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
    element.classList.toggle("ancestor", frame !== this.zoomed && frame.contains(this.zoomed));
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
    if (columns > CUE_COLUMNS && !frame.isCut) {
      const cue = CUES.find(([kind]) => element.classList.contains(kind))?.[1] ?? "";
      label = cue + fitLabel(frame.name, columns - cue.length, this.keepTail);
    }
    if (label !== text.textContent) text.textContent = label;
    if (!label) return;
    text.setAttribute("x", this.across(left + LABEL_PAD));
    text.setAttribute("y", String(numberAttribute(rect, "y") + this.baseline));
    this.squeeze(frame);
  }
}
