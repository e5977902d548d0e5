// The text that an editable element shows, and the way between its offsets and places in the DOM.
import { styleOf } from "./dom.js";

// Editors hold their caret with zero-width characters, which are no part of the text.
const PRESERVED_RUNS = /[^\u200b\ufeff]+/g;
const COLLAPSING_RUNS = /[^ \t\r\n\u200b\ufeff]+(?: [^ \t\r\n\u200b\ufeff]+)*|[ \t\r\n]+/g;
const BLANK = /^[ \t\r\n]/;
const IRREGULAR = /^\s*$|[\t\r\n\u200b\ufeff]| {2}/; // a text that may not be shown character for character

export function isBlock(style) {
  return !/^(inline|contents|ruby)/.test(style.display);
}

const plainSpaces = (text) => text.replaceAll("\u00a0", " ");

export class RichText {
  text = "";
  #runs = []; // of characters that follow each other in one text node: {node, offset, length, start}
  #spans = new Map(); // each node → {start, end}, and `isVerbatim` for a text node that is shown as it is
  #isLineOpen = false; // something stands on the last line, so the end of a block ends it
  #followsSpace = true;

  constructor(root) {
    this.#readElement(root);
    this.text = this.text.replace(/\n$/, "");
  }

  #readElement(element) {
    const style = styleOf(element);
    const isShown = style.display !== "none";
    const breaksLine = isShown && isBlock(style);
    if (breaksLine && this.#isLineOpen) this.#append("\n");
    const start = this.text.length;
    if (element.localName === "br") this.#append("\n");
    else if (isShown) this.#readChildren(element, !/^(pre|break-spaces)/.test(style.whiteSpace));
    this.#spans.set(element, { start, end: this.text.length });
    if (breaksLine && this.#isLineOpen) this.#append("\n");
  }

  #readChildren(element, collapsesSpaces) {
    for (let child = element.firstChild; child; child = child.nextSibling) {
      if (child.nodeType === Node.ELEMENT_NODE) this.#readElement(child);
      else if (child.nodeType === Node.TEXT_NODE) this.#readText(child, collapsesSpaces);
    }
  }

  #readText(node, collapsesSpaces) {
    const { data } = node;
    const start = this.text.length;
    const isVerbatim = !IRREGULAR.test(data) && !(this.#followsSpace && data.startsWith(" "));
    if (isVerbatim) this.#addRun(node, 0, data);
    for (const { 0: run, index } of isVerbatim ? [] : data.matchAll(collapsesSpaces ? COLLAPSING_RUNS : PRESERVED_RUNS)) {
      const isGap = collapsesSpaces && BLANK.test(run);
      if (!isGap || !this.#followsSpace) this.#addRun(node, index, isGap ? " " : run);
    }
    this.#spans.set(node, { start, end: this.text.length, isVerbatim });
  }

  #addRun(node, offset, shown) {
    this.#runs.push({ node, offset, length: shown.length, start: this.text.length });
    this.#append(shown);
  }

  #append(text) {
    this.text += plainSpaces(text);
    this.#isLineOpen = !text.endsWith("\n");
    this.#followsSpace = !this.#isLineOpen || text.endsWith(" ");
  }

  // Most keys change one text node, and then the rest need not be read again. Whether that was so.
  retype(node) {
    const { data } = node;
    const { start, end, isVerbatim } = this.#spans.get(node) ?? {};
    if (!isVerbatim || IRREGULAR.test(data)) return false;
    const added = data.length - (end - start);
    this.text = this.text.slice(0, start) + plainSpaces(data) + this.text.slice(end);
    for (const span of this.#spans.values()) {
      if (span.start >= end) span.start += added;
      if (span.end >= end) span.end += added;
    }
    for (const run of this.#runs) {
      if (run.node === node) run.length = data.length;
      else if (run.start >= end) run.start += added;
    }
    return true;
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
