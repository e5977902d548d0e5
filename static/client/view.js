// What a session shows: ghost text and a list, at the caret of its field. Nothing is drawn while a key is being handled.
import { Ghost } from "./ghost.js";
import { InlineList, PopupList } from "./list.js";
import { Overlay } from "./overlay.js";
import { Recent } from "./recent.js";

const LIST_DELAY = 60; // ms for which an outdated list stays: a quick reply comes first, and nothing blinks

export class View {
  #field;
  #overlay;
  #recent = new Recent();
  #position = null; // of the field, when it was last looked at
  #layout = null; // for the draft that is shown
  #shown = { draft: null, phrase: "", suggestions: [] };
  #ghostFrame = null;
  #listTimer = null;

  constructor(field, { listElement, isGuarded, onPick, onTakeGhost }) {
    this.#field = field;
    this.#overlay = new Overlay(field.element, isGuarded);
    this.ghost = new Ghost(this.#overlay.layer, isGuarded, onTakeGhost);
    this.hasInlineList = Boolean(listElement);
    this.list = listElement
      ? new InlineList(listElement, field.element, onPick)
      : new PopupList(this.#overlay.layer, field.element, isGuarded, onPick);
  }

  get isOnPage() {
    return this.#overlay.isOnPage;
  }

  show(shown, isReplyDue) {
    if (shown.draft !== this.#shown.draft) this.#layout = null;
    this.#shown = shown;
    if (!isReplyDue) return this.#draw();
    this.#listTimer ??= setTimeout(() => this.#draw(), LIST_DELAY);
    if (shown.phrase) this.#ghostFrame ??= requestAnimationFrame(() => this.#drawGhost());
    else this.ghost.hide();
  }

  // Before a key that acts on what is shown.
  flush() {
    if (this.#listTimer !== null) this.#draw();
  }

  flushGhost() {
    if (this.#ghostFrame !== null) this.#drawGhost();
  }

  // `isSure` after a scroll, which may also have changed what lies under the list.
  followField(isSure) {
    if (!this.#shown.phrase && (this.hasInlineList || !this.#shown.suggestions.length)) {
      this.#position = null;
      return this.#forgetLayout();
    }
    if (!isSure && !this.#hasMoved()) return;
    this.#forgetLayout();
    if (this.#listTimer === null) this.#draw();
  }

  #hasMoved() {
    const { element } = this.#field;
    const { left, top, width, height } = element.getBoundingClientRect();
    const last = this.#position;
    this.#position = [left, top, width, height, element.scrollLeft, element.scrollTop].join();
    return this.#position !== last;
  }

  #forgetLayout() {
    this.#recent.clear();
    this.#layout = null;
  }

  #measure() {
    if (this.#layout) return this.#layout;
    if (this.#hasMoved()) this.#recent.clear();
    return (this.#layout = this.#field.measure(this.#shown.draft, this.#recent));
  }

  #draw() {
    clearTimeout(this.#listTimer);
    this.#listTimer = null;
    const { suggestions } = this.#shown;
    const layout = suggestions.length && !this.hasInlineList ? this.#measure() : null;
    this.list.fill(suggestions);
    this.#drawGhost();
    if (layout) this.list.place(layout, this.ghost.bottom, this.#recent);
  }

  #drawGhost() {
    cancelAnimationFrame(this.#ghostFrame);
    this.#ghostFrame = null;
    const { phrase, draft } = this.#shown;
    const layout = phrase && this.#measure();
    if (layout) this.ghost.show(phrase, layout, this.#field.isSingleLine ? 1 : freeLines(draft.after));
    else this.ghost.hide();
  }

  close() {
    clearTimeout(this.#listTimer);
    cancelAnimationFrame(this.#ghostFrame);
    this.list.close();
    this.#overlay.remove();
  }
}

// The caret's own, and the empty ones below it.
function freeLines(after) {
  const [gap] = after.match(/^\s*/);
  return gap === after ? Infinity : gap.split("\n").length - 1;
}
