// The ticks of a time axis, as ../../formats/svg/lanes.c has them.

import { formatCount } from "./format.js";

const UNITS = ["ns", "\u00b5s", "ms", "s"];

/**
 * A time in nanoseconds, with as many digits as it takes to show `detail`.
 * @param {number} time
 * @param {number} detail
 */
export function formatTime(time, detail) {
  const unit = Math.min(
    Math.floor(Math.log10(Math.max(time, detail * 10, 1)) / 3),
    UNITS.length - 1,
  );
  const decimals = Math.max(0, Math.ceil(3 * unit - Math.log10(Math.max(detail, 1))));
  return `${formatCount(time / 1000 ** unit, decimals)} ${UNITS[unit]}`;
}

/**
 * Ticks at 1, 2 or 5 times a power of ten, each with its place across the range, from 0 to 1.
 * @param {number} from
 * @param {number} to
 * @param {number} most How many labels there is room for.
 */
export function timeTicks(from, to, most) {
  const least = Math.max((to - from) / most, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => least <= factor * power) ?? 10);
  const ticks = [];
  for (
    let count = Math.ceil(from / step);
    count * step < to - least / 2 && ticks.length <= most;
    count++
  ) {
    ticks.push({
      across: (count * step - from) / (to - from),
      label: formatTime(count * step, step),
    });
  }
  return ticks;
}
