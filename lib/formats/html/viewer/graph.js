// One graph on the page: what it is zoomed to, what is selected, and when it is painted.

import { make } from "./dom.js";
import { Painter, ROW_HEIGHT } from "./paint.js";

/** @import { Box, Layout } from "./layout.js" */
/** @import { Scene } from "./paint.js" */

/** Rows that stay in view between the zoomed box and the root's edge. */
const CONTEXT_ROWS = 2;
const SMALLEST_RANGE = 1e-12;

/**
 * @typedef {object} GraphHost
 * @property {Scene["look"]} look
 * @property {(graph: Graph, gliding: boolean) => void} moved It was zoomed, or panned.
 * @property {(graph: Graph) => void} selected
 * @property {() => void} scrolled
 */

export class Graph {
  /**
   * @param {HTMLElement} element It scrolls, and the canvas stays put within it.
   * @param {Layout} layout
   * @param {GraphHost} host
   */
  constructor(element, layout, host) {
    this.element = element;
    this.host = host;
    this.layout = layout;
    this.icicle = false;
    this.zoomed = layout.root;
    this.left = 0;
    this.right = layout.root.width;
    /** @type {Box | null} */
    this.selected = null;
    /** @type {Box | null} */
    this.hovered = null;
    this.paintIsDue = false;
    this.paintedSize = "";

    this.canvas = document.createElement("canvas");
    this.rings = [make("div.ring"), make("div.ring.chosen")];
    this.stage = make("div.stage", this.canvas, ...this.rings);
    this.spacer = make("div.spacer");
    element.append(this.stage, this.spacer);
    element.addEventListener("scroll", () => {
      this.repaint();
      host.scrolled();
    });
    new ResizeObserver(() => this.size() === this.paintedSize || this.paint()).observe(element);
  }

  /**
   * A new layout keeps the zoomed and the selected stack, as far as it has them.
   * @param {Layout} layout
   * @param {boolean} icicle
   */
  show(layout, icicle) {
    const old = this.layout;
    this.repaint();
    if (layout === old && icicle === this.icicle) return;
    this.layout = layout;
    this.icicle = icicle;
    this.element.classList.toggle("icicle", icicle);
    this.fitScroll();
    if (layout === old) return this.reveal(this.zoomed, this.zoomed.rows);

    const selected = this.selected && layout.follow(this.selected, old);
    this.selected = selected?.path().length === this.selected?.path().length ? selected : null;
    this.hovered = null;
    this.frame(layout.follow(this.zoomed, old));
  }

  /** @returns {Scene} */
  scene() {
    const { layout, zoomed, left, right, icicle } = this;
    const { clientWidth: width, clientHeight: height, scrollTop } = this.element;
    const scroll = Math.abs(scrollTop);
    return { layout, look: this.host.look, zoomed, left, right, icicle, width, height, scroll };
  }

  fitScroll() {
    const height = this.element.clientHeight;
    this.stage.style.height = `${height}px`;
    this.spacer.style.height = `${Math.max(0, this.layout.root.rows * ROW_HEIGHT - height)}px`;
  }

  repaint() {
    if (!this.paintIsDue) requestAnimationFrame(() => this.paintIsDue && this.paint());
    this.paintIsDue = true;
  }

  size() {
    return `${this.element.clientWidth} ${this.element.clientHeight}`;
  }

  paint() {
    this.paintIsDue = false;
    this.fitScroll();
    this.paintedSize = this.size();
    if (!this.element.clientWidth) return;
    new Painter(this.canvas, this.scene(), devicePixelRatio).paint();
    this.placeRings();
  }

  placeRings() {
    const { left, right, width, scroll, icicle } = this.scene();
    const zoom = width / (right - left);
    [this.hovered, this.selected].forEach((box, i) => {
      const ring = this.rings[i];
      ring.hidden = !box || box.x >= right || box.x + box.width <= left;
      if (!box) return;
      const x = Math.max(0, (box.x - left) * zoom);
      const near = `${box.depth * ROW_HEIGHT - scroll}px`;
      ring.style.inset = `${icicle ? near : "auto"} auto ${icicle ? "auto" : near} ${x}px`;
      ring.style.width = `${Math.min(width, (box.x + box.width - left) * zoom) - x - 1}px`;
    });
  }

  /**
   * How far across the graph a pointer is, from 0 to 1.
   * @param {number} clientX
   */
  across(clientX) {
    return (clientX - this.stage.getBoundingClientRect().left) / this.element.clientWidth;
  }

  /** @param {MouseEvent} pointer */
  boxUnder({ clientX, clientY }) {
    const { top, bottom } = this.stage.getBoundingClientRect();
    const fromRoot = (this.icicle ? clientY - top : bottom - clientY) + this.scene().scroll;
    const depth = Math.floor(fromRoot / ROW_HEIGHT);
    const x = this.left + this.across(clientX) * (this.right - this.left);
    const box = this.layout.boxAt(depth, x);
    return box.depth === depth && box.width ? box : null;
  }

