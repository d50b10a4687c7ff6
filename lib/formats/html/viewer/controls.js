// Makes the bars around the graph show the viewer's state.

import { cssColor, diffColor } from "../../../draw/web/color.js";
import { formatShare } from "../../../draw/web/format.js";
import { fitLabel } from "../../../draw/web/caption.js";
import { exactSearch } from "../../../draw/web/pattern.js";
import { byId, make, makeButton } from "./dom.js";
import { Scale, withSign } from "./figures.js";
import { strengthOf } from "./looks.js";

/** @import { Viewer } from "./viewer.js" */

const CRUMB_COLUMNS = 32;
const MOST_CRUMBS = 200;
const LISTED_CHANGES = 4;

/**
 * A button with `data-set="key=value"` sets a part of the state.
 * @returns {[HTMLElement, string, string][]}
 */
export function stateButtons() {
  return [...document.querySelectorAll("[data-set]")].map((button) => {
    const [key, value] = String(button.getAttribute("data-set")).split("=");
    return [/** @type {HTMLElement} */ (button), key, value];
  });
}

/**
 * @param {Viewer} viewer
 * @param {string} key
 * @param {string} title
 */
function filterChips(viewer, key, title) {
  const { model } = viewer;
  const functions = model.listed(key);
  return functions.map((func) => {
    const others = functions.filter((other) => other !== func).map((other) => model.keyOf(other));
    const name = model.profile.names[func];
    const remove = () => viewer.change({ [key]: others.join("\n") });
    return makeButton(
      `Undo: ${name}`,
      remove,
      make("b", title),
      fitLabel(name, CRUMB_COLUMNS),
      make("i", "×"),
    );
  });
}

/**
 * The functions whose own weight changed most, as buttons that search for them.
 * @param {Viewer} viewer
 * @param {Scale} scale
 */
function largestChanges(viewer, scale) {
  const { functions, profile } = viewer.model;
  const buttons = functions
    .filter((row) => strengthOf(scale, row.change, row))
    .sort((a, b) => Math.abs(b.change) - Math.abs(a.change))
    .slice(0, LISTED_CHANGES)
    .map(({ func, change }) => {
      const name = profile.names[func];
      const share = withSign(change, formatShare(change, scale.largerWhole));
      const find = () => viewer.change({ search: exactSearch(name) });
      return makeButton(name, find, make("b", fitLabel(name, CRUMB_COLUMNS)), share);
    });
  return buttons.length
    ? ["Largest, as shares of all:", ...buttons]
    : ["No function's own weight changed by much."];
}

/**
 * @param {Viewer} viewer
 * @param {Scale} scale
 */
function showLegend(viewer, scale) {
  const toGrowth = viewer.model.profile.settings.negate ? -1 : 1;
  for (const [name, strength] of Object.entries({ less: -1, same: 0, more: 1 })) {
    document.body.style.setProperty(`--${name}`, cssColor(diffColor(strength * toGrowth)));
  }
  byId("tested").hidden = !scale.metric.verdicts;
  byId("largest").replaceChildren(...largestChanges(viewer, scale));
}

/** @param {Viewer} viewer */
function showSummary(viewer) {
  const { tree, profile } = viewer.model;
  const scale = new Scale(tree);
  const before = scale.isDiff ? `${scale.brief(scale.baseWhole)} → ` : "";
  const scaled = tree.metric.baseScale === 1 ? "" : "before is scaled to match";
  const parts = [profile.settings.subtitle, before + scale.weight(scale.whole), scaled];
  byId("summary").textContent = parts.filter(Boolean).join(" · ");
  byId("empty").hidden = tree.total.width[0] > 0;
  byId("legend").hidden = !scale.isDiff;
  if (scale.isDiff) showLegend(viewer, scale);
}

/** @param {Viewer} viewer */
export function showControls(viewer) {
  const { model } = viewer;
  const { state, search, tree } = model;
  document.documentElement.dataset.theme = state.theme;
  document.body.classList.toggle("functions", viewer.showsTable);
  for (const [button, key, value] of stateButtons()) {
    button.ariaPressed = String((key === "sort" ? model.sort : (state[key] ?? "")) === value);
    if (key === "sort") button.hidden = !model.sorts.includes(value);
  }
  /** @type {HTMLSelectElement} */ (byId("metric")).value = tree.metric.name;

  const input = /** @type {HTMLInputElement} */ (byId("search"));
  if (input.value !== (state.search ?? "")) input.value = state.search ?? "";
  input.ariaInvalid = String(Boolean(search.problem));
  byId("matched").textContent = byId("matched").title = search.summary;

  const chips = [
    ...filterChips(viewer, "focus", "Focus"),
    ...filterChips(viewer, "hide", "Hidden"),
  ];
  byId("filters").replaceChildren(...chips);
  showSummary(viewer);
}

/** @param {Viewer} viewer */
export function showTrail({ graph, model }) {
  const path = graph.zoomed.path();
  path.splice(1, Math.max(0, path.length - MOST_CRUMBS));
  const [root, ...crumbs] = path.map((box) => {
    const name = model.profile.names[box.frame];
    return makeButton(name, () => graph.zoomTo(box), fitLabel(name, CRUMB_COLUMNS));
  });
  const rest = make("div", ...crumbs);
  byId("trail").replaceChildren(root, rest);
  rest.scrollLeft = rest.scrollWidth;
  rest.classList.toggle("cut", rest.scrollLeft > 0);

  const whole = graph.layout.root.width;
  byId("range").hidden = !(graph.right - graph.left < whole);
  byId("range").style.left = `${(100 * graph.left) / whole}%`;
  byId("range").style.width = `${(100 * (graph.right - graph.left)) / whole}%`;
}
