// Choosing samples by label and time, and the weights that this leaves at each node.

import { mixColors } from "../../../draw/web/color.js";
import { valuesIn } from "./samples.js";

/** @import { Metric, Profile } from "./payload.js" */
/** @import { Dimension, Samples } from "./samples.js" */

const GROUP_COLOR = mixColors(0xd9d4cc, 0x8fb0d0, 0.4);

export class Selection {
  /**
   * @param {Samples} samples
   * @param {string} labels Lines of "key=value". Values of one key are alternatives.
   * @param {string} time "from_to", or "".
   */
  constructor(samples, labels, time) {
    this.samples = samples;
    /** @type {[string, string][]} */
    this.labels = labels.split("\n").flatMap((line) =>
      samples.keys
        .filter((key) => line.startsWith(`${key}=`))
        .slice(-1)
        .map((key) => /** @type {[string, string]} */ ([key, line.slice(key.length + 1)])),
    );
    const [from, to] = time.split("_").map(Number);
    this.hasRange = from >= 0 && from < to && from < samples.length;
    this.from = this.hasRange ? from : 0;
    this.to = this.hasRange ? Math.min(to, samples.length) : samples.length;
    this.isAll = !this.hasRange && !this.labels.length;
    this.passes = this.passing("");
  }

  /**
   * Whether each label set is chosen, if the tests of one key are left aside.
   * @param {string} ignored
   */
  passing(ignored) {
    const tests = this.labels.filter(([key]) => key !== ignored);
    return Uint8Array.from(this.samples.labelSets, (set) =>
      Number(
        tests.every(([key]) =>
          tests.some(([k, value]) => k === key && valuesIn(set, key).includes(value)),
        ),
      ),
    );
  }

  /**
   * Visits the samples within the range, whatever their labels. A span counts by its part within.
   * @param {Metric} metric
   * @param {(sample: number, value: number) => void} visit
   */
  inRange(metric, visit) {
    const { samples, from, to, hasRange } = this;
    const { times, durations } = samples;
    const values = samples.values[metric.column];
    const end = hasRange ? samples.indexAt(to) : samples.count;
    for (let i = hasRange ? samples.indexAt(from - samples.longest) : 0; i < end; i++) {
      let value = values[i];
      if (hasRange && durations[i]) {
        const within = Math.min(to, times[i] + durations[i]) - Math.max(from, times[i]);
        value = Math.round((value * Math.max(0, within)) / durations[i]);
      } else if (times[i] < from) {
        continue;
      }
      if (value) visit(i, value);
    }
  }

  /**
   * The chosen samples by the value of a key, each list in the order of time.
   * @param {Metric} metric
   * @param {Dimension} dimension
   */
  split(metric, { ofSet, values }) {
    const {
      passes,
      samples: { sets },
    } = this;
    const parts = values.map(() => ({
      samples: /** @type {number[]} */ ([]),
      weights: /** @type {number[]} */ ([]),
    }));
    this.inRange(metric, (i, value) => {
      if (!passes[sets[i]]) return;
      parts[ofSet[sets[i]]].samples.push(i);
      parts[ofSet[sets[i]]].weights.push(value);
    });
    return parts;
  }

  /**
   * The chosen self weight of each node.
   * @param {Metric} metric
   */
  weigh(metric) {
    const {
      passes,
      samples: { sets, nodes },
    } = this;
    const self = new Float64Array(metric.self.length);
    this.inRange(metric, (i, value) => {
      if (passes[sets[i]]) self[nodes[i]] += value;
    });
    return self;
  }
}

/**
 * A profile with a further frame for each value of a key, which come after all the others.
 * @param {Profile} profile
 * @param {Dimension} dimension
 * @returns {Profile}
 */
