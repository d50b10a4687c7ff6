// State kept in the URL's fragment, so that it can be shared and follows the Back button.

/** @typedef {Record<string, string>} UrlState */

/** Browsers limit how often history may be rewritten. */
const AMEND_DELAY_MS = 250;

/**
 * @param {string} [fallback] Stands in for a fragment that the URL lacks.
 * @returns {UrlState}
 */
export function readUrlState(fallback = "") {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1) || fallback));
}

/**
 * Leaves out empty values.
 * @param {UrlState} state
 * @param {"pushState" | "replaceState"} how
 * @returns {boolean} Whether the URL had another state.
 */
function writeUrlState(state, how) {
  const fragment = String(new URLSearchParams(Object.entries(state).filter(([, value]) => value)));
  if (fragment === location.hash.slice(1)) return false;
  try {
    history[how](null, "", location.href.split("#")[0] + (fragment && `#${fragment}`));
  } catch {
    // A sandboxed frame has no history to write to, and works without it.
  }
  return true;
}

/**
 * The steps that Back undoes. Each action of the user's is one. A gesture, such as typing or a
 * drag, is one however many changes it makes. Scrolling and selecting are none, but amend the last.
 */
export class Steps {
  /** @param {(state: UrlState) => void} restore Hears of Back, Forward and edits of the URL. */
  constructor(restore) {
    /** The gesture that made the last step and may go on, or "". */
    this.gesture = "";
    /** @type {UrlState | null} An amendment that the URL does not have yet. */
    this.unwritten = null;
    addEventListener("popstate", () => {
      this.gesture = "";
      this.unwritten = null;
      restore(readUrlState());
    });
    addEventListener("beforeunload", () => this.flush());
  }

  /**
   * @param {UrlState} state
   * @param {string} [gesture] Names the gesture that the change is a part of.
   */
  add(state, gesture = "") {
    if (gesture && gesture === this.gesture) return this.amend(state);
    this.endGesture();
    if (writeUrlState(state, "pushState")) this.gesture = gesture;
  }

  /** @param {UrlState} state */
  amend(state) {
    if (!this.unwritten) setTimeout(() => this.flush(), AMEND_DELAY_MS);
    this.unwritten = state;
  }

  /** Writes an amendment at once. */
  flush() {
    if (this.unwritten) writeUrlState(this.unwritten, "replaceState");
    this.unwritten = null;
  }

  endGesture() {
    this.flush();
    this.gesture = "";
  }
}
