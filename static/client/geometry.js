// Rectangles {left, top, right, bottom}, in the viewport of the document that runs the client.
import { ancestorsOf, styleOf } from "./dom.js";

export function shifted({ left, top, right, bottom }, x, y) {
  return { left: left + x, top: top + y, right: right + x, bottom: bottom + y };
}

export function intersection(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

const ROUNDING = 1; // pixels: clientWidth and its kin are whole numbers

export function contains(outer, inner) {
  return inner.left >= outer.left - ROUNDING && inner.right <= outer.right + ROUNDING
    && inner.top >= outer.top - ROUNDING && inner.bottom <= outer.bottom + ROUNDING;
}

// A rectangle that was measured in the document of `node`, which may lie in a frame.
export function onPage(rectangle, node) {
  if (node.ownerDocument === document) return shifted(rectangle, 0, 0);
  const frame = contentBox(node.ownerDocument.defaultView.frameElement);
  return shifted(rectangle, frame.left, frame.top);
}

// Inside the border and the scroll bars.
export function paddingBox(element) {
  const outer = element.getBoundingClientRect();
  const left = outer.left + element.clientLeft;
  const top = outer.top + element.clientTop;
  return onPage({ left, top, right: left + element.clientWidth, bottom: top + element.clientHeight }, element);
}

export function contentBox(element) {
  const box = paddingBox(element);
  const style = styleOf(element);
  return {
    left: box.left + parseFloat(style.paddingLeft),
    top: box.top + parseFloat(style.paddingTop),
    right: box.right - parseFloat(style.paddingRight),
    bottom: box.bottom - parseFloat(style.paddingBottom),
  };
}

// What a phone's keyboard leaves of the window.
export function viewport() {
  const { offsetLeft, offsetTop, width, height } = visualViewport;
  return { left: offsetLeft, top: offsetTop, right: offsetLeft + width, bottom: offsetTop + height };
}

// The part of an element that the window, and each scrolling box around it, lets one see.
export function visibleBox(element) {
  let box = intersection(viewport(), paddingBox(element));
  let position = "static"; // of the last box that held it
  for (const each of ancestorsOf(element)) {
    const style = styleOf(each);
    const escapes = position === "fixed" || (position === "absolute" && style.position === "static");
    if (escapes && !each.matches("iframe")) continue;
    position = style.position;
    const clips = style.overflow !== "visible" && !each.matches("html, body"); // their overflow is the window's
    if (clips && each.clientWidth) box = intersection(box, paddingBox(each));
  }
  return box;
}
