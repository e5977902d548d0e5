// The grey text after the caret.
import { make } from "./dom.js";
import { contains } from "./geometry.js";
import { onPress, unsearchable } from "./overlay.js";
import { withoutLastWord } from "./text.js";

const GENERIC_FAMILY = /(?:^|, )(system-ui|sans-serif|serif|monospace)(?:,|$)/;

export class Ghost {
  text = ""; // as much of it as can be seen
  bottom = -Infinity; // of its last line
  #block = make("div", "position: absolute; opacity: .5; text-align: start; white-space: pre-wrap; contain: layout");
  #span = make("span");
  #label = unsearchable("");
  #style = null; // that the block has
  #isGuarded;

  constructor(layer, isGuarded, onTake) {
    this.#isGuarded = isGuarded;
    this.#span.className = "nextword-ghost";
    this.#block.setAttribute("aria-hidden", "true");
    this.#span.append(this.#label);
    layer.append(this.#block);
    if (isGuarded) return; // a page can measure what takes clicks
    this.#span.style.cssText = "pointer-events: auto; cursor: pointer";
    onPress(this.#span, onTake);
  }

  hide() {
    if (!this.#span.parentNode) return;
    this.text = "";
    this.bottom = -Infinity;
    this.#block.replaceChildren();
  }

  // Tab takes the ghost text, so words that would be out of sight, or on top of other text, are left off.
  show(text, { caret, column, visible, style }, freeLines) {
    const lineHeight = parseFloat(style.lineHeight) || caret.bottom - caret.top;
    const top = (caret.top + caret.bottom - lineHeight) / 2;
    if (style !== this.#style) this.#copyFont(style);
    Object.assign(this.#block.style, {
      left: `${column.left}px`,
      top: `${top}px`,
      width: `${column.right - column.left}px`,
      textIndent: `${style.direction === "rtl" ? column.right - caret.left : caret.left - column.left}px`,
      lineHeight: `${lineHeight}px`,
    });
    if (!this.#span.parentNode) this.#block.append("\u200b", this.#span); // after which the first word may wrap too

    const room = { ...visible, bottom: Math.min(visible.bottom, top + freeLines * lineHeight) };
    for (this.text = text; this.text; this.text = withoutLastWord(this.text)) {
      this.#label.firstChild.data = this.text;
      const lines = [...this.#span.getClientRects()];
      this.bottom = lines.at(-1)?.bottom;
      if (lines.length && lines.every((line) => contains(room, middleOf(line)))) return;
    }
    this.hide();
  }

  #copyFont(style) {
    this.#style = style;
    Object.assign(this.#block.style, style);
    // A page sees which characters of its own fonts are used, and so could read the text.
    const generic = style.fontFamily.match(GENERIC_FAMILY)?.[1] ?? "sans-serif";
    this.#block.style.fontFamily = this.#isGuarded ? generic : style.fontFamily;
  }
}

// A font's box may be taller than its line.
function middleOf({ left, right, top, bottom }) {
  const margin = (bottom - top) / 4;
  return { left, right, top: top + margin, bottom: bottom - margin };
}
