// A search: which functions match, how much weight lies under them, and stepping through them.

import { formatCount, formatShare } from "../../../draw/web/format.js";
import { compileSearch } from "../../../draw/web/pattern.js";
import { Scale } from "./figures.js";
import { rankMatches } from "./matches.js";

/** @import { CallTree } from "./calltree.js" */
/** @import { Layout } from "./layout.js" */
/** @import { Matches } from "./matches.js" */

export class Search {
  /**
   * @param {CallTree} tree
   * @param {string} text
   * @param {boolean} matchCase
   */
  constructor(tree, text, matchCase) {
    const { pattern, problem } = compileSearch(text, !matchCase, tree.profile.names);
    this.tree = tree;
    this.problem = problem;
    this.matched = pattern && Uint8Array.from(tree.profile.names, (name) => +pattern.test(name));
    this.summary = problem || this.measure();
    /** @type {{layout: Layout, matches: Matches} | null} */
    this.ranked = null;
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

  /** @param {Layout} layout */
  matchesIn(layout) {
    if (this.ranked?.layout !== layout) this.ranked = { layout, matches: rankMatches(layout) };
    return this.ranked.matches;
  }

  /**
   * A match by its number, from the widest to the narrowest. After the last comes the first.
   * @param {Layout} layout
   * @param {number} number From 1; 0 is the last.
   */
  find(layout, number) {
    const { found, boxAt } = this.matchesIn(layout);
    const wanted = ((number + found - 1) % found) + 1;
    return { box: found ? boxAt(wanted - 1) : null, number: wanted };
  }

  /**
   * "3 of 40".
   * @param {Layout} layout
   * @param {number} number
   */
  position(layout, number) {
    const { found, hasMore } = this.matchesIn(layout);
    return number <= found
      ? `${formatCount(number)} of ${formatCount(found)}${hasMore ? "+" : ""}`
      : "";
  }
}
