// Small helpers for elements.

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
export function createSvg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * A child by its id. Ids repeat where a page holds several graphs, so the document is never asked.
 * @param {Element} parent
 * @param {string} id
 */
export function childById(parent, id) {
  return /** @type {SVGGraphicsElement} */ (parent.querySelector(`:scope > [id="${id}"]`));
}

/**
 * @param {Element} element
 * @param {string} name
 */
export function numberAttribute(element, name) {
  return Number(element.getAttribute(name));
}

/** Without the scroll bars. */
export function windowSize() {
  return {
    width: visualViewport?.width ?? innerWidth,
    height: visualViewport?.height ?? innerHeight,
  };
}
