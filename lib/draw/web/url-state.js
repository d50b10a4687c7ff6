// State kept in the URL's fragment, so that it can be shared and follows the Back button.

/** @typedef {Record<string, string>} UrlState */

/** @returns {UrlState} */
export function readUrlState() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/**
 * Records a state, leaving out empty values. The listener is not called.
 * @param {UrlState} state
 * @param {boolean} [replace] Amend the present step of history, as while the user types.
 */
export function writeUrlState(state, replace = false) {
  const fragment = String(new URLSearchParams(Object.entries(state).filter(([, value]) => value)));
  if (fragment === location.hash.slice(1)) return;
  const url = location.href.split("#")[0] + (fragment && `#${fragment}`);
  try {
    history[replace ? "replaceState" : "pushState"](null, "", url);
  } catch {
    // A sandboxed frame has no history to write to, and works without it.
  }
}

/** @param {(state: UrlState) => void} listener Hears of Back, Forward and edits of the URL. */
export function watchUrlState(listener) {
  addEventListener("popstate", () => listener(readUrlState()));
}
