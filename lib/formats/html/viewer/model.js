// What a state of the viewer stands for. Each part is worked out again only when its inputs change.

import { buildCallTree, nodesThrough } from "./calltree.js";
import { sumByFunction } from "./figures.js";
import { Layout } from "./layout.js";
import { markedName } from "./payload.js";
import { Search } from "./search.js";

/** @import { UrlState } from "../../../draw/web/url-state.js" */
/** @import { Metric, Profile } from "./payload.js" */
/** @import { SampleTools } from "./sample-tools.js" */
/** @import { Samples } from "./samples.js" */

/**
 * Stands in for the metric of a tree that has none.
 * @type {Metric}
 */
const NO_METRIC = {
  name: "",
  label: "samples",
  decimals: 0,
  opens: true,
  self: new Float64Array(1),
  selfBefore: null,
  baseSelf: null,
  baseScale: 1,
  byShares: false,
  unit: "",
  column: 0,
  runs: 1,
  baseRuns: 1,
  outcome: null,
};

/** Stands for an empty name in the URL. */
const NAMELESS = "\t";
const [PROCESS_KIND, THREAD_KIND] = [5, 6];

export class Model {
  /**
   * @param {Profile} profile
   * @param {Samples | null} samples
   * @param {SampleTools | null} tools They are there if the samples are.
   */
  constructor(profile, samples, tools) {
    const { settings, metrics, timeOrdered } = profile;
    this.stored = profile;
    this.samples = samples;
    this.tools = tools;
    this.hasLines = profile.lines.some(Boolean);
    this.sorts = timeOrdered || samples?.length ? ["time", "name", "weight"] : ["name", "weight"];
    const usualSort = timeOrdered || settings.flamechart ? "time" : "name";
    /** @type {UrlState} What holds where the URL says nothing. */
    this.defaults = {
      metric: metrics.find(({ opens }) => opens)?.name ?? "",
      sort: this.sorts.includes(settings.sort) ? settings.sort : usualSort,
      root: settings.inverted ? "top" : "bottom",
      color: settings["diff-color"],
      theme: settings.theme,
      source: profile.sources.size ? "shown" : "hidden",
    };
    /** @type {UrlState} */
    this.state = this.defaults;
    /** @type {Map<string, {inputs: unknown[], value: unknown}>} */
    this.parts = new Map();
  }

  /**
   * @template T
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => T} compute
   */
  part(name, inputs, compute) {
    let part = this.parts.get(name);
    if (!part?.inputs.every((input, i) => input === inputs[i])) {
      this.parts.set(name, (part = { inputs, value: compute() }));
    }
    return /** @type {T} */ (part.value);
  }

  /**
   * How the URL names a function, so that a link outlives the file it was made with.
   * @param {number} frame
   */
  keyOf(frame) {
    return markedName(this.profile, frame) || NAMELESS;
  }

  /**
   * The functions that a part of the state lists, one a line.
   * @param {string} key
   */
  listed(key) {
    const text = this.state[key];
    const { profile } = this;
    const { functionOf, shape } = profile;
    return this.part(key, [text, profile], () =>
      (text ? text.split("\n") : [])
        .map((name) =>
          functionOf.findIndex(
            (_, frame) =>
              frame !== shape.frame[0] && (markedName(profile, frame) || NAMELESS) === name,
          ),
        )
        .filter((func) => func >= 0),
    );
  }

  /** Reversed stacks have no order in time, and nor has a diff. */
  get sort() {
    const { sort, reversed, group } = this.state;
    const isTimeless = reversed || this.compares || (group && !this.samples?.length);
    return !this.sorts.includes(sort) || (isTimeless && sort === "time") ? "name" : sort;
  }

  get showsChart() {
    return this.sort === "time" && Boolean(this.samples?.length) && !this.state.view;
  }

  get selection() {
    const { samples, tools } = this;
    const { label = "", time = "" } = this.state;
    return this.part(
      "selection",
      [label, time],
      () => samples && tools && new tools.Selection(samples, label, time),
    );
  }

  get compares() {
    return Boolean(this.state.compare) && this.selection?.isAll === false;
  }

