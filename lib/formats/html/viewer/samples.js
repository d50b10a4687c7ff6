// The samples of a page, with their labels and times. docs/viewer.md has the format.

import { Cursor } from "./columns.js";
import { checkFit } from "./payload.js";

/** @import { Profile } from "./payload.js" */

/**
 * The values of one label key. Number 0 stands for samples that lack it.
 * @typedef {object} Dimension
 * @property {string} key
 * @property {string[]} values
 * @property {string[]} titles
 * @property {Int32Array} ofSet
 */

/** Samples stand in the order of time, after those that have none. Times start at 0, in nanoseconds. */
export class Samples {
  /**
   * @param {Cursor} cursor
   * @param {Profile} profile
   */
  constructor(cursor, profile) {
    const texts = cursor.list(() => cursor.text());
    this.labelSets = cursor.list(() => {
      const labels = cursor.list(() => cursor.column(4));
      return new Map(labels.reverse().map(([key, value]) => [texts[key], texts[value]]));
    });
    this.keys = [...new Set(this.labelSets.flatMap((set) => [...set.keys()]))].sort();
    const [count, untimed, , step, isCoarse] = cursor.numbers(5);
    this.count = count;
    this.untimed = untimed;
    this.step = step;
    this.isCoarse = Boolean(isCoarse);

    const times = (this.times = cursor.numbers(count));
    const durations = (this.durations = cursor.numbers(count));
    let [length, longest] = [0, 0];
    for (let i = 0, steps = 0; i < count; i++) {
      times[i] = (steps += times[i]) * step;
      durations[i] *= step;
      if (durations[i] > longest) longest = durations[i];
      if (times[i] + durations[i] > length) length = times[i] + durations[i];
    }
    this.longest = longest;
    /** Just past the last sample; 0 if there is no stretch of time to show. */
    this.length = length && length + 1;
    this.nodes = cursor.column(count);
    this.sets = cursor.column(count);
    this.values = Array.from({ length: profile.columnCount }, () => cursor.weights(count));
    checkFit(allBelow(this.nodes, profile.shape.frame.length));
    checkFit(allBelow(this.sets, this.labelSets.length));
    /** @type {Map<string, Dimension>} */
    this.dimensions = new Map();
  }

  /** The key that tells threads apart, or "". */
  get threadKey() {
    return ["tid", "thread"].find((key) => this.keys.includes(key)) ?? "";
  }

  /** @param {string} key Any other than a label's gives only the value 0. */
  dimension(key) {
    const known = this.dimensions.get(key);
    if (known) return known;
    const numbers = new Map([["", 0]]);
    const titles = [key ? `[no ${key}]` : "all"];
    const ofSet = Int32Array.from(this.labelSets, (set) => {
      const value = set.get(key) ?? "";
      if (!numbers.has(value)) {
        const name = key === "tid" && set.get("thread");
        numbers.set(value, titles.push(name ? `${name} (${value})` : value) - 1);
      }
      return Number(numbers.get(value));
    });
    const dimension = { key, values: [...numbers.keys()], titles, ofSet };
    this.dimensions.set(key, dimension);
    return dimension;
  }

  /**
   * The first sample that is not before a time.
   * @param {number} time
   */
  indexAt(time) {
    let [low, high] = [this.untimed, this.count];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.times[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/**
 * @param {Int32Array} numbers
 * @param {number} limit
 */
function allBelow(numbers, limit) {
  for (let i = 0; i < numbers.length; i++) if (numbers[i] >>> 0 >= limit) return false;
  return true;
}

/**
 * @param {Uint8Array} bytes
 * @param {Profile} profile
 */
export function readSamples(bytes, profile) {
  const cursor = new Cursor(bytes);
  cursor.column(profile.names.length - 1);
  const isDiff = profile.metrics.some(({ baseSelf }) => baseSelf);
  return cursor.at < bytes.length && !isDiff ? new Samples(cursor, profile) : null;
}
