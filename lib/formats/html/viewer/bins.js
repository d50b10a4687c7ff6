// Weight over time, in the cells that the timeline draws.

/** @import { Dimension, Samples } from "./samples.js" */

const MOST_LANES = 100;

/**
 * @typedef {object} Lane
 * @property {string} title
 * @property {string[]} values Of the label; none for the lane of all the lightest.
 * @property {Float64Array} cells
 */

/**
 * The heaviest lane comes first. A span is spread over the cells that it covers.
 * @param {Samples} samples
 * @param {Float64Array} weights Per sample; 0 for one that is left out.
 * @param {Dimension} dimension
 * @param {number} size Of a cell, in nanoseconds.
 * @returns {{lanes: Lane[], peak: number}}
 */
export function binSamples(samples, weights, { ofSet, titles, values }, size) {
  const { times, durations, sets, count, untimed } = samples;
  const totals = new Float64Array(titles.length);
  for (let i = untimed; i < count; i++) totals[ofSet[sets[i]]] += Math.abs(weights[i]);
  const ranked = [...totals.keys()]
    .filter((value) => totals[value])
    .sort((a, b) => totals[b] - totals[a]);
  const lanes = ranked.slice(0, MOST_LANES + 1).map((value, rank) => ({
    title: rank < MOST_LANES ? titles[value] : "[other]",
    values: rank < MOST_LANES ? values[value] : [],
    cells: new Float64Array(Math.ceil(samples.length / size)),
  }));
  const laneOf = new Int32Array(titles.length);
  ranked.forEach((value, rank) => (laneOf[value] = Math.min(rank, MOST_LANES)));

  for (let i = untimed; i < count; i++) {
    if (!weights[i]) continue;
    const { cells } = lanes[laneOf[ofSet[sets[i]]]];
    const start = times[i] / size;
    const end = start + durations[i] / size;
    if (end === start) cells[Math.floor(start)] += Math.abs(weights[i]);
    for (let cell = Math.floor(start); end > start && cell < end; cell++) {
      const within = Math.min(end, cell + 1) - Math.max(start, cell);
      cells[cell] += (Math.abs(weights[i]) * within) / (end - start);
    }
  }
  const peak = Math.max(0, ...lanes.map(({ cells }) => Math.max(...cells)));
  return { lanes, peak };
}
