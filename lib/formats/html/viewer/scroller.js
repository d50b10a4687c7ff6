// How far a graph is scrolled from its root. It outlasts a resize, and a time out of sight.

import { make } from "./dom.js";
import { ROW_HEIGHT } from "./paint.js";

/** @import { Box } from "./layout.js" */

/** Rows that stay in view between a revealed box and the root's edge, if there is room. */
const CONTEXT_ROWS = 2;

export class Scroller {
  /**
   * @param {HTMLElement} element It scrolls.
   * @param {HTMLElement} stage It stays put within the element.
   * @param {() => void} scrolled
   */
  constructor(element, stage, scrolled) {
    this.element = element;
    this.stage = stage;
    this.spacer = make("div.spacer");
    this.rows = 0;
    this.icicle = false;
    /** In pixels, from the root's edge. */
    this.offset = 0;
    /** The element's, when it was last on view. */
    this.height = 0;
    element.append(stage, this.spacer);
    element.addEventListener("scroll", () => {
      if (!element.clientHeight) return;
      this.offset = Math.abs(element.scrollTop);
      scrolled();
    });
  }

  get largestOffset() {
    return Math.max(0, this.rows * ROW_HEIGHT - this.height);
  }

  /** @param {Box} box */
  shows({ depth }) {
    const near = depth * ROW_HEIGHT - Math.round(this.offset);
    return near >= 0 && near + ROW_HEIGHT <= this.height;
  }

  measure() {
    this.height = this.element.clientHeight || this.height;
  }

  /**
   * @param {number} offset
   * @param {Box | null} [kept] It is to be in view, whatever the offset.
   */
  moveTo(offset, kept) {
    this.measure();
    let wanted = offset;
    if (kept) {
      const near = kept.depth * ROW_HEIGHT;
      wanted = Math.min(near, Math.max(offset, near + ROW_HEIGHT - this.height));
    }
    this.offset = Math.max(0, Math.min(wanted, this.largestOffset));
    this.stage.style.height = `${this.height}px`;
    this.spacer.style.height = `${this.largestOffset}px`;
    this.element.scrollTop = this.icicle ? this.offset : -this.offset;
  }

  /**
   * Scrolls as little as will show a box, and as many as fit of the rows that it starts.
   * @param {Box} box
   * @param {number} rows
   */
  reveal(box, rows) {
    this.measure();
    const least = (box.depth + rows) * ROW_HEIGHT - this.height;
    const most = (box.depth - CONTEXT_ROWS) * ROW_HEIGHT;
    this.moveTo(Math.min(most, Math.max(least, this.offset)), box);
  }
}
