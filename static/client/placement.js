// Where the pop-up goes: near the caret, and never over a button, where a click would pick a word and send nothing.
import { ancestorsOf, styleOf } from "./dom.js";
import { contains, intersection, viewport } from "./geometry.js";

const GAP = 4; // pixels
const STEP = 24; // pixels between the points that are tried: WCAG's smallest target
const BUTTONS = "a[href], button, summary, [role=button], [onclick], input:is([type=submit], [type=button], [type=image])";
const FIELDS = "input, select, textarea, iframe, [contenteditable]";
const [FREE, COVERS_FIELD, COVERS_BUTTON] = [0, 1, 2];

export function placeList(list, field, layout, ghostBottom) {
  list.style.pointerEvents = "none"; // so that the page is found under it
  const isCaretSeen = isInside(layout.caret, layout.visible);
  const best = isCaretSeen ? leastHarmful(candidates(list, layout, ghostBottom), field) : null;
  list.style.visibility = best ? "" : "hidden";
  if (best) Object.assign(list.style, { left: `${best.left}px`, top: `${best.top}px`, pointerEvents: "auto" });
}

function isInside(caret, box) {
  const shared = intersection(caret, box);
  return shared.top < shared.bottom;
}

// The nearest first. The window's edges are the last resort.
function candidates(list, { caret, visible }, ghostBottom) {
  const screen = viewport();
  const { offsetWidth: width, offsetHeight: height } = list;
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

function leastHarmful(boxes, field) {
  const holders = new Set(ancestorsOf(field));
  let overField = null;
  for (const box of boxes) {
    const harm = Math.max(...[...elementsUnder(box)].map((element) => harmOfCovering(element, field, holders)));
    if (harm <= FREE) return box;
    if (harm === COVERS_FIELD) overField ??= box;
  }
  return overField;
}

// Asking the browser finds buttons in shadow roots too, and takes no longer on a page with thousands.
function elementsUnder({ left, top, right, bottom }) {
  const found = new Set();
  for (const y of spread(top, bottom)) {
    for (const x of spread(left, right)) {
      let element = document.elementFromPoint(x, y);
      for (let inner; (inner = element?.shadowRoot?.elementFromPoint(x, y)) && inner !== element;) element = inner;
      if (element) found.add(element);
    }
  }
  return found;
}

function spread(from, to) {
  const gaps = Math.ceil((to - from) / STEP);
  return Array.from({ length: gaps + 1 }, (_, at) => from + 1 + (at * (to - from - 2)) / gaps);
}

function harmOfCovering(element, field, holders) {
  const ancestors = [...ancestorsOf(element)];
  if (ancestors.includes(field) || holders.has(element)) return FREE;
  const others = ancestors.filter((each) => !holders.has(each));
  if (others.some((each) => each.matches(BUTTONS)) || styleOf(element).cursor === "pointer") return COVERS_BUTTON;
  return others.some((each) => each.matches(FIELDS)) ? COVERS_FIELD : FREE;
}
