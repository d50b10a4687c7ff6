// Weights as numbers to compare and as words to read.

import { formatGrowth, formatShare, formatWeight } from "../../../draw/web/format.js";

/** @import { CallTree } from "./calltree.js" */
/** @import { Finding } from "./payload.js" */

/**
 * Stored weights; the base ones are the raw "before" side of a diff.
 * @typedef {{self: number, total: number, baseSelf: number, baseTotal: number}} Figures
 */

/** The words for each FLAME_VERDICT_ value, and for code that only moved. */
export const VERDICTS = ["", "noise", "grew", "shrank", "moved"];

/** @param {number} verdict */
export function isSignificant(verdict) {
  return VERDICTS[verdict] === "grew" || VERDICTS[verdict] === "shrank";
}

/**
 * Sums a tree up by function. A recursive stack counts once in a total.
 * @param {CallTree} tree
 */
export function sumByFunction(tree) {
  const { length } = tree.profile.names;
  const [self, total, baseSelf, baseTotal, change] = Array.from(
    { length: 5 },
    () => new Float64Array(length),
  );
  const countedUntil = new Int32Array(length);
  for (let node = 1; node < tree.count; node++) {
    const func = tree.functionAt(node);
    self[func] += tree.self.value[node];
    baseSelf[func] += tree.self.base?.[node] ?? 0;
    change[func] += tree.self.change?.[node] ?? 0;
    if (node < countedUntil[func]) continue;
    countedUntil[func] = tree.end[node];
    total[func] += tree.total.value[node];
    baseTotal[func] += tree.total.base?.[node] ?? 0;
  }
  return Array.from({ length }, (_, func) => ({
    func,
    self: self[func],
    total: total[func],
    baseSelf: baseSelf[func],
    baseTotal: baseTotal[func],
    change: change[func],
  })).filter((row) => row.self || row.total || row.baseSelf || row.baseTotal);
}

/** Puts the stored weights of one tree into words. Those of a diff are means of its runs. */
export class Scale {
  /** @param {CallTree} tree */
  constructor({ metric, profile, total }) {
    this.metric = metric;
    this.unit = profile.settings.countname || metric.label;
    this.isDiff = Boolean(total.base);
    this.runs = this.isDiff ? metric.runs : 1;
    this.functionOf = profile.functionOf;
    this.whole = total.value[0];
    this.baseWhole = total.base?.[0] ?? 0;
    /** What a change is measured against. */
    this.largerWhole = Math.max(Math.abs(this.whole), Math.abs(this.before(this.baseWhole)));
  }

  /** @param {number} base */
  before(base) {
    return base * this.metric.baseScale;
  }

  /** @param {number} value */
  weight(value) {
    const { decimals } = this.metric;
    return value ? formatWeight(value / this.runs / 10 ** decimals, this.unit, decimals) : "0";
  }

  /**
   * The same, without a unit that every number would repeat.
   * @param {number} value
   */
  brief(value) {
    const text = this.weight(value);
    const unitVaries = this.weight(1e15).split(" ")[1] !== this.weight(1).split(" ")[1];
    return unitVaries ? text : text.split(" ")[0];
  }

  /** @param {number} value */
  share(value) {
    return formatShare(value, this.whole);
  }

  /**
   * How a weight changed against what it was: "+12%", "new" or "gone".
   * @param {number} value
   * @param {number} base
   */
  growth(value, base) {
    return formatGrowth(this.before(base), value);
  }

  /**
   * A weight of the before side as it was measured, not scaled.
   * @param {number} base
   */
  measured(base) {
    return (base * this.metric.runs) / this.metric.baseRuns;
  }

  /**
   * The totals of a diff, in the words of the reports.
   * @param {number} after
   * @param {number} base
   */
  sides(after, base) {
    const { runs, baseRuns } = this.metric;
    const before = this.measured(base);
    const growth = formatGrowth(before, after);
    const means = runs > 1 || baseRuns > 1 ? `, means of ${baseRuns} and ${runs} runs` : "";
    return `${this.brief(before)} before, ${this.brief(after)} after${growth && ` (${growth})`}${means}`;
  }

  /**
   * What the test of repeated runs found about a frame's function, if anything.
   * @param {number} frame
   * @returns {Finding | undefined}
   */
  finding(frame) {
    const { functionOf } = this;
    return this.metric.outcome?.findings.find(
      (found) => functionOf[found.frame] === functionOf[frame],
    );
  }

  /**
   * The verdict in the words of the reports, which call a function "new" or "gone".
   * @param {number} frame
   */
  verdictWord(frame) {
    const found = this.finding(frame);
    const isWhole = found && isSignificant(found.verdict) && !(found.base && found.value);
    return isWhole ? this.growth(found.value, found.base) : this.verdict(frame);
  }

  /** @param {number} frame */
  verdict(frame) {
    return VERDICTS[this.finding(frame)?.verdict ?? this.metric.outcome?.verdicts[frame] ?? 0];
  }
}

/**
 * @param {number} value
 * @param {string} text
 */
export function withSign(value, text) {
  return value > 0 ? `+${text}` : text;
}
