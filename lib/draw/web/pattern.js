// What the user types to search.

import { withoutBacktracking } from "./slow-pattern.js";

/** @typedef {{test: (name: string) => boolean}} Pattern */

/** @param {string} text */
function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * Compiles a search. A name that was copied, such as `[unknown]`, is not meant as a pattern, so text
 * that is a name, or finds nothing as a pattern, is looked for as it is. Empty text gives neither
 * pattern nor problem.
 * @param {string} text A regular expression.
 * @param {boolean} ignoreCase
 * @param {string[]} names What there is to find.
 * @returns {{pattern: Pattern | null, problem: string}}
 */
export function compileSearch(text, ignoreCase, names) {
  if (!text) return { pattern: null, problem: "" };
  const flags = ignoreCase ? "i" : "";
  const literal = new RegExp(escapePattern(text), flags);
  if (names.includes(text)) return { pattern: literal, problem: "" };
  /** @param {Pattern} pattern */
  const finds = (pattern) => names.some((name) => pattern.test(name));
  try {
    const pattern = withoutBacktracking(new RegExp(text, flags));
    return { pattern: finds(pattern) ? pattern : literal, problem: "" };
  } catch (error) {
    if (finds(literal)) return { pattern: literal, problem: "" };
    // Browsers quote the pattern ahead of the cause.
    return { pattern: null, problem: `Bad pattern: ${String(error).split(": ").pop()}` };
  }
}

/**
 * The search that matches one name and nothing else.
 * @param {string} name
 */
export function exactSearch(name) {
  return `^${escapePattern(name)}$`;
}
