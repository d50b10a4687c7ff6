// Connects the keyboard, the buttons, the menus and the help sheet to the commands.

import { COMMANDS, TIMELINE_KEYS, runCommand, usable } from "./commands.js";
import { showControls, stateButtons } from "./controls.js";
import { byId, make, makeButton, placeNear } from "./dom.js";
import { followGestures } from "./gestures.js";
import { subjectOfBox } from "./viewer.js";

/** @import { Command } from "./commands.js" */
/** @import { Viewer } from "./viewer.js" */

/** @type {Record<string, string>} */
const KEY_CAPS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/** @param {string[]} keys */
function keyCaps(keys) {
  return make("span", ...keys.map((key) => make("kbd", KEY_CAPS[key] ?? key)));
}

/**
 * @param {Viewer} viewer
 * @param {Command[]} commands
 */
function commandButtons(viewer, commands) {
  return usable(viewer, commands).map(({ keys, title, run }) =>
    makeButton(`${title} (${keys})`, () => run(viewer, 0), title, keyCaps(keys)),
  );
}

/**
 * @param {Viewer} viewer
 * @param {Command[]} commands
 * @param {{x: number, y: number}} point
 */
function openMenu(viewer, commands, { x, y }) {
  const menu = /** @type {HTMLDialogElement} */ (byId("menu"));
  menu.replaceChildren(...commandButtons(viewer, commands));
  menu.showModal();
  placeNear(menu, x, y, 4);
}

/**
 * @param {Element} menu
 * @param {string} key
 * @returns {boolean} Whether the key was taken.
 */
function moveInMenu(menu, key) {
  const items = [...menu.querySelectorAll("button")];
  const at = items.findIndex((item) => item === document.activeElement);
  const next = { ArrowDown: at + 1, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[key];
  if (next !== undefined) items.at(next % items.length)?.focus();
  return next !== undefined;
}

/**
 * @param {Viewer} viewer
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether the key was taken.
 */
function pressKey(viewer, { key, target, ctrlKey, metaKey, altKey, shiftKey, isComposing }) {
  const dialog = document.querySelector("dialog[open]");
  if (isComposing || dialog?.id === "help") return false;
  if (dialog && (key.length > 1 || key === " ")) return moveInMenu(dialog, key);
  /** @type {HTMLDialogElement | null} */ (dialog)?.close();
  if (ctrlKey || metaKey || altKey) return key === "f" && !altKey && runCommand(viewer, "/");
  if (target === byId("search")) {
    if (key === "Enter") return runCommand(viewer, shiftKey ? "N" : "n");
    if (key !== "Escape" && key !== "ArrowDown") return false;
    viewer.main.element.focus();
    return true;
  }
  if (target instanceof HTMLSelectElement && key.length > 1) return false;
  return !(target instanceof HTMLButtonElement && key === "Enter") && runCommand(viewer, key);
}

/** @param {Viewer} viewer */
function connectButtons(viewer) {
  for (const [button, key, value] of stateButtons()) {
    const toggles = () => value === "1" && viewer.model.state[key];
    button.onclick = () => viewer.change({ [key]: toggles() ? "" : value });
  }
  for (const button of document.querySelectorAll("[data-key]")) {
    button.addEventListener("click", () =>
      runCommand(viewer, String(button.getAttribute("data-key"))),
    );
  }
  for (const [id, commands] of Object.entries({ save: COMMANDS.Save, more: COMMANDS.Selection })) {
    byId(id).onclick = () => {
      const { left, bottom } = byId(id).getBoundingClientRect();
      openMenu(viewer, commands, { x: left, y: bottom });
    };
  }
  byId("actions").prepend(...commandButtons(viewer, COMMANDS.Selection));
  for (const dialog of document.querySelectorAll("dialog")) dialog.onclick = () => dialog.close();
  // A button that kept the focus of a click would take the next Enter.
  document.onmousedown = (event) => {
    const button = event.target instanceof Element && event.target.closest("button");
    if (!button || button.closest("dialog")) return;
    event.preventDefault();
    if (!button.closest("#finder")) viewer.main.element.focus({ preventScroll: true });
  };
}

/** @param {Viewer} viewer */
function connectFields(viewer) {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  search.oninput = () => {
    viewer.change({ search: search.value }, true);
    viewer.steps.flush();
  };
  search.onblur = () => viewer.steps.endGesture();

  const { metrics } = viewer.model.profile;
  const metric = /** @type {HTMLSelectElement} */ (byId("metric"));
  for (const { name } of metrics) metric.add(new Option(name, name));
  metric.hidden = metrics.length < 2;
  metric.onchange = () => viewer.change({ metric: metric.value });
  metric.value = viewer.model.tree.metric.name;

  const keys = viewer.model.samples?.keys ?? [];
  const lanes = /** @type {HTMLSelectElement} */ (byId("lanes"));
  for (const key of keys) lanes.add(new Option(`By ${key}`, key));
  lanes.hidden = !keys.length;
  lanes.onchange = () => viewer.change({ lanes: lanes.value, heat: "" });
  lanes.value = viewer.timeline?.key ?? "";
}

/** @param {Viewer} viewer */
function fillHelp(viewer) {
  /** @type {(group: string, entries: {keys: string[], title: string}[]) => void} */
  const addSection = (group, entries) => {
    const lines = entries.map(({ keys, title }) => make("p", title, keyCaps(keys)));
    if (lines.length) byId("keys").append(make("section", make("h3", group), ...lines));
  };
  for (const [group, commands] of Object.entries(COMMANDS)) {
    addSection(group, usable(viewer, commands));
  }
  if (viewer.timeline) addSection("In the timeline, after a click or Tab", TIMELINE_KEYS);
}

/** @param {Viewer} viewer */
export function connectInput(viewer) {
  connectButtons(viewer);
  connectFields(viewer);
  for (const graph of viewer.graphs) {
    followGestures(
      graph,
      (pointer) => viewer.details.hover(subjectOfBox(graph, graph.hovered), pointer),
      (pointer) => openMenu(viewer, COMMANDS.Selection, pointer),
    );
  }
  fillHelp(viewer);
  document.onkeydown = (event) => {
    if (pressKey(viewer, event)) event.preventDefault();
  };
  matchMedia("(prefers-color-scheme: dark)").onchange = onresize = () => {
    for (const graph of viewer.shown) graph.repaint();
    showControls(viewer);
    viewer.timeline?.show();
  };
}
