// The boxes of a graph. They are made as they come into view, so a reversed graph of a million
// nodes costs no more than what is on the screen.

import { sumUp } from "./calltree.js";

/** @import { CallTree } from "./calltree.js" */

/** The distance to a match where there is none. */
export const OUT_OF_REACH = 2 ** 30;

/** One frame of the picture: the nodes of one function that the same path leads to. */
export class Box {
  /**
   * @param {Box | null} parent
   * @param {number} frame
   */
  constructor(parent, frame) {
    this.parent = parent;
    this.frame = frame;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.x = 0;
    this.width = 0;
    this.total = 0;
    this.baseTotal = 0;
    this.change = 0;
    /** The rows that its deepest stack takes, its own included. */
    this.rows = 1;
    /** The sum of its width and its descendants'. */
    this.area = 0;
    /** @type {number[]} */
    this.nodes = [];
    /** @type {number[]} For each of `nodes`, the node whose weight it carries. */
    this.origins = [];
    /** @type {Box[] | null} */
    this.children = null;
  }

  /** The boxes from the root to this one. */
  path() {
    const boxes = [];
    for (let box = /** @type {Box | null} */ (this); box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }
}

/**
 * @typedef {object} LayoutRequest
 * @property {boolean} upward Whether a box's children are its callers.
 * @property {string} sort "name", "weight" or "time".
 * @property {number} [func] The function at the root, if it is not the whole profile.
 */

export class Layout {
  /**
   * @param {CallTree} tree
   * @param {LayoutRequest} request
   */
  constructor(tree, { upward, sort, func }) {
    this.tree = tree;
    this.upward = upward;
    this.sort = sort;
    this.fromLeaves = upward && func === undefined;
    this.weights = this.fromLeaves ? tree.self : tree.total;
    this.rows = upward ? nodeDepths(tree) : nodeHeights(tree);
    this.areas = upward ? null : sumUp(tree.total.width, tree.parent);
    this.root = new Box(null, func ?? tree.frame[0]);
    /** @type {Int32Array | null} For each node, the rows between it and the nearest match. */
    this.reach = null;

    /** @type {Map<number, number>} In a chart, the row of each lane. They stand on one another. */
    this.levels = new Map();
    if (tree.axis) {
      this.rows[0] = 1;
      for (let lane = 1; lane < tree.count; lane = tree.end[lane]) {
        this.levels.set(lane, this.rows[0]);
        this.rows[0] += this.rows[lane];
      }
    }

    const nodes = func === undefined ? [0] : tree.outermost(func);
    if (this.fromLeaves) {
      for (let node = 0; node < tree.count; node++) this.add(this.root, node, node);
      this.root.rows++;
    } else {
      for (const node of nodes) this.add(this.root, node, node);
    }
  }

  /**
   * @param {Box} box
   * @param {number} node
   * @param {number} origin
   */
  add(box, node, origin) {
    const value = this.weights.value[origin];
    const base = this.weights.base?.[origin] ?? 0;
    const width = this.weights.width[origin];
    if (!width && !value && !base) return;
    box.total += value;
    box.baseTotal += base;
    box.change += this.weights.change?.[origin] ?? 0;
    box.width += width;
    box.rows = Math.max(box.rows, this.rows[node]);
    box.area += this.areas ? this.areas[node] : width * this.rows[node];
    box.nodes.push(node);
    box.origins.push(origin);
  }

  /**
   * Visits the nodes one row further from the root.
   * @param {Box} box
   * @param {(node: number, origin: number) => void} visit
   */
  step(box, visit) {
    const { parent, end } = this.tree;
    box.nodes.forEach((node, i) => {
      if (this.upward) {
        const next = this.fromLeaves && !box.parent ? node : parent[node];
        if (next) visit(next, box.origins[i]);
      } else {
        for (let child = node + 1; child < end[node]; child = end[child]) visit(child, child);
      }
    });
  }

  /**
   * A box's children, from left to right.
   * @param {Box} box
   */
  children(box) {
    if (box.children) return box.children;
    const { tree } = this;
    const start = this.sort === "time" ? tree.start : null;
    /** @type {Map<number, Box>} */
    const groups = new Map();
    this.step(box, (node, origin) => {
      const key = start ? node : tree.functionAt(node);
      const child = groups.get(key) ?? new Box(box, tree.frame[node]);
      groups.set(key, child);
      this.add(child, node, origin);
    });

    const children = [...groups.values()].filter((child) => child.nodes.length);
    const { names } = tree.profile;
    const byWeight = Number(this.sort === "weight");
    if (!start) {
      children.sort(
        (a, b) => byWeight * (b.width - a.width) || compareText(names[a.frame], names[b.frame]),
      );
    }
    let x = box.x;
    for (const child of children) {
      child.x = start ? start[child.nodes[0]] : x;
      child.depth = this.levels.get(child.nodes[0]) ?? child.depth;
      x += child.width;
    }
    return (box.children = children);
  }

