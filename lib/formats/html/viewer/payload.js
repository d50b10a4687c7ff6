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
 * @property {boolean} byShares Whether that scale is the ratio of the sides' totals.
 * @property {string} unit
 * @property {number} column Its place among all the stored columns.
 * @property {number} runs Of a diff's after side; at least 1.
 * @property {number} baseRuns
 * @property {Outcome | null} outcome If repeated runs were tested.
 */

/**
 * @typedef {object} Outcome
 * @property {Int32Array} verdicts Per frame.
 * @property {Finding[]} findings The largest first.
 * @property {number} totalChange Of a run, as a part of what it was; 0 unless it is significant.
 * @property {Uint8Array} counts Per node, whether its self weight is part of a significant change.
 */

/**
 * The weights are those that were tested: with the libraries that the function calls.
 * @typedef {{frame: number, verdict: number, base: number, value: number, change: number}} Finding
 */

/**
 * The arrays go by frame, and the root has the last one. A function is known by its first frame.
 * @typedef {object} Profile
 * @property {Record<string, string>} settings The emitter's options.
 * @property {Record<string, string>} meta
 * @property {boolean} timeOrdered
 * @property {Shape} shape
 * @property {Metric[]} metrics
 * @property {string[]} names
 * @property {string[]} modules
 * @property {string[]} files
 * @property {Int32Array} lines
 * @property {Int32Array} kinds FLAME_KIND_ values.
 * @property {Int32Array} marks
 * @property {Int32Array} colors
 * @property {Int32Array} functionOf
 * @property {{title: string, color: number}[]} origins What the colours mean, if anything.
 * @property {number} columnCount
 * @property {Map<string, Map<number, string>>} sources The embedded lines of each file.
 */

/** @param {boolean} holds */
export function checkFit(holds) {
  if (!holds) throw new Error("Its parts do not fit together.");
}

/** @param {Cursor} cursor */
function readFrames(cursor) {
  const strings = cursor.texts();
  const count = cursor.number();
  const column = () => cursor.column(count);
  const [name, module, file, , , lines, , kinds] = Array.from({ length: 9 }, column);
  const [names, modules, files] = [name, module, file].map((indices) =>
    Array.from(indices, (index) => strings[index] ?? checkFit(false)),
  );
  return { strings, names, modules, files, lines, kinds };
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
    checkFit(childrenLeft[open]-- > 0 && frame[node] >>> 0 < frameCount);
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
  checkFit(functionOf.every((func) => functionOf[func] === func));
  return { functionOf, marks: column(0), colors: column(ROOT_COLOR) };
}

/**
 * @param {Cursor} cursor
 * @param {number} frameCount
 * @param {number} nodeCount
 * @returns {Outcome}
 */
function readOutcome(cursor, frameCount, nodeCount) {
  const verdicts = cursor.column(frameCount);
  const findings = cursor.list(() => {
    const [frame, verdict] = cursor.column(2);
    return {
      frame,
      verdict,
      base: cursor.double(),
      value: cursor.double(),
      change: cursor.double(),
    };
  });
  const totalChange = cursor.double();
  return { verdicts, findings, totalChange, counts: cursor.bytes(nodeCount) };
}

/**
 * @param {Cursor} cursor
 * @param {string[]} strings
 */
function readSources(cursor, strings) {
  /** @type {Profile["sources"]} */
  const sources = new Map();
  for (let line; (line = cursor.number());) {
    const file = strings[cursor.number()];
    sources.set(file, (sources.get(file) ?? new Map()).set(line, cursor.text()));
  }
  return sources;
}

/**
 * @param {Uint8Array} bytes
 * @returns {Profile}
 */
export function readPayload(bytes) {
  const cursor = new Cursor(bytes);
  checkFit(cursor.text(MAGIC.length) === MAGIC);
  const version = cursor.number();
  if (version !== VERSION) throw new Error(`It has version ${version}, not ${VERSION}.`);
  const timeOrdered = cursor.number() === 1;
  const meta = cursor.pairs();
  const headers = cursor.list(() => {
    const [name, unit] = [cursor.text(), cursor.text()];
    const [decimals, flags, run] = cursor.column(3);
    return { name, unit, decimals, flags, run };
  });
  const { strings, ...frames } = readFrames(cursor);
  const frameCount = frames.names.push("all") - 1;
  const shape = readShape(cursor, frameCount);
  const count = shape.frame.length;
  const columns = headers.flatMap((header, column) => {
    const self = cursor.weights(count);
    const selfBefore = timeOrdered ? cursor.weights(count - 1, 1) : null;
    return header.run ? [] : { ...header, column, self, selfBefore };
  });

  const settings = cursor.pairs();
  const looks = readLooks(cursor, frameCount);
  for (let frame = 0; frame < frameCount; frame++) frames.names[frame] += cursor.text();
  const metrics = columns
    .filter(({ flags }) => !flags)
    .map((column) => ({
      ...column,
      baseSelf: columns.find((c) => c.name === column.name && c.flags === BASELINE)?.self ?? null,
      opens: cursor.number() === 1,
      label: cursor.text(),
      baseRuns: cursor.number() || 1,
      runs: cursor.number() || 1,
      baseScale: cursor.double(),
      outcome: cursor.number() ? readOutcome(cursor, frameCount, count) : null,
    }))
    .map((metric) => ({ ...metric, byShares: Boolean(settings.normalize) && !metric.outcome }));
  const sources = readSources(cursor, strings);
  const columnCount = headers.length;
  const origins = cursor.list(() => ({ title: cursor.text(), color: cursor.number() }));
  const parts = { settings, meta, timeOrdered, shape, metrics, columnCount, sources, origins };
  return { ...parts, ...frames, ...looks };
}

/**
 * A name as folded text has it, with its mark.
 * @param {Profile} profile
 * @param {number} frame
 */
export function markedName({ names, marks }, frame) {
  return names[frame] + (marks[frame] ? `_[${String.fromCharCode(marks[frame])}]` : "");
}
