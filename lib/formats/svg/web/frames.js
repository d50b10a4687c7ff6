// The frames as a tree, read from what the document stores.

/** @type {WeakMap<Element, Frame>} */
const owners = new WeakMap();

/** The elements that draw a frame. */
export class Box {
  /**
   * @param {Element} element
   * @param {Frame} frame
   */
  constructor(element, frame) {
    this.element = element;
    this.text = /** @type {Element} */ (element.lastElementChild);
    this.rect = /** @type {Element} */ (this.text.previousElementSibling);
    owners.set(element, frame);
  }
}

export class Frame {
  /**
   * @param {Element} element
   * @param {number} index
   */
  constructor(element, index) {
    const stored = String(element.getAttribute("data-f")).split(" ").map(Number);
    const [depth, x, total, self, baseTotal = 0, baseSelf = 0] = stored;
    this.original = new Box(element, this);
    /** What is in sight: the original, or a copy while a large graph is zoomed. */
    this.box = this.original;
    this.tooltip = element.firstElementChild?.textContent ?? "";
    const ownName = this.tooltip.slice(0, this.tooltip.lastIndexOf(" ("));
    this.name = index ? (element.getAttribute("data-name") ?? ownName) : "all";
    this.index = index;
    /** The index after its last descendant. */
    this.end = index + 1;
    /** @type {Frame | undefined} */
    this.parent = undefined;
    this.depth = depth;
    this.x = x;
    this.width = Number(element.getAttribute("data-w") ?? total);
    this.total = total;
    this.self = self;
    this.baseTotal = baseTotal;
    this.baseSelf = baseSelf;
    /** It is part of a tower that is too thin to draw. */
    this.isCut = this.original.rect.getAttribute("height") === "0";
    this.inSight = !this.isCut;
  }

  /** Itself, or the top of its tower if that was cut. */
  get drawn() {
    let frame = /** @type {Frame} */ (this);
    while (frame.isCut && frame.parent) frame = frame.parent;
    return frame;
  }

  /** @param {Frame} other */
  contains(other) {
    return this.index <= other.index && other.index < this.end;
  }

  /** @param {boolean} matched */
  mark(matched) {
    for (const { element } of [this.original, this.box]) element.classList.toggle("match", matched);
  }
}

/** @param {Event} event */
export function frameOfEvent(event) {
  const element = /** @type {Element} */ (event.target).closest("[data-f]");
  return element ? owners.get(element) : undefined;
}

/** @param {Element} container Holds the frames in pre-order. */
export function readFrames(container) {
  /** @type {Frame[]} */
  const frames = [];
  /** @type {Frame[]} */
  const path = [];
  for (let element = container.firstElementChild; element; element = element.nextElementSibling) {
    const frame = new Frame(element, frames.length);
    frame.parent = path[frame.depth - 1];
    path[frame.depth] = frame;
    frames.push(frame);
  }
  for (const frame of frames.toReversed()) {
    if (frame.parent) frame.parent.end = Math.max(frame.parent.end, frame.end);
  }
  return frames;
}
