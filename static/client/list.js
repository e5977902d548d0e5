// The list of suggestions. An InlineList fills an element of the page; a PopupList floats beside the caret.
import { make } from "./dom.js";
import { onPress, unsearchable } from "./overlay.js";
import { placeFor } from "./placement.js";

const CLICK_DELAY = 100; // ms from a finger's lifting to its click, at most
// Pixels, for five usual words. A fixed size needs no measuring, and tells a page nothing of the words.
const POPUP_WIDTH = 400;
const POPUP_HEIGHT = 38;
const POPUP = `position: absolute; left: 0; top: 0; display: none; box-sizing: border-box; height: ${POPUP_HEIGHT}px;
  padding: 3px; contain: strict; border: 1px solid #8886; border-radius: 8px; box-shadow: 0 2px 10px #0003;
  background: Canvas; color: CanvasText; font: 15px/30px system-ui, sans-serif; will-change: transform`;
const POPUP_OPTION = `flex: 1 1 auto; padding: 0 6px; border-radius: 5px; overflow: hidden; text-overflow: ellipsis;
  text-align: center; white-space: pre; cursor: pointer`;

class List {
  suggestions = [];
  active = -1;
  #isPressed = false;
  #pending = null;
  #onPick;
  #closing = new AbortController();

  constructor(element, onPick) {
    this.element = element;
    this.#onPick = onPick;
    element.setAttribute("role", "listbox");
    const { signal } = this.#closing;
    element.addEventListener("pointerdown", () => { this.#isPressed = true; }, { signal });
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, () => setTimeout(() => this.#release(), CLICK_DELAY), { signal, capture: true });
    }
  }

  // While it is pressed it stays as it is, or the click would land on another word.
  fill(suggestions) {
    this.#pending = this.#isPressed ? suggestions : null;
    if (this.#isPressed) return;
    const chosen = this.suggestions[this.active]?.word;
    this.suggestions = suggestions;
    this.element.replaceChildren(...suggestions.map((each) => this.#option(each)));
    this.select(suggestions.findIndex((each) => each.word === chosen));
  }

  #release() {
    this.#isPressed = false;
    if (this.#pending) this.fill(this.#pending);
  }

  #option(suggestion) {
    const option = this.newOption(labelOf(suggestion));
    option.className = suggestion.match;
    option.setAttribute("role", "option");
    onPress(option, () => {
      this.#isPressed = false;
      this.#onPick(suggestion);
    });
    return option;
  }

  select(at) {
    this.active = at;
    [...this.element.children].forEach((option, index) => option.setAttribute("aria-selected", index === at));
  }

  close() {
    this.#closing.abort();
    this.#pending = null;
    this.element.replaceChildren();
  }
}

function labelOf({ word, insert, replace }) {
  return !replace && word.endsWith(insert) ? word : insert.trim();
}

export class InlineList extends List {
  #field;

  constructor(element, field, onPick) {
    super(element, onPick);
    this.#field = field;
    field.setAttribute("role", "combobox");
    field.setAttribute("aria-autocomplete", "both");
    field.setAttribute("aria-controls", element.id);
    this.select(-1);
  }

  newOption(label) {
    return Object.assign(make("div"), { textContent: label });
  }

  select(at) {
    super.select(at);
    const options = [...this.element.children];
    options.forEach((option, index) => { option.id = `${this.element.id}-${index}`; });
    this.#field.setAttribute("aria-expanded", options.length > 0);
    if (at < 0) return this.#field.removeAttribute("aria-activedescendant");
    this.#field.setAttribute("aria-activedescendant", options[at].id);
    options[at].scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

export class PopupList extends List {
  #field;
  #status = null;

  constructor(layer, field, isGuarded, onPick) {
    super(layer.appendChild(make("div", POPUP)), onPick);
    this.#field = field;
    this.element.setAttribute("aria-label", "Nextword");
    if (!isGuarded) this.#status = layer.appendChild(make("div", "position: absolute; clip-path: inset(50%)"));
    this.#status?.setAttribute("role", "status");
  }

  newOption(label) {
    const option = make("div", POPUP_OPTION);
    option.setAttribute("aria-label", label);
    option.append(unsearchable(label));
    for (const type of ["mouseenter", "mouseleave"]) option.addEventListener(type, () => paint(option, type === "mouseenter"));
    return option;
  }

  // A field cannot refer to an option in a shadow root, so a screen reader is told in words.
  select(at) {
    this.element.style.display = this.suggestions.length ? "flex" : "none";
    if (at < 0 && this.active < 0) return;
    super.select(at);
    for (const option of this.element.children) paint(option, false);
    const label = at < 0 ? "" : labelOf(this.suggestions[at]);
    if (this.#status) this.#status.textContent = label;
    else if (label) this.element.ariaNotify?.(label);
  }

  place(layout, ghostBottom, recent) {
    const { style } = this.element;
    style.pointerEvents = "none"; // so that the page is found under it
    const box = placeFor({ width: POPUP_WIDTH, height: POPUP_HEIGHT }, this.#field, layout, ghostBottom, recent);
    style.visibility = box ? "" : "hidden";
    if (!box) return;
    style.pointerEvents = "auto";
    style.colorScheme = layout.style.colorScheme;
    style.width = `${box.right - box.left}px`;
    style.transform = `translate(${Math.round(box.left)}px, ${Math.round(box.top)}px)`;
  }
}

function paint(option, isPointedAt) {
  const isMarked = isPointedAt || option.getAttribute("aria-selected") === "true";
  option.style.background = isMarked ? "#2f56c4" : "";
  option.style.color = isMarked ? "#fff" : "";
}
