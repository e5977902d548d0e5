// Gives a session to the field that has the focus, in the page, its shadow roots and its frames of the same origin.
//
// The widget and the extension are the two hosts. A host has:
//   wants(element)                        whether this field gets autocomplete; asked before each reading of it
//   complete(element, query, isLatest)    a promise of the server's reply
//   isGuarded                             whether the page's scripts must neither see suggestions nor cause requests
// and may have:
//   listOf(element)                       an element of the page that holds the list
//   notify(element, name, detail)         told of replies, errors and what was taken
//   onDraft(field, text, inputType)       told of each new text; inputType is null if the person did not make it
//   onWindow(window)                      told of each window that is watched, perhaps more than once
import { focusedElement } from "./dom.js";
import { HANDLERS } from "./events.js";
import { isPlainField } from "./plain-field.js";
import { isRichField } from "./rich-field.js";
import { Session } from "./session.js";

export class FocusWatcher {
  #host;
  #sessions = new WeakMap();
  #current = null;

  constructor(host) {
    const isField = (element) => isPlainField(element) || isRichField(element);
    this.#host = { ...host, wants: (element) => isField(element) && host.wants(element) };
    this.#watch(window);
    this.follow();
  }

  // Null for an element that the host does not want.
  sessionOf(element) {
    const known = this.#sessions.get(element);
    if (known && !known.isClosed) return known;
    if (!this.#host.wants(element)) return null;
    this.#sessions.set(element, new Session(element, this.#host));
    return this.#sessions.get(element);
  }

  follow() {
    if (this.#current?.isWriting) return;
    const element = focusedElement();
    if (element && element.ownerDocument !== document) this.#watch(element.ownerDocument.defaultView);
    const session = element && this.sessionOf(element);
    if (session === this.#current) return;
    this.#current?.blurred();
    this.#current = session;
    session?.focused();
  }

  // For a host whose settings have changed.
  startAfresh() {
    this.#current?.close();
    this.follow();
  }

  // Adding a listener twice adds it once. An editor that rewrites its frame's document removes them.
  #watch(view) {
    const types = [...Object.keys(HANDLERS), "focusin", "focusout", "blur", "selectionchange", "scroll", "resize"];
    for (const type of types) view.addEventListener(type, this.#handle, true);
    view.document.addEventListener("load", this.#handle, true); // of a frame
    this.#host.onWindow?.(view);
    for (const frame of view.document.querySelectorAll("iframe")) this.#watchFrame(frame);
  }

  #watchFrame(frame) {
    if (frame.contentDocument) this.#watch(frame.contentWindow);
  }

  #handle = (event) => {
    const { type } = event;
    if (this.#current?.isWriting || (this.#host.isGuarded && !event.isTrusted)) return;
    if (type === "load") return this.#watchFrame(event.target);
    if (type === "focusout" || type === "blur") return setTimeout(() => this.follow()); // once it has arrived
    // A move of the focus within one shadow root fires nothing outside it, so a key is a reason to look too.
    if (type === "focusin" || type === "keydown" || type === "beforeinput") this.follow();

    const session = this.#current;
    if (!session || session.isClosed) return;
    if (type === "selectionchange") session.updateSoon();
    else if (type === "scroll" || type === "resize") session.followField(true);
    else if (event.composedPath().includes(session.element)) HANDLERS[type]?.(session, event, this.#host.isGuarded);
  };
}
