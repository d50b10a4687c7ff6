// Brings one graph to life. Each graph in a page runs its own copy and keeps to its own elements.

import { copyText } from "../../../draw/web/clipboard.js";
import { compileSearch } from "../../../draw/web/pattern.js";
import { hasMoved } from "../../../draw/web/pointer.js";
import { readUrlState, watchUrlState, writeUrlState } from "../../../draw/web/url-state.js";
import { SearchField, floatBars, makeButton } from "./controls.js";
import { Marker, neighbour } from "./cursor.js";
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
    /** Keystrokes after the first amend one step of history. */
    this.typing = false;
  }

  start() {
    this.listen();
    this.layout.squeezeLabels();
    if (this.layout.fluid) {
      this.layout.refit();
      addEventListener("resize", () => this.layout.refit());
    }
    if (!this.isPage) return this.restore({});

    floatBars(this.svg, this.layout.originals);
    watchUrlState((state) => this.restore(state));
    // Links to flamegraph.pl's graphs carry their search in the query.
    const linked = new URLSearchParams(location.search).get("s") ?? "";
    this.restore(location.hash ? readUrlState() : { search: linked });
    addEventListener("load", () => this.openAtRoot());
  }

  /** Scrolls to the root, or to the frame that the URL zooms to. */
  openAtRoot() {
    const { bottom } = this.layout.zoomed.box.rect.getBoundingClientRect();
    scrollBy(0, bottom - innerHeight * (this.inverted ? 0.25 : 0.75));
    if (this.current) this.revealCursor();
  }

  revealCursor() {
    if (this.isPage) this.marker.reveal(this.header.getBBox().height);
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
      this.remember(this.typing);
      this.typing = true;
    });
    field.input.addEventListener("blur", () => {
      this.typing = false;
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
    else if (key === "Enter" && this.current) this.zoom(this.current);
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
    const { current, frames, inverted } = this;
    this.point(
      current ? (neighbour(frames, current, key, inverted) ?? current) : this.layout.zoomed,
    );
    this.revealCursor();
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
    const frame = this.drawnFor(ranked[this.match - 1]);
    let around = frame;
    while (around.parent && around.parent.width <= frame.width * MOST_AROUND_MATCH)
      around = around.parent;
    const isSeen = frame.inSight && frame.width * MOST_AROUND_MATCH >= layout.zoomed.width;
    this.showZoom(isSeen ? layout.zoomed : around);
    this.point(frame);
    this.revealCursor();
    this.typing = false;
    this.remember(true);
  }

  /**
   * A frame, or the top of its tower if that was cut.
   * @param {Frame} frame
   */
  drawnFor(frame) {
    let drawn = frame;
    while (drawn.isCut && drawn.parent) drawn = drawn.parent;
    return drawn;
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
    this.showZoom(frame);
    this.remember();
  }

  /** @param {Frame} frame */
  showZoom(frame) {
    this.layout.zoom(frame);
    this.unzoomButton.classList.toggle("ready", frame.index > 0);
    this.showResult();
    this.point(this.current?.inSight ? this.current : undefined);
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

  /** @param {boolean} [amend] */
  remember(amend = false) {
    if (!this.isPage) return;
    const zoom = String(this.layout.zoomed.index || "");
    const match = String(this.match || "");
    writeUrlState({ zoom, search: this.query, ic: this.ignoreCase ? "1" : "", match }, amend);
  }

  /** @param {import("../../../draw/web/url-state.js").UrlState} state */
  restore(state) {
    this.typing = false;
    this.ignoreCase = Boolean(state.ic);
    this.search(state.search ?? "");
    const match = state.match ? this.ranked[Number(state.match) - 1] : undefined;
    this.match = match ? Number(state.match) : 0;
    this.showZoom(this.frames[Number(state.zoom)] ?? this.frames[0]);
    if (match) this.point(this.drawnFor(match));
  }
}

const owner = document.currentScript?.closest("svg");
if (owner instanceof SVGSVGElement) new Graph(owner).start();
