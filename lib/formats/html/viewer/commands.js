// Everything that the user can ask for. Keys, menus, buttons and the help sheet all come from here.

import { copyText } from "../../../draw/web/clipboard.js";
import { exactSearch } from "../../../draw/web/pattern.js";
import { announce, byId } from "./dom.js";
import { Graph } from "./graph.js";
import { saveFolded, savePicture } from "./save.js";
import { FunctionTable } from "./table.js";

/** @import { Subject } from "./details.js" */
/** @import { Model } from "./model.js" */
/** @import { Viewer } from "./viewer.js" */

/**
 * @typedef {object} Command
 * @property {string[]} keys As KeyboardEvent has them. The first also names the command.
 * @property {string} title
 * @property {(viewer: Viewer, which: number) => void} run `which` is the index of the key.
 * @property {(model: Model) => unknown} [applies] Whether the profile has what it takes.
 */

/** @type {(keys: string, title: string, run: Command["run"], applies?: Command["applies"]) => Command} */
const command = (keys, title, run, applies) => ({ keys: keys.split(" "), title, run, applies });

/**
 * @param {Viewer} viewer
 * @param {Command[]} commands
 */
export function usable({ model }, commands) {
  return commands.filter(({ applies }) => !applies || applies(model));
}

/** @type {(run: (graph: Graph, which: number) => void) => Command["run"]} */
const onGraph = (run) => (viewer, which) => {
  const { active } = viewer;
  run(active instanceof Graph ? active : viewer.lastGraph, which);
};

/** @type {(run: (viewer: Viewer, subject: Subject) => void) => Command["run"]} */
const onSelected = (run) => (viewer) => {
  const { selected } = viewer.details;
  if (selected?.stack.length) run(viewer, selected);
  else announce("Select a function first");
};

/** @type {(key: string, values: (viewer: Viewer) => string[]) => Command["run"]} */
const cycle = (key, values) => (viewer) => {
  const all = values(viewer);
  viewer.change({
    [key]: all[(all.indexOf(viewer.model.state[key] ?? "") + 1) % all.length] ?? "",
  });
};

/** @param {string} key */
const addFilter = (key) =>
  onSelected((viewer, { frame }) => {
    const { model } = viewer;
    const names = [...model.listed(key), frame].map((func) => model.keyOf(func));
    viewer.change({ [key]: [...new Set(names)].join("\n") });
  });

/** @param {(subject: Subject) => number[]} frames */
const copy = (frames) =>
  onSelected(async ({ model }, subject) => {
    const names = frames(subject).map((frame) => model.profile.names[frame]);
    announce(
      (await copyText(names.join("\n"))) ? "Copied" : "The browser does not allow copying here",
    );
  });

/** @type {Command["run"]} */
function moveSelection({ active }, which) {
  const [across, down] = [
    [-1, 0],
    [1, 0],
    [0, -1],
    [0, 1],
  ][which];
  if (active instanceof FunctionTable) active.move(down);
  else active.move(across, down);
}

/** @type {Command["run"]} */
function stepToMatch(viewer, which) {
  const direction = which ? -1 : 1;
  if (viewer.showsTable) viewer.table.move(direction);
  else viewer.stepToMatch(direction);
}

/**
 * Each press undoes one thing: the zoom, then the search, then the range of time.
 * @param {Viewer} viewer
 */
function backOut(viewer) {
  const zoomed = viewer.shown.filter(({ place }) => place.zoom || place.range);
  for (const graph of zoomed) graph.frame(graph.layout.root);
  if (zoomed.length) viewer.moved(zoomed[0], false);
  else viewer.change(viewer.model.state.search ? { search: "" } : { time: "" });
  if (!viewer.showsTable) viewer.graph.select(null);
}

/** @param {Viewer} viewer */
function switchTheme(viewer) {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const { theme } = viewer.model.state;
  const next = (theme === "auto" ? system : theme) === "dark" ? "light" : "dark";
  viewer.change({ theme: next === system ? "auto" : next });
}

function startSearch() {
  byId("search").focus();
  /** @type {HTMLInputElement} */ (byId("search")).select();
}

