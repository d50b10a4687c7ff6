// The stacks that are on view in a graph, as pieces of self weight.

/** @import { CallTree } from "./calltree.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Model } from "./model.js" */

/** @typedef {{node: number, value: number}} Piece */

/**
 * @param {CallTree} tree
 * @param {number} top
 */
function subtreeOf({ end }, top) {
  return Array.from({ length: end[top] - top }, (_, i) => top + i);
}

/**
 * Cuts self weights into the gaps between calls, and puts them in time order.
 * @param {CallTree} tree
 * @param {Float64Array} start
 * @param {number[]} nodes
 */
function piecesInTime({ end, total }, start, nodes) {
  const pieces = [];
  for (const node of nodes) {
    let at = start[node];
    for (let child = node + 1; child < end[node]; child = end[child]) {
      pieces.push({ node, at, value: start[child] - at });
      at = start[child] + total.width[child];
    }
    pieces.push({ node, at, value: start[node] + total.width[node] - at });
  }
  return pieces.sort((a, b) => a.at - b.at);
}

/**
 * The nodes whose self weight is drawn in the zoomed box, at least partly in view.
 * @param {Graph} graph
 */
function nodesInView({ layout, zoomed, left, right }) {
  const { tree, upward } = layout;
  const found = [];
  const waiting = [zoomed];
  for (const box of waiting) {
    const end = box.x + box.width;
    if (left <= box.x && end <= right) {
      found.push(upward ? box.origins : box.nodes.flatMap((top) => subtreeOf(tree, top)));
    } else if (box.x < right && left < end) {
      const children = layout.children(box);
      for (const child of children) waiting.push(child);
      // A box's own weight lies to the right of its children.
      const last = children.at(-1);
      if (last && last.x + last.width >= right && !tree.start) continue;
      const passedOn = new Set(upward ? children.flatMap((child) => child.origins) : []);
      found.push(box.origins.filter((node) => !passedOn.has(node)));
    }
  }
  return found.flat().sort((a, b) => a - b);
}

/**
 * @param {Model} model
 * @param {Graph} graph
 * @returns {{tree: CallTree, pieces: Piece[]}} The pieces are of that tree's nodes.
 */
export function piecesInView(model, graph) {
  const { layout, zoomed, left, right } = graph;
  const { axis, start } = layout.tree;
  const tree = (axis && model.chartBetween(axis.from + left, axis.from + right)) ?? layout.tree;
  if (!axis && start && tree.self.width === tree.self.value) {
    const nodes = zoomed.nodes.flatMap((top) => subtreeOf(tree, top));
    const isInView = (/** @type {{at: number, value: number}} */ { at, value }) =>
      !graph.isMagnified || (at < right && left < at + value);
    return { tree, pieces: piecesInTime(tree, start, nodes).filter(isInView) };
  }
  const nodes = axis ? subtreeOf(tree, 0) : nodesInView(graph);
  return { tree, pieces: nodes.map((node) => ({ node, value: tree.self.value[node] })) };
}
