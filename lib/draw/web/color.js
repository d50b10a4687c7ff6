// The scale of a diff, as ../color.c has it. Colours are 0xRRGGBB.

const UNCHANGED = 0xdcdcdc;
const GREW = 0xf2542d;
const SHRANK = 0x3d8bf2;
const FULL_SHARE_OF_WHOLE = 0.03;
const FULL_SHARE_OF_FRAME = 0.25;
const TRIVIAL_STRENGTH = 0.15;

/**
 * How much a change matters, from -1 to 1, and exactly 0 for a trivial one.
 * @param {number} change
 * @param {number} size The frame's larger side.
 * @param {number} whole The profile's larger side.
 */
export function diffStrength(change, size, whole) {
  if (size <= 0 || whole <= 0) return 0;
  const ofWhole = Math.min(1, Math.abs(change) / whole / FULL_SHARE_OF_WHOLE);
  const ofFrame = Math.min(1, Math.abs(change) / size / FULL_SHARE_OF_FRAME);
  const strength = Math.sqrt(ofWhole * ofFrame);
  return strength < TRIVIAL_STRENGTH ? 0 : Math.sign(change) * strength;
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} part 0 gives `from` and 1 gives `to`.
 */
export function mixColors(from, to, part) {
  let mixed = 0;
  for (const shift of [0, 8, 16]) {
    const start = (from >> shift) & 255;
    mixed |= Math.round(start + (((to >> shift) & 255) - start) * part) << shift;
  }
  return mixed;
}

/** @param {number} strength Blue at -1, grey at 0 and orange-red at 1. */
export function diffColor(strength) {
  return mixColors(UNCHANGED, strength < 0 ? SHRANK : GREW, Math.abs(strength));
}

/** @param {number} color */
export function cssColor(color) {
  return `#${color.toString(16).padStart(6, "0")}`;
}