/** @type {Record<string, Command[]>} */
export const COMMANDS = {
  Navigate: [
    command("ArrowLeft ArrowRight ArrowUp ArrowDown", "Move the selection", moveSelection),
    command(
      "Enter",
      "Zoom to the selection",
      onGraph((graph) => graph.zoomTo(graph.selected ?? graph.zoomed)),
    ),
    command(
      "Backspace",
      "Zoom out by one frame",
      onGraph((graph) => graph.zoomTo(graph.zoomed.parent ?? graph.zoomed)),
    ),
    command(
      "- + =",
      "Zoom out, in",
      onGraph((graph, which) => graph.glide(0, which ? 0.5 : 2)),
    ),
    command(
      "a d",
      "Pan left, right",
      onGraph((graph, which) => graph.glide(which ? 0.2 : -0.2)),
    ),
    command("Escape", "Reset the zoom, the search, the time", backOut),
  ],
  Selection: [
    command(
      "b",
      "Callers and callees",
      onSelected((viewer, { frame }) =>
        viewer.change({ view: "functions", function: viewer.model.keyOf(frame), search: "" }),
      ),
    ),
    command(
      "*",
      "Find everywhere",
      onSelected((viewer, { frame }) =>
        viewer.change({ search: exactSearch(viewer.model.profile.names[frame]) }),
      ),
    ),
    command(
      "o",
      "Lines",
      cycle("source", () => ["hidden", "shown"]),
      (model) => model.hasLines,
    ),
    command("f", "Focus", addFilter("focus")),
    command("h", "Hide", addFilter("hide")),
    command(
      "c",
      "Copy name",
      copy(({ frame }) => [frame]),
    ),
    command(
      "C",
      "Copy stack",
      copy(({ stack }) => stack),
    ),
  ],
  View: [
    command(
      "t",
      "Graph or table of functions",
      cycle("view", () => ["", "functions"]),
    ),
    command(
      "s",
      "Next order",
      cycle("sort", ({ model }) => model.sorts),
    ),
    command(
      "i",
      "Flame or icicle",
      cycle("root", () => ["bottom", "top"]),
    ),
    command(
      "r",
      "Reverse the stacks",
      cycle("reversed", () => ["", "1"]),
    ),
    command(
      "m",
      "Next metric",
      cycle("metric", ({ model }) => model.profile.metrics.map(({ name }) => name)),
    ),
    command("u", "Undo all filters", (viewer) =>
      viewer.change({ focus: "", hide: "", label: "", time: "", group: "" }),
    ),
    command("l", "Light or dark", switchTheme),
    command("?", "This sheet", () => /** @type {HTMLDialogElement} */ (byId("help")).showModal()),
  ],
  "Labels and time": [
    command(
      "L",
      "Labels",
      cycle("labels", () => ["", "1"]),
      ({ samples }) => samples?.keys.length,
    ),
    command(
      "[ ]",
      "Earlier, later range",
      ({ timeline }, which) => timeline?.move(which ? 1 : -1, 0),
      ({ samples }) => samples?.length,
    ),
    command(
      "T",
      "Show or fold the timeline",
      (viewer) => viewer.change({ timeline: viewer.timeline?.isOpen ? "folded" : "open" }),
      ({ samples }) => samples?.length,
    ),
    command(
      "H",
      "Heat map",
      (viewer) => viewer.change({ heat: viewer.model.state.heat ? "" : "1", timeline: "" }),
      ({ samples }) => samples?.length,
    ),
    command(
      "v",
      "Compare with the rest",
      cycle("compare", () => ["", "1"]),
      ({ samples }) => samples,
    ),
  ],
  Search: [
    command("/", "Search", startSearch),
    command("n N", "Next, previous match", stepToMatch),
    command(
      "x",
      "Match case",
      cycle("case", () => ["", "1"]),
    ),
  ],
  Save: [
    command("e", "Save as folded text", saveFolded),
    command("p", "Save as a picture", savePicture),
  ],
};

/** For the help sheet: what the arrows of "Move the selection" do there. */
export const TIMELINE_KEYS = [
  { keys: ["ArrowLeft", "ArrowRight"], title: "Move the range" },
  { keys: ["ArrowUp", "ArrowDown"], title: "Double, halve the range" },
];

/**
 * @param {Viewer} viewer
 * @param {string} key
 * @returns {boolean} Whether the key has a command.
 */
export function runCommand(viewer, key) {
  const found = usable(viewer, Object.values(COMMANDS).flat()).find(({ keys }) =>
    keys.includes(key),
  );
  found?.run(viewer, found.keys.indexOf(key));
  return Boolean(found);
}
