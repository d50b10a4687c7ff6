// The timeline above the graph: weight over time, in one strip, in lanes or as a heat map.

import { formatTime } from "../../../draw/web/axis.js";
import { fitPixels } from "../../../draw/web/caption.js";
import { cssColor, mixColors } from "../../../draw/web/color.js";
import { binSamples } from "./bins.js";
import { axisTicks, formatRange } from "./clock.js";
import { byId } from "./dom.js";
import { Scale } from "./figures.js";
import { binLevels, growthFor } from "./levels.js";
import { TICK_PIXELS, freshPen, pageColors } from "./paint.js";
import { roundingInWords } from "./summary.js";
import { followTimeline } from "./timeline-gestures.js";

/** @import { Lane } from "./bins.js" */
/** @import { Samples } from "./samples.js" */
/** @import { Viewer } from "./viewer.js" */

const [STRIP_HEIGHT, LANE_HEIGHT, AXIS_HEIGHT] = [44, 18, 18];
const [HEAT_HEIGHT, LEAST_HEAT_ROW_HEIGHT, HEAT_GUTTER] = [150, 3, 56];
/** A short window gets fewer rows, and not thinner ones. */
const HEAT_ROW_COUNTS = [50, 25, 20, 10, 5];
const HEAT_PART_OF_WINDOW = 0.22;
/** In a shorter window, the plain strip starts out folded away. */
const SHORT_WINDOW = 480;
const [CELL_PIXELS, SAMPLES_A_CELL, LEAST_CELLS] = [3, 5, 20];
const [WARM, HOT] = [0xf7923a, 0xc21f0e];

/**
 * How time lies on the canvas.
 * @typedef {object} Grid
 * @property {number} gutter The room for names, on the left.
 * @property {number} width Without that.
 * @property {number} length The time across it.
 * @property {number} cell The time in one cell.
 * @property {number} period In a heat map, the time in one column; else 0.
 * @property {number} rows In a heat map, the cells in one column.
 * @property {number} rowHeight
 */

/**
 * A column of the heat map is a second, unless that would make too few or too many.
 * @param {number} length
 * @param {number} width
 */
function heatPeriod(length, width) {
  let period = 1e9;
  while (length / period < 3 && period > 1e3) period /= 10;
  while (length / period > width / 2) period *= 10;
  return period;
}

export class Timeline {
  /**
   * @param {Viewer} viewer
   * @param {Samples} samples
   */
  constructor(viewer, samples) {
    this.viewer = viewer;
    this.samples = samples;
    this.element = byId("strips");
    this.canvas = this.element.appendChild(document.createElement("canvas"));
    this.axis = /** @type {HTMLCanvasElement} */ (byId("axis"));
    /** @type {Grid} */
    this.grid = { gutter: 0, width: 1, length: 1, cell: 1, period: 0, rows: 1, rowHeight: 1 };
    /** @type {Lane[]} */
    this.lanes = [];
    const rounding = roundingInWords(viewer.model);
    byId("coarse").textContent = rounding && `Times are ${rounding}`;
    followTimeline(this);
    new ResizeObserver(() => this.show()).observe(this.element);
  }

  get isOpen() {
    const { timeline, heat } = this.viewer.model.state;
    if (timeline) return timeline === "open";
    return Boolean(heat || this.key) || innerHeight >= SHORT_WINDOW;
  }

  /** The key that it is split by, or "". */
  get key() {
    const { lanes, heat } = this.viewer.model.state;
    return !heat && this.samples.keys.includes(lanes) ? lanes : "";
  }

  /** @returns {Grid} */
  measure() {
    const { length, count, step, longest } = this.samples;
    const room = Math.max(this.element.clientWidth, 2 * HEAT_GUTTER);
    if (this.viewer.model.state.heat) {
      const period = heatPeriod(length, room - HEAT_GUTTER);
      const whole = Math.ceil(length / period) * period;
      const height = Math.min(HEAT_HEIGHT, innerHeight * HEAT_PART_OF_WINDOW);
      const rows = HEAT_ROW_COUNTS.find((each) => each * LEAST_HEAT_ROW_HEIGHT <= height) ?? 1;
      return {
        gutter: HEAT_GUTTER,
        width: room - HEAT_GUTTER,
        length: whole,
        cell: period / rows,
        period,
        rows,
        rowHeight: Math.floor(height / rows),
      };
    }
    const gutter = this.key ? Math.round(Math.min(170, room / 3)) : 0;
    const filled = longest ? Infinity : Math.max(LEAST_CELLS, count / SAMPLES_A_CELL);
    const cell = Math.ceil(length / Math.min((room - gutter) / CELL_PIXELS, filled) / step) * step;
    const rowHeight = this.key ? LANE_HEIGHT : STRIP_HEIGHT;
    return { gutter, width: room - gutter, length, cell, period: 0, rows: 1, rowHeight };
  }

