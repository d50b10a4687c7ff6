// The panel of labels: each key with the shares of its values, to filter, group and compare by.

import { formatCount, formatShare } from "../../../draw/web/format.js";
import { byId, make, makeButton } from "./dom.js";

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
 * @param {Viewer} viewer
 * @param {Selection} selection
 * @param {Float64Array} setWeights Within the range of time.
 * @param {string} key
 */
function keySection(viewer, selection, setWeights, key) {
  const { state } = viewer.model;
  const { ofSet, titles, values } = selection.samples.dimension(key);
  const passes = selection.passing(key);
  const weights = new Float64Array(values.length);
  setWeights.forEach((weight, set) => (weights[ofSet[set]] += passes[set] * weight));
  const whole = weights.reduce((sum, weight) => sum + weight, 0);
  /** @param {number} at */
  const isChosen = (at) => selection.labels.some(([k, value]) => k === key && value === values[at]);
  const ranked = [...weights.keys()]
    .filter((at) => weights[at] || isChosen(at))
    .sort((a, b) => weights[b] - weights[a]);
  const isOpen = state.open === key;
  const listed = ranked.filter(
    (at, rank) => rank < (isOpen ? MOST_VALUES : FEW_VALUES) || isChosen(at),
  );

  const rows = listed.map((at) => {
    const label = `${key}=${values[at]}`;
    const share = formatShare(weights[at], whole);
    const toggle = () => viewer.toggleLabel(key, values[at]);
    const choose = makeToggle(
      label,
      isChosen(at),
      toggle,
      make("span", titles[at]),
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
  selection.inRange(metric, (sample, value) => (setWeights[sets[sample]] += Math.abs(value)));
  // A key with one value tells nothing apart, so it comes last.
  /** @param {string} key */
  const isDull = (key) => Number(selection.samples.dimension(key).values.length <= 2);
  const ordered = keys.toSorted((a, b) => isDull(a) - isDull(b));
  byId("labels").replaceChildren(
    ...ordered.map((key) => keySection(viewer, selection, setWeights, key)),
  );
}
