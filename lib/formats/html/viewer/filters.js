// All that narrows the view down, in words: for the chips above the graph, and for saved files.

import { formatRange } from "./clock.js";

/** @import { UrlState } from "../../../draw/web/url-state.js" */
/** @import { Model } from "./model.js" */

/** @typedef {{title: string, text: string, undo: UrlState}} Filter */

/**
 * @param {Model} model
 * @param {string} key
 * @param {string} title
 * @returns {Filter[]}
 */
function functionFilters(model, key, title) {
  const functions = model.listed(key);
  return functions.map((func) => {
    const others = functions.filter((other) => other !== func).map((other) => model.keyOf(other));
    return { title, text: model.profile.names[func], undo: { [key]: others.join("\n") } };
  });
}

/**
 * @param {Model} model
 * @returns {Filter[]}
 */
function sampleFilters({ selection, group, showsChart }) {
  if (!selection) return [];
  const { from, to, labels, hasRange } = selection;
  /** @type {Filter[]} */
  const filters = labels.map((label) => {
    const others = labels.filter((other) => other !== label).map((other) => other.join("="));
    return { title: label[0], text: label[1] || "none", undo: { label: others.join("\n") } };
  });
  const range = formatRange(selection.samples, [from, to], (to - from) / 100);
  if (hasRange) filters.unshift({ title: "Time", text: range, undo: { time: "" } });
  if (group && !showsChart)
    filters.push({ title: "Grouped by", text: group.key, undo: { group: "" } });
  return filters;
}

/** @param {Model} model */
export function listFilters(model) {
  return [
    ...sampleFilters(model),
    ...functionFilters(model, "focus", "Focus"),
    ...functionFilters(model, "hide", "Hidden"),
  ];
}
