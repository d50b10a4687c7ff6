// A search: which functions match, how much weight lies under them, and stepping through them.

import { formatShare } from "../../../draw/web/format.js";
import { compileSearch } from "../../../draw/web/pattern.js";
import { Scale } from "./figures.js";

/** @import { CallTree } from "./calltree.js" */
/** @import { Box, Layout } from "./layout.js" */

export class Search {
  /**
   * @param {CallTree} tree
   * @param {string} text
   * @param {boolean} matchCase
   */
  constructor(tree, text, matchCase) {
    const { pattern, problem } = compileSearch(text, !matchCase);
    this.tree = tree;
    this.problem = problem;
    this.matched = pattern && Uint8Array.from(tree.profile.names, (name) => +pattern.test(name));
    this.summary = problem || this.measure();
    /** @type {{layout: Layout, rest: Iterator<Box>, found: Box[], at: number} | null} */
    this.walk = null;
  }

  /** A stack counts once, however many of its frames match. */
  measure() {
    const { tree, matched } = this;
    if (!matched) return "";
    const { value, base } = tree.total;
    const nodes = tree.outermost(matched);
    /** @param {Float64Array} totals */
    const sum = (totals) => nodes.reduce((part, node) => part + totals[node], 0);
    const [after, before] = [sum(value), base ? sum(base) : 0];
    if (!after && !before) return "No match";
    const scale = new Scale(tree);
    if (base) return `${formatShare(before, base[0])} → ${scale.share(after)}`;
    return `${scale.share(after)} · ${scale.weight(after)}`;
  }

  /**
   * The next narrower match, or the one before. After the last comes the first.
   * @param {Layout} layout
   * @param {number} direction 1 or -1.
   * @returns {Box | undefined}
   */
  step(layout, direction) {
    if (this.walk?.layout !== layout)
      this.walk = { layout, rest: layout.matches(), found: [], at: -1 };
    const { walk } = this;
    walk.at = Math.max(0, walk.at + direction);
    if (walk.at === walk.found.length) {
      const next = walk.rest.next();
      if (next.done) walk.at = 0;
      else walk.found.push(next.value);
    }
    return walk.found[walk.at];
  }
}
