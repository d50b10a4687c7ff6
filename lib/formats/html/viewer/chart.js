// The flame chart: the calls of each thread on a real time axis, by the rules of ../../../view/chart.c.

import { nanosecondsIn } from "../../../draw/web/format.js";
import { CallTree } from "./calltree.js";
import { shapeOf } from "./selection.js";

/** @import { TreeRequest } from "./calltree.js" */
/** @import { Profile } from "./payload.js" */
/** @import { Dimension, Samples } from "./samples.js" */
/** @import { Selection } from "./selection.js" */

/** Past this, each sample that is drawn stands for several. */
const MOST_SAMPLES = 40000;

/**
 * The lower quartile of the gaps within lanes.
 * @param {Samples} samples
 * @param {{samples: number[]}[]} lanes
 */
function usualInterval({ times, length }, lanes) {
  const gaps = lanes.flatMap(({ samples }) =>
    samples.slice(1, 200).map((i, at) => times[i] - times[samples[at]]),
  );
  const sorted = Float64Array.from(gaps.filter(Boolean)).sort();
  return sorted[sorted.length >> 2] ?? length / 100;
}

/** Grows a tree of calls in pre-order. */
class Calls {
  /** @param {number} root */
  constructor(root) {
    this.parent = [0];
    this.frame = [root];
    this.start = [0];
    this.end = [0];
    this.self = [0];
    /** The calls that go on, the root first. */
    this.open = [0];
  }

  /**
   * @param {number[]} stack Functions, the leaf first and the lane last.
   * @param {number} start
   * @param {number} end
   * @param {number} weight
   */
  add(stack, start, end, weight) {
    const { open } = this;
    let depth = 1;
    for (
      ;
      depth < open.length && this.frame[open[depth]] === stack[stack.length - depth];
      depth++
    ) {
      if (depth > 1 && this.end[open[depth]] !== start) break;
      this.end[open[depth]] = end;
    }
    for (open.length = depth; depth <= stack.length; depth++) {
      open.push(this.parent.push(open[depth - 1]) - 1);
      this.frame.push(stack[stack.length - depth]);
      this.start.push(start);
      this.end.push(end);
      this.self.push(0);
    }
    this.self[open[stack.length]] += weight;
  }
}

/**
 * @param {Profile} profile It has a frame for each lane.
 * @param {TreeRequest} request
 * @param {Selection} selection
 * @param {Dimension} threads
 */
export function buildChart(profile, { metric, hidden, focused }, selection, threads) {
  const { samples, from, to } = selection;
  const { shape, functionOf } = profile;
  const { times, durations, nodes, untimed } = samples;
  const lanes = selection.split(metric, threads);
  const stride = Math.ceil(
    lanes.reduce((sum, lane) => sum + lane.samples.length, 0) / MOST_SAMPLES,
  );
  const interval = usualInterval(samples, lanes);
  const asTime = nanosecondsIn(metric.label) / 10 ** metric.decimals;
  const calls = new Calls(shape.frame[0]);

  lanes.forEach(({ samples: list, weights }, lane) => {
    const first = list.findIndex((i) => i >= untimed);
    for (let at = first; at >= 0 && at < list.length; at += stride) {
      const next = Math.min(at + stride, list.length);
      const [i, last] = [list[at], list[next - 1]];
      const length = durations[last] || Math.abs(weights[next - 1]) * asTime || interval;
      const gap = next < list.length ? times[list[next]] - times[last] : Infinity;
      const reaches = gap < length || (!durations[last] && gap <= 2 * length);
      const end = reaches ? times[list[next]] : times[last] + length;

      /** @type {number[]} */
      const stack = [];
      for (let node = nodes[i]; node; node = shape.parent[node])
        stack.push(functionOf[shape.frame[node]]);
      stack.push(profile.names.length - lanes.length + lane);
      if (!focused.every((func) => stack.includes(func))) continue;
      const shown = stack.filter(
        (func, depth) => depth === stack.length - 1 || !hidden.includes(func),
      );
      const weight = weights.slice(at, next).reduce((sum, each) => sum + each, 0);
      calls.add(shown, Math.max(times[i], from) - from, Math.min(end, to) - from, weight);
    }
  });

  const own = { value: Float64Array.from(calls.self), base: null, change: null };
  const tree = new CallTree(profile, metric, shapeOf(calls.parent, calls.frame), own);
  tree.start = Float64Array.from(calls.start, (start, node) => (calls.parent[node] ? start : 0));
  tree.total.width = tree.start.map((start, node) =>
    calls.parent[node] ? calls.end[node] - start : to - from,
  );
  tree.axis = { from, stride };
  tree.hidden = new Set(hidden);
  return tree;
}
