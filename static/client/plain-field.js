// The adapter for <textarea> and <input>. rich-field.js has the same methods.
import { textStyleOf } from "./dom.js";
import { contentBox, shifted, visibleBox } from "./geometry.js";
import { Mirror } from "./mirror.js";
import { draftOf } from "./text.js";

export function isPlainField(element) {
  return element.matches("textarea, input") && element.type !== "password" && element.selectionStart !== null;
}

export class PlainField {
  #mirror = null;

  constructor(element) {
    this.element = element;
    this.isSingleLine = element.localName === "input";
    this.takesLineBreaks = !this.isSingleLine;
  }

  read() {
    const { value, selectionStart, selectionEnd } = this.element;
    return draftOf(value, selectionStart, selectionEnd);
  }

  select(start, end) {
    this.element.setSelectionRange(start, end);
  }

  // execCommand is the only edit that the browser's undo knows of.
  replace(start, end, text) {
    this.select(start, end);
    this.element.ownerDocument.execCommand(text ? "insertText" : "delete", false, text);
  }

  // The caret, the box in which its line wraps, the part of the field that can be seen, and the style of the text.
  measure(draft, recent) {
    const { element } = this;
    this.#mirror ??= new Mirror(element);
    const frame = recent.get(element, () => this.#measureFrame());
    const inText = this.#mirror.caret(draft);
    const caret = shifted(inText, frame.column.left - element.scrollLeft, frame.column.top - element.scrollTop);
    return { caret, ...frame };
  }

  #measureFrame() {
    const column = contentBox(this.element);
    const frame = { column, visible: visibleBox(this.element), style: textStyleOf(this.element) };
    this.#mirror.copyStyle(column);
    return frame;
  }

  close() {
    this.#mirror?.remove();
  }
}
