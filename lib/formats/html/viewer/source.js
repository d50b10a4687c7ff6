// The panel that shows the selected function's lines with their weights, and their text if it is embedded.

import { fitLabel } from "../../../draw/web/caption.js";
import { byId, make } from "./dom.js";
import { Scale } from "./figures.js";

/** @import { CallTree } from "./calltree.js" */
/** @import { Model } from "./model.js" */

const [CONTEXT_LINES, LONGEST_GAP] = [3, 30];
const NAME_COLUMNS = 120;

/** @typedef {{self: number, total: number, base: number, countedUntil: number}} LineWeights */

/**
 * Each node's self weight, with that of the hidden functions that it calls.
 * @param {CallTree} tree
 * @param {Set<number>} hidden
 */
function selfWithHidden(tree, hidden) {
  const self = tree.self.value.slice();
  for (let node = tree.count - 1; node > 0; node--) {
    if (hidden.has(tree.functionAt(node))) self[tree.parent[node]] += self[node];
  }
  return self;
}

/**
 * By file and line. A recursive stack counts once in a line's total.
 * @param {CallTree} merged
 * @param {number} func
 */
function weighLines({ unmerged: tree, hidden }, func) {
  const { files, lines } = tree.profile;
  const self = selfWithHidden(tree, hidden);
  /** @type {Map<string, Map<number, LineWeights>>} */
  const found = new Map();
  for (let node = 1; node < tree.count; node++) {
    const frame = tree.frame[node];
    if (tree.functionAt(node) !== func || !lines[frame] || !tree.total.width[node]) continue;
    const inFile = found.get(files[frame]) ?? new Map();
    const line = inFile.get(lines[frame]) ?? { self: 0, total: 0, base: 0, countedUntil: 0 };
    found.set(files[frame], inFile.set(lines[frame], line));
    line.self += self[node];
    if (node < line.countedUntil) continue;
    line.countedUntil = tree.end[node];
    line.total += tree.total.value[node];
    line.base += tree.total.base?.[node] ?? 0;
  }
  return found;
}

/**
 * The lines with weight, and those around them whose text is known.
 * @param {number[]} weighed In order.
 * @param {Map<number, string> | undefined} text
 */
function linesToShow(weighed, text) {
  const shown = new Set(weighed);
  weighed.forEach((line, at) => {
    const isNear = line - weighed[at - 1] <= LONGEST_GAP;
    for (
      let near = isNear ? weighed[at - 1] : line - CONTEXT_LINES;
      near <= line + CONTEXT_LINES;
      near++
    ) {
      if (text?.has(near)) shown.add(near);
    }
  });
  return [...shown].sort((a, b) => a - b);
}

/**
 * @param {Scale} scale
 * @param {Map<number, LineWeights>} weights
 * @param {Map<number, string> | undefined} text
 */
function listing(scale, weights, text) {
  const heaviest = Math.max(...[...weights.values()].map(({ total }) => Math.abs(total)));
  const numbers = linesToShow(
    [...weights.keys()].sort((a, b) => a - b),
    text,
  );
  const rows = numbers.map((number, at) => {
    const { self = 0, total = 0, base = 0 } = weights.get(number) ?? {};
    const figures = [scale.isDiff ? scale.before(base) : self, total].map((value) =>
      value ? scale.brief(value) : "",
    );
    const cells = [...figures, String(number)].map((cell) => make("td", cell));
    const row = make("tr", ...cells, make("td", make("code", text?.get(number) ?? "")));
    row.style.setProperty("--bar", `${Math.abs((100 * total) / heaviest) || 0}%`);
    row.classList.toggle("after-gap", Boolean(text) && number > numbers[at - 1] + 1);
    row.classList.toggle("heaviest", Math.abs(total) === heaviest);
    return row;
  });
  const titles = [...(scale.isDiff ? ["Before", "After"] : ["Self", "Total"]), "Line", ""];
  return make("table", make("tr", ...titles.map((title) => make("th", title))), ...rows);
}

/**
 * @param {Model} model
 * @param {number | undefined} frame
 */
export function showSource(model, frame) {
  const panel = byId("source");
  panel.hidden = model.state.source !== "shown" || !model.hasLines;
  if (panel.hidden) return;
  const { exactTree, profile } = model;
  model.part("listing", [exactTree, frame], () => {
    if (frame === undefined)
      return panel.replaceChildren(make("p", "Select a function to see its lines."));
    const parts = [...weighLines(exactTree, profile.functionOf[frame])].flatMap(
      ([file, weights]) => [
        make("p", file),
        listing(new Scale(exactTree), weights, profile.sources.get(file)),
      ],
    );
    const hint = profile.sources.size ? "" : "The option source puts the code into the page.";
    panel.replaceChildren(
      make("h3", fitLabel(profile.names[frame], NAME_COLUMNS)),
      make("p", parts.length ? "Under all its callers" : ""),
      ...parts,
      make("p", parts.length ? hint : "It has no lines."),
    );
    const row = /** @type {HTMLElement | null} */ (panel.querySelector(".heaviest"));
    panel.scrollTop = (row?.offsetTop ?? 0) - panel.clientHeight / 2;
  });
}
