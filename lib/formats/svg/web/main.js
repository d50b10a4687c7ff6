// Brings one graph to life. Each graph in a page runs its own copy and keeps to its own elements.

import { copyText } from "../../../draw/web/clipboard.js";
import { compileSearch } from "../../../draw/web/pattern.js";
import { hasMoved } from "../../../draw/web/pointer.js";
import { Steps, readUrlState } from "../../../draw/web/url-state.js";
import { SearchField, floatBars, makeButton } from "./controls.js";
import { Marker, neighbour, scrollToBox } from "./cursor.js";
import { childById } from "./dom.js";
import { frameOfEvent, readFrames } from "./frames.js";
import { Layout } from "./layout.js";
import { Status } from "./status.js";

/** @typedef {import("./frames.js").Frame} Frame */

/** A match is zoomed to if it would be narrower than this part of the picture. */
const MOST_AROUND_MATCH = 100;

class Graph {
  /** @param {SVGSVGElement} svg */
  constructor(svg) {
    this.svg = svg;
    /** The URL, the window's keys and its scrolling are ours only if the graph is the page. */
    this.isPage = svg.parentNode === document;
    this.inverted = svg.classList.contains("inverted");
    this.frames = readFrames(childById(svg, "frames"));
    this.layout = new Layout(svg, this.frames);
    this.status = new Status(svg, this.layout);

    this.header = childById(svg, "header");
    this.marker = new Marker(this.header);
    this.unzoomButton = childById(this.header, "unzoom");
    this.searchButton = childById(this.header, "search");
    this.caseButton = childById(this.header, "ignorecase");
    this.field = new SearchField(svg, this.header);

    /** @type {Frame | undefined} */
    this.current = undefined;
    /** @type {Frame[]} */
    this.matches = [];
    /** The number of the match that was stepped to, or 0. */
    this.match = 0;
    this.names = [...new Set(this.frames.slice(1).map(({ name }) => name))];
    this.query = "";
    this.problem = "";
    this.ignoreCase = false;
    this.steps = this.isPage ? new Steps((state) => this.goBackTo(state)) : null;
    /** @type {[number, number]} Of the header and the footer, which may float over frames. */
    this.barHeights = [0, 0];
  }

  start() {
    this.listen();
    this.layout.squeezeLabels();
    if (this.layout.fluid) {
      this.layout.refit();
      addEventListener("resize", () => this.layout.refit());
    }
    if (!this.isPage) return this.restore({});

    this.barHeights = floatBars(this.svg, this.layout.originals);
    addEventListener("resize", () => this.showZoom(this.layout.zoomed));
    // The frame in the URL says where to scroll, in a window of any size.
    history.scrollRestoration = "manual";
    // Links to flamegraph.pl's graphs carry their search in the query.
    const linked = new URLSearchParams(location.search).get("s") ?? "";
    this.restore(location.hash ? readUrlState() : { search: linked });
    addEventListener("load", () => this.openAtRoot());
  }

  /** Scrolls to the root, or to the frame that the URL zooms to. */
  openAtRoot() {
    const { bottom } = this.layout.zoomed.box.rect.getBoundingClientRect();
    scrollBy(0, bottom - innerHeight * (this.inverted ? 0.25 : 0.75));
    this.reveal();
  }

  /** @param {import("../../../draw/web/url-state.js").UrlState} state */
  goBackTo(state) {
    this.restore(state);
    this.reveal();
  }

  /** Scrolls to the frame that is pointed at, or else to the zoomed one. */
  reveal() {
    const { rect } = (this.current ?? this.layout.zoomed).drawn.box;
    if (this.isPage) scrollToBox(rect, ...this.barHeights);
  }

