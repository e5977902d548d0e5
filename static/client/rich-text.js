// The text that an editable element shows, and the way between its offsets and places in the DOM.
import { styleOf } from "./dom.js";

// Editors hold their caret with zero-width characters, which are no part of the text.
const PRESERVED_RUNS = /[^\u200b\ufeff]+/g;
const COLLAPSING_RUNS = /[^ \t\r\n\u200b\ufeff]+(?: [^ \t\r\n\u200b\ufeff]+)*|[ \t\r\n]+/g;
const BLANK = /^[ \t\r\n]/;

export function isBlock(style) {
  return !/^(inline|contents|ruby)/.test(style.display);
}

export class RichText {
  text = "";
  #runs = []; // of characters that follow each other in one text node: {node, offset, length, start}
  #spans = new Map(); // each node → the offsets at which it starts and ends
  #parts = [];
  #length = 0;
  #isLineOpen = false; // something stands on the last line, so the end of a block ends it
  #followsSpace = true;

  constructor(root) {
    this.#readElement(root);
    this.text = this.#parts.join("").replaceAll("\u00a0", " ").replace(/\n$/, "");
  }

  #readElement(element) {
    const style = styleOf(element);
    const breaksLine = isBlock(style) && style.display !== "none";
    if (breaksLine && this.#isLineOpen) this.#append("\n");
    const start = this.#length;
    if (element.localName === "br") this.#append("\n");
    else if (style.display !== "none") this.#readChildren(element, !/^(pre|break-spaces)/.test(style.whiteSpace));
    this.#spans.set(element, { start, end: this.#length });
    if (breaksLine && this.#isLineOpen) this.#append("\n");
  }

  #readChildren(element, collapsesSpaces) {
    for (let child = element.firstChild; child; child = child.nextSibling) {
      if (child.nodeType === Node.ELEMENT_NODE) this.#readElement(child);
      else if (child.nodeType === Node.TEXT_NODE) this.#readText(child, collapsesSpaces);
    }
  }

  #readText(node, collapsesSpaces) {
    const start = this.#length;
    for (const { 0: run, index } of node.data.matchAll(collapsesSpaces ? COLLAPSING_RUNS : PRESERVED_RUNS)) {
      const isGap = collapsesSpaces && BLANK.test(run);
      if (isGap && this.#followsSpace) continue;
      const shown = isGap ? " " : run;
      this.#runs.push({ node, offset: index, length: shown.length, start: this.#length });
      this.#append(shown);
    }
    this.#spans.set(node, { start, end: this.#length });
  }

  #append(text) {
    this.#parts.push(text);
    this.#length += text.length;
    this.#isLineOpen = !text.endsWith("\n");
    this.#followsSpace = !this.#isLineOpen || text.endsWith(" ");
  }

  // Null for a place outside the text.
  offsetOf(node, offset) {
    const span = this.#spans.get(node);
    if (!span) return null;
    let found;
    if (node.nodeType === Node.TEXT_NODE) {
      const run = this.#runs.findLast((each) => each.node === node && each.offset <= offset);
      found = run ? run.start + Math.min(offset - run.offset, run.length) : span.start;
    } else found = this.#spans.get(node.childNodes[offset])?.start ?? span.end;
    return Math.min(found, this.text.length);
  }

  // Between two runs, the end of the first; with `isStart`, the start of the second. Null on an empty line.
  placeOf(at, isStart = false) {
    const touches = (run) => run.start <= at && at <= run.start + run.length;
    const run = isStart ? this.#runs.findLast(touches) : this.#runs.find(touches);
    return run ? [run.node, run.offset + at - run.start] : null;
  }
}
