// What a state of the viewer stands for. Each part is worked out again only when its inputs change.

import { buildCallTree } from "./calltree.js";
import { sumByFunction } from "./figures.js";
import { Layout } from "./layout.js";
import { markedName } from "./payload.js";
import { Search } from "./search.js";

/** @import { UrlState } from "../../../draw/web/url-state.js" */
/** @import { Metric, Profile } from "./payload.js" */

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
  verdicts: null,
};

export class Model {
  /** @param {Profile} profile */
  constructor(profile) {
    const { settings, metrics, timeOrdered } = profile;
    this.profile = profile;
    this.sorts = timeOrdered ? ["time", "name", "weight"] : ["name", "weight"];
    /** @type {UrlState} What holds where the URL says nothing. */
    this.defaults = {
      metric: metrics.find(({ opens }) => opens)?.name ?? "",
      sort: this.sorts.includes(settings.sort) ? settings.sort : this.sorts[0],
      root: settings.inverted ? "top" : "bottom",
      color: settings["diff-color"],
      theme: settings.theme,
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
    return markedName(this.profile, frame) || "\t";
  }

  /**
   * The functions that a part of the state lists, one a line.
   * @param {string} key
   */
  listed(key) {
    const text = this.state[key];
    const { functionOf } = this.profile;
    return this.part(key, [text], () =>
      (text ? text.split("\n") : [])
        .map((name) =>
          functionOf.subarray(0, -1).findIndex((_, frame) => this.keyOf(frame) === name),
        )
        .filter((func) => func >= 0),
    );
  }

  /** Reversed stacks have no order in time. */
  get sort() {
    const { sort, reversed } = this.state;
    return !this.sorts.includes(sort) || (reversed && sort === "time") ? "name" : sort;
  }

  get tree() {
    const { profile, state } = this;
    const metric = profile.metrics.find(({ name }) => name === state.metric) ?? profile.metrics[0];
    const request = {
      metric: metric ?? NO_METRIC,
      hidden: this.listed("hide"),
      focused: this.listed("focus"),
      inTime: this.sort === "time",
    };
    return this.part("tree", Object.values(request), () => buildCallTree(profile, request));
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
