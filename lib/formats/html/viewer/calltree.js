// The tree behind every view: one metric, after hiding and focusing, with frames merged by name.

/** @import { Profile, Metric } from "./payload.js" */

/**
 * Signed weights per node.
 * @typedef {object} Weights
 * @property {Float64Array} value
 * @property {Float64Array | null} base The raw "before" side of a diff.
 * @property {Float64Array | null} change In a diff, with none for what is within noise.
 */

/**
 * Nodes in pre-order, the root first.
 * @typedef {object} Shape
 * @property {Int32Array} parent
 * @property {Int32Array} end The node after the last descendant.
 * @property {Int32Array} frame
 */

/**
 * @typedef {object} TreeRequest
 * @property {Metric} metric
 * @property {number[]} hidden Functions to splice out.
 * @property {number[]} focused Functions that a stack must pass through.
 * @property {boolean} inTime Whether calls stay apart and in order.
 */

export class CallTree {
  /**
   * @param {Profile} profile
   * @param {Metric} metric
   * @param {Shape} shape
   * @param {Weights} own
   */
  constructor(profile, metric, shape, own) {
    this.profile = profile;
    this.metric = metric;
    this.parent = shape.parent;
    this.end = shape.end;
    this.frame = shape.frame;
    this.count = own.value.length;
    const width = selfWidths(own, metric.baseScale, profile.settings["width-from"]);
    const sums = mapWeights(own, (column) => sumUp(column, this.parent));
    this.self = { ...own, width };
    this.total = { ...sums, width: width === own.value ? sums.value : sumUp(width, this.parent) };
    /** @type {Float64Array | null} Where each call starts, in time order. */
    this.start = null;
    /** @type {{from: number, stride: number} | null} Of a flame chart, whose widths are times. */
    this.axis = null;
    /** @type {CallTree} The tree that has all the frames which this one merges. */
    this.unmerged = this;
    /** @type {Int32Array | null} For each of that tree's nodes, the one here that holds it. */
    this.holder = null;
    /** @type {Set<number>} The functions that were spliced out. */
    this.hidden = new Set();
  }

  /** @param {number} node */
  functionAt(node) {
    return this.profile.functionOf[this.frame[node]];
  }

  /**
   * The nodes of the wanted functions that have no such node above them.
   * @param {Uint8Array | number} wanted Whether each frame is, or the one function that is.
   */
  outermost(wanted) {
    const { count, frame, end } = this;
    const isWanted =
      typeof wanted === "number"
        ? Uint8Array.from(this.profile.functionOf, (func) => +(func === wanted))
        : wanted;
    const found = [];
    for (let node = 1; node < count; node++) {
      if (!isWanted[frame[node]]) continue;
      found.push(node);
      node = end[node] - 1;
    }
    return found;
  }
}

/**
 * @param {Weights} weights
 * @param {(column: Float64Array) => Float64Array} convert
 * @returns {Weights}
 */
function mapWeights({ value, base, change }, convert) {
  return { value: convert(value), base: base && convert(base), change: change && convert(change) };
}

/**
 * @param {Metric} metric
 * @returns {Weights}
 */
function ownWeights({ self, baseSelf, baseScale, outcome }) {
  const change = baseSelf?.map((base, node) =>
    !outcome || outcome.counts[node] ? self[node] - base * baseScale : 0,
  );
  return { value: self, base: baseSelf, change: change ?? null };
}

/**
 * The room that each node's own weight takes in the picture.
 * @param {Weights} own
 * @param {number} scale
 * @param {string} from
 */
function selfWidths({ value, base }, scale, from) {
  if (!base) return hasNegative(value) ? value.map(Math.abs) : value;
  const after = from === "before" ? 0 : 1;
  const before = from === "after" ? 0 : scale;
  return value.map((own, node) => Math.max(Math.abs(own) * after, Math.abs(base[node]) * before));
}

/** @param {Float64Array} values */
function hasNegative(values) {
  for (let i = 0; i < values.length; i++) if (values[i] < 0) return true;
  return false;
}

/**
 * @param {Float64Array} own
 * @param {Int32Array} parent
 */
export function sumUp(own, parent) {
  const sums = own.slice();
  for (let node = sums.length - 1; node > 0; node--) sums[parent[node]] += sums[node];
  return sums;
}

/**
 * For each node, 1 if its stack passes through all of the functions.
 * @param {Profile} profile
 * @param {number[]} functions
 */
export function nodesThrough({ shape, functionOf }, functions) {
  const passes = new Uint8Array(shape.frame.length).fill(1);
  for (const func of functions) {
    for (let node = 0; node < passes.length; node++) {
      if (functionOf[shape.frame[node]] === func) node = shape.end[node] - 1;
      else passes[node] = 0;
    }
  }
  return passes;
}

/**
 * Drops the weight of every stack that does not pass through the functions.
 * @param {Profile} profile
 * @param {Metric} metric
 * @param {number[]} functions
 * @returns {Metric}
 */
function focusMetric(profile, metric, functions) {
  if (!functions.length) return metric;
  const passes = nodesThrough(profile, functions);
  /** @param {Float64Array} all */
  const keep = (all) => all.map((weight, node) => (passes[node] ? weight : 0));
  return { ...metric, self: keep(metric.self), baseSelf: metric.baseSelf && keep(metric.baseSelf) };
}

/**
 * Shares are of what is left after focusing, as in the library.
 * @param {Metric} metric
 * @returns {Metric}
 */
