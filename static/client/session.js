// Autocomplete in one field: it follows the draft, asks the host, shows the offer, and writes what is taken.
// focus.js says what a host is, and events.js turns the browser's events into calls of these methods.
import { focusedElement, isOnPage } from "./dom.js";
import { InputMethod } from "./input-method.js";
import { editFor, fittingSuggestions, remainingPhrase } from "./offer.js";
import { isPlainField, PlainField } from "./plain-field.js";
import { RichField } from "./rich-field.js";
import { Spacing } from "./spacing.js";
import { codePoints, commonPrefixLength, endsItsLine, firstWord } from "./text.js";
import { View } from "./view.js";

const LONGEST = 50_000; // code units before the caret that are sent
const ASKED = 10; // suggestions: the spare ones fill the list as it narrows, until the next reply comes
const SHOWN = 5;
const POLL = 100; // ms. A script that sets a field's value, or moves or removes the field, fires no event.
const EDIT_DELAY = 1000; // ms within which an editor has made the edit of a key
const UNDO_STEPS = 20; // for which the caret is remembered

export class Session {
  spacing = new Spacing();
  inputMethod = new InputMethod();
  isWriting = false;
  isClosed = false;
  #host;
  #typist = Math.random().toString(36).slice(2); // by which the server drops a key that was overtaken
  #offer = null;
  #asked = 0;
  #answered = 0;
  #isTyping = false; // the caret got here by typing
  #expected = { at: -Infinity, inputType: "" }; // an edit that the person has begun
  #lastEdit = null; // its inputType, if it was the person's
  #carets = new Map(); // recent texts → where the caret was when a suggestion changed them
  #poll;
  #frame = null;

  constructor(element, host) {
    this.#host = host;
    this.element = element;
    this.field = isPlainField(element) ? new PlainField(element) : new RichField(element, () => this.updateSoon());
    this.draft = this.field.read();
    this.view = new View(this.field, {
      listElement: host.listOf?.(element),
      isGuarded: host.isGuarded,
      onPick: (suggestion) => this.pick(suggestion),
      onTakeGhost: () => this.takeGhost(),
    });
    this.#poll = setInterval(() => this.followField(false), POLL);
    host.onDraft?.(this.field, this.draft.text, null);
  }

  notify(name, detail) {
    this.#host.notify?.(this.element, name, detail);
  }

  // The next change of the text is the person's, and not the page's.
  expectEdit(inputType) {
    this.#expected = { at: performance.now(), inputType };
  }

