// Numbers for people, the same in every locale and as ../human.c words them.

/** @typedef {[name: string, size: number, end: number]} Magnitude */

/** @type {Magnitude[]} */
const TIMES = [
  ["ns", 1, 999.5],
  ["\u00b5s", 1e3, 999.5],
  ["ms", 1e6, 999.5],
  ["s", 1e9, 599.5],
  ["min", 6e10, 119.5],
  ["h", 3.6e12, 0],
];
/** @type {Magnitude[]} */
const SIZES = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((name, power) => [
  name,
  1024 ** power,
  1023.5,
]);
/** @type {[RegExp, Magnitude[], number][]} */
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
 * How many nanoseconds a unit is, or 0 if it is no time.
 * @param {string} unit
 */
export function nanosecondsIn(unit) {
  return UNITS.find(([spelling, steps]) => steps === TIMES && spelling.test(unit))?.[2] ?? 0;
}

/**
 * The decimal places that give a number three significant digits.
 * @param {number} value
 */
function placesFor(value) {
  return value ? Math.max(0, Math.min(9, Math.ceil(Math.log10(99.95 / Math.abs(value))))) : 0;
}

/**
 * "1.24 s", "380 MiB", or for any other unit "1,234 samples".
 * @param {number} value
 * @param {string} unit
 * @param {number} decimals Those of the metric.
 */
export function formatWeight(value, unit, decimals) {
  const known = UNITS.find(([spelling]) => spelling.test(unit));
  if (!known || !value) {
    return `${formatCount(value, Math.min(placesFor(value), decimals + 1))} ${unit}`;
  }
  const [, steps, factor] = known;
  const fits = steps.find(([, size, end]) => Math.abs(value * factor) / size < end);
  const [name, size] = fits ?? steps[steps.length - 1];
  const number = (value * factor) / size;
  const places = placesFor(number);
  return `${size > 1 && places ? number.toFixed(places) : formatCount(number, places)} ${name}`;
}

/**
 * How a weight changed: "+20%", "-3.5%", "x12", "new" or "gone"; empty if it did not.
 * @param {number} before
 * @param {number} after
 */
export function formatGrowth(before, after) {
  if (Math.abs(after - before) <= Math.abs(after) * 1e-15) return "";
  if (!before || !after) return before ? "gone" : "new";
  if (after / before >= 10) return `x${formatCount(after / before, 0)}`;
  const percent = (100 * (after - before)) / Math.abs(before);
  return `${percent > 0 ? "+" : ""}${percent.toFixed(Math.abs(percent) < 9.95 ? 1 : 0)}%`;
}
