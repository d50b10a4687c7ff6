// Reads the payload that docs/viewer.md describes.

import { Cursor } from "./columns.js";

/** @import { Shape } from "./calltree.js" */

const MAGIC = "libflame payload";
const VERSION = 1;
const BASELINE = 1;
const ROOT_COLOR = 0xd9d4cc;

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} label The word after a weight.
 * @property {number} decimals
 * @property {boolean} opens Whether it is the one to show first.
 * @property {Float64Array} self
 * @property {Float64Array | null} selfBefore In time order, the parent's weight ahead of a node.
 * @property {Float64Array | null} baseSelf
 * @property {number} baseScale Makes "before" comparable with "after".
 * @property {Int32Array | null} verdicts Per frame, if repeated runs were tested.
 */

/**
 * The arrays go by frame, and the root has the last one. A function is known by its first frame.
 * @typedef {object} Profile
 * @property {Record<string, string>} settings The emitter's options.
 * @property {boolean} timeOrdered
 * @property {Shape} shape
 * @property {Metric[]} metrics
 * @property {string[]} names
 * @property {string[]} modules
 * @property {string[]} files
 * @property {Int32Array} lines
 * @property {Int32Array} marks
 * @property {Int32Array} colors
 * @property {Int32Array} functionOf
 */

/** @param {boolean} holds */
function check(holds) {
  if (!holds) throw new Error("Its parts do not fit together.");
}

/** @param {Cursor} cursor */
function readFrames(cursor) {
  const strings = cursor.texts();
  const count = cursor.number();
  const column = () => cursor.column(count);
  const [name, module, file, , , lines] = Array.from({ length: 9 }, column);
  const [names, modules, files] = [name, module, file].map((indices) =>
    Array.from(indices, (index) => strings[index] ?? check(false)),
  );
  return { names, modules, files, lines };
}

/**
 * @param {Cursor} cursor
 * @param {number} frameCount
 * @returns {Shape}
 */
function readShape(cursor, frameCount) {
  const count = cursor.number();
  const frame = cursor.column(count - 1, 1);
  const childrenLeft = cursor.column(count);
  const parent = new Int32Array(count);
  const end = new Int32Array(count).fill(count);
  frame[0] = frameCount;
  for (let node = 1; node < count; node++) {
    let open = node - 1;
    for (; open && !childrenLeft[open]; open = parent[open]) end[open] = node;
    check(childrenLeft[open]-- > 0 && frame[node] >>> 0 < frameCount);
    parent[node] = open;
  }
  return { parent, end, frame };
}

/**
 * @param {Cursor} cursor
 * @param {number} count
 */
function readLooks(cursor, count) {
  /** @param {number} forRoot */
  const column = (forRoot) => Int32Array.from([...cursor.column(count), forRoot]);
  const functionOf = column(0).map((back, frame) => frame - back);
  check(functionOf.every((func) => functionOf[func] === func));
  return { functionOf, marks: column(0), colors: column(ROOT_COLOR) };
}

/**
 * @param {Uint8Array} bytes
 * @returns {Profile}
 */
export function readPayload(bytes) {
  const cursor = new Cursor(bytes);
  check(cursor.text(MAGIC.length) === MAGIC);
  const version = cursor.number();
  if (version !== VERSION) throw new Error(`It has version ${version}, not ${VERSION}.`);
  const timeOrdered = cursor.number() === 1;
  cursor.pairs();
  const headers = cursor.list(() => {
    const [name] = [cursor.text(), cursor.text()];
    const [decimals, flags, run] = cursor.column(3);
    return { name, decimals, flags, run };
  });
  const frames = readFrames(cursor);
  const frameCount = frames.names.push("all") - 1;
  const shape = readShape(cursor, frameCount);
  const count = shape.frame.length;
  const columns = headers.flatMap((header) => {
    const self = cursor.weights(count);
    const selfBefore = timeOrdered ? cursor.weights(count - 1, 1) : null;
    return header.run ? [] : { ...header, self, selfBefore };
  });

  const settings = cursor.pairs();
  const looks = readLooks(cursor, frameCount);
  const metrics = columns
    .filter(({ flags }) => !flags)
    .map((column) => ({
      ...column,
      baseSelf: columns.find((c) => c.name === column.name && c.flags === BASELINE)?.self ?? null,
      opens: cursor.number() === 1,
      label: cursor.text(),
      baseScale: cursor.double(),
      verdicts: cursor.number() ? cursor.column(frameCount) : null,
    }));
  return { settings, timeOrdered, shape, metrics, ...frames, ...looks };
}

/**
 * A name as folded text has it, with its mark.
 * @param {Profile} profile
 * @param {number} frame
 */
export function markedName({ names, marks }, frame) {
  return names[frame] + (marks[frame] ? `_[${String.fromCharCode(marks[frame])}]` : "");
}
