// Live bytes over time, for the timeline of a heap.

import { binSamples } from "./bins.js";

/** @import { Metric } from "./payload.js" */
/** @import { Dimension, Samples } from "./samples.js" */

const METRICS_OF_LIVE_BYTES = ["peak", "live", "growth"];

/**
 * The metric whose running sum is to be shown in place of `shown`, if there is one.
 * @param {Metric[]} metrics
 * @param {Metric} shown
 */
export function growthFor(metrics, shown) {
  if (!METRICS_OF_LIVE_BYTES.includes(shown.name)) return undefined;
  return metrics.find(({ name }) => name === "growth");
}

/**
 * As binSamples(), but a cell has the highest that the running sum of signed weights is in it.
 * @param {Samples} samples
 * @param {Float64Array} changes Per sample.
 * @param {Dimension} dimension
 * @param {number} size
 */
export function binLevels(samples, changes, dimension, size) {
  const { times, sets, count, untimed } = samples;
  const { lanes } = binSamples(samples, changes, dimension, size);
  const rows = new Map(lanes.map(({ values }, row) => [values, row]));
  const rowOf = dimension.values.map((values) => rows.get(values) ?? lanes.length - 1);
  const levels = new Float64Array(lanes.length);
  let [next, peak] = [untimed, 0];
  for (let at = 0; at * size < samples.length; at++) {
    lanes.forEach(({ cells }, row) => (cells[at] = Math.max(0, levels[row])));
    while (next < count && times[next] < (at + 1) * size) {
      // Samples of one time have no order, so only the level after all of them is real.
      const time = times[next];
      for (; next < count && times[next] === time; next++)
        levels[rowOf[dimension.ofSet[sets[next]]]] += changes[next];
      lanes.forEach(({ cells }, row) => (cells[at] = Math.max(cells[at], levels[row])));
      peak = Math.max(peak, ...levels);
    }
  }
  return { lanes, peak };
}
