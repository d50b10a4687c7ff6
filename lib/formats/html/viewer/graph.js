// One graph on the page: what it is zoomed to, what is selected, and when it is painted.

import { make } from "./dom.js";
import { Painter, ROW_HEIGHT } from "./paint.js";
import { Scroller } from "./scroller.js";

/** @import { Box, Layout } from "./layout.js" */
/** @import { Scene } from "./paint.js" */

const SMALLEST_RANGE = 1e-12;

/**
 * @typedef {object} GraphHost
 * @property {Scene["look"]} look
 * @property {(graph: Graph, gliding: boolean) => void} moved It was zoomed, or panned.
 * @property {(graph: Graph) => void} selected
 * @property {() => void} scrolled
 */

/**
 * What the user is looking at.
 * @typedef {object} Viewpoint
 * @property {Layout} layout
 * @property {Box} zoomed
 * @property {Box | null} selected
 * @property {number} left
 * @property {number} right
 * @property {number} scroll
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
    /** @type {{wanted: Viewpoint, got: Viewpoint} | null} Of the last change of layout. */
    this.carried = null;

    this.canvas = document.createElement("canvas");
    this.rings = [make("div.ring"), make("div.ring.chosen")];
    this.stage = make("div.stage", this.canvas, ...this.rings);
    this.scroller = new Scroller(element, this.stage, () => {
      this.repaint();
      host.scrolled();
    });
    this.scroller.rows = layout.root.rows;
    new ResizeObserver(() => this.size() === this.paintedSize || this.paint()).observe(element);
  }

  /** @returns {Viewpoint} */
  get viewpoint() {
    const { layout, zoomed, selected, left, right } = this;
    return { layout, zoomed, selected, left, right, scroll: this.scroller.offset };
  }

  /**
   * Where the user last went. A layout may lack that place, as a short range of time often does,
   * and the next one have it again.
   * @returns {Viewpoint}
   */
  get wanted() {
    const now = this.viewpoint;
    if (!this.carried) return now;
    const { wanted, got } = this.carried;
    const isSameZoom = now.zoomed === got.zoomed && now.left === got.left && now.right === got.right;
    if (!isSameZoom || now.selected !== got.selected) return now;
    return Math.abs(now.scroll - got.scroll) < 1 ? wanted : { ...wanted, scroll: now.scroll };
  }

  /** The selected or else the zoomed box, if it is in view. */
  get anchor() {
    return [this.selected, this.zoomed].find((box) => box && this.scroller.shows(box));
  }

  get isMagnified() {
    return this.left !== this.zoomed.x || this.right !== this.zoomed.x + this.zoomed.width;
  }

  /**
   * @param {Layout} layout
   * @param {boolean} icicle
   */
  show(layout, icicle) {
    this.icicle = icicle;
    this.scroller.icicle = icicle;
    this.element.classList.toggle("icicle", icicle);
    if (layout === this.layout) this.fit();
    else this.carryOver(layout);
    this.repaint();
  }

  /**
   * A new layout keeps the zoom, the selection and the scroll, as far as it has them.
   * @param {Layout} layout
   */
  carryOver(layout) {
    const { wanted, anchor } = this;
    const keepsSelectedInView = anchor === this.selected;
    const selected = wanted.selected && layout.follow(wanted.selected, wanted.layout);
    const zoomed = layout.follow(wanted.zoomed, wanted.layout);
    this.layout = layout;
    this.scroller.rows = layout.root.rows;
    this.selected = selected?.isSame ? selected.box : null;
    this.hovered = null;
    this.frame(zoomed.box);
    if (zoomed.isSame) {
      this.magnifyLike(wanted);
      const kept = (keepsSelectedInView && this.selected) || this.zoomed;
      this.scroller.moveTo(wanted.scroll, anchor && kept);
    }
    this.carried = { wanted, got: this.viewpoint };
  }

  /**
   * Shows the same part of the zoomed box. A chart of another time starts out whole.
   * @param {Viewpoint} other
   */
  magnifyLike({ layout, zoomed, left, right }) {
    const isSameTime = layout.tree.axis?.from === this.layout.tree.axis?.from;
    const isWhole = left === zoomed.x && right === zoomed.x + zoomed.width;
    const ratio = this.zoomed.width / zoomed.width;
    if (isWhole || !isSameTime || (layout.tree.axis && ratio !== 1)) return;
    this.setRange(this.zoomed.x + (left - zoomed.x) * ratio, (right - left) * ratio);
  }

  /** @returns {Scene} */
  scene() {
    const { layout, zoomed, left, right, icicle } = this;
    const { clientWidth: width, clientHeight: height } = this.element;
    const scroll = this.scroller.offset;
    return { layout, look: this.host.look, zoomed, left, right, icicle, width, height, scroll };
  }

  /** Takes on the element's height, without losing sight of the box that matters. */
  fit() {
    this.scroller.moveTo(this.scroller.offset, this.anchor);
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
    if (this.size() !== this.paintedSize) this.fit();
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

  /** @param {Box} box */
  frame(box) {
    this.zoomed = box;
    this.left = box.x;
    this.right = box.x + box.width;
    this.scroller.reveal(box, box.rows);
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
   * @param {boolean} [isStep] It counts as a move even if it takes no zoom.
   */
  visit(box, isStep = false) {
    const size = this.right - this.left;
    const isOutside = box.x >= this.right || box.x + box.width <= this.left;
    const zooms = isOutside || box.width < size / 200;
    if (zooms) this.frame(box.path().find((above) => above.width <= box.width * 20) ?? box);
    this.scroller.reveal(box, 1);
    this.selected = box;
    if (zooms || isStep) this.host.moved(this, false);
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
    const { offset, height, largestOffset } = this.scroller;
    const scrollMatters = offset || (largestOffset && (zoomed.parent || selected));
    /** @param {Box} box */
    const spot = (box) => `${box.depth}_${(box.x + box.width / 2) / whole}`;
    return {
      zoom: zoomed.parent ? spot(zoomed) : "",
      range: this.isMagnified ? `${left / whole}_${right / whole}` : "",
      at: selected ? spot(selected) : "",
      scroll: scrollMatters ? `${Math.round(offset)}_${height}` : "",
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
    const [offset, height] = scroll.split("_").map(Number);
    this.carried = null;
    this.scroller.offset = 0;
    this.frame(find(zoom));
    if (left >= 0 && left < right) this.setRange(left * whole, (right - left) * whole);
    this.selected = at ? find(at) : null;
    if (offset >= 0 && height > 0) {
      // The link tells the height that it was made at, and so which box was in view.
      Object.assign(this.scroller, { offset, height });
      this.fit();
    } else if (offset > 0) {
      this.scroller.moveTo(offset, this.selected);
    } else if (this.selected) {
      this.scroller.reveal(this.selected, 1);
    }
  }
}
