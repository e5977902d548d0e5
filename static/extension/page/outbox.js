// Finds what the person has sent. That takes two signs: they press Enter or a button that sends, and then the field
// is emptied or goes away. Only lines that they typed in count, so a quoted mail, a signature or a paste does not.
import { isOnPage } from "../../client/dom.js";
import { RichText } from "../../client/rich-text.js";

const PATIENCE = 5000; // ms for the site to take the message
const POLL = 100; // ms
const BUTTONS = "button, input[type=submit], input[type=button], a, [role=button]";
const SENDS = /\b(?:send|post|reply|submit|comment|publish)\b|发送|發送|傳送|发布|發[布佈]|发表|發表|回[复覆]|提交|评论/i;
const DISCARDS = /\b(?:cancel|discard|delete|clear|close|preview)\b|取消|舍弃|捨棄|放[弃棄]|[删刪]除|清[空除]|关闭|關閉|预览/i;
const NOT_TYPED = /^insertFrom/; // a paste or a drop

function textOf(element) {
  return element.isContentEditable ? new RichText(element).text : element.value;
}

function sends(button, field) {
  const name = ["aria-label", "title", "value"].map((each) => button.getAttribute(each)).join(" ") + " " + button.textContent;
  const submitsField = button.type === "submit" && button.form?.contains(field);
  return !DISCARDS.test(name) && (submitsField || SENDS.test(name));
}

export class Outbox {
  #onSent;
  #drafts = new WeakMap(); // field → its last text, and the lines in it that the person did not type
  #field = null; // that the person typed in last
  #pending = null; // a text that may be on its way out

  constructor(onSent) {
    this.#onSent = onSent;
  }

  follow(field, text, inputType) {
    if (field.matches("[type=search], [role=searchbox], [role=search] *")) return;
    const draft = this.#drafts.get(field) ?? { text: "", foreign: new Set() };
    if (inputType === null || NOT_TYPED.test(inputType)) {
      const known = new Set(draft.text.split("\n"));
      for (const line of text.split("\n")) if (line.trim() && !known.has(line)) draft.foreign.add(line);
    } else this.#field = field;
    draft.text = text;
    this.#drafts.set(field, draft);
    this.#check();
  }

  listenTo(view) {
    for (const type of ["keydown", "pointerdown", "click", "pagehide"]) view.addEventListener(type, this.#handle, true);
  }

  #handle = (event) => {
    if (!event.isTrusted || !this.#field) return;
    if (event.type === "pagehide") return this.#confirm();
    this.#check();
    const path = event.composedPath();
    const button = event.type === "click" && path.find((node) => node.matches?.(BUTTONS));
    const isEnter = event.key === "Enter" && !event.shiftKey && !event.isComposing && path.includes(this.#field);
    this.#stopWaiting(); // whatever else empties the field now is no sending
    if (isEnter || (button && sends(button, this.#field))) this.#wait();
  };

  #wait() {
    const { text, foreign } = this.#drafts.get(this.#field);
    const written = text.split("\n").filter((line) => !foreign.has(line)).join("\n").trim();
    if (!written) return;
    const poll = setInterval(() => this.#check(), POLL);
    this.#pending = { field: this.#field, written, poll, until: performance.now() + PATIENCE };
  }

  #check() {
    if (!this.#pending) return;
    const { field, until } = this.#pending;
    const isGone = !isOnPage(field) || !field.getClientRects().length;
    if (isGone || !textOf(field).trim()) this.#confirm();
    else if (performance.now() > until) this.#stopWaiting();
  }

  #confirm() {
    if (!this.#pending) return;
    this.#onSent(this.#pending.written);
    this.#drafts.delete(this.#pending.field);
    this.clear();
  }

  #stopWaiting() {
    clearInterval(this.#pending?.poll);
    this.#pending = null;
  }

  clear() {
    this.#stopWaiting();
    this.#field = null;
  }
}
