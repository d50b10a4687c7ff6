// The header's buttons and search field, and keeping the header and footer in sight.

import { childById, createSvg, numberAttribute, windowSize } from "./dom.js";

/**
 * @param {SVGGraphicsElement} control
 * @param {string} hint
 * @param {() => void} act
 */
export function makeButton(control, hint, act) {
  control.setAttribute("role", "button");
  control.setAttribute("tabindex", "0");
  control.setAttribute("aria-label", hint);
  control.classList.add("ready");
  control.addEventListener("click", act);
  // A control that kept the focus of a click would take the next Enter.
  control.addEventListener("mousedown", (event) => event.preventDefault());
  control.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    event.stopPropagation();
    act();
  });
}

export class SearchField {
  /**
   * @param {SVGSVGElement} svg
   * @param {SVGGraphicsElement} header
   */
  constructor(svg, header) {
    const em = numberAttribute(svg, "font-size");
    const place = { x: "100%", y: 0.7 * em, width: 18 * em, height: 1.9 * em };
    this.box = createSvg("foreignObject", { ...place, transform: `translate(${-29 * em})` });
    this.input = /** @type {HTMLInputElement} */ (
      document.createElementNS("http://www.w3.org/1999/xhtml", "input")
    );
    this.input.placeholder = "Regular expression";
    this.input.spellcheck = false;
    this.input.setAttribute("aria-label", "Search frames");
    this.box.append(this.input);
    header.append(this.box);
    this.show(false);
  }

  /** @param {boolean} shown */
  show(shown) {
    this.box.style.display = shown ? "" : "none";
  }

  open() {
    this.show(true);
    this.input.focus({ preventScroll: true });
    this.input.select();
  }
}

/**
 * Floats the header and footer over a graph that is larger than the window.
 * @param {SVGSVGElement} svg
 * @param {SVGGraphicsElement} frames
 */
export function floatBars(svg, frames) {
  const height = numberAttribute(svg, "height");
  const area = frames.getBBox();
  const bottom = area.y + area.height + 1;

  /**
   * @param {string} id
   * @param {number} y
   * @param {number} barHeight
   */
  const floater = (id, y, barHeight) => {
    const group = childById(svg, id);
    const backing = createSvg("rect", { class: "bar", y, width: "100%", height: barHeight });
    group.prepend(backing);
    // Percentages within a nested picture are of its own width, which is that of the window.
    const bar = createSvg("svg", { overflow: "visible" });
    group.replaceWith(bar);
    bar.append(group);
    /** @param {number} shift */
    return (shift) => {
      const width = Math.min(windowSize().width, svg.getBoundingClientRect().width);
      const place = { x: Math.max(0, scrollX), y: shift, width };
      for (const [name, value] of Object.entries(place)) bar.setAttribute(name, String(value));
      backing.style.display = Math.abs(shift) < 1 ? "none" : "";
    };
  };
  const moveHeader = floater("header", 0, Math.max(0, area.y - 1));
  const moveFooter = floater("footer", bottom, Math.max(0, height - bottom));

  const follow = () => {
    moveHeader(Math.max(0, scrollY));
    moveFooter(Math.min(0, scrollY + windowSize().height - height));
  };
  addEventListener("scroll", follow);
  addEventListener("resize", follow);
  follow();
}
