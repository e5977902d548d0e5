// What a session shows: ghost text and a list, at the caret of its field.
import { Ghost } from "./ghost.js";
import { InlineList, PopupList } from "./list.js";
import { Overlay } from "./overlay.js";

const BLINK = 60; // ms for which an outdated list stays: a quick reply comes first, and nothing blinks

export class View {
  #field;
  #overlay;
  #phrase = "";
  #freeLines = 1;
  #drawn = null; // what was last drawn, and where
  #emptying;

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

  show({ phrase, suggestions, after, isReplyDue }) {
    this.#phrase = phrase;
    this.#freeLines = this.#field.isSingleLine ? 1 : freeLines(after);
    clearTimeout(this.#emptying);
    if (suggestions.length || !isReplyDue) this.list.fill(suggestions);
    else this.#emptying = setTimeout(() => this.list.fill([]), BLINK);
    this.place();
  }

  place() {
    const popup = this.hasInlineList ? [] : this.list.suggestions.map((each) => each.insert);
    const layout = this.#phrase || popup.length ? this.#field.measure() : null;
    const drawn = JSON.stringify([this.#phrase, popup, layout?.caret, layout?.visible]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    if (layout && this.#phrase) this.ghost.show(this.#phrase, layout, this.#freeLines);
    else this.ghost.hide();
    if (layout && popup.length) this.list.place(layout, this.ghost.bottom);
  }

  close() {
    clearTimeout(this.#emptying);
    this.list.close();
    this.#overlay.remove();
  }
}

// The caret's own, and the empty ones below it.
function freeLines(after) {
  const [gap] = after.match(/^\s*/);
  return gap === after ? Infinity : gap.split("\n").length - 1;
}
