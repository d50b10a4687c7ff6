// The table of functions. Only the rows that can be seen are on the page.

import { cssColor } from "../../../draw/web/color.js";
import { fitLabel } from "../../../draw/web/caption.js";
import { hasMoved } from "../../../draw/web/pointer.js";
import { byId, make, makeButton } from "./dom.js";
import { Scale, withSign } from "./figures.js";
import { compareText } from "./layout.js";

/** @import { CallTree } from "./calltree.js" */
/** @import { Figures } from "./figures.js" */
/** @import { Model } from "./model.js" */

const LINE_HEIGHT = 26;
/** On the wide side, which leaves room for what stands beside a name. */
const CHARACTER_WIDTH = 8;
const IDLE_NAME = "[idle]";

/** @typedef {Figures & {func: number}} Row */

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(a: Row, b: Row) => number} compare
 * @property {(row: Row, room: number) => HTMLElement} cell `room` is in characters.
 */

/**
 * @param {string} title
 * @param {(row: Row) => number} value
 * @param {(row: Row) => string[]} words A weight, and a note on it.
 * @param {number} whole The value that fills a cell's bar.
 * @returns {Column}
 */
function numberColumn(title, value, words, whole) {
  return {
    key: title.toLowerCase().replace(" ", "-"),
    title,
    compare: (a, b) => Math.abs(value(b)) - Math.abs(value(a)),
    cell(row) {
      const [weight, note] = words(row);
      const cell = make("div.number", make("span", weight), make("span.muted", note));
      cell.classList.toggle("less", value(row) < 0);
      cell.style.setProperty("--bar", `${Math.abs((100 * value(row)) / whole) || 0}%`);
      return cell;
    },
  };
}

/**
 * @param {CallTree} tree
 * @returns {Column}
 */
