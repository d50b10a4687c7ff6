// The frames as a tree, read from what the document stores, and their zooming.

import { fitLabel } from "../shared/label.js";
import { numberAttribute } from "./dom.js";

const SIDE_PAD = 10;
const LABEL_PAD = 3;
const CUE_COLUMNS = 2;
const CUES = Object.entries({ added: "+ ", grew: "\u25b2 ", shrank: "\u25bc ", removed: "\u2212 " });

export class Frame {
  /**
   * @param {Element} element
   * @param {number} index
   */
  constructor(element, index) {
    const [depth, x, total, self, baseTotal = 0, baseSelf = 0] = String(
      element.getAttribute("data-f"),
    )
      .split(" ")
      .map(Number);
    const [title, rect, text] = element.children;
    this.element = element;
    this.rect = rect;
    this.text = text;
    this.tooltip = title.textContent ?? "";
    const ownName = this.tooltip.slice(0, this.tooltip.lastIndexOf(" ("));
    this.name = index ? (element.getAttribute("data-name") ?? ownName) : "all";
    this.index = index;
    /** The index after its last descendant. */
    this.end = index + 1;
    /** @type {Frame | undefined} */
    this.parent = undefined;
    this.depth = depth;
    this.x = x;
    this.width = Number(element.getAttribute("data-w") ?? total);
    this.total = total;
    this.self = self;
    this.baseTotal = baseTotal;
    this.baseSelf = baseSelf;
    /** The class that zooming gave it: "", "ancestor" or "outside". */
    this.role = "";
    /** The frame that filled the width when it was last placed. */
    this.placedFor = 0;
    this.hasLabel = text.hasChildNodes();
  }

  /** @param {Frame} other */
  contains(other) {
    return this.index <= other.index && other.index < this.end;
  }

  /** @param {string} role */
  setRole(role) {
    if (role === this.role) return;
    if (this.role) this.element.classList.remove(this.role);
    if (role) this.element.classList.add(role);
    this.role = role;
  }
}

/** @param {Element} container Holds the frames in pre-order. */
export function readFrames(container) {
  /** @type {Frame[]} */
  const frames = [];
  /** @type {Frame[]} */
  const path = [];
  for (let element = container.firstElementChild; element; element = element.nextElementSibling) {
    const frame = new Frame(element, frames.length);
    frame.parent = path[frame.depth - 1];
    path[frame.depth] = frame;
    frames.push(frame);
  }
  for (const frame of frames.toReversed()) {
    if (frame.parent) frame.parent.end = Math.max(frame.parent.end, frame.end);
  }
  return frames;
}

/** Moves and labels frames. It writes only what differs, as each write costs the browser dearly. */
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
      numberAttribute(frames[0].rect, "height") / 2 + numberAttribute(svg, "font-size") / 4;
    this.width = this.measure();
    this.pad = SIDE_PAD;
  }

  measure() {
    return this.fluid ? this.svg.getBoundingClientRect().width : this.svg.viewBox.baseVal.width;
  }

  /** Follows a fluid width. Boxes are in percentages, so only labels need to change. */
  refit() {
    this.width = this.measure();
    this.pad = (parseFloat(String(this.frames[0].rect.getAttribute("x"))) / 100) * this.width;
    for (const frame of this.frames) {
      if (frame.role === "outside") frame.placedFor = -1;
      else this.label(frame, ...this.extent(frame));
    }
  }

  /** @param {Frame} zoomed */
  zoom(zoomed) {
    this.zoomed = zoomed;
    for (const frame of this.frames) {
      if (zoomed.contains(frame)) frame.setRole("");
      else frame.setRole(frame.contains(zoomed) ? "ancestor" : "outside");
      if (frame.role !== "outside" && frame.placedFor !== zoomed.index) this.place(frame);
    }
  }

  /**
   * @param {Frame} frame
   * @returns {[number, number]} Its left edge and width, in pixels.
   */
  extent(frame) {
    const room = this.width - 2 * this.pad;
    if (frame.contains(this.zoomed)) return [this.pad, room];
    const scale = room / this.zoomed.width;
    return [this.pad + (frame.x - this.zoomed.x) * scale, frame.width * scale];
  }

  /** @param {number} pixels */
  across(pixels) {
    if (this.fluid) return `${Math.round((pixels / this.width) * 1e5) / 1e3}%`;
    return String(Math.round(pixels * 100) / 100);
  }

  /** @param {Frame} frame */
  place(frame) {
    const [left, width] = this.extent(frame);
    frame.placedFor = this.zoomed.index;
    frame.rect.setAttribute("x", this.across(left));
    frame.rect.setAttribute("width", this.across(width));
    this.label(frame, left, width);
  }

  /**
   * @param {Frame} frame
   * @param {number} left
   * @param {number} width
   */
  label(frame, left, width) {
    const columns = Math.floor(width / this.columnWidth);
    let label = "";
    if (columns >= CUE_COLUMNS) {
      const cue = CUES.find(([kind]) => frame.element.classList.contains(kind))?.[1] ?? "";
      label = cue + fitLabel(frame.name, columns - cue.length, this.keepTail);
    }
    if (label || frame.hasLabel) frame.text.textContent = label;
    frame.hasLabel = label !== "";
    if (!label) return;
    frame.text.setAttribute("x", this.across(left + LABEL_PAD));
    frame.text.setAttribute("y", String(numberAttribute(frame.rect, "y") + this.baseline));
  }
}