  listen() {
    const { svg, field } = this;
    makeButton(this.unzoomButton, "Reset zoom", () => this.zoom(this.frames[0]));
    makeButton(this.searchButton, "Search", () => (this.query ? this.endSearch() : field.open()));
    makeButton(this.caseButton, "Ignore case", () => this.toggleCase());

    for (const layer of [this.layout.originals, this.layout.copies]) {
      layer.addEventListener(
        "mousemove",
        (event) => hasMoved(event) && this.point(frameOfEvent(event)),
      );
      layer.addEventListener("mouseleave", (event) => hasMoved(event) && this.point(undefined));
      layer.addEventListener("click", (event) => {
        const frame = frameOfEvent(event);
        if (frame && frame.box.element.localName !== "a") this.zoom(frame);
      });
    }

    field.input.addEventListener("input", () => {
      this.search(field.input.value);
      this.remember("typing");
      this.steps?.flush();
    });
    field.input.addEventListener("blur", () => {
      this.steps?.endGesture();
      field.show(this.query !== "");
    });

    if (!this.isPage) svg.setAttribute("tabindex", "0");
    (this.isPage ? window : svg).addEventListener("keydown", (event) => {
      if (this.press(/** @type {KeyboardEvent} */ (event))) event.preventDefault();
    });
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key was ours.
   */
  press({ key, ctrlKey, metaKey, altKey, shiftKey, target }) {
    const command = ctrlKey || metaKey;
    if (altKey) return false;
    if ((command && key === "f") || key === "F3") this.field.open();
    else if (command && key === "i") this.toggleCase();
    else if (key === "Escape") this.escape(target === this.field.input);
    else if (target === this.field.input && key === "Enter") this.stepToMatch(shiftKey ? -1 : 1);
    else if (target === this.field.input) return key === "ArrowDown" && this.leaveField();
    else if (key.toLowerCase() === "n" && !command) this.stepToMatch(key === "n" ? 1 : -1);
    else if (key.startsWith("Arrow") && !command) this.step(key);
    else if (key === "Enter" && this.current) this.zoom(this.current.drawn);
    else if (key === "c" && this.current && !String(getSelection())) this.copy(this.current);
    else return false;
    return true;
  }

  /** @param {boolean} inField */
  escape(inField) {
    if (inField || this.query) this.endSearch();
    else this.zoom(this.frames[0]);
  }

  leaveField() {
    this.field.input.blur();
    if (!this.isPage) this.svg.focus({ preventScroll: true });
    return true;
  }

  /** @param {string} key */
  step(key) {
    const { frames, inverted } = this;
    const current = this.current?.drawn;
    this.point(
      current ? (neighbour(frames, current, key, inverted) ?? current) : this.layout.zoomed,
    );
    this.reveal();
  }

  /** The matches, from the widest to the narrowest. */
  get ranked() {
    return this.matches.toSorted((a, b) => b.width - a.width);
  }

  /** @param {number} direction */
  stepToMatch(direction) {
    const { ranked, layout } = this;
    if (!ranked.length) return;
    this.match =
      (((this.match || Number(direction < 0)) + direction + ranked.length - 1) % ranked.length) + 1;
    const match = ranked[this.match - 1];
    const frame = match.drawn;
    let around = frame;
    while (around.parent && around.parent.width <= frame.width * MOST_AROUND_MATCH)
      around = around.parent;
    const isSeen = frame.inSight && frame.width * MOST_AROUND_MATCH >= layout.zoomed.width;
    this.showZoom(isSeen ? layout.zoomed : around);
    this.point(match);
    this.reveal();
    this.remember();
  }

  /** @param {Frame} frame */
  async copy({ name }) {
    this.status.say((await copyText(name)) ? `Copied: ${name}` : "The browser refused to copy.");
  }

  /** @param {Frame | undefined} frame */
  point(frame) {
    this.current = frame;
    this.marker.moveTo(frame);
    this.status.describe(frame);
  }

  /** @param {Frame} frame */
  zoom(frame) {
    // A link is to this frame from here on, and not to the match that was stepped to.
    this.match = 0;
    this.showZoom(frame);
    if (this.isPage && frame.parent) scrollTo(0, scrollY);
    this.remember();
  }

  /** @param {Frame} frame */
  showZoom(frame) {
    this.layout.zoom(frame);
    this.unzoomButton.classList.toggle("ready", frame.index > 0);
    this.showResult();
    this.point(this.current?.drawn.inSight ? this.current : undefined);
  }

  toggleCase() {
    this.ignoreCase = !this.ignoreCase;
    this.search(this.query);
    this.remember();
  }

  endSearch() {
    this.search("");
    this.remember();
    this.leaveField();
  }

  /** @param {string} query */
  search(query) {
    const { pattern, problem } = compileSearch(query, this.ignoreCase, this.names);
    this.query = query;
    this.problem = problem;
    this.match = 0;
    for (const frame of this.matches) frame.mark(false);
    this.matches = pattern
      ? this.frames.filter(({ index, name }) => index && pattern.test(name))
      : [];
    for (const frame of this.matches) frame.mark(true);

    if (this.field.input.value !== query) this.field.input.value = query;
    this.field.show(query !== "" || document.activeElement === this.field.input);
    this.searchButton.textContent = query ? "Reset Search" : "Search";
    this.searchButton.classList.toggle("active", query !== "");
    this.caseButton.classList.toggle("active", this.ignoreCase);
    this.caseButton.setAttribute("aria-pressed", String(this.ignoreCase));
    this.showResult();
  }

  showResult() {
    if (this.query && !this.problem) this.status.showMatches(this.matches, this.match);
    else this.status.sayOfSearch(this.problem);
    this.status.describe(this.current);
  }

  /** @param {string} [gesture] */
  remember(gesture) {
    const zoom = String(this.layout.zoomed.index || "");
    const match = String(this.match || "");
    this.steps?.add({ zoom, search: this.query, ic: this.ignoreCase ? "1" : "", match }, gesture);
  }

  /** @param {import("../../../draw/web/url-state.js").UrlState} state */
  restore(state) {
    this.ignoreCase = Boolean(state.ic);
    this.search(state.search ?? "");
    const match = state.match ? this.ranked[Number(state.match) - 1] : undefined;
    this.match = match ? Number(state.match) : 0;
    this.showZoom(this.frames[Number(state.zoom)] ?? this.frames[0]);
    this.point(match?.drawn.inSight ? match : undefined);
  }
}

const owner = document.currentScript?.closest("svg");
if (owner instanceof SVGSVGElement) new Graph(owner).start();
