// The timeline's times in words: from its start, or by the clock (UTC) if it is long and has one.

import { formatTime, timeTicks } from "../../../draw/web/axis.js";

/** @import { Samples } from "./samples.js" */

const SECOND = 1e9;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];

/** An earlier time counts from a boot, as flm_is_clock_time() has it. */
const YEAR_2001 = 978307200 * SECOND;

/** @param {Samples} samples */
const showsClock = ({ start, length }) => start >= YEAR_2001 && length >= 10 * MINUTE;

/**
 * As "2026-03-01 09:30:00.000".
 * @param {number} time In nanoseconds since 1970.
 */
const dateAndTime = (time) =>
  new Date(Math.round(time / 1e6)).toISOString().replace("T", " ").replace("Z", "");

/**
 * @param {Samples} samples
 * @param {number[]} ends Of a range.
 * @param {number} detail
 */
export function formatRange(samples, ends, detail) {
  if (!showsClock(samples)) return ends.map((time) => formatTime(time, detail)).join(" to ");
  const length = detail >= MINUTE ? 16 : detail >= SECOND ? 19 : 23;
  const [from, to] = ends.map((time) => dateAndTime(samples.start + time).slice(0, length));
  const isOneDay = from.slice(0, 10) === to.slice(0, 10);
  return `${from} to ${isOneDay ? to.slice(11) : to} UTC`;
}

/**
 * @param {Samples} samples
 * @param {number} length Of the axis.
 * @param {number} most How many labels there is room for.
 */
export function axisTicks(samples, length, most) {
  if (!showsClock(samples)) return timeTicks(0, length, most);
  const least = length / most;
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const ticks = [];
  for (let count = Math.ceil(samples.start / step); ; count++) {
    const offset = count * step - samples.start;
    if (offset >= length - least / 2) return ticks;
    const [date, time] = dateAndTime(count * step).split(" ");
    const label = time.startsWith("00:00") ? date : `${time.slice(0, 5)} UTC`;
    ticks.push({ across: offset / length, label });
  }
}