  show() {
    const { model } = this.viewer;
    const { selection, metric, inFocus } = model;
    byId("timeline").hidden = !this.isOpen;
    if (!selection || !this.isOpen) return;
    const { key, samples } = this;
    this.grid = this.measure();
    const { gutter, width, cell, period, rows, rowHeight } = this.grid;
    const inputs = [metric, model.state.label, inFocus, key, cell];
    const { lanes, peak } = model.part("bins", inputs, () => {
      this.showHint();
      const passes = selection.passing(key);
      const growth = growthFor(model.stored.metrics, metric);
      const weights = samples.values[(growth ?? metric).column].map(
        (weight, i) => weight * inFocus[i] * passes[samples.sets[i]],
      );
      const bin = growth ? binLevels : binSamples;
      return bin(samples, weights, samples.dimension(key), cell);
    });
    this.lanes = lanes;
    const height = rowHeight * (key ? Math.max(1, lanes.length) : rows);
    this.element.classList.toggle("in-lanes", Boolean(key));
    this.canvas.style.height = `${height}px`;
    const pen = freshPen(this.canvas, { width: gutter + width, height }, devicePixelRatio);
    lanes.forEach((lane, row) => {
      const chosen = selection.labels.filter(([each]) => each === key).map(([, value]) => value);
      const isChosen = !chosen.length || chosen.some((value) => lane.values.includes(value));
      /** @param {number} at */
      const isLit = (at) =>
        isChosen && (at + 1) * cell > selection.from && at * cell < selection.to;
      if (period) this.paintHeat(pen, lane, peak, isLit);
      else this.paintStrip(pen, lane, row, peak, isLit);
    });
    if (selection.hasRange && !period) this.paintRange(pen, selection.from, selection.to, height);
    this.paintAxis();
  }

  /** @param {number} time */
  xOf(time) {
    return this.grid.gutter + (time / this.grid.length) * this.grid.width;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Lane} lane
   * @param {number} row
   * @param {number} peak
   * @param {(cell: number) => boolean} isLit
   */
  paintStrip(pen, { cells, title }, row, peak, isLit) {
    const { gutter, width, cell, rowHeight: height } = this.grid;
    const { paper, faded, text } = pageColors();
    const bottom = (row + 1) * height - 1;
    const colors = [mixColors(paper, 0x8a8680, 0.4), WARM].map(cssColor);
    pen.fillStyle = cssColor(faded);
    pen.fillRect(0, bottom, gutter + width, 1);
    cells.forEach((weight, at) => {
      if (!weight) return;
      const [left, right] = [at, at + 1].map((edge) => Math.round(this.xOf(edge * cell)));
      pen.fillStyle = colors[Number(isLit(at))];
      pen.fillRect(left, bottom, right - left, -Math.ceil(((height - 3) * weight) / peak));
    });
    pen.fillStyle = text;
    const label = fitPixels(title, gutter, gutter - 8, (part) => pen.measureText(part).width);
    pen.fillText(label, 0, bottom - height / 2 + 1);
  }

