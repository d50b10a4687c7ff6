// Draws the visible part of a layout on a canvas.

import { timeTicks } from "../../../draw/web/axis.js";
import { cssColor, mixColors } from "../../../draw/web/color.js";
import { fitPixels, textWidth } from "../../../draw/web/caption.js";
import { OUT_OF_REACH } from "./layout.js";

/** @import { Box, Layout } from "./layout.js" */

export const ROW_HEIGHT = 20;
const NARROWEST_BOX = 1.5;
const NARROWEST_ROUNDED = 12;
const NARROWEST_LABEL = 26;
const PADDING = 5;
export const TICK_PIXELS = 90;
const INK = "#1c1917";

/**
 * @typedef {object} Look
 * @property {number} color
 * @property {string} [sign] Stands before the label.
 * @property {number} [slant] Of hatching: 1 or -1.
 */

/**
 * Lengths are in CSS pixels, but `left` and `right` are places in the layout.
 * @typedef {object} Scene
 * @property {Layout} layout
 * @property {(layout: Layout, box: Box) => Look} look
 * @property {Box} zoomed
 * @property {number} left
 * @property {number} right
 * @property {number} width
 * @property {number} height
 * @property {number} scroll From the root's edge.
 * @property {boolean} icicle
 */

/** Slivers that are drawn as one. */
class Block {
  /** @param {Box} first */
  constructor(first) {
    this.widest = first;
    this.x = first.x;
    this.width = 0;
    this.area = 0;
    this.rows = 0;
    this.reach = OUT_OF_REACH;
  }

  /**
   * @param {Box} sliver
   * @param {number} reach
   */
  add(sliver, reach) {
    if (sliver.width > this.widest.width) this.widest = sliver;
    this.width += sliver.width;
    this.area += sliver.area;
    this.rows = Math.max(this.rows, sliver.rows);
    this.reach = Math.min(this.reach, reach);
  }
}

/** The page's colours, which the style sheet puts on the body. */
export function pageColors() {
  const style = getComputedStyle(document.body);
  /** @param {string} color */
  const parse = (color) =>
    (color.match(/\d+/g) ?? []).slice(0, 3).reduce((rgb, part) => rgb * 256 + Number(part), 0);
  return {
    font: `12px ${style.fontFamily}`,
    paper: parse(style.backgroundColor),
    faded: parse(style.outlineColor),
    text: style.color,
    accent: style.accentColor,
  };
}

/**
 * Sizes and clears a canvas, and gives a pen that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {{width: number, height: number}} size
 * @param {number} density Device pixels in one CSS pixel.
 */
export function freshPen(canvas, size, density) {
  const width = Math.round(size.width * density);
  const height = Math.round(size.height * density);
  // Setting a size, even the same one, makes a new bitmap.
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const { paper, font } = pageColors();
  pen.setTransform(density, 0, 0, density, 0, 0);
  pen.fillStyle = cssColor(paper);
  pen.fillRect(0, 0, size.width + 1, size.height + 1);
  pen.font = font;
  pen.textBaseline = "middle";
  return pen;
}

