// Numbers for people, the same in every locale.

/** @type {[string, number][]} */
const TIMES = [
  ["ns", 1],
  ["\u00b5s", 1e3],
  ["ms", 1e6],
  ["s", 1e9],
  ["min", 6e10],
  ["h", 3.6e12],
];
/** @type {[string, number][]} */
const SIZES = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((name, power) => [name, 1024 ** power]);
/** @type {[RegExp, [string, number][], number][]} */
const UNITS = [
  [/^(ns|nanoseconds?)$/, TIMES, 1],
  [/^(us|\u00b5s|microseconds?)$/, TIMES, 1e3],
  [/^(ms|milliseconds?)$/, TIMES, 1e6],
  [/^(s|seconds?)$/, TIMES, 1e9],
  [/^bytes?$/, SIZES, 1],
];

/**
 * Puts commas into a number that is already text: "1,234.5".
 * @param {string} digits
 */
export function groupDigits(digits) {
  return digits.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/**
 * "1,234.5", with no trailing zeros.
 * @param {number} value
 * @param {number} [decimals] The most to show.
 */
export function formatCount(value, decimals = 2) {
  return groupDigits(String(Number(value.toFixed(decimals))));
}

/**
 * "5.67%"; "0.00%" of nothing.
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/**
 * "1.24 s", "380 MiB", or for any other unit "1,234 samples".
 * @param {number} value
 * @param {string} unit
 */
export function formatWeight(value, unit) {
  const known = UNITS.find(([spelling]) => spelling.test(unit));
  if (!known || !value) return `${formatCount(value)} ${unit}`;
  const [, steps, factor] = known;
  const [name, size] = steps.findLast(([, step]) => step <= Math.abs(value * factor)) ?? steps[0];
  return `${formatCount(Number(((value * factor) / size).toPrecision(3)), 9)} ${name}`;
}
