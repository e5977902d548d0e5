// The adapter for contenteditable, and so for the editors that are built on it. It adds no node and no attribute there.
import { ancestorsOf, styleOf, textStyleOf } from "./dom.js";
import { contentBox, onPage, visibleBox } from "./geometry.js";
import { isBlock, RichText } from "./rich-text.js";
import { draftOf } from "./text.js";

// Quill and ProseMirror, which is under TipTap, undo as one step all that is typed without a pause.
const GROUPS_BY_TIME = ".ql-editor, .ProseMirror";

export function isRichField(element) {
  const holdsOurNodes = element.ownerDocument === document && document.documentElement.isContentEditable;
  return Boolean(element.isContentEditable) && !holdsOurNodes;
}

export class RichField {
  isSingleLine = false;
  takesLineBreaks = false; // each editor makes a paragraph in its own way, and as an undo step of its own
  #content = null; // until the DOM changes
  #draft = draftOf("", 0, 0);
  #observer;

  // Some editors cancel the browser's edit and make their own, with no input event. So `onChange` follows the DOM.
  constructor(element, onChange = () => {}) {
    this.element = element;
    this.#observer = new MutationObserver((changes) => {
      this.#take(changes);
      onChange();
    });
    this.#observer.observe(element, { childList: true, characterData: true, subtree: true });
  }

  #take(changes) {
    const isCaughtUp = changes.every(({ type, target }) => type === "characterData" && this.#content?.retype(target));
    if (!isCaughtUp) this.#content = null;
  }

  get #richText() {
    this.#take(this.#observer.takeRecords());
    return (this.#content ??= new RichText(this.element));
  }

  // Chromium keeps a shadow root's selection in that root.
  get #selection() {
    return this.element.getRootNode().getSelection?.() ?? this.element.ownerDocument.getSelection();
  }

  // While the selection is elsewhere, the caret counts as where it last was.
  read() {
    const content = this.#richText;
    const { anchorNode, anchorOffset, focusNode, focusOffset } = this.#selection;
    const anchor = content.offsetOf(anchorNode, anchorOffset) ?? this.#draft.start;
    const focus = content.offsetOf(focusNode, focusOffset) ?? this.#draft.end;
    this.#draft = draftOf(content.text, Math.min(anchor, focus), Math.max(anchor, focus));
    return this.#draft;
  }

  // A caret that is already there stays on its side of any tag, which decides the formatting. It is set all the same,
  // since that ends the browser's undo step.
  select(start, end) {
    const now = this.read();
    const selection = this.#selection;
    const from = this.#richText.placeOf(start, start < end);
    const to = this.#richText.placeOf(end);
    if (now.isCollapsed && now.start === start && start === end) selection.collapse(selection.focusNode, selection.focusOffset);
    else if (from && to) selection.setBaseAndExtent(...from, ...to);
    this.element.ownerDocument.dispatchEvent(new Event("selectionchange")); // the browser's own comes too late
  }

  // As a key does: the editor is offered the edit, and the browser makes it if the editor does not.
  replace(start, end, text, followsTyping) {
    if (followsTyping && this.element.matches(GROUPS_BY_TIME)) this.#endUndoStep();
    this.select(start, end);
    if (this.#offer(text ? "insertText" : "deleteContentBackward", text || null)) return;
    this.element.ownerDocument.execCommand(text ? "insertText" : "delete", false, text);
  }

  // These editors start a new step after a redo. Their own call for that is out of an extension's reach.
  #endUndoStep() {
    if (this.#offer("historyUndo")) this.#offer("historyRedo");
  }

  // Whether the editor made the edit itself.
  #offer(inputType, data = null) {
    const { InputEvent, StaticRange } = this.element.ownerDocument.defaultView;
    const { startContainer, startOffset, endContainer, endOffset } = this.#range();
    const targetRanges = [new StaticRange({ startContainer, startOffset, endContainer, endOffset })];
    const init = { inputType, data, targetRanges, bubbles: true, cancelable: true, composed: true };
    return !this.element.dispatchEvent(new InputEvent("beforeinput", init));
  }

  #range() {
    return this.#selection.getRangeAt(0);
  }

  measure(draft, recent) {
    const { focusNode, focusOffset } = this.#selection;
    if (!this.element.contains(focusNode)) return null;
    const parent = focusNode.nodeType === Node.TEXT_NODE ? focusNode.parentElement : focusNode;
    const frame = recent.get(parent, () => ({
      column: contentBox(blockAround(parent)),
      visible: visibleBox(blockAround(this.element)),
      style: textStyleOf(parent),
    }));
    const place = parent === focusNode ? this.#richText.placeOf(draft.end) : [focusNode, focusOffset];
    const caret = (place && caretAt(...place)) ?? caretOnEmptyLine(parent, focusOffset, contentBox(blockAround(parent)));
    return { caret, ...frame };
  }

  close() {
    this.#observer.disconnect();
  }
}

function blockAround(element) {
  for (const each of ancestorsOf(element)) if (isBlock(styleOf(each))) return each;
  return element;
}

function caretAt(node, offset) {
  const range = node.ownerDocument.createRange();
  range.setStart(node, offset);
  const [rectangle] = range.getClientRects();
  return rectangle ? onPage(rectangle, node) : null;
}

// An empty line holds a <br>, or nothing.
function caretOnEmptyLine(parent, offset, column) {
  const [rectangle] = parent.childNodes[offset]?.getClientRects?.() ?? [];
  const line = rectangle ? onPage(rectangle, parent) : column;
  return { ...line, right: line.left };
}