  /**
   * Scrolls as little as will show a box, and as many as fit of the rows that it starts.
   * @param {Box} box
   * @param {number} rows
   */
  reveal(box, rows) {
    this.fitScroll();
    const { scroll, height } = this.scene();
    const least = (box.depth + rows) * ROW_HEIGHT - height;
    const most = Math.max(0, (box.depth - CONTEXT_ROWS) * ROW_HEIGHT);
    const wanted = Math.min(most, Math.max(least, scroll));
    this.element.scrollTop = this.icicle ? wanted : -wanted;
  }

  /** @param {Box} box */
  frame(box) {
    this.zoomed = box;
    this.left = box.x;
    this.right = box.x + box.width;
    this.reveal(box, box.rows);
    this.repaint();
  }

  /** @param {Box} box */
  zoomTo(box) {
    this.frame(box);
    this.host.moved(this, false);
  }

  /**
   * @param {number} left
   * @param {number} size
   */
  setRange(left, size) {
    const whole = this.layout.root.width;
    const kept = Math.min(whole, Math.max(size, whole * SMALLEST_RANGE));
    this.left = Math.max(0, Math.min(left, whole - kept));
    this.right = this.left + kept;
    const slack = kept / 1000;
    /** @param {Box} box */
    const fills = (box) => box.x <= this.left + slack && box.x + box.width >= this.right - slack;
    while (this.zoomed.parent && !fills(this.zoomed)) this.zoomed = this.zoomed.parent;
    this.repaint();
  }

  /**
   * @param {number} shift In widths of the graph.
   * @param {number} [factor] Below 1, it zooms in.
   * @param {number} [anchor] The place across the graph that zooming leaves where it is.
   */
  glide(shift, factor = 1, anchor = 0.5) {
    const size = this.right - this.left;
    this.setRange(this.left + size * (shift + anchor * (1 - factor)), size * factor);
    this.host.moved(this, true);
  }

  /** @param {Box | null} box */
  select(box) {
    this.selected = box;
    this.placeRings();
    this.host.selected(this);
  }

  /**
   * Selects a box and brings it into view.
   * @param {Box} box
   */
  visit(box) {
    const size = this.right - this.left;
    const isOutside = box.x >= this.right || box.x + box.width <= this.left;
    if (isOutside || box.width < size / 200) {
      const around = box.path().find((above) => above.width <= box.width * 20) ?? box;
      this.zoomTo(around);
    }
    this.reveal(box, 1);
    this.select(box);
  }

  /**
   * Moves the selection.
   * @param {number} across To the sibling on the left (-1) or the right (1).
   * @param {number} down On the screen: -1 or 1.
   */
  move(across, down) {
    const box = this.selected;
    if (!box) return this.visit(this.zoomed);
    /** @param {Box | null} parent */
    const children = (parent) =>
      (parent ? this.layout.children(parent) : []).filter((b) => b.width);
    let next = box.parent;
    if (across) {
      const siblings = children(box.parent);
      next = siblings[siblings.indexOf(box) + across];
    } else if (down > 0 === this.icicle) {
      [next] = children(box).sort((a, b) => b.width - a.width);
    }
    if (next) this.visit(next);
  }

  /** The zoomed and the selected box and what is in view, for the URL. Places are parts of the whole. */
  get place() {
    const { zoomed, selected, left, right } = this;
    const whole = this.layout.root.width;
    const isFramed = left === zoomed.x && right === zoomed.x + zoomed.width;
    /** @param {Box} box */
    const spot = (box) => `${box.depth}_${(box.x + box.width / 2) / whole}`;
    return {
      zoom: zoomed.parent ? spot(zoomed) : "",
      range: isFramed ? "" : `${left / whole}_${right / whole}`,
      at: selected ? spot(selected) : "",
      scroll: String(Math.round(this.scene().scroll) || ""),
    };
  }

  set place({ zoom = "", range = "", at = "", scroll = "" }) {
    const whole = this.layout.root.width;
    /** @param {string} spot */
    const find = (spot) => {
      const [depth, middle] = spot.split("_").map(Number);
      return this.layout.boxAt(depth, middle * whole);
    };
    const [left, right] = range.split("_").map(Number);
    this.element.scrollTop = 0;
    this.frame(find(zoom));
    if (left >= 0 && left < right) this.setRange(left * whole, (right - left) * whole);
    if (Number(scroll)) this.element.scrollTop = (this.icicle ? 1 : -1) * Number(scroll);
    this.selected = at ? find(at) : null;
    if (this.selected && !Number(scroll)) this.reveal(this.selected, 1);
  }
}