function scaledToShares(metric) {
  if (!metric.byShares || !metric.baseSelf) return metric;
  const [after, before] = [metric.self, metric.baseSelf].map((column) =>
    column.reduce((sum, own) => sum + own, 0),
  );
  const baseScale = after && before ? Math.abs(after / before) : metric.runs / metric.baseRuns;
  return { ...metric, baseScale };
}

/**
 * Puts each call after its earlier siblings and the time that its parent ran ahead of it.
 * @param {CallTree} tree
 * @param {Float64Array} selfBefore
 */
function callStarts(tree, selfBefore) {
  const start = new Float64Array(tree.count);
  const filled = new Float64Array(tree.count);
  for (let node = 1; node < tree.count; node++) {
    const parent = tree.parent[node];
    const gap = Math.min(Math.abs(selfBefore[node]), tree.self.width[parent]);
    start[node] = start[parent] + filled[parent] + gap;
    filled[parent] += tree.total.width[node];
  }
  return start;
}

/**
 * Finds the merged node for a node, given its parent's. It gives `fresh` if there is none yet.
 * @typedef {(node: number, parent: number, fresh: number) => number} Placer
 */

/**
 * @param {CallTree} tree
 * @returns {Placer} One node per function under each parent, through an open-addressed table.
 */
function placeByName(tree) {
  const shift = Math.clz32(tree.count) - 1;
  const slots = new Int32Array(2 ** (32 - shift));
  const parents = new Int32Array(tree.count);
  const functions = new Int32Array(tree.count);
  return (node, parent, fresh) => {
    const func = tree.functionAt(node);
    let at = Math.imul(Math.imul(parent, 0x85ebca6b) + func, 0x9e3779b1) >>> shift;
    for (; slots[at]; at = (at + 1) & (slots.length - 1)) {
      if (parents[slots[at]] === parent && functions[slots[at]] === func) return slots[at];
    }
    parents[fresh] = parent;
    functions[fresh] = func;
    return (slots[at] = fresh);
  };
}

/**
 * @param {CallTree} tree
 * @param {Float64Array} start
 * @returns {Placer} A call goes on only if the next one has its name and follows at once.
 */
function placeInTime(tree, start) {
  const lastCall = new Int32Array(tree.count);
  const lastPlace = new Int32Array(tree.count);
  return (node, parent, fresh) => {
    const last = lastCall[parent];
    const touches = start[last] + tree.total.width[last] === start[node];
    if (!touches || tree.functionAt(last) !== tree.functionAt(node)) lastPlace[parent] = fresh;
    lastCall[parent] = node;
    return lastPlace[parent];
  };
}

/**
 * Numbers nodes in pre-order, given that parents come first.
 * @param {Int32Array} parents
 */
function preOrder(parents) {
  const count = parents.length;
  const size = new Int32Array(count).fill(1);
  for (let node = count - 1; node > 0; node--) size[parents[node]] += size[node];
  const rank = new Int32Array(count);
  const taken = new Int32Array(count);
  const parent = new Int32Array(count);
  const end = new Int32Array(count).fill(count);
  for (let node = 1; node < count; node++) {
    const above = parents[node];
    const at = (rank[node] = rank[above] + 1 + taken[above]);
    taken[above] += size[node];
    parent[at] = rank[above];
    end[at] = at + size[node];
  }
  return { rank, parent, end };
}

/**
 * @param {CallTree} tree
 * @param {Set<number>} hidden
 */
function mergeTree(tree, hidden) {
  const placer = tree.start ? placeInTime(tree, tree.start) : placeByName(tree);
  const place = new Int32Array(tree.count);
  const parents = new Int32Array(tree.count);
  const widest = new Int32Array(tree.count);
  const first = new Int32Array(tree.count);
  const { width } = tree.total;
  let count = 1;
  for (let node = 1; node < tree.count; node++) {
    const parent = (place[node] = place[tree.parent[node]]);
    const weighs = width[node] || tree.total.value[node] || tree.total.base?.[node];
    if (!weighs || hidden.has(tree.functionAt(node))) continue;
    const at = (place[node] = placer(node, parent, count));
    if (at === count) {
      parents[count++] = parent;
      first[at] = widest[at] = node;
    }
    if (width[node] > width[widest[at]]) widest[at] = node;
  }

  const { rank, parent, end } = preOrder(parents.subarray(0, count));
  const frame = new Int32Array(count);
  for (let at = 0; at < count; at++) frame[rank[at]] = tree.frame[widest[at]];
  /** @param {Float64Array} own */
  const gather = (own) => {
    const sums = new Float64Array(count);
    for (let node = 0; node < tree.count; node++) sums[rank[place[node]]] += own[node];
    return sums;
  };
  const shape = { parent, end, frame };
  const merged = new CallTree(tree.profile, tree.metric, shape, mapWeights(tree.self, gather));
  merged.unmerged = tree;
  merged.hidden = hidden;
  merged.holder = place.map((at) => rank[at]);
  if (tree.start) {
    merged.start = new Float64Array(count);
    for (let at = 0; at < count; at++) merged.start[rank[at]] = tree.start[first[at]];
  }
  return merged;
}

/**
 * @param {Profile} profile
 * @param {TreeRequest} request
 */
export function buildCallTree(profile, { metric, hidden, focused, inTime }) {
  const shown = scaledToShares(focusMetric(profile, metric, focused));
  const tree = new CallTree(profile, shown, profile.shape, ownWeights(shown));
  if (inTime && metric.selfBefore) tree.start = callStarts(tree, metric.selfBefore);
  const namesRepeat = profile.functionOf.some((func, frame) => func !== frame);
  const mustMerge = namesRepeat || profile.timeOrdered || hidden.length;
  return mustMerge ? mergeTree(tree, new Set(hidden)) : tree;
}
