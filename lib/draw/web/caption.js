// Fitting a name into a frame, by the same steps as ../caption.c.

const DOTS = "..";
const ASCII = /^[ -~]*$/;
const COMBINING = /[\p{Mn}\p{Me}]/u;
const WIDE =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u;

/** @param {string} character */
function characterWidth(character) {
  if (COMBINING.test(character)) return 0;
  return WIDE.test(character) ? 2 : 1;
}

/**
 * Columns taken: none by a combining mark, and two by a wide character.
 * @param {string} text
 */
export function textWidth(text) {
  if (ASCII.test(text)) return text.length;
  return [...text].reduce((sum, character) => sum + characterWidth(character), 0);
}

/**
 * The first of `characters` that fit.
 * @param {string[]} characters
 * @param {number} columns
 */
function takeColumns(characters, columns) {
  let used = 0;
  const end = characters.findIndex((character) => (used += characterWidth(character)) > columns);
  return end < 0 ? characters : characters.slice(0, end);
}

/**
 * Whether the bracket at a position opens arguments, unlike in `<module>` or `operator<`.
 * @param {string} name
 * @param {number} at
 */
function opensArguments(name, at) {
  if (name.endsWith("operator", at)) return false;
  if (name[at] === "(") return /[\w>)<=\]]/.test(name[at - 1]);
  if (name.endsWith("::", at)) return !name.startsWith("<impl ", at);
  return /[\w>)=\]]/.test(name[at - 1]) || name.endsWith("< ", at);
}

/**
 * Replaces what stands between brackets that follow a name, as in `vector<..>` and `sort(..)`.
 * @param {string} name
 * @param {string} brackets The opening and the closing one.
 */
function elide(name, [open, close]) {
  let result = "";
  let copied = 0;
  let start = 0;
  let depth = 0;
  for (let i = 1; i < name.length; i++) {
    if (name[i] === open && depth) {
      depth++;
    } else if (name[i] === open && opensArguments(name, i)) {
      depth = 1;
      start = i + 1;
    } else if (name[i] === close && depth && name[i - 1] !== "-") {
      if (--depth || i - start <= DOTS.length) continue;
      result += name.slice(copied, start) + DOTS;
      copied = i;
    }
  }
  return result + name.slice(copied);
}

/**
 * Where the name goes on after each namespace, folder or package that is outside brackets.
 * @param {string} name
 */
function qualifierEnds(name) {
  const ends = [];
  let depth = 0;
  let inFirstWord = true;
  for (let i = 1; i < name.length; i++) {
    const last = name[i - 1];
    if ("<([".includes(last)) depth++;
    else if (">)]".includes(last) && depth) depth--;
    else if (last === " " && !depth) inFirstWord = false;
    if (depth || !/[A-Za-z_~]/.test(name[i])) continue;
    const endsPackage = last === "/" || (last === "." && /[A-Z]/.test(name[i]));
    if (name.endsWith("::", i) || (inFirstWord && endsPackage)) ends.push(i);
  }
  return ends;
}

/**
 * Shortens a name until it fits: template arguments go first, then argument lists, then leading
 * qualifiers, and only then is it cut.
 * @param {string} name
 * @param {number} columns Under 3 there is no label.
 * @param {boolean} [keepTail] Cut the start off instead.
 */
export function fitLabel(name, columns, keepTail = false) {
  if (columns <= DOTS.length) return "";
  let text = name;
  for (const brackets of ["<>", "()"]) {
    if (textWidth(text) > columns) text = elide(text, brackets);
  }
  let width = textWidth(text);
  if (width <= columns) return text;

  const room = columns - DOTS.length;
  if (keepTail)
    return (
      DOTS +
      takeColumns([...text].reverse(), room)
        .reverse()
        .join("")
    );
  const ends = qualifierEnds(text);
  let dropped = 0;
  for (const end of ends) {
    width -= textWidth(text.slice(dropped, end));
    dropped = end;
    if (width <= room) return DOTS + text.slice(end);
  }
  // A lone qualifier is a class, which says as much as its method. Several are shared by many.
  if (ends.length > 1) text = text.slice(dropped);
  return textWidth(text) <= columns ? text : takeColumns([...text], room).join("") + DOTS;
}

/**
 * As fitLabel(), for a room in pixels.
 * @param {string} name
 * @param {number} columns The most that might fit.
 * @param {number} room
 * @param {(text: string) => number} measure
 * @param {boolean} [keepTail]
 */
export function fitPixels(name, columns, room, measure, keepTail) {
  let label = fitLabel(name, columns, keepTail);
  for (let width; label && (width = measure(label)) > room;) {
    label = fitLabel(name, Math.floor((textWidth(label) * room) / width), keepTail);
  }
  return label;
}
