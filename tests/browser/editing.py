"""What must hold in every editor, whether the widget or the extension is at work there."""

import re

from tests.browser.sites import enter, text_in
from tests.running import until

TEXT = "We thank you for the lovely marmalade.\n" * 12
# Where the last character ends, as the browser lays it out. A plain field does not tell, so its text is measured.
_END_OF_TEXT = """() => {
  const frame = field.ownerDocument.defaultView.frameElement, outer = frame?.getBoundingClientRect();
  const [x, y] = frame ? [outer.left + frame.clientLeft, outer.top + frame.clientTop] : [0, 0];
  if (field.isContentEditable) {
    const walker = document.createTreeWalker(field, NodeFilter.SHOW_TEXT), range = field.ownerDocument.createRange();
    while (walker.nextNode()) range.selectNodeContents(walker.currentNode);
    const last = [...range.getClientRects()].at(-1);
    return [x + last.right, y + (last.top + last.bottom) / 2];
  }
  const style = getComputedStyle(field), box = field.getBoundingClientRect();
  const pen = Object.assign(document.createElement("canvas").getContext("2d"), { font: style.font });
  const top = box.top + field.clientTop + parseFloat(style.paddingTop);
  return [
    box.left + field.clientLeft + parseFloat(style.paddingLeft) + pen.measureText(field.value).width,
    field.localName === "input" ? (box.top + box.bottom) / 2 : top + parseFloat(style.lineHeight) / 2,
  ];
}"""


def content_for(kind):
    return "We thank" if kind.endswith(("textarea", "input")) else "<p>We <strong>thank</strong></p>"


def becomes(page, text):
    try:
        until(lambda: text_in(page) == text, 20)
    finally:
        assert text_in(page) == text


def check_editor(page, kind, shown, listed):
    """`shown()` gives the ghost text and the left middle of its box, or None. `listed()` gives the suggestions."""
    enter(page)
    page.keyboard.type(" you for the lo", delay=20)
    until(lambda: (shown() or [""])[0].startswith("vely marmalade"), 20)
    _, left, middle = until(shown)
    x, y = page.evaluate(_END_OF_TEXT)
    assert abs(left - x) < 2 and abs(middle - y) < 3
    before = page.evaluate("saved()")
    assert "vely" not in before + page.evaluate("field.outerHTML") and "nextword" not in before

    page.keyboard.press("Tab")
    until(lambda: text_in(page).startswith("We thank you for the lovely marmalade"), 20)
    after = page.evaluate("saved()")
    assert re.findall("<.*?>", after) == re.findall("<.*?>", before)
    if "<" in content_for(kind):
        assert "marmalade" in re.search("<strong.*</strong>", after)[0]
    page.keyboard.press("Control+z")
    becomes(page, "We thank you for the lo")

    # A pick that mends a slip, its undo, and the space that a mark takes the place of.
    page.keyboard.type("vley")
    page.wait_for_timeout(100)  # until the list of an earlier key has gone
    until(lambda: listed()[:1] == ["lovely"], 20)
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    becomes(page, "We thank you for the lovely ")
    page.keyboard.type(", s", delay=20)
    becomes(page, "We thank you for the lovely, s")


def check_input_method(page, shown):
    """Through Chromium's protocol for input methods."""
    keyboard, start = page.context.new_cdp_session(page), text_in(page)
    for letters in ("x", "xi", "xiexie"):
        keyboard.send("Input.imeSetComposition", {"text": letters, "selectionStart": 0, "selectionEnd": 0})
    page.wait_for_timeout(150)
    assert not shown()
    keyboard.send("Input.insertText", {"text": "谢谢"})
    becomes(page, start + "谢谢")
