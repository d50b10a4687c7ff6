// Mouse and touch on the timeline.

/** @import { Timeline } from "./timeline.js" */

/** A finger wobbles more than a mouse. */
const [MOUSE_DRAG_PIXELS, FINGER_DRAG_PIXELS] = [3, 8];

/**
 * @typedef {object} Press
 * @property {PointerEvent} first
 * @property {number[]} start The stretch of time that was pressed.
 * @property {string} earlier The range that was chosen before.
 * @property {boolean} isDrag
 * @property {PointerEvent | null} unshown The move that the next frame is to show.
 */

/** @param {Timeline} timeline */
export function followTimeline(timeline) {
  const { canvas, viewer } = timeline;
  /** @type {Press | null} */
  let press = null;
  const follow = () => {
    if (!press?.unshown) return;
    const ends = [...press.start, ...timeline.timeUnder(press.unshown)];
    press.unshown = null;
    timeline.choose(Math.min(...ends), Math.max(...ends));
  };
  const release = () => {
    press = null;
    viewer.steps.endGesture();
  };

  canvas.onpointerdown = (first) => {
    if (first.button) return;
    const earlier = viewer.model.state.time ?? "";
    press = { first, start: timeline.timeUnder(first), earlier, isDrag: false, unshown: null };
    viewer.steps.endGesture();
    canvas.setPointerCapture(first.pointerId);
    timeline.readOut(first);
  };
  canvas.onpointermove = (event) => {
    timeline.readOut(event);
    if (!press) return;
    const least = event.pointerType === "touch" ? FINGER_DRAG_PIXELS : MOUSE_DRAG_PIXELS;
    press.isDrag ||= Math.hypot(event.x - press.first.x, event.y - press.first.y) > least;
    if (!press.isDrag) return;
    if (!press.unshown) requestAnimationFrame(follow);
    press.unshown = event;
  };
  canvas.onpointerup = (event) => {
    if (press?.isDrag) follow();
    else if (press) timeline.click(event);
    release();
  };
  // A finger leaves as it is lifted, which is when the readout can be seen.
  canvas.onpointerleave = ({ pointerType }) => pointerType === "touch" || timeline.showHint();
  // The browser has taken the finger over to scroll the lanes, so no range was meant.
  canvas.onpointercancel = () => {
    if (press?.isDrag) viewer.change({ time: press.earlier }, true);
    release();
  };
}
