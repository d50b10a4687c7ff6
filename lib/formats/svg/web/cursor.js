// The frame that the pointer or the arrow keys are on.

import { createSvg, windowSize } from "./dom.js";

/** @typedef {import("./frames.js").Frame} Frame */

/**
 * The frame that an arrow key leads to, among those in sight.
 * @param {Frame[]} frames
 * @param {Frame} from
 * @param {string} key
 * @param {boolean} inverted
 * @returns {Frame | undefined}
 */
export function neighbour(frames, from, key, inverted) {
  /** @param {Frame} frame */
  const inRow = (frame) => frame.depth === from.depth && frame.inSight;
  if (key === "ArrowLeft") return frames.slice(0, from.index).findLast(inRow);
  if (key === "ArrowRight") return frames.slice(from.end).find(inRow);
  if ((key === "ArrowUp") === inverted) return from.parent;

  const inside = frames.slice(from.index + 1, from.end);
  const children = inside.filter((frame) => frame.parent === from && frame.inSight);
  return children.reduce(
    (widest, next) => (next.width > widest.width ? next : widest),
    children[0],
  );
}

/** An outline that moves from frame to frame, so that no frame needs restyling. */
export class Marker {
  /** @param {Element} header It goes under this, and over the frames. */
  constructor(header) {
    this.outline = createSvg("rect", { class: "marker", rx: 2 });
    header.before(this.outline);
  }

  /** @param {Frame | undefined} frame */
  moveTo(frame) {
    for (const name of ["x", "y", "width", "height"]) {
      this.outline.setAttribute(name, frame?.drawn.box.rect.getAttribute(name) ?? "0");
    }
  }
}

/**
 * Scrolls the window to a box, unless it is in view.
 * @param {Element} box
 * @param {number} above The height of the floating header.
 * @param {number} below That of the footer.
 */
export function scrollToBox(box, above, below) {
  const { top, bottom, left, right } = box.getBoundingClientRect();
  const { width, height } = windowSize();
  const middle = (above + height - below) / 2;
  if (top < above || bottom > height - below) scrollBy(0, (top + bottom) / 2 - middle);
  if (left < 0 || right > width) scrollBy(left - Math.max(0, (width - (right - left)) / 2), 0);
}
