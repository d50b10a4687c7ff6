// The boxes that match the search, from the widest to the narrowest.

import { Heap } from "./heap.js";
import { OUT_OF_REACH } from "./layout.js";

/** @import { Box, Layout } from "./layout.js" */

/** In a reversed graph, whose boxes must be made to be counted. */
const MOST_COUNTED = 1000;

/** @typedef {{found: number, hasMore: boolean, boxAt: (rank: number) => Box}} Matches */

/**
 * Each box is one node, so only the boxes on the way to the wanted match are made.
 * @param {Layout} layout
 * @returns {Matches}
 */
function rankNodes(layout) {
  const { count, total, end } = layout.tree;
  const { width } = total;
  /** @type {number[]} */
  const nodes = [];
  for (let node = 1; node < count; node++) {
    if (layout.reach?.[node] === 0 && width[node]) nodes.push(node);
  }
  nodes.sort((a, b) => width[b] - width[a]);
  /** @param {number} rank */
  const boxAt = (rank) =>
    layout.descend(Infinity, ({ nodes: [top] }) => top <= nodes[rank] && nodes[rank] < end[top]);
  return { found: nodes.length, hasMore: false, boxAt };
}

/**
 * @param {Layout} layout
 * @returns {Matches}
 */
function rankBoxes(layout) {
  /** @type {Box[]} */
  const boxes = [];
  /** @type {Heap<Box>} */
  const waiting = new Heap((a, b) => b.width - a.width || a.x - b.x);
  waiting.push(layout.root);
  for (let box = waiting.pop(); box && boxes.length <= MOST_COUNTED; box = waiting.pop()) {
    if (box.width && layout.reachOf(box) === 0) boxes.push(box);
    for (const child of layout.children(box)) {
      if (layout.reachOf(child) < OUT_OF_REACH) waiting.push(child);
    }
  }
  const found = Math.min(boxes.length, MOST_COUNTED);
  return { found, hasMore: boxes.length > found, boxAt: (rank) => boxes[rank] };
}

/** @param {Layout} layout */
export function rankMatches(layout) {
  return layout.upward ? rankBoxes(layout) : rankNodes(layout);
}
