// A plain field does not say where its caret is drawn. An invisible copy of its text does.
import { isolatedRoot, make, styleOf } from "./dom.js";
import { shifted } from "./geometry.js";

const LAYOUT = `direction font-family font-size font-style font-weight font-stretch font-kerning font-variant
  font-feature-settings letter-spacing word-spacing line-height text-align text-indent text-transform text-rendering
  tab-size white-space overflow-wrap word-break unicode-bidi`.split(/\s+/);
const ZERO_WIDTH = "\u200b"; // gives an empty line a rectangle
const STRIDE = 256; // code units that are compared at once

export class Mirror {
  #field;
  #root;
  #box;
  #range; // one for all keys, since each that is made slows every edit until it is collected
  // Two blocks, so that a key lays out only its own paragraph again.
  #earlier;
  #paragraph;

  constructor(field) {
    const owner = field.ownerDocument; // which has the field's fonts
    this.#field = field;
    this.#range = owner.createRange();
    this.#root = isolatedRoot(owner.documentElement, "closed");
    this.#box = make("div", "position: fixed; left: 0; top: 0; visibility: hidden; contain: strict", owner);
    this.#root.append(this.#box);
    this.#earlier = this.#newBlock();
    this.#paragraph = this.#newBlock();
  }

  #newBlock() {
    const owner = this.#box.ownerDocument;
    const block = this.#box.appendChild(make("div", "unicode-bidi: inherit", owner));
    return block.appendChild(owner.createTextNode(""));
  }

  // From the corner of the field's content box, if it were not scrolled.
  caret({ text, before, start }) {
    const first = before.lastIndexOf("\n") + 1;
    const lineBreak = text.indexOf("\n", start);
    setText(this.#earlier, text.slice(0, first));
    setText(this.#paragraph, text.slice(first, lineBreak < 0 ? text.length : lineBreak) + ZERO_WIDTH);

    this.#range.setStart(this.#paragraph, start - first);
    this.#range.collapse(true);
    const origin = this.#box.getBoundingClientRect();
    return shifted(this.#range.getBoundingClientRect(), -origin.left, -origin.top);
  }

  copyStyle(column) {
    const source = styleOf(this.#field);
    const values = Object.fromEntries(LAYOUT.map((name) => [name, source.getPropertyValue(name)]));
    values.width = `${column.right - column.left}px`;
    if (this.#field.localName === "input") { // whose one line lies in the middle of its height
      values["white-space"] = "pre";
      values["line-height"] = `${column.bottom - column.top}px`;
    }
    for (const [name, value] of Object.entries(values)) this.#box.style.setProperty(name, value);
  }

  remove() {
    this.#root.host.remove();
  }
}

const texts = new WeakMap(); // of the nodes, since reading one copies it

// A browser keeps the layout of the lines before the part that is replaced.
function setText(node, text) {
  const old = texts.get(node) ?? "";
  if (old === text) return;
  texts.set(node, text);
  let same = 0;
  while (same + STRIDE <= old.length && text.startsWith(old.slice(same, same + STRIDE), same)) same += STRIDE;
  node.replaceData(same, old.length - same, text.slice(same));
}
