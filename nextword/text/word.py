"""What Word shows otherwise than its XML has it: hidden text, a table of contents, and a drop capital."""

import re
from xml.etree.ElementTree import Element

_CONTENTS_STYLE = re.compile(r"(?i)toc ?(?:\d|heading)|table of figures")  # a style's name is English in every language


def value(element: Element | None, attribute: str = "val") -> str | None:
    """Whatever its namespace."""
    attributes = () if element is None else element.items()
    return next((found for name, found in attributes if name.rpartition("}")[2] == attribute), None)


def _vanishes(element: Element) -> bool | None:
    """None if it does not say."""
    switch = element.find("{*}rPr/{*}vanish")
    return None if switch is None else value(switch) not in ("0", "false", "off")


class Styles:
    """The ids of some."""

    def __init__(self, trees: list[Element]) -> None:
        styles = {value(style, "styleId"): style for tree in trees for style in tree.iterfind("{*}style")}
        self.hidden = {name for name, style in styles.items() if _vanishes(style)}
        self.contents = {
            name for name, style in styles.items() if _CONTENTS_STYLE.match(value(style.find("{*}name")) or "")
        }


def as_seen(tree: Element, styles: Styles) -> Element:
    for block in tree.findall(".//{*}sdt"):
        if value(block.find("{*}sdtPr//{*}docPartGallery")) == "Table of Contents":
            block.clear()
    fields: list[str] = []  # the instructions of those that are open, which may span paragraphs
    capital: list[Element] = []
    for paragraph in tree.findall(".//{*}p"):
        style = value(paragraph.find("{*}pPr/{*}pStyle")) or ""
        is_contents = style in styles.contents or _CONTENTS_STYLE.match(style)
        for run in paragraph.findall(".//{*}r"):
            _follow_fields(run, fields)
            is_in_contents = is_contents or any(field.lstrip().startswith("TOC") for field in fields)
            if is_in_contents or _is_hidden(run, style, styles):
                run.clear()
        paragraph[:0], capital = capital, []
        if value(paragraph.find("{*}pPr/{*}framePr"), "dropCap") in ("drop", "margin"):
            capital = paragraph.findall(".//{*}r")
            paragraph.clear()
    return tree


def _follow_fields(run: Element, fields: list[str]) -> None:
    for child in run:
        mark = value(child, "fldCharType")
        if mark == "begin":
            fields.append("")
        elif mark == "end":
            del fields[-1:]
        elif fields and child.tag.endswith("}instrText"):
            fields[-1] += child.text or ""


def _is_hidden(run: Element, paragraph_style: str, styles: Styles) -> bool:
    own = _vanishes(run)
    return bool({paragraph_style, value(run.find("{*}rPr/{*}rStyle"))} & styles.hidden) if own is None else own
