// Makes the bars around the graph show the viewer's state.

import { cssColor, diffColor } from "../../../draw/web/color.js";
import { formatCount, formatShare } from "../../../draw/web/format.js";
import { fitLabel } from "../../../draw/web/caption.js";
import { exactSearch } from "../../../draw/web/pattern.js";
import { byId, make, makeButton } from "./dom.js";
import { Scale, isSignificant, withSign } from "./figures.js";
import { listFilters } from "./filters.js";
import { strengthOf } from "./looks.js";
import { inexactnessInWords, scalingInWords, totalsInWords } from "./summary.js";

/** @import { Viewer } from "./viewer.js" */

const CRUMB_COLUMNS = 32;
const FILTER_COLUMNS = 40; // a range from one date to another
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

/** @param {Viewer} viewer */
function filterChips(viewer) {
  return listFilters(viewer.model).map(({ title, text, undo }) =>
    makeButton(
      `Undo: ${text}`,
      () => viewer.change(undo),
      make("b", title),
      fitLabel(text, FILTER_COLUMNS),
      make("i", "×"),
    ),
  );
}

/**
 * The functions whose own weight changed most, as buttons that search for them.
 * @param {Viewer} viewer
 * @param {Scale} scale
 */
function largestChanges(viewer, scale) {
  const { functions, profile } = viewer.model;
  /** @type {(frame: number, figure: string) => HTMLElement} */
  const button = (frame, figure) => {
    const name = profile.names[frame];
    const find = () => viewer.change({ search: exactSearch(name) });
    return makeButton(name, find, make("b", fitLabel(name, CRUMB_COLUMNS)), figure);
  };
  const { outcome } = scale.metric;
  if (outcome) {
    const significant = outcome.findings.filter(({ verdict }) => isSignificant(verdict));
    const found = significant
      .slice(0, LISTED_CHANGES)
      .map(({ frame, value, base }) => button(frame, scale.growth(value, base)));
    if (significant.length > found.length) {
      const rest = `and ${formatCount(significant.length - found.length)} more`;
      const listAll = () => viewer.change({ view: "functions", order: "", search: "" });
      found.push(makeButton("List all findings", listAll, rest));
    }
    const { totalChange } = outcome;
    if (totalChange) {
      const figure = withSign(totalChange, `${(100 * totalChange).toFixed(0)}%`);
      found.unshift(make("span", make("b", "the total"), ` ${figure}`));
    }
    return found.length ? ["Significant:", ...found] : ["No function changed significantly."];
  }
  const buttons = functions
    .filter((row) => strengthOf(scale, row.change, row))
    .sort((a, b) => Math.abs(b.change) - Math.abs(a.change))
    .slice(0, LISTED_CHANGES)
    .map(({ func, change }) =>
      button(func, withSign(change, formatShare(change, scale.largerWhole))),
    );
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
  byId("tested").hidden = !scale.metric.outcome;
  byId("largest").replaceChildren(...largestChanges(viewer, scale));
}

/** @param {Viewer} viewer */
function showSummary(viewer) {
  const { model } = viewer;
  const { tree, profile } = model;
  const scale = new Scale(tree);
  const totals = totalsInWords(model, scale, scale.whole, scale.baseWhole);
  const scaled = scalingInWords(model, scale);
  const stride = tree.axis?.stride ?? 0;
  const thinned =
    stride > 1 && `the chart draws one sample in ${stride}; choose a shorter time for all`;
  const parts = [profile.settings.subtitle, totals, scaled, inexactnessInWords(model), thinned];
  byId("summary").textContent = parts.filter(Boolean).join(" · ");
  byId("empty").hidden = tree.axis ? tree.count > 1 : tree.total.width[0] > 0;
  byId("legend").hidden = !scale.isDiff;
  byId("origins").hidden = scale.isDiff || !profile.origins.length;
  if (scale.isDiff) showLegend(viewer, scale);
}

/**
 * Says what the colours mean.
 * @param {Viewer} viewer
 */
export function showOrigins({ model }) {
  for (const { title, color } of model.stored.origins) {
    const swatch = make("i");
    swatch.style.background = cssColor(color);
    byId("origins").append(make("span", swatch, title));
  }
}

/** @param {Viewer} viewer */
export function showMatches({ model, table, showsTable }) {
  const { search, state } = model;
  let position = "";
  if (showsTable && search.matched && table.chosen) {
    position = `${table.rows.indexOf(table.chosen) + 1} of ${table.rows.length}`;
  } else if (Number(state.match) > 0) {
    position = search.position(model.main, Number(state.match));
  }
  byId("matched").textContent = byId("matched").title = search.summary;
  byId("position").textContent = position;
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

  byId("filters").replaceChildren(...filterChips(viewer));
  byId("compare").hidden = model.selection?.isAll !== false;
  byId("show-labels").hidden = !model.samples?.keys.length;
  byId("show-timeline").hidden = !viewer.timeline;
  byId("fold").ariaPressed = String(Boolean(viewer.timeline?.isOpen));
  /** @type {HTMLSelectElement} */ (byId("lanes")).value = viewer.timeline?.key ?? "";
  showSummary(viewer);
}

// The trail's end stays in sight, however much room the window and the other controls leave it.
const trailScroller = new ResizeObserver(([{ target }]) => {
  target.scrollLeft = target.scrollWidth;
  target.classList.toggle("cut", target.scrollLeft > 0);
});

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
  trailScroller.disconnect();
  trailScroller.observe(rest);

  const whole = graph.layout.root.width;
  byId("range").hidden = !(graph.right - graph.left < whole);
  byId("range").style.left = `${(100 * graph.left) / whole}%`;
  byId("range").style.width = `${(100 * (graph.right - graph.left)) / whole}%`;
}
