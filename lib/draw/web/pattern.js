// What the user types to search.

/** @param {string} text */
function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * Compiles a search. A name that was copied, such as `JS:^handle`, is rarely meant as a pattern, so
 * text that finds nothing as one is looked for as it is. Empty text gives neither pattern nor problem.
 * @param {string} text A regular expression.
 * @param {boolean} ignoreCase
 * @param {string[]} names What there is to find.
 * @returns {{pattern: RegExp | null, problem: string}}
 */
export function compileSearch(text, ignoreCase, names) {
  if (!text) return { pattern: null, problem: "" };
  const flags = ignoreCase ? "i" : "";
  const literal = new RegExp(escapePattern(text), flags);
  /** @param {RegExp} pattern */
  const finds = (pattern) => names.some((name) => pattern.test(name));
  try {
    const pattern = new RegExp(text, flags);
    const missesName = names.includes(text) && !pattern.test(text);
    return { pattern: missesName || !finds(pattern) ? literal : pattern, problem: "" };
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