  /**
   * What is left of a box's weight when its children's is taken away.
   * @param {Box} box
   */
  selfOf(box) {
    let self = box.total;
    let baseSelf = box.baseTotal;
    let { change } = box;
    for (const child of this.children(box)) {
      self -= child.total;
      baseSelf -= child.baseTotal;
      change -= child.change;
    }
    return { self, baseSelf, change };
  }

  /** @param {Box} box */
  functionOf(box) {
    return this.tree.profile.functionOf[box.frame];
  }

  /**
   * The box over `x` in row `depth`, or the nearest to it on the way there from the root.
   * @param {number} depth
   * @param {number} x
   */
  boxAt(depth, x) {
    return this.descend(depth, (child) => {
      const isLaneBelow = this.levels.has(child.nodes[0]) && child.depth + child.rows <= depth;
      return !isLaneBelow && child.x <= x && x < child.x + child.width;
    });
  }

  /**
   * The box with the stack that `box` has in another layout, or else the last on the way to it.
   * Functions that only one of the two layouts hides are passed over.
   * @param {Box} box
   * @param {Layout} other
   */
  follow(box, other) {
    const [root, ...functions] = box.path().map((above) => other.functionOf(above));
    let found = this.root;
    let isSame = other.upward === this.upward && root === this.functionOf(found);
    if (!isSame) return { box: found, isSame };
    const isSameCall = this.callTest(box, other);
    for (const func of functions) {
      isSame = false;
      if (this.tree.hidden.has(func)) continue;
      const alike = this.childrenPast(found, other.tree.hidden).filter(
        (child) => this.functionOf(child) === func && isSameCall(child),
      );
      if (!alike.length) break;
      found = alike.reduce((widest, next) => (next.width > widest.width ? next : widest));
      isSame = true;
    }
    return { box: found, isSame };
  }

  /**
   * A box's children, and in turn the children of those that are of the given functions.
   * @param {Box} box
   * @param {Set<number>} passed
   */
  childrenPast(box, passed) {
    const boxes = [...this.children(box)];
    for (const each of boxes) {
      if (!passed.has(this.functionOf(each))) continue;
      for (const child of this.children(each)) boxes.push(child);
    }
    return boxes.filter(({ width }) => width > 0);
  }

  /**
   * In time order a stack has many calls. This tells those that lead to the one of `box`.
   * @param {Box} box
   * @param {Layout} other
   * @returns {(child: Box) => boolean}
   */
  callTest(box, other) {
    const { axis, start, holder, end, unmerged } = this.tree;
    if (axis && other.tree.axis) {
      const middle = other.tree.axis.from + box.x + box.width / 2 - axis.from;
      return (child) => child.x <= middle && middle < child.x + child.width;
    }
    const old =
      other.tree.start && other.tree.unmerged.frame === unmerged.frame && other.tree.holder;
    if (!start || !holder || !old) return () => true;
    const node = holder[old.indexOf(box.nodes[0])];
    return ({ nodes: [call] }) => call <= node && node < end[call];
  }

  /**
   * Goes from the root towards row `depth`, as long as a child is wanted.
   * @param {number} depth
   * @param {(child: Box) => boolean} wanted
   */
  descend(depth, wanted) {
    let box = this.root;
    while (box.depth < depth) {
      const child = this.children(box).find(wanted);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /** @param {Uint8Array | null} matched Whether each frame matches the search. */
  setMatches(matched) {
    const { count, parent, frame } = this.tree;
    this.reach = matched && (this.reach ?? new Int32Array(count)).fill(OUT_OF_REACH);
    const { reach, upward } = this;
    if (!reach || !matched) return;
    for (let node = 1; node < count; node++) {
      if (upward) {
        reach[node] = matched[frame[node]] ? 0 : Math.min(OUT_OF_REACH, reach[parent[node]] + 1);
      } else if (matched[frame[node]]) {
        for (let at = node, rows = 0; rows < reach[at]; at = parent[at]) reach[at] = rows++;
      }
    }
  }

  /**
   * The rows between a box and the nearest match beyond it: 0 if it is one.
   * @param {Box} box
   */
  reachOf(box) {
    let nearest = OUT_OF_REACH;
    if (this.reach) for (const node of box.nodes) nearest = Math.min(nearest, this.reach[node]);
    return this.fromLeaves && !box.parent ? Math.min(nearest + 1, OUT_OF_REACH) : nearest;
  }
}

/**
 * @param {string} a
 * @param {string} b
 */
export function compareText(a, b) {
  return a < b ? -1 : Number(a > b);
}

/** @param {CallTree} tree */
function nodeDepths({ count, parent }) {
  const depths = new Int32Array(count);
  for (let node = 1; node < count; node++) depths[node] = depths[parent[node]] + 1;
  return depths;
}

/** @param {CallTree} tree */
function nodeHeights({ count, parent, total }) {
  const heights = new Int32Array(count).fill(1);
  for (let node = count - 1; node > 0; node--) {
    if (total.width[node] && heights[node] >= heights[parent[node]]) {
      heights[parent[node]] = heights[node] + 1;
    }
  }
  return heights;
}
