// Patterns on which a browser's engine can backtrack for ever, such as `(\w+:*)+J`. These are matched
// by following all positions of a name at once, which takes polynomial time.

/** @typedef {(name: string, starts: Set<number>) => Set<number>} Part From its starts to its ends. */

const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|c[a-zA-Z]|.)/;
const CLASS = /\[(?:\\.|[^\]\\])*\]/;
const OPENING = /\((?:\?(?:[:=!]|<[=!]|<\w+>))?/;
const QUANTIFIER = /(?:[*+?]|\{(\d+)(,?)(\d*)\})\??/;
const TOKEN = new RegExp(
  [ESCAPE, CLASS, OPENING, QUANTIFIER, /./].map(({ source }) => source).join("|"),
  "gs",
);
const WHOLE_QUANTIFIER = new RegExp(`^${QUANTIFIER.source}$`);
/** With each further one, a failing search takes longer by the length of the name. */
const MOST_SAFE_QUANTIFIERS = 2;

/**
 * @param {string} source One character, or an anchor.
 * @param {string} flags
 * @returns {Part}
 */
function atom(source, flags) {
  if (/^\\[1-9k]/.test(source)) throw new Error("A back-reference among repeats may never finish");
  const pattern = new RegExp(source, `${flags}y`);
  return (name, starts) => {
    const ends = new Set();
    for (const start of starts) {
      pattern.lastIndex = start;
      if (pattern.test(name)) ends.add(pattern.lastIndex);
    }
    return ends;
  };
}

/**
 * The fewest and the most times that a quantifier allows.
 * @param {string} quantifier
 */
function boundsOf(quantifier) {
  const [, least, comma, most] = WHOLE_QUANTIFIER.exec(quantifier) ?? [];
  if (least) return [Number(least), Number(comma ? most || Infinity : least)];
  return [Number(quantifier[0] === "+"), quantifier[0] === "?" ? 1 : Infinity];
}

/**
 * @param {Part} part
 * @param {string} quantifier
 * @returns {Part}
 */
function repeat(part, quantifier) {
  const [least, most] = boundsOf(quantifier);
  return (name, starts) => {
    let fresh = starts;
    // Rounds beyond the name's length can only match nothing.
    const rounds = Math.min(least, name.length + 1);
    for (let round = 0; round < rounds; round++) fresh = part(name, fresh);
    const ends = new Set(fresh);
    for (let round = least; round < most && fresh.size; round++) {
      fresh = new Set([...part(name, fresh)].filter((end) => !ends.has(end)));
      for (const end of fresh) ends.add(end);
    }
    return ends;
  };
}

/** @param {string} name */
function everyPosition(name) {
  return new Set(Array(name.length + 1).keys());
}

/**
 * @param {string} opening
 * @param {Part} inner
 * @returns {Part}
 */
function group(opening, inner) {
  if (!/[=!]$/.test(opening)) return inner;
  const isWanted = opening.endsWith("=");
  return (name, starts) => {
    const behind = opening.includes("<") ? inner(name, everyPosition(name)) : null;
    /** @param {number} at */
    const isThere = (at) => behind?.has(at) ?? inner(name, new Set([at])).size > 0;
    return new Set([...starts].filter((at) => isThere(at) === isWanted));
  };
}

/**
 * Takes alternatives off the tokens, up to the end of their group.
 * @param {string[]} tokens
 * @param {string} flags
 * @returns {Part}
 */
function alternatives(tokens, flags) {
  /** @type {Part[][]} */
  const branches = [[]];
  for (let token = tokens.shift(); token && token !== ")"; token = tokens.shift()) {
    const parts = branches[branches.length - 1];
    const last = parts.length - 1;
    if (token === "|") branches.push([]);
    else if (token[0] === "(") parts.push(group(token, alternatives(tokens, flags)));
    else if (last >= 0 && WHOLE_QUANTIFIER.test(token)) parts[last] = repeat(parts[last], token);
    else parts.push(atom(token, flags));
  }
  return (name, starts) =>
    new Set(branches.flatMap((parts) => [...parts.reduce((at, part) => part(name, at), starts)]));
}

/**
 * Something that tests names as a pattern does, but surely ends: the pattern itself, if it is safe.
 * @param {RegExp} pattern
 * @returns {{test: (name: string) => boolean}}
 */
export function withoutBacktracking(pattern) {
  const tokens = [...(pattern.source.match(TOKEN) ?? [])];
  const repeats = tokens.flatMap((token, at) => (WHOLE_QUANTIFIER.test(token) ? [at] : []));
  const repeatsGroup = repeats.some((at) => tokens[at - 1] === ")" && tokens[at][0] !== "?");
  if (!repeatsGroup && repeats.length <= MOST_SAFE_QUANTIFIERS) return pattern;
  const whole = alternatives(tokens, pattern.flags);
  return { test: (name) => whole(name, everyPosition(name)).size > 0 };
}