  /** Two threads have nothing in common for as long as their names are the roots of their stacks. */
  get hidden() {
    const listed = this.listed("hide");
    const hidesRoots = this.compares && Boolean(this.selection?.labels.length);
    const { kinds, functionOf } = this.stored;
    /** @param {number} frame */
    const isRoot = (frame) => kinds[frame] === PROCESS_KIND || kinds[frame] === THREAD_KIND;
    return this.part("hidden", [listed, hidesRoots], () =>
      hidesRoots ? [...listed, ...functionOf.filter((_, frame) => isRoot(frame))] : listed,
    );
  }

  /** The label whose values are the roots: a chart's lanes, or what the user groups by. */
  get group() {
    const { samples, state } = this;
    if (!samples) return null;
    if (this.showsChart) return samples.dimension(samples.threadKey);
    return samples.keys.includes(state.group) ? samples.dimension(state.group) : null;
  }

  get profile() {
    const { stored, group, tools } = this;
    return this.part("profile", [group], () =>
      group && tools ? tools.withGroupFrames(stored, group) : stored,
    );
  }

  /** As it is stored, before any samples are chosen. */
  get metric() {
    const { metrics } = this.stored;
    return metrics.find(({ name }) => name === this.state.metric) ?? metrics[0] ?? NO_METRIC;
  }

  /** For each sample, 1 if Focus keeps it. */
  get inFocus() {
    const { samples, stored, group } = this;
    const focused = this.listed("focus");
    return this.part("inFocus", [focused], () => {
      if (!samples) return new Uint8Array();
      // The frames of a group's values come after the stored ones.
      const firstValue = stored.names.length;
      const functions = focused.filter((func) => func < firstValue);
      const values = focused.filter((func) => func >= firstValue).map((func) => func - firstValue);
      const nodePasses = nodesThrough(stored, functions);
      const setPasses = samples.labelSets.map((_, set) =>
        values.every((value) => group?.ofSet[set] === value),
      );
      const passes = new Uint8Array(samples.count);
      return passes.map((_, i) => (setPasses[samples.sets[i]] ? nodePasses[samples.nodes[i]] : 0));
    });
  }

  get treeRequest() {
    return {
      metric: this.metric,
      hidden: this.hidden,
      focused: this.listed("focus"),
      inTime: this.sort === "time" && !this.samples?.length,
    };
  }

  /**
   * The chart of a part of the chosen time, or null if no chart is on view.
   * @param {number} from
   * @param {number} to
   */
  chartBetween(from, to) {
    const { samples, tools, group, state } = this;
    if (!samples || !tools || !group || !this.showsChart) return null;
    const part = new tools.Selection(samples, state.label ?? "", `${from}_${to}`);
    return tools.buildChart(this.profile, this.treeRequest, part, group);
  }

  /**
   * @param {string} name
   * @param {boolean} asChart
   */
  buildTree(name, asChart) {
    const { profile, metric, selection, group, compares, tools, treeRequest: request } = this;
    return this.part(name, [...Object.values(request), selection, group, compares], () => {
      if (!selection || !tools) return buildCallTree(profile, request);
      if (asChart && group) return tools.buildChart(profile, request, selection, group);
      const chosen = tools.applySelection(profile, metric, selection, group, compares);
      return buildCallTree(chosen.profile, { ...request, metric: chosen.metric });
    });
  }

  /** With every frame and exact weights, which a chart lacks. */
  get exactTree() {
    return this.buildTree("tree", false);
  }

  get tree() {
    return this.showsChart ? this.buildTree("chart", true) : this.exactTree;
  }

  get functions() {
    const { tree } = this;
    return this.part("functions", [tree], () => sumByFunction(tree));
  }

  get search() {
    const { tree } = this;
    const { search = "", case: matchCase } = this.state;
    return this.part(
      "search",
      [tree, search, matchCase],
      () => new Search(tree, search, !!matchCase),
    );
  }

  /**
   * @param {string} name
   * @param {import("./layout.js").LayoutRequest} request
   */
  layout(name, request) {
    const { tree } = this;
    return this.part(name, [tree, ...Object.values(request)], () => new Layout(tree, request));
  }

  /** The layout of the whole profile, with the search's matches. */
  get main() {
    const layout = this.layout("main", { upward: !!this.state.reversed, sort: this.sort });
    const { matched } = this.search;
    this.part("matches", [layout, matched], () => layout.setMatches(matched));
    return layout;
  }
}