export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   * @param {number} density Device pixels in one CSS pixel.
   */
  constructor(canvas, scene, density) {
    this.pen = freshPen(canvas, scene, density);
    this.scene = scene;
    this.density = density;
    this.zoom = scene.width / (scene.right - scene.left);
    this.page = pageColors();
    this.ancestors = new Set(scene.zoomed.parent?.path());
  }

  paint() {
    const { scene } = this;
    const { axis } = scene.layout.tree;
    if (axis) this.paintAxis(axis.from);
    const waiting = scene.layout.root.width ? [scene.layout.root] : [];
    for (let box; (box = waiting.pop());) {
      const farEdge = (box.depth + 1) * ROW_HEIGHT - scene.scroll;
      if (farEdge > 0 && farEdge < scene.height + ROW_HEIGHT && (box.parent || !axis))
        this.paintBox(box);
      if (farEdge < scene.height) this.sortOut(scene.layout.children(box), waiting);
    }
    if (axis) this.paintTimes(axis.from);
  }

  /** @param {number} from */
  ticks(from) {
    const { left, right, width } = this.scene;
    return timeTicks(from + left, from + right, width / TICK_PIXELS);
  }

  /** @param {number} from */
  paintAxis(from) {
    const { pen, scene } = this;
    pen.fillStyle = cssColor(this.page.faded);
    for (const { across } of this.ticks(from))
      pen.fillRect(Math.round(across * scene.width), 0, 1, scene.height);
  }

  /**
   * The times take the root's row, and stay there when the chart is scrolled.
   * @param {number} from
   */
  paintTimes(from) {
    const { pen, scene } = this;
    const top = scene.icicle ? 0 : scene.height - ROW_HEIGHT + 1;
    pen.fillStyle = cssColor(this.page.paper);
    pen.fillRect(0, top, scene.width, ROW_HEIGHT - 1);
    pen.fillStyle = this.page.text;
    for (const { across, label } of this.ticks(from)) {
      pen.fillRect(Math.round(across * scene.width), top, 1, ROW_HEIGHT - 1);
      pen.fillText(label, across * scene.width + PADDING, top + ROW_HEIGHT / 2);
    }
  }

  /**
   * Adds the boxes that can be seen to `waiting`, and paints the slivers among them.
   * @param {Box[]} siblings
   * @param {Box[]} waiting
   */
  sortOut(siblings, waiting) {
    const { layout, left, right } = this.scene;
    const pixel = 1 / this.zoom;
    /** @type {Block | null} */
    let block = null;
    for (const box of siblings) {
      if (box.x >= right) break;
      if (box.x + box.width <= left || !box.width) continue;
      if (box.width >= NARROWEST_BOX * pixel) {
        waiting.push(box);
        continue;
      }
      if (block && box.x - block.x >= pixel) {
        this.paintBlock(block);
        block = null;
      }
      (block ??= new Block(box)).add(box, layout.reachOf(box));
    }
    if (block) this.paintBlock(block);
  }

  /**
   * Where something stands on the canvas, on whole device pixels.
   * @param {{x: number, width: number}} span
   * @param {number} depth
   * @param {number} rows
   * @returns {[number, number, number, number]}
   */
  rectangle(span, depth, rows) {
    const { left, width, height, scroll, icicle } = this.scene;
    /** @param {number} length */
    const snap = (length) => Math.round(length * this.density) / this.density;
    const x = snap(Math.max(0, (span.x - left) * this.zoom));
    const end = snap(Math.min(width, (span.x + span.width - left) * this.zoom));
    const near = depth * ROW_HEIGHT - scroll;
    const size = rows * ROW_HEIGHT - 1;
    const y = snap(icicle ? near : height - near - size);
    return [x, y, Math.max(end - x, 1 / this.density), snap(size)];
  }

  /**
   * What a search does not match fades into the page.
   * @param {Box} box
   * @param {number} color
   */
  shade(box, color) {
    const { layout } = this.scene;
    if (layout.reach && layout.reachOf(box)) return mixColors(this.page.faded, color, 0.1);
    return this.ancestors.has(box) ? mixColors(this.page.paper, color, 0.35) : color;
  }

  /**
   * A block is solid for as many rows as its stacks have on average, and faint up to the deepest.
   * @param {Block} block
   */
  paintBlock(block) {
    const { pen, scene } = this;
    const { depth } = block.widest;
    const color = scene.layout.reach
      ? this.page.faded
      : scene.look(scene.layout, block.widest).color;
    pen.fillStyle = cssColor(color);
    pen.globalAlpha = 0.2;
    pen.fillRect(...this.rectangle(block, depth, block.rows));
    pen.globalAlpha = 0.7;
    pen.fillRect(...this.rectangle(block, depth, Math.round(block.area / block.width)));
    pen.globalAlpha = 1;
    if (block.reach === OUT_OF_REACH) return;
    pen.fillStyle = this.page.accent;
    pen.fillRect(...this.rectangle(block, depth + block.reach, 1));
  }

  /** @param {Box} box */
  paintBox(box) {
    const { pen, scene } = this;
    const { color, sign = "", slant } = scene.look(scene.layout, box);
    const fill = this.shade(box, color);
    const [x, y, room, height] = this.rectangle(box, box.depth, 1);
    const width = room > 4 ? room - 1 : room;
    pen.fillStyle = cssColor(fill);
    if (width < NARROWEST_ROUNDED) return pen.fillRect(x, y, width, height);
    pen.beginPath();
    pen.roundRect(x, y, width, height, 2.5);
    pen.fill();
    if (slant) this.hatch(x, y, width, slant);
    if (width < NARROWEST_LABEL) return;

    const name = scene.layout.tree.profile.names[box.frame];
    const sample = name.slice(0, 200);
    const space = width - 2 * PADDING;
    const spaceForName = sign ? space - pen.measureText(sign).width : space;
    const columns = Math.floor((spaceForName / pen.measureText(sample).width) * textWidth(sample));
    pen.fillStyle = fill === color ? INK : this.page.text;
    const label = fitPixels(
      name,
      columns || 0,
      spaceForName,
      (text) => pen.measureText(text).width,
    );
    pen.fillText(sign + label, x + PADDING, y + height / 2 + 0.5, space);
  }

  /**
   * Hatches the present path.
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} slant
   */
  hatch(x, y, width, slant) {
    const { pen } = this;
    pen.save();
    pen.clip();
    pen.beginPath();
    for (let at = x - ROW_HEIGHT; at < x + width + ROW_HEIGHT; at += 7) {
      pen.moveTo(at, y + ROW_HEIGHT);
      pen.lineTo(at + slant * ROW_HEIGHT, y);
    }
    pen.strokeStyle = "#fff7";
    pen.lineWidth = 1.5;
    pen.stroke();
    pen.restore();
  }
}