  /**
   * Time runs up each column, so that what recurs lines up across them.
   * @param {CanvasRenderingContext2D} pen
   * @param {Lane} lane
   * @param {number} peak
   * @param {(cell: number) => boolean} isLit
   */
  paintHeat(pen, { cells }, peak, isLit) {
    const { period, rows, rowHeight } = this.grid;
    const { paper, faded, text } = pageColors();
    cells.forEach((weight, at) => {
      const column = Math.floor(at / rows);
      const [left, right] = [column, column + 1].map((edge) => Math.round(this.xOf(edge * period)));
      // Squared, as most cells of a busy program are near the peak.
      const heat = 2 * (weight / (peak || 1)) ** 2;
      const color = heat < 1 ? mixColors(faded, WARM, heat) : mixColors(WARM, HOT, heat - 1);
      pen.fillStyle = cssColor(mixColors(paper, color, isLit(at) ? 1 : 0.25));
      const top = (rows - 1 - (at % rows)) * rowHeight;
      pen.fillRect(left, top, right - left - Number(right - left > 6), rowHeight);
    });
    pen.fillStyle = text;
    for (const part of [0, 0.5, 1]) {
      const y = 7 + (1 - part) * (rows * rowHeight - 14);
      pen.fillText(`+${formatTime(part * period, period / 10)}`, 0, y);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} from
   * @param {number} to
   * @param {number} height
   */
  paintRange(pen, from, to, height) {
    const [left, right] = [from, to].map((time) => Math.round(this.xOf(time)));
    pen.fillStyle = pageColors().accent;
    pen.fillRect(left, 0, 1, height);
    pen.fillRect(Math.max(left, right - 1), 0, 1, height);
    pen.globalAlpha = 0.08;
    pen.fillRect(left, 0, right - left, height);
    pen.globalAlpha = 1;
  }

  paintAxis() {
    const { gutter, width, length } = this.grid;
    this.axis.style.width = `${gutter + width}px`;
    const pen = freshPen(
      this.axis,
      { width: gutter + width, height: AXIS_HEIGHT },
      devicePixelRatio,
    );
    pen.fillStyle = getComputedStyle(this.axis).color;
    for (const { across, label } of axisTicks(this.samples, length, width / TICK_PIXELS)) {
      pen.fillRect(Math.round(gutter + across * width), 0, 1, 12);
      pen.fillText(label, gutter + across * width + 4, AXIS_HEIGHT / 2);
    }
  }

  /**
   * The stretch of time under a pointer: a heat map's cell, or else an instant.
   * @param {MouseEvent} pointer
   */
  timeUnder({ clientX, clientY }) {
    const { gutter, width, length, period, cell, rows, rowHeight } = this.grid;
    const { left, bottom } = this.canvas.getBoundingClientRect();
    const time = Math.max(0, Math.min(1, (clientX - left - gutter) / width)) * length;
    const unit = 10 ** Math.max(0, Math.floor(Math.log10(length / width)));
    if (!period) return [0, 0].fill(time === length ? length : Math.round(time / unit) * unit);
    const row = Math.max(0, Math.min(rows - 1, Math.floor((bottom - clientY) / rowHeight)));
    const start = Math.floor(Math.min(time, length - 1) / period) * period + row * cell;
    return [start, start + cell];
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  choose(from, to) {
    const isAll = from <= 0 && to >= this.samples.length;
    this.viewer.change(
      { time: from < to && !isAll ? `${Math.round(from)}_${Math.round(to)}` : "" },
      true,
    );
  }

  /**
   * Moves the range, for the arrow keys. Without one, it starts with the first tenth.
   * @param {number} across By its own length: -1, 0 or 1.
   * @param {number} down 1 halves it, and -1 doubles it.
   */
  move(across, down) {
    const { selection } = this.viewer.model;
    const { length } = this.samples;
    if (!selection?.hasRange) return this.choose(0, length / 10);
    const size = selection.to - selection.from;
    const wanted = Math.min(length, Math.max(2, size / 2 ** down));
    const from = Math.max(
      0,
      Math.min(length - wanted, selection.from + across * size + (size - wanted) / 2),
    );
    this.choose(from, from + wanted);
  }

  /** @param {MouseEvent} pointer */
  laneUnder({ offsetY }) {
    return this.lanes.at(this.key ? Math.floor(offsetY / LANE_HEIGHT) : 0);
  }

  showHint() {
    const { stored, metric } = this.viewer.model;
    const subject = growthFor(stored.metrics, metric) ? "Live bytes. " : "";
    byId("time-hint").textContent = `${subject}Drag to choose a time`;
  }

  /**
   * Says the time and the weight of the cell under a pointer.
   * @param {MouseEvent} pointer
   */
  readOut(pointer) {
    const { cell } = this.grid;
    const [from, to] = this.timeUnder(pointer);
    const at = Math.floor((from + to) / 2 / cell);
    const weight = Math.round(this.laneUnder(pointer)?.cells[at] ?? 0);
    const range = formatRange(this.samples, [at * cell, (at + 1) * cell], cell);
    const words = new Scale(this.viewer.model.tree).weight(weight);
    byId("time-hint").textContent = `${range}: ${words}`;
  }

  /**
   * A lane's name chooses its label, and a heat map's cell its time. Elsewhere the range is undone.
   * @param {MouseEvent} pointer
   */
  click(pointer) {
    const { viewer, key, grid } = this;
    const isOnNames = pointer.offsetX < grid.gutter;
    if (key && isOnNames) return viewer.toggleLabels(key, this.laneUnder(pointer)?.values ?? []);
    const time = this.timeUnder(pointer).map(Math.round).join("_");
    const choosesCell = grid.period && !isOnNames && time !== viewer.model.state.time;
    viewer.change({ time: choosesCell ? time : "" });
  }
}
