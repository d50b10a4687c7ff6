// Keeps the graphs, the table and the URL in step with one state.

import { readUrlState, watchUrlState, writeUrlState } from "../../../draw/web/url-state.js";
import { showControls, showTrail } from "./controls.js";
import { Details } from "./details.js";
import { byId } from "./dom.js";
import { Scale } from "./figures.js";
import { Graph } from "./graph.js";
import { lookOf } from "./looks.js";
import { Model } from "./model.js";
import { FunctionTable } from "./table.js";

/** @import { UrlState } from "../../../draw/web/url-state.js" */
/** @import { Subject } from "./details.js" */
/** @import { Box } from "./layout.js" */
/** @import { Profile } from "./payload.js" */
/** @import { Row } from "./table.js" */

/** Browsers limit how often history may be rewritten. */
const SETTLE_MS = 250;

/**
 * @param {Graph} graph
 * @param {Box | null} box
 * @returns {Subject | null}
 */
export function subjectOfBox({ layout, zoomed }, box) {
  if (!box) return null;
  const root = layout.tree.frame[0];
  const stack = box
    .path()
    .map(({ frame }) => frame)
    .filter((frame) => frame !== root);
  return {
    frame: box.frame,
    figures: { ...layout.selfOf(box), total: box.total, baseTotal: box.baseTotal },
    stack: layout.upward ? stack.reverse() : stack,
    upward: layout.upward,
    zoomed: zoomed.parent && box.depth > zoomed.depth ? zoomed : undefined,
  };
}

/**
 * @param {Row | null | undefined} row
 * @returns {Subject | null}
 */
function subjectOfRow(row) {
  return row ? { frame: row.func, figures: row, stack: [row.func] } : null;
}

export class Viewer {
  /** @param {Profile} profile */
  constructor(profile) {
    const model = (this.model = new Model(profile));
    const opening = readUrlState();
    model.state = { ...model.defaults, ...opening };
    this.settling = 0;
    this.series = "";
    this.details = new Details(profile, () => new Scale(model.tree));
    this.table = new FunctionTable({
      sort: (order) => this.change({ order }),
      choose: (row) => this.change({ function: model.keyOf(row.func) }, true),
      hover: (row, pointer) => this.details.hover(subjectOfRow(row), pointer),
    });
    this.graphs = ["graph", "callers", "callees"].map(
      (id) =>
        new Graph(byId(id), model.main, {
          look: (layout, box) => lookOf(layout, box, model.state.color === "self"),
          moved: (graph, gliding) => this.moved(graph, gliding),
          selected: (graph) => this.details.select(subjectOfBox(graph, graph.selected)),
        }),
    );
    this.graph = this.graphs[0];
    this.restore(opening);
    watchUrlState((state) => this.restore(state));
  }

  get showsTable() {
    return Boolean(this.model.state.view);
  }

  /** The graphs that are on view. */
  get shown() {
    return this.showsTable ? this.graphs.slice(1) : [this.graph];
  }

  /** What the arrow keys move in: the graph that has the focus, or else the main thing on view. */
  get active() {
    const focused = this.shown.find(({ element }) => element === document.activeElement);
    return focused ?? (this.showsTable ? this.table : this.graph);
  }

  /** @param {UrlState} state */
  restore(state) {
    clearTimeout(this.settling);
    this.series = "";
    this.model.state = { ...this.model.defaults, ...state };
    this.show();
    this.graph.place = { zoom: state.zoom, range: state.range };
    showTrail(this);
  }

  /**
   * @param {UrlState} changes
   * @param {boolean} [gradual] It is one of many, as while the user types.
   */
  change(changes, gradual = false) {
    this.model.state = { ...this.model.state, ...changes };
    this.show();
    this.record(gradual ? Object.keys(changes)[0] : "");
  }

  /**
   * @param {Graph} graph
   * @param {boolean} gliding
   */
  moved(graph, gliding) {
    if (graph !== this.graph) return;
    showTrail(this);
    this.record(gliding ? "range" : "");
  }

  /** @param {string} series Changes of one series in a row make one step of history. */
  record(series) {
    const { state, defaults } = this.model;
    const entries = Object.entries({ ...state, ...this.graph.place });
    const unusual = Object.fromEntries(entries.filter(([key, value]) => value !== defaults[key]));
    const continues = series && series === this.series;
    this.series = series;
    clearTimeout(this.settling);
    if (continues) this.settling = setTimeout(writeUrlState, SETTLE_MS, unusual, true);
    else writeUrlState(unusual);
  }

  show() {
    const { model, graph } = this;
    showControls(this);
    this.details.hover(null);
    graph.show(model.main, model.state.root === "top");
    if (this.showsTable) this.showFunctions();
    else graph.select(graph.selected);
    showTrail(this);
  }

  showFunctions() {
    const { model, table } = this;
    table.show(model);
    this.details.select(subjectOfRow(table.chosen));
    const func = table.chosen?.func ?? -1;
    this.shown.forEach((graph) => {
      const { id } = graph.element;
      const upward = id === "callers";
      graph.show(model.layout(id, { upward, sort: "weight", func }), !upward);
    });
  }
}
