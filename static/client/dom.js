// The page as one tree, across shadow roots and frames of the same origin.

// The shadow host or the frame that holds a node.
export function hostOf(node) {
  if (node.getRootNode().host) return node.getRootNode().host;
  return node.ownerDocument === document ? null : node.ownerDocument.defaultView?.frameElement;
}

// The element itself, and then all that holds it.
export function* ancestorsOf(element) {
  for (let each = element; each; each = each.parentElement ?? hostOf(each)) yield each;
}

export function focusedElement() {
  let element = document.activeElement;
  for (;;) {
    const inner = (element?.shadowRoot ?? element?.contentDocument)?.activeElement;
    if (!inner) return element;
    element = inner;
  }
}

export function styleOf(element) {
  return element.ownerDocument.defaultView.getComputedStyle(element);
}

export function isOnPage(element) {
  return element.isConnected && element.ownerDocument.defaultView !== null;
}

// Styles are set from the script, since a page's security policy may forbid a style sheet.
export function make(tag, style = "", owner = document) {
  const element = owner.createElement(tag);
  element.style.cssText = style;
  return element;
}

// A shadow root that the page's styles do not reach, and that takes no room.
export function isolatedRoot(parent, mode) {
  const host = make("div", "all: initial !important; position: fixed !important", parent.ownerDocument);
  parent.append(host);
  return host.attachShadow({ mode });
}

const TEXT_STYLE = `color colorScheme direction fontFamily fontSize fontStyle fontWeight fontStretch fontVariant
  letterSpacing lineHeight textTransform wordSpacing`.split(/\s+/);

// A copy, since each reading of a computed style brings the whole page's up to date.
export function textStyleOf(element) {
  const style = styleOf(element);
  return Object.fromEntries(TEXT_STYLE.map((name) => [name, style[name]]));
}
