// As on a phone, punctuation takes the place of the space that a suggestion added, and a second space is dropped.
// The space comes back if the next key shows that the mark opens something.

// What takes no space before it: closing marks of any script, and all that Chinese writes between words.
const CLOSES = /^[ \n\p{Pe}\p{Pf}\p{Terminal_Punctuation}…'/\u3001-\u303f\uff01-\uff0f-]$/u;
// A dash, -5, .5, :) or a quotation.
const OPENS = /^(-[ \d-]|[.,/]\d|[:;][()DP-]|['’][^stdmrvlSTDMRVL\s.,;:!?])$/;

// Each method takes the text before the caret, and gives the edit to make, if any.
export class Spacing {
  spacedMarks = ""; // closing marks that the model's language writes with a space before them
  #withSpace = null; // the text, just after a suggestion added a space
  #withMark = null; // the text, just after a mark took its place

  added(before) {
    this.#withSpace = before;
  }

  forget() {
    this.#withSpace = null;
    this.#withMark = null;
  }

  // The edit is made in place of the key.
  forKey(before, key) {
    const followsSpace = before === this.#withSpace;
    const followsMark = before === this.#withMark;
    this.forget();
    if (followsMark && OPENS.test(before.at(-1) + key)) return { text: ` ${before.at(-1)}${key}`, back: 1 };
    if (!followsSpace || !this.#closes(before, key)) return null;
    if (key.trim()) this.#withMark = before.slice(0, -1) + key;
    return { text: key, back: 1 };
  }

  // An input method's text cannot be stopped on its way in, so the space before it goes afterwards.
  afterComposing(before, data) {
    if (this.#withSpace === null || before !== this.#withSpace + data) return null;
    return data.trim() && CLOSES.test([...data][0]) ? { text: data, back: data.length + 1 } : null;
  }

  // Before a line break, sending, or text that the page adds with its own spacing.
  withdrawal(before) {
    const followsSpace = before === this.#withSpace;
    this.forget();
    return followsSpace ? { text: "", back: 1 } : null;
  }

  #closes(before, key) {
    if (key === '"') return before.split('"').length % 2 === 0;
    return CLOSES.test(key) && !this.spacedMarks.includes(key);
  }
}