export function withGroupFrames(profile, { titles }) {
  const first = profile.names.length;
  /** @type {(column: Int32Array, value: (frame: number) => number) => Int32Array} */
  const extend = (column, value) =>
    Int32Array.from({ length: first + titles.length }, (_, at) =>
      at < first ? column[at] : value(at),
    );
  return {
    ...profile,
    names: profile.names.concat(titles),
    colors: extend(profile.colors, () => GROUP_COLOR),
    marks: extend(profile.marks, () => 0),
    functionOf: extend(profile.functionOf, (frame) => frame),
  };
}

/**
 * The shape and the weights with each value of a key as a root. Weight in no sample lacks the key.
 * @param {Profile} profile It has the frames of the values.
 * @param {Metric} metric
 * @param {Selection} selection
 * @param {Dimension} dimension
 * @param {boolean} withRest Whether what is not chosen is to be the "before" side.
 */
function groupWeights({ shape, names }, metric, selection, dimension, withRest) {
  const { samples } = selection;
  const everything = new Selection(samples, "", "");
  const chosen = selection.split(metric, dimension);
  const all = withRest ? everything.split(metric, dimension) : null;
  const sampled = withRest || selection.isAll ? everything.weigh(metric) : metric.self;
  const [own, rest] = [0, 1].map(() => new Float64Array(metric.self.length));
  const places = new Int32Array(metric.self.length);
  const [parent, frame, self, base] = [[0], [shape.frame[0]], [0], [0]];

  chosen.forEach((part, group) => {
    /** @type {number[]} */
    const used = [];
    /** @type {(sums: Float64Array, node: number, weight: number) => void} */
    const add = (sums, node, weight) => {
      sums[node] += weight;
      for (let at = node; weight && !places[at]; at = shape.parent[at]) places[at] = used.push(at);
    };
    part.samples.forEach((i, at) => add(own, samples.nodes[i], part.weights[at]));
    all?.[group].samples.forEach((i, at) => add(rest, samples.nodes[i], all[group].weights[at]));
    if (!group)
      sampled.forEach((sum, node) => add(all ? rest : own, node, metric.self[node] - sum));
    const nodes = Int32Array.from(used).sort();
    for (const node of nodes) {
      places[node] = parent.push(node ? places[shape.parent[node]] : 0) - 1;
      frame.push(node ? shape.frame[node] : names.length - chosen.length + group);
      self.push(own[node]);
      base.push(rest[node] - own[node]);
    }
    for (const node of nodes) places[node] = own[node] = rest[node] = 0;
  });
  return {
    shape: shapeOf(parent, frame),
    self: Float64Array.from(self),
    rest: withRest ? Float64Array.from(base) : null,
  };
}

/**
 * @param {number[]} parent In pre-order.
 * @param {number[]} frame
 */
export function shapeOf(parent, frame) {
  const end = Int32Array.from(parent, (_, node) => node + 1);
  for (let node = end.length - 1; node > 0; node--) {
    end[parent[node]] = Math.max(end[parent[node]], end[node]);
  }
  return { parent: Int32Array.from(parent), frame: Int32Array.from(frame), end };
}

/**
 * What a tree is built from, once samples are chosen and grouped.
 * @param {Profile} profile
 * @param {Metric} metric
 * @param {Selection} selection
 * @param {Dimension | null} group
 * @param {boolean} compares Whether it is to be a diff against the rest, by shares.
 * @returns {{profile: Profile, metric: Metric}}
 */
export function applySelection(profile, metric, selection, group, compares) {
  if (selection.isAll && !group) return { profile, metric };
  const grouped = group && groupWeights(profile, metric, selection, group, compares);
  const self = grouped?.self ?? selection.weigh(metric);
  const baseSelf = compares
    ? (grouped?.rest ?? metric.self.map((all, node) => all - self[node]))
    : null;
  const selfBefore = grouped ? null : metric.selfBefore;
  return {
    profile: grouped ? { ...profile, shape: grouped.shape } : profile,
    metric: { ...metric, self, baseSelf, byShares: compares, selfBefore },
  };
}
