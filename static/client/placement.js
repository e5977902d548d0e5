// Where the pop-up goes: near the caret, and never over a button, where a click would pick a word and send nothing.
import { ancestorsOf, styleOf } from "./dom.js";
import { contains, intersection, viewport } from "./geometry.js";

const GAP = 4; // pixels
const STEP = 24; // pixels between the points that are tried: WCAG's smallest target
const BUTTONS = "a[href], button, summary, [role=button], [onclick], input:is([type=submit], [type=button], [type=image])";
const FIELDS = "input, select, textarea, iframe, [contenteditable]";
const [FREE, COVERS_FIELD, COVERS_BUTTON] = [0, 1, 2];

// Null if there is no such place.
export function placeFor(size, field, layout, ghostBottom, recent) {
  if (!isInside(layout.caret, layout.visible)) return null;
  let overField = null;
  for (const box of candidates(size, recent.get("viewport", viewport), layout, ghostBottom)) {
    const harm = harmUnder(box, field, recent);
    if (harm === FREE) return box;
    if (harm === COVERS_FIELD) overField ??= box;
  }
  return overField;
}

function isInside(caret, box) {
  const shared = intersection(caret, box);
  return shared.top < shared.bottom;
}

// The nearest first. The window's edges are the last resort.
function candidates(size, screen, { caret, visible }, ghostBottom) {
  const { height } = size;
  const width = Math.min(size.width, screen.right - screen.left - 2 * GAP);
  const left = Math.max(Math.min(caret.left, screen.right - width - GAP), screen.left);
  const tops = [
    Math.max(caret.bottom, ghostBottom) + GAP,
    caret.top - height - GAP,
    visible.top - height - GAP,
    visible.bottom + GAP,
    screen.bottom - height,
    screen.top,
  ];
  return tops
    .map((top) => ({ left, top, right: left + width, bottom: top + height }))
    .filter((box) => contains(screen, box) && !isInside(caret, box));
}

// Asking the browser finds buttons in shadow roots too, and takes no longer on a page with thousands.
// The columns lie on a grid, so that the next key asks about the same points.
function harmUnder({ left, top, right, bottom }, field, recent) {
  let harm = FREE;
  for (const y of [top + 1, (top + bottom) / 2, bottom - 1]) {
    for (let x = Math.ceil(left / STEP) * STEP; x < right && harm < COVERS_BUTTON; x += STEP) {
      harm = Math.max(harm, recent.get(`${x} ${y}`, () => harmOfCovering(elementAt(x, y), field)));
    }
  }
  return harm;
}

function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (;;) {
    const inner = element?.shadowRoot?.elementFromPoint(x, y);
    if (!inner || inner === element) return element;
    element = inner;
  }
}

function harmOfCovering(element, field) {
  if (!element || field.contains(element)) return FREE;
  const holders = new Set(ancestorsOf(field));
  if (holders.has(element)) return FREE;
  const others = [...ancestorsOf(element)].filter((each) => !holders.has(each));
  if (others.some((each) => each.matches(BUTTONS)) || styleOf(element).cursor === "pointer") return COVERS_BUTTON;
  return others.some((each) => each.matches(FIELDS)) ? COVERS_FIELD : FREE;
}
