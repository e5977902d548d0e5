// Words, in scripts with and without spaces.

export const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
const REST_OF_WORD = new RegExp(`^(?:['’]?(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])*`, "u");
const LAST_WORD = new RegExp(`\\s*(?:[${UNSPACED}]|[^\\s${UNSPACED}]*)$`, "u");
const CONTEXT = 20; // code units before the caret, by which a half-typed word is told from a new one

// A field's text, and the selection in it. Offsets are code units.
export function draftOf(text, start, end) {
  return { text, start, end, before: text.slice(0, start), after: text.slice(end), isCollapsed: start === end };
}

export function endsItsLine({ after }) {
  return after === "" || after.startsWith("\n");
}

export function codePoints(text) {
  return [...text].length;
}

// The code units that the last `count` code points of a text take.
export function unitsOfLast(text, count) {
  if (!count) return 0;
  return [...text.slice(-2 * count)].slice(-count).join("").length;
}

// In code units, and never half of a code point.
export function commonPrefixLength(a, b) {
  let length = 0;
  for (const character of a) {
    if (!b.startsWith(character, length)) break;
    length += character.length;
  }
  return length;
}

export function restOfWord(after) {
  return after.match(REST_OF_WORD)[0];
}

export function withoutLastWord(text) {
  return text.replace(LAST_WORD, "");
}

export function firstWord(text, before) {
  if (!Intl.Segmenter) return text.match(/^\s*\S*/)[0];
  const context = before.slice(-CONTEXT);
  for (const { index, segment } of new Intl.Segmenter(undefined, { granularity: "word" }).segment(context + text)) {
    const end = index + segment.length - context.length;
    if (end > 0 && segment.trim()) return text.slice(0, end);
  }
  return text;
}
