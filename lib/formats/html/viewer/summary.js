// The totals of a view in words, with what a reader must know about them.

import { formatTime } from "../../../draw/web/axis.js";
import { formatCount } from "../../../draw/web/format.js";

/** @import { Scale } from "./figures.js" */
/** @import { Model } from "./model.js" */

/** A scaled total that differs by less than this part is a match. */
const MATCHING = 0.0005;

/**
 * As measured, not scaled.
 * @param {Model} model
 * @param {Scale} scale
 * @param {number} value
 * @param {number} base
 */
export function totalsInWords({ compares }, scale, value, base) {
  if (compares) return `${scale.weight(value)} chosen, against ${scale.brief(base)} in the rest`;
  return scale.isDiff ? scale.sides(value, base) : scale.weight(value);
}

/**
 * How the graph's "before" differs from the measured one, or "".
 * @param {Model} model
 * @param {Scale} scale
 */
export function scalingInWords({ compares }, scale) {
  const factor = scale.before(1) / scale.measured(1);
  if (factor === 1) return "";
  const side = compares ? "the rest" : "before";
  const { whole, baseWhole } = scale;
  if (Math.abs(whole - scale.before(baseWhole)) <= Math.abs(whole) * MATCHING) {
    return `${side} is scaled to match`;
  }
  const growth = scale.growth(whole, baseWhole);
  return `the graph scales ${side} by ${formatCount(factor, 3)}, which makes that ${growth}`;
}

/**
 * The step to which the page or a budget rounded times, in words, or "".
 * @param {Model} model
 */
export function roundingInWords({ samples, stored }) {
  const step = Math.max(samples?.isCoarse ? samples.step : 0, +stored.meta["time-step-ns"] || 0);
  return step > 1 ? `rounded to ${formatTime(step, step)}` : "";
}

/**
 * Why the weight of the chosen range cannot be exact, or "".
 * @param {Model} model
 */
export function inexactnessInWords(model) {
  if (!model.selection?.hasRange) return "";
  if ("time-spread" in model.stored.meta) {
    return "not exact: a profile without times gives the range its share of every stack";
  }
  const rounding = roundingInWords(model);
  return rounding && `not exact: times are ${rounding}`;
}
