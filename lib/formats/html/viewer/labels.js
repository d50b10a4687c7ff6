// The panel of labels: each key with the weights of its values, to filter, group and compare by.

import { formatCount, formatShare } from "../../../draw/web/format.js";
import { byId, make, makeButton } from "./dom.js";
import { Scale } from "./figures.js";
import { titleOfValue, valuesIn } from "./samples.js";

/** @import { Selection } from "./selection.js" */
/** @import { Viewer } from "./viewer.js" */

const [FEW_VALUES, MOST_VALUES] = [8, 500];

/**
 * @param {string} title
 * @param {boolean} isPressed
 * @param {() => void} action
 * @param {(Node | string)[]} content
 */
function makeToggle(title, isPressed, action, ...content) {
  return Object.assign(makeButton(title, action, ...content), { ariaPressed: String(isPressed) });
}

/**
 * A sample with several values for the key counts for each of them, but once in the whole.
 * @param {Selection} selection
 * @param {Float64Array} setWeights
 * @param {string} key
 */
function weighValues(selection, setWeights, key) {
  const passes = selection.passing(key);
  /** @type {Map<string, {value: string, title: string, weight: number}>} */
  const found = new Map();
  let whole = 0;
  selection.samples.labelSets.forEach((set, at) => {
    const weight = passes[at] * setWeights[at];
    whole += weight;
    for (const value of new Set(valuesIn(set, key))) {
      const entry = found.get(value) ?? { value, title: titleOfValue(set, key, value), weight: 0 };
      entry.weight += weight;
      found.set(value, entry);
    }
  });
  return { entries: [...found.values()], whole };
}

/**
 * @param {Viewer} viewer
 * @param {Selection} selection
 * @param {Float64Array} setWeights Within the range of time and the focus.
 * @param {string} key
 */
function keySection(viewer, selection, setWeights, key) {
  const { state, tree } = viewer.model;
  const scale = new Scale(tree);
  const { entries, whole } = weighValues(selection, setWeights, key);
  /** @param {string} value */
  const isChosen = (value) => selection.labels.some(([k, each]) => k === key && each === value);
  const ranked = entries
    .filter(({ weight, value }) => weight || isChosen(value))
    .sort((a, b) => b.weight - a.weight);
  const isOpen = state.open === key;
  const listed = ranked.filter(
    ({ value }, rank) => rank < (isOpen ? MOST_VALUES : FEW_VALUES) || isChosen(value),
  );

  const rows = listed.map(({ value, title, weight }) => {
    const label = `${key}=${value}`;
    const share = formatShare(weight, whole);
    const choose = makeToggle(
      label,
      isChosen(value),
      () => viewer.toggleLabels(key, [value]),
      make("span", title),
      make("small", scale.brief(weight)),
      make("small", share),
    );
    choose.style.setProperty("--bar", share);
    const compare = () => viewer.change({ label, compare: "1" });
    return make(
      "div.value",
      choose,
      makeButton(`Compare ${label} with the rest`, compare, "vs rest"),
    );
  });
  const group = () => viewer.change({ group: state.group === key ? "" : key });
  const heading = make(
    "div",
    make("h3", key),
    makeToggle(`Group by ${key}`, state.group === key, group, "Group"),
  );
  const rest = `${formatCount(ranked.length - listed.length)} more`;
  const more = makeButton(
    `Values of ${key}`,
    () => viewer.change({ open: isOpen ? "" : key }),
    isOpen ? "Fewer" : rest,
  );
  return make("section", heading, ...rows, ranked.length > FEW_VALUES ? more : "");
}

/** @param {Viewer} viewer */
export function showLabels(viewer) {
  const { selection, metric, state } = viewer.model;
  byId("labels").hidden = !selection?.samples.keys.length || !state.labels;
  if (!selection || byId("labels").hidden) return;
  const { sets, labelSets, keys } = selection.samples;
  const setWeights = new Float64Array(labelSets.length);
  const { inFocus } = viewer.model;
  selection.inRange(metric, (sample, value) => {
    if (inFocus[sample]) setWeights[sets[sample]] += value;
  });
  // A key with one value tells nothing apart, so it comes last.
  /** @param {string} key */
  const isDull = (key) => Number(selection.samples.dimension(key).values.length <= 2);
  const ordered = keys.toSorted((a, b) => isDull(a) - isDull(b));
  byId("labels").replaceChildren(
    ...ordered.map((key) => keySection(viewer, selection, setWeights, key)),
  );
}
