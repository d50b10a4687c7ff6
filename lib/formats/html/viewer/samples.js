// The samples of a page, with their labels and times. docs/viewer.md has the format.

import { Cursor } from "./columns.js";
import { checkFit } from "./payload.js";

/** @import { Profile } from "./payload.js" */

/**
 * The parts into which one label key divides the samples. Number 0 is those that lack it.
 * @typedef {object} Dimension
 * @property {string} key
 * @property {string[][]} values Of each part, since a sample may have several for a key.
 * @property {string[]} titles
 * @property {Int32Array} ofSet
 */

/** @typedef {Map<string, string[]>} LabelSet */

/**
 * A key that is lacking has the empty value.
 * @param {LabelSet} set
 * @param {string} key
 */
export function valuesIn(set, key) {
  return set.get(key) ?? [""];
}

/**
 * @param {LabelSet} set
 * @param {string} key
 * @param {string} value
 */
export function titleOfValue(set, key, value) {
  if (!value) return `[no ${key}]`;
  const name = key === "tid" && set.get("thread");
  return name ? `${name} (${value})` : value;
}

/** Samples stand in the order of time, after those that have none. Times start at 0, in nanoseconds. */
export class Samples {
  /**
   * @param {Cursor} cursor
   * @param {Profile} profile
   */
  constructor(cursor, profile) {
    const texts = cursor.list(() => cursor.text());
    this.labelSets = cursor.list(() => {
      /** @type {LabelSet} */
      const set = new Map();
      for (const [key, value] of cursor.list(() => cursor.column(4))) {
        set.set(texts[key], [...(set.get(texts[key]) ?? []), texts[value]]);
      }
      return set;
    });
    this.keys = [...new Set(this.labelSets.flatMap((set) => [...set.keys()]))].sort();
    const [count, untimed, zigzagStart, step, isCoarse] = cursor.numbers(5);
    /** The time that counts as 0, to about a microsecond. Only a positive one is of use. */
    this.start = zigzagStart / 2;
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
    const values = [[""]];
    const ofSet = Int32Array.from(this.labelSets, (set) => {
      const own = valuesIn(set, key);
      const joined = own.join(",");
      if (!numbers.has(joined)) {
        numbers.set(joined, titles.length);
        titles.push(titleOfValue(set, key, joined));
        values.push(own);
      }
      return Number(numbers.get(joined));
    });
    const dimension = { key, values, titles, ofSet };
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
