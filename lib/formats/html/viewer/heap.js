// A priority queue.

/** @template T */
export class Heap {
  /** @param {(a: T, b: T) => number} compare Negative if `a` comes out first. */
  constructor(compare) {
    this.compare = compare;
    /** @type {T[]} */
    this.items = [];
  }

  /** @param {T} item */
  push(item) {
    const { items } = this;
    let at = items.length;
    for (; at && this.compare(item, items[(at - 1) >> 1]) < 0; at = (at - 1) >> 1) {
      items[at] = items[(at - 1) >> 1];
    }
    items[at] = item;
  }

  pop() {
    const { items } = this;
    const [first] = items;
    const last = items.pop();
    if (last === undefined || !items.length) return last;
    let at = 0;
    for (let child = 1; child < items.length; child = 2 * at + 1) {
      if (child + 1 < items.length && this.compare(items[child + 1], items[child]) < 0) child++;
      if (this.compare(last, items[child]) <= 0) break;
      items[at] = items[child];
      at = child;
    }
    items[at] = last;
    return first;
  }
}
