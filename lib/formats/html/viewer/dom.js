// Small helpers for the page. Text only ever enters it as text.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag A tag, then any classes: "span.muted".
 * @param {(Node | string)[]} content
 */
export function make(tag, ...content) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  element.append(...content);
  return element;
}

/**
 * @param {string} title
 * @param {() => void} action
 * @param {(Node | string)[]} content
 */
export function makeButton(title, action, ...content) {
  return Object.assign(make("button", ...content), { title, onclick: action });
}

/**
 * Puts something beside a point, within the window.
 * @param {HTMLElement} element
 * @param {number} x
 * @param {number} y
 * @param {number} gap
 */
export function placeNear(element, x, y, gap) {
  const { offsetWidth, offsetHeight } = element;
  const fitsBelow = y + gap + offsetHeight < innerHeight;
  const left = Math.min(x + gap, innerWidth - offsetWidth - 8);
  const top = fitsBelow ? y + gap : y - gap - offsetHeight;
  element.style.translate = `${Math.max(0, Math.round(left))}px ${Math.max(0, Math.round(top))}px`;
}

/**
 * Says briefly what has happened.
 * @param {string} text
 */
export function announce(text) {
  byId("toast").replaceChildren(make("div", text));
}

/**
 * Runs what may replace the button that has the focus, and then gives that to its like.
 * @param {() => void} redraw
 * @param {() => HTMLElement} fallback
 */
export function keepFocus(redraw, fallback) {
  const focused = document.activeElement;
  redraw();
  if (!(focused instanceof HTMLElement) || focused === document.body || focused.checkVisibility())
    return;
  const like = [...document.querySelectorAll("button")].find(
    (button) =>
      button.title === focused.title &&
      button.textContent === focused.textContent &&
      button.checkVisibility(),
  );
  (like ?? fallback()).focus();
}
