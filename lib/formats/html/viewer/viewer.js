// Keeps the graphs, the table and the URL in step with one state.

import { Steps, readUrlState } from "../../../draw/web/url-state.js";
import { showControls, showMatches, showOrigins, showTrail } from "./controls.js";
import { Details } from "./details.js";
import { byId, keepFocus } from "./dom.js";
import { Graph } from "./graph.js";
import { lookOf } from "./looks.js";
import { showSource } from "./source.js";
import { FunctionTable } from "./table.js";

/** @import { UrlState } from "../../../draw/web/url-state.js" */
/** @import { Subject } from "./details.js" */
/** @import { Box } from "./layout.js" */
/** @import { Model } from "./model.js" */
/** @import { Row } from "./table.js" */

/** What a match's number depends on. */
const NUMBERING = [
  "search",
  "case",
  "metric",
  "reversed",
  "sort",
  "focus",
  "hide",
  "time",
  "label",
  "group",
  "compare",
];

/**
 * @param {Graph} graph
 * @param {Box | null} box
 * @returns {Subject | null}
 */
export function subjectOfBox({ layout, zoomed }, box) {
  if (!box) return null;
  const {
    axis,
    frame: [root],
  } = layout.tree;
  const stack = box
    .path()
    .map(({ frame }) => frame)
    .filter((frame) => frame !== root);
  return {
    frame: box.frame,
    figures: { ...layout.selfOf(box), total: box.total, baseTotal: box.baseTotal },
    stack: layout.upward ? stack.reverse() : stack,
    upward: layout.upward,
    leaf: layout.fromLeaves ? box.path()[1]?.frame : undefined,
    nodes: box.nodes,
    span: axis ? [box.x, box.x + box.width].map((x) => axis.from + x) : undefined,
    zoomed: zoomed.parent && box !== zoomed && box.path().includes(zoomed) ? zoomed : undefined,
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
  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    const { fragment } = model.stored.settings;
    const opening = readUrlState(fragment);
    model.state = { ...model.defaults, ...opening };
    this.steps = new Steps((state) => this.restore(state));
    this.details = new Details(model);
    const { samples, tools } = model;
    this.timeline = tools && samples?.length ? new tools.Timeline(this, samples) : null;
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
          selected: (graph) => {
            this.select(subjectOfBox(graph, graph.selected));
            this.steps.amend(this.urlState);
          },
          scrolled: () => this.steps.amend(this.urlState),
        }),
    );
    this.graph = this.graphs[0];
    showOrigins(this);
    this.restore(opening);
    if (fragment) this.steps.amend(this.urlState);
  }

  get showsTable() {
    return Boolean(this.model.state.view);
  }

  /** The graphs that are on view. */
  get shown() {
    return this.showsTable ? this.graphs.slice(1) : [this.graph];
  }

  /** The graph that commands and saving act on, unless another has the focus. */
  get lastGraph() {
    return this.shown[this.shown.length - 1];
  }

  /** What the arrow keys move in: what has the focus, or else the main thing on view. */
  get active() {
    const focused = [...this.shown, this.timeline].find(
      (part) => part?.element === document.activeElement,
    );
    return focused ?? this.main;
  }

  get main() {
    return this.showsTable ? this.table : this.graph;
  }

  /**
   * How the URL names a part of a graph's place.
   * @param {Graph} graph
   * @param {string} key
   */
  placeKey(graph, key) {
    return graph === this.graph ? key : `${graph.element.id}-${key}`;
  }

  /** @param {UrlState} state */
  restore(state) {
    this.model.state = { ...this.model.defaults, ...state };
    this.show();
    for (const graph of new Set([this.graph, ...this.shown])) {
      const [zoom, range, at, scroll] = Object.keys(graph.place).map(
        (key) => state[this.placeKey(graph, key)],
      );
      graph.place = { zoom, range, at, scroll };
      if (this.shown.includes(graph) && (at || !this.showsTable)) graph.select(graph.selected);
    }
    showTrail(this);
  }

  /**
   * @param {UrlState} changes
   * @param {boolean} [gradual] It is one of many, as while the user types.
   */
  change(changes, gradual = false) {
    const { model } = this;
    const renumbers = NUMBERING.some((each) => each in changes);
    model.state = { ...model.state, ...(renumbers && { match: "" }), ...changes };
    if (!model.compares) model.state.compare = "";
    keepFocus(
      () => this.show(),
      () => this.main.element,
    );
    this.steps.add(this.urlState, gradual ? Object.keys(changes)[0] : "");
  }

  /**
   * @param {string} key
   * @param {string[]} values
   */
  toggleLabels(key, values) {
    const lines = new Set(this.model.selection?.labels.map((label) => label.join("=")));
    const toggled = values.map((value) => `${key}=${value}`);
    const areChosen = toggled.every((line) => lines.has(line));
    for (const line of toggled) {
      if (areChosen) lines.delete(line);
      else lines.add(line);
    }
    this.change({ label: [...lines].join("\n") });
  }

  /** @param {number} direction */
  stepToMatch(direction) {
    const { search, main, state } = this.model;
    if (!search.matched) return;
    const { box, number } = search.find(main, Math.max(0, (Number(state.match) || 0) + direction));
    if (!box) return;
    this.model.state = { ...state, match: String(number) };
    this.graph.visit(box, true);
    showMatches(this);
  }

  /** @param {Subject | null} subject */
  select(subject) {
    this.details.select(subject);
    showSource(this.model, subject?.frame);
  }

  /**
   * @param {Graph} graph
   * @param {boolean} gliding
   */
  moved(graph, gliding) {
    if (graph === this.graph)
      keepFocus(
        () => showTrail(this),
        () => graph.element,
      );
    this.steps.add(this.urlState, gliding ? "glide" : "");
  }

  /** All that is on view, as far as it is not as the page opens. */
  get urlState() {
    const { state, defaults } = this.model;
    const places = this.graphs.flatMap((graph) => {
      const counts = graph === this.graph || this.showsTable;
      return Object.entries(graph.place).map(([key, value]) => [
        this.placeKey(graph, key),
        counts ? value : "",
      ]);
    });
    const entries = Object.entries({ ...state, ...Object.fromEntries(places) });
    return Object.fromEntries(entries.filter(([key, value]) => value !== defaults[key]));
  }

  show() {
    const { model, graph } = this;
    showControls(this);
    model.tools?.showLabels(this);
    this.timeline?.show();
    this.details.hover(null);
    graph.show(model.main, model.state.root === "top");
    if (this.showsTable) this.showFunctions();
    else this.select(subjectOfBox(graph, graph.selected));
    showMatches(this);
    showTrail(this);
  }

  showFunctions() {
    const { model, table } = this;
    table.show(model);
    this.select(subjectOfRow(table.chosen));
    const func = table.chosen?.func ?? -1;
    this.shown.forEach((graph) => {
      const { id } = graph.element;
      const upward = id === "callers";
      graph.show(model.layout(id, { upward, sort: "weight", func }), !upward);
    });
  }
}
