// Mouse, wheel and touch on a graph.

import { hasMoved } from "../../../draw/web/pointer.js";

/** @import { Graph } from "./graph.js" */

const DRAG_THRESHOLD = 4;
const ZOOM_PER_WHEEL_PIXEL = 1.006;
const LARGEST_WHEEL_STEP = 60;

/**
 * @param {Graph} graph
 * @param {WheelEvent} event
 */
function turnWheel(graph, event) {
  const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
  if (event.ctrlKey || event.metaKey) {
    const pixels = event.deltaY * (event.deltaMode ? 16 : 1);
    const step = Math.max(-LARGEST_WHEEL_STEP, Math.min(LARGEST_WHEEL_STEP, pixels));
    graph.glide(0, ZOOM_PER_WHEEL_PIXEL ** step, graph.across(event.clientX));
  } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
    graph.glide(sideways / graph.element.clientWidth);
  } else {
    return;
  }
  event.preventDefault();
}

/**
 * @param {Graph} graph
 * @param {PointerEvent} from
 * @param {PointerEvent} to
 * @param {PointerEvent} [held] A second finger, which makes it a pinch.
 */
function drag(graph, from, to, held) {
  if (held) {
    /** @param {PointerEvent} finger */
    const spread = (finger) => 1 + Math.hypot(finger.x - held.x, finger.y - held.y);
    graph.glide(0, spread(from) / spread(to), graph.across(held.x));
  } else {
    graph.glide((from.x - to.x) / graph.element.clientWidth);
    graph.element.scrollTop += from.y - to.y;
  }
}

/**
 * @param {Graph} graph
 * @param {(pointer: MouseEvent) => void} hovered
 * @param {(pointer: MouseEvent) => void} wantsMenu
 */
export function followGestures(graph, hovered, wantsMenu) {
  const { stage } = graph;
  /** @type {Map<number, PointerEvent>} Where each pressed pointer was last. */
  const pressed = new Map();
  let dragged = false;

  /** @type {(event: MouseEvent, isOver?: boolean) => void} */
  const hover = (event, isOver) => {
    graph.hovered = isOver ? graph.boxUnder(event) : null;
    stage.style.cursor = graph.hovered ? "pointer" : "";
    graph.placeRings();
    hovered(event);
  };

  stage.onpointerdown = (event) => {
    dragged = pressed.size > 0;
    if (!event.button) pressed.set(event.pointerId, event);
  };
  stage.onpointermove = (event) => {
    const last = event.buttons ? pressed.get(event.pointerId) : undefined;
    if (!last) return hasMoved(event) && hover(event, true);
    dragged ||= Math.hypot(event.x - last.x, event.y - last.y) > DRAG_THRESHOLD;
    if (!dragged) return;
    stage.setPointerCapture(event.pointerId);
    const held = [...pressed.values()].find((other) => other !== last);
    pressed.set(event.pointerId, event);
    drag(graph, last, event, held);
    hover(event);
  };
  stage.onpointerup = stage.onpointerleave = (event) => {
    pressed.delete(event.pointerId);
    hover(event);
  };
  stage.onclick = (event) => {
    if (dragged) return;
    const box = graph.boxUnder(event);
    if (box) graph.zoomTo(box);
    graph.select(box);
  };
  stage.oncontextmenu = (event) => {
    const box = graph.boxUnder(event);
    if (!box) return;
    event.preventDefault();
    graph.select(box);
    hover(event);
    wantsMenu(event);
  };
  stage.onwheel = (event) => {
    turnWheel(graph, event);
    hover(event);
  };
}