  // After an editor has put its DOM and its selection in order, and before the next frame is drawn.
  updateSoon() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.update();
      this.view.flushGhost();
    });
  }

  followField(hasScrolled) {
    this.update();
    if (!this.isClosed) this.view.followField(hasScrolled);
  }

  // Catches up with the field. The host is asked first, since a page may have turned it into a password's.
  update() {
    if (this.isClosed) return;
    if (!isOnPage(this.element) || !this.view.isOnPage || !this.#host.wants(this.element)) return this.close();
    if (this.inputMethod.isConverting) return;
    const last = this.draft;
    const draft = this.field.read();
    if (draft.text === last.text && draft.start === last.start && draft.end === last.end) return;
    this.draft = draft;
    if (draft.text === last.text) this.#moved();
    else this.#edited();
  }

  #edited() {
    this.#isTyping = performance.now() - this.#expected.at < EDIT_DELAY;
    this.#lastEdit = this.#isTyping ? this.#expected.inputType : null;
    this.#expected.at = -Infinity;
    this.#host.onDraft?.(this.field, this.draft.text, this.#lastEdit);
    if (this.view.list.active >= 0) this.view.list.select(-1);
    if (this.#isTyping) this.#restoreCaret();
    else this.dismiss();
    this.#ask();
  }

  // Undo selects what a suggestion replaced, and the next key would wipe that.
  #restoreCaret() {
    const caret = this.#carets.get(this.draft.text);
    if (caret === undefined || this.draft.isCollapsed) return;
    this.field.select(caret, caret);
    this.draft = this.field.read();
  }

  #moved() {
    if (this.inputMethod.isComposing) return;
    this.#isTyping = false;
    this.#ask();
  }

  focused() {
    this.update();
    this.#moved();
  }

  // A list that is part of the page stays.
  blurred() {
    if (!this.view.hasInlineList) return this.close();
    this.#isTyping = false;
    this.#show();
  }

  // For a page that has changed the model or a setting. The outcome shows wherever the focus is.
  refresh() {
    this.update();
    this.#isTyping = true;
    this.#ask();
  }

  // A page can move the focus and the caret, and change the text. On a guarded page only the person's typing asks.
  async #ask() {
    if (this.isClosed || this.inputMethod.isConverting) return;
    const mayAsk = this.#isTyping || !this.#host.isGuarded;
    if (!mayAsk || !this.draft.isCollapsed || this.element.readOnly) return this.dismiss();
    const number = ++this.#asked;
    const text = this.draft.before;
    const query = { text: text.slice(-LONGEST), k: ASKED, typist: this.#typist };
    const coming = this.#host.complete(this.element, query, () => number === this.#asked);
    this.#show();
    const reply = await coming;
    if (this.isClosed || number <= this.#answered || reply.error?.code === "overtaken") return; // by a later key
    this.#answered = number;
    this.#offer = reply.suggestions ? { ...reply, text } : null;
    if (this.#offer) this.spacing.spacedMarks = reply.spaced_marks ?? "";
    this.notify(this.#offer ? "reply" : "error", reply.error);
    this.#show();
  }

  dismiss() {
    this.#answered = this.#asked;
    this.#offer = null;
    this.#show();
  }

  dismissByKey() {
    this.dismiss();
    this.notify("dismiss");
  }

  #show() {
    if (this.isClosed || !isOnPage(this.element)) return;
    const { draft, field, view } = this;
    const offer = draft.isCollapsed ? this.#offer : null;
    const isListed = offer && (view.hasInlineList || draft.before.trim());
    const fitting = isListed ? fittingSuggestions(offer, draft) : [];
    const suggestions = fitting.filter((each) => field.takesLineBreaks || !each.insert.includes("\n")).slice(0, SHOWN);
    const phrase = offer && this.#isTyping ? remainingPhrase(offer, draft, field.takesLineBreaks) : "";
    view.show({ draft, phrase, suggestions }, this.#answered < this.#asked);
  }

  pick(suggestion) {
    this.update();
    const { draft } = this;
    const typed = draft.before.slice(suggestion.start);
    const isOutdated = !this.#offer || !draft.isCollapsed || draft.start < suggestion.start || /\S\s/.test(typed);
    if (isOutdated) return this.#show();
    const edit = editFor(suggestion, draft, this.#isTyping);
    this.#take(edit, this.#offer.tokens !== "space"); // such a model's marks stand between spaces
  }

  takeGhost() {
    this.#take({ text: this.view.ghost.text }, true);
  }

  takeGhostWord() {
    this.#take({ text: firstWord(this.view.ghost.text, this.draft.before) }, true);
  }

  #take({ text, back = 0, ahead = 0 }, mayWithdrawSpace) {
    const { before, after, start } = this.draft;
    const endsInSpace = text.endsWith(" ") && endsItsLine({ after: after.slice(ahead) });
    this.write({ text, back, ahead });
    this.spacing.added(endsInSpace && mayWithdrawSpace ? before.slice(0, start - back) + text : null);
    this.notify("accept", { saved: Math.max(codePoints(text) - codePoints(before.slice(start - back)) - 1, 0) });
  }

  // Typed letters that stay the same are not written again, so they keep their formatting.
  write({ text, back = 0, ahead = 0 }) {
    const { before, start } = this.draft;
    const kept = commonPrefixLength(before.slice(start - back), text);
    if (this.isClosed || (kept === back && kept === text.length && !ahead)) return;
    this.#carets.set(this.draft.text, start);
    if (this.#carets.size > UNDO_STEPS) this.#carets.delete(this.#carets.keys().next().value);

    this.isWriting = true;
    if (this.inputMethod.isComposing) this.element.blur(); // which is how a page ends a composition
    this.inputMethod.end();
    if (focusedElement() !== this.element) this.element.focus();
    const followsTyping = this.#lastEdit !== null && !this.#lastEdit.startsWith("history");
    this.field.replace(start - back + kept, start + ahead, text.slice(kept), followsTyping);
    this.isWriting = false;
    this.expectEdit("insertText");
    this.update();
  }

  get firstSuggestion() {
    return this.#offer?.suggestions[0]?.word ?? "";
  }

  close() {
    this.isClosed = true;
    clearInterval(this.#poll);
    cancelAnimationFrame(this.#frame);
    this.view.close();
    this.field.close();
  }
}
