// The layer over the page in which ghost text and the list are drawn. It lies outside every editor, so none can save it.
import { ancestorsOf, isolatedRoot, make } from "./dom.js";

const LAYER = `all: initial; position: fixed; inset: 0; z-index: 2147483647; overflow: hidden; contain: strict;
  pointer-events: none`;

export class Overlay {
  #root;

  constructor(field, isGuarded) {
    // All that is outside an open dialog takes no click.
    const isDialog = (each) => each !== field && each.ownerDocument === document && each.matches("dialog, [popover]");
    const parent = [...ancestorsOf(field)].find(isDialog) ?? document.documentElement;
    this.#root = isolatedRoot(parent, isGuarded ? "closed" : "open");
    this.layer = this.#root.appendChild(make("div", LAYER));
    this.layer.popover = "manual"; // in the top layer, no box of the page clips, covers or transforms it
    this.layer.showPopover?.();
    // To the page these would be clicks outside its editor, which close many a dialog.
    for (const type of ["pointerdown", "mousedown", "click"]) this.layer.addEventListener(type, (event) => event.stopPropagation());
  }

  get isOnPage() {
    return this.#root.host.isConnected;
  }

  remove() {
    this.#root.host.remove();
  }
}

// Inert text cannot be selected, and a page's script cannot search it with window.find.
export function unsearchable(text) {
  const span = Object.assign(make("span"), { inert: true });
  span.append(text);
  return span;
}

export function onPress(element, act) {
  element.addEventListener("mousedown", (event) => event.preventDefault()); // so that the field keeps the focus
  element.addEventListener("click", act);
}
