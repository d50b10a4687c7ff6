// The header's buttons and search field, and keeping the header and footer in sight.

import { fitPixels } from "../../../draw/web/caption.js";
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

/** In ems. The buttons' are from their edge of the header. */
const [FIELD_WIDTH, LEFT_BUTTON_WIDTH, RIGHT_BUTTONS_WIDTH] = [18, 8, 11];

/** The search field, which shares a line with the title and the buttons. */
export class SearchField {
  /**
   * @param {SVGSVGElement} svg
   * @param {SVGGraphicsElement} header
   */
  constructor(svg, header) {
    this.svg = svg;
    this.em = numberAttribute(svg, "font-size");
    this.title = /** @type {SVGTextElement} */ (childById(header, "title"));
    this.wholeTitle = String(this.title.textContent);
    this.box = createSvg("foreignObject", { y: 0.7 * this.em, height: 1.9 * this.em });
    this.input = /** @type {HTMLInputElement} */ (
      document.createElementNS("http://www.w3.org/1999/xhtml", "input")
    );
    this.input.placeholder = "Regular expression";
    this.input.spellcheck = false;
    this.input.setAttribute("aria-label", "Search frames");
    this.box.append(this.input);
    header.append(this.box);
    this.show(false);
    addEventListener("resize", () => this.arrange());
  }

  /** @param {boolean} shown */
  show(shown) {
    this.box.style.display = shown ? "" : "none";
    this.arrange();
  }

  /** The title moves aside for the field and the buttons, and is cut if it must be. */
  arrange() {
    const { svg, em, title, box, wholeTitle } = this;
    const ownWidth = svg.viewBox.baseVal?.width || svg.getBoundingClientRect().width;
    const width = Math.min(ownWidth, svg.parentNode === document ? windowSize().width : Infinity);
    const left = LEFT_BUTTON_WIDTH * em;
    const right = width - RIGHT_BUTTONS_WIDTH * em;
    const fieldLeft = Math.max(left, right - FIELD_WIDTH * em);
    box.setAttribute("x", String(fieldLeft));
    box.setAttribute("width", String(Math.max(em, right - fieldLeft)));

    /** @param {string} text */
    const measure = (text) => {
      title.textContent = text;
      return title.getComputedTextLength();
    };
    const end = box.style.display ? right : fieldLeft - em / 2;
    const half = measure(fitPixels(wholeTitle, 2 * wholeTitle.length, end - left, measure)) / 2;
    const middle = Math.max(left + half, Math.min(width / 2, end - half));
    title.setAttribute("dx", String(middle - width / 2));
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
 * @returns {[number, number]} Their heights.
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

  const legend = svg.querySelector('[id="legend"]');

  const follow = () => {
    // The legend is as wide as the picture, so it scrolls sideways with it.
    legend?.setAttribute("transform", `translate(${-Math.max(0, scrollX)})`);
    moveHeader(Math.max(0, scrollY));
    moveFooter(Math.min(0, scrollY + windowSize().height - height));
  };
  addEventListener("scroll", follow);
  addEventListener("resize", follow);
  follow();
  return [area.y - 1, height - bottom];
}
