// What the user types to search.

/**
 * Compiles a search. Empty text gives neither a pattern nor a problem.
 * @param {string} text A regular expression.
 * @param {boolean} ignoreCase
 * @returns {{pattern: RegExp | null, problem: string}}
 */
export function compileSearch(text, ignoreCase) {
  try {
    return { pattern: text ? new RegExp(text, ignoreCase ? "i" : "") : null, problem: "" };
  } catch (error) {
    // Browsers quote the pattern ahead of the cause.
    return { pattern: null, problem: `Bad pattern: ${String(error).split(": ").pop()}` };
  }
}

/**
 * The search that matches one name and nothing else.
 * @param {string} name
 */
export function exactSearch(name) {
  return `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}
