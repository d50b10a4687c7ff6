// The colour of a box, and in a diff its other cues, by the rules of ../../svg/diff.c.

import { diffColor, diffStrength } from "../../../draw/web/color.js";
import { Scale } from "./figures.js";

/** @import { Box, Layout } from "./layout.js" */
/** @import { Look } from "./paint.js" */

/**
 * @param {Layout} layout
 * @param {Box} box
 * @param {boolean} bySelf Whether a diff is coloured by the change in self weight.
 * @returns {Look}
 */
export function lookOf(layout, box, bySelf) {
  const { profile, metric } = layout.tree;
  if (!metric.baseSelf) return { color: profile.colors[box.frame] };

  const onOneSide = !box.total || !box.baseTotal;
  const scale = new Scale(layout.tree);
  const actual = box.total - scale.before(box.baseTotal);
  // A total counts as far as significant changes explain it.
  const explained = Math.max(Math.min(0, actual), Math.min(box.change, Math.max(0, actual)));
  const change = bySelf && !onOneSide ? layout.selfOf(box).change : explained;
  // The root stands for the header's totals, so scaling must not give it the opposite colour.
  const measuredChange = box.total - scale.measured(box.baseTotal);
  const contradicts = !box.parent && change * measuredChange < 0;
  const strength = contradicts ? 0 : strengthOf(scale, change, box);
  const way = Math.sign(strength);
  return {
    color: diffColor(profile.settings.negate ? -strength : strength),
    sign: (onOneSide ? ["− ", "", "+ "] : ["▼ ", "", "▲ "])[way + 1],
    slant: onOneSide ? way : 0,
  };
}

/**
 * @param {Scale} scale
 * @param {number} change
 * @param {{total: number, baseTotal: number}} within
 */
export function strengthOf(scale, change, { total, baseTotal }) {
  const size = Math.max(Math.abs(total), Math.abs(scale.before(baseTotal)));
  return diffStrength(change, size, scale.largerWhole);
}