function nameColumn(tree) {
  const { names, modules, colors, functionOf } = tree.profile;
  const scale = new Scale(tree);
  const inSeveral = new Set(functionOf.filter((func, frame) => modules[func] !== modules[frame]));
  return {
    key: "name",
    title: "Function",
    compare: (a, b) => compareText(names[a.func], names[b.func]),
    cell({ func }, room) {
      const swatch = make("i");
      swatch.style.background = cssColor(colors[func]);
      const verdict = scale.verdict(func);
      const tag = make(verdict ? `b.${verdict}` : "b", scale.verdictWord(func));
      const name = make("span", fitLabel(names[func], room));
      const module = make(
        "small",
        inSeveral.has(func) ? "" : (modules[func] ?? "").replace(/.*\//, ""),
      );
      return make("div.function", scale.isDiff ? tag : swatch, name, module);
    },
  };
}

/**
 * The first column is the one to sort by at first.
 * @param {CallTree} tree
 */
function columnsFor(tree) {
  const scale = new Scale(tree);
  /** @type {(title: string, key: keyof Figures) => Column} */
  const weight = (title, key) => {
    /** @param {Row} row */
    const words = (row) => [scale.brief(row[key]), scale.share(row[key])];
    return numberColumn(title, (row) => row[key], words, scale.isDiff ? Infinity : scale.whole);
  };
  /** @type {(title: string, key: keyof Figures, base: keyof Figures) => Column} */
  const change = (title, key, base) => {
    /** @param {Row} row */
    const value = (row) => row[key] - scale.before(row[base]);
    /** @param {Row} row */
    const words = (row) => [
      withSign(value(row), scale.brief(value(row))),
      scale.growth(row[key], row[base]),
    ];
    return numberColumn(title, value, words, scale.largerWhole);
  };
  /** @param {Row} row */
  const testedChange = ({ func }) => {
    const found = scale.finding(func);
    return found ? found.value - scale.before(found.base) : 0;
  };
  /** @param {Row} row */
  const testedWords = (row) => {
    const found = scale.finding(row.func);
    const amount = testedChange(row);
    return found
      ? [withSign(amount, scale.brief(amount)), scale.growth(found.value, found.base)]
      : ["", ""];
  };
  // Threads that only slept come after all that did work, as in ../../../view/table.c.
  /** @param {Row} row */
  const rankedSelf = ({ func, self }) =>
    tree.profile.names[func] === IDLE_NAME ? Number.MIN_VALUE : Math.abs(self);
  /** @type {Column} */
  const self = { ...weight("Self", "self"), compare: (a, b) => rankedSelf(b) - rankedSelf(a) };
  const numbers = scale.isDiff
    ? [
        tree.metric.outcome
          ? numberColumn("Finding", testedChange, testedWords, scale.largerWhole)
          : change("Self change", "self", "baseSelf"),
        change("Total change", "total", "baseTotal"),
        self,
      ]
    : [self, weight("Total", "total")];
  return [...numbers, nameColumn(tree)];
}

/**
 * @typedef {object} TableHost
 * @property {(order: string) => void} sort A column's key; a leading "-" turns it around.
 * @property {(row: Row) => void} choose
 * @property {(row: Row | null, pointer: MouseEvent) => void} hover
 */

export class FunctionTable {
  /** @param {TableHost} host */
  constructor(host) {
    this.host = host;
    this.element = byId("table");

    /** @type {Column[]} */
    this.columns = [];

    /** @type {Row[]} */
    this.rows = [];
    /** @type {Row | undefined} */
    this.chosen = undefined;
    /** @type {string | null} */
    this.order = null;
    this.element.onscroll = () => this.fill();
    this.element.onpointerleave = (event) => host.hover(null, event);
    new ResizeObserver(() => this.fill()).observe(this.element);
  }

  /**
   * Shows the functions that match the search. If none of them is chosen, the first is.
   * @param {Model} model
   */
  show(model) {
    const { order = "" } = model.state;
    const { matched } = model.search;
    const [func] = model.listed("function");
    const columns = (this.columns = columnsFor(model.tree));
    const sorted = columns.find(({ key }) => order.replace(/^-/, "") === key) ?? columns[0];
    const direction = order.startsWith("-") ? -1 : 1;
    const byName = columns[columns.length - 1].compare;
    this.rows = model.functions
      .sort((a, b) => direction * sorted.compare(a, b) || b.total - a.total || byName(a, b))
      .filter((row) => !matched || matched[row.func]);

    const headings = columns.map((column) => {
      const turned = column === sorted && direction > 0;
      const sort = () => this.host.sort((turned ? "-" : "") + column.key);
      const heading = make("div", makeButton("Sort by this column", sort, column.title));
      heading.role = "columnheader";
      const ascends = direction > 0 === (column.key === "name");
      if (column === sorted) heading.ariaSort = ascends ? "ascending" : "descending";
      return heading;
    });
    byId("headings").replaceChildren(...headings);
    byId("rows").style.height = `${this.rows.length * LINE_HEIGHT}px`;

    this.chosen = this.rows.find((row) => row.func === func) ?? this.rows[0];
    if (order === (this.order ?? order)) this.revealChosen();
    else this.element.scrollTop = 0;
    this.order = order;
    this.fill();
  }

  revealChosen() {
    const top = this.rows.findIndex((row) => row === this.chosen) * LINE_HEIGHT;
    const least = top + LINE_HEIGHT + byId("headings").offsetHeight - this.element.clientHeight;
    this.element.scrollTop = Math.min(top, Math.max(least, this.element.scrollTop));
  }

  fill() {
    const first = Math.floor(this.element.scrollTop / LINE_HEIGHT);
    const count = Math.ceil(this.element.clientHeight / LINE_HEIGHT) + 1;
    const room = Math.floor(
      (byId("headings").lastElementChild?.clientWidth ?? 0) / CHARACTER_WIDTH,
    );
    const lines = this.rows.slice(first, first + count).map((row) => {
      const cells = this.columns.map(({ cell }) =>
        Object.assign(cell(row, room), { role: "gridcell" }),
      );
      const line = make("div.line", ...cells);
      line.role = "row";
      line.ariaSelected = String(row === this.chosen);
      line.onclick = () => this.host.choose(row);
      line.onpointermove = (event) => hasMoved(event) && this.host.hover(row, event);
      return line;
    });
    byId("rows").style.paddingTop = `${first * LINE_HEIGHT}px`;
    byId("rows").replaceChildren(...lines);
  }

  /** @param {number} down */
  move(down) {
    const next = this.rows[this.rows.findIndex((row) => row === this.chosen) + down];
    if (next) this.host.choose(next);
  }
}
