"""Word, PowerPoint and OpenDocument: every word that a reader sees.

They are XML in a zip, with one shape: paragraphs of runs. python-docx and its like reach only the runs
that they know the wrappers of, and so drop words.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from nextword.text import word
from nextword.text.document import Document

_PARAGRAPHS = {"p", "h"}
_GAPS = {"tab": " ", "s": " ", "br": "\n", "cr": "\n", "line-break": "\n", "noBreakHyphen": "-"}
# Deletions, the second copy of a text box, ruby, formulas, formatting, comments, a note's number and a slide's.
_UNSEEN = {"del", "moveFrom", "Fallback", "rt", "oMath", "pPr", "rPr", "fld"}
_UNSEEN |= {
    "tracked-changes",
    "annotation",
    "ruby-text",
    "note-citation",
    "table-of-content",
    "page-number",
    "hidden-text",
}
_CELLS = {"tc", "table-cell"}


def _name(element: Element) -> str:
    """Without its namespace, which differs in Strict OOXML."""
    return element.tag.rpartition("}")[2]


def _paragraphs(element: Element, bare_text: bool) -> Iterator[str]:
    """With `bare_text`, as in OpenDocument, text stands anywhere in a paragraph; otherwise only in `t`."""
    if _name(element) not in _PARAGRAPHS:
        inside = (line for child in element if _name(child) not in _UNSEEN for line in _paragraphs(child, bare_text))
        is_cell = _name(element) in _CELLS
        yield from (line for line in inside if not is_cell or any(map(str.isalpha, line)))  # a number is no sentence
        return
    inner: list[Element] = []  # text boxes and notes, which follow the paragraph that holds them

    def pieces(node: Element) -> Iterator[str]:
        yield _GAPS.get(_name(node), "") + (node.text or "" if bare_text or _name(node) == "t" else "")
        for child in node:
            if _name(child) in _PARAGRAPHS:
                inner.append(child)
            elif _name(child) not in _UNSEEN:
                yield from pieces(child)
            yield child.tail or "" if bare_text else ""

    yield "".join(pieces(element)).strip()
    for paragraph in inner:
        yield from _paragraphs(paragraph, bare_text)


def _trees(package: zipfile.ZipFile, parts: Iterable[str]) -> list[Element]:
    return [ElementTree.fromstring(package.read(part)) for part in parts]


def _prose(trees: list[Element], bare_text: bool = False) -> str:
    return "\n".join(filter(None, (line for tree in trees for line in _paragraphs(tree, bare_text))))


def _related(package: zipfile.ZipFile, part: str, *kinds: str) -> dict[str, str]:
    """The parts of some kinds that `part` refers to, by the ids that it knows them by."""
    folder, name = posixpath.split(part)
    if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in package.namelist():
        return {}
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
        for link in ElementTree.fromstring(package.read(listing))
        if link.attrib["Type"].rpartition("/")[2] in kinds
    }


def read_word(document: Document) -> str:
    with zipfile.ZipFile(io.BytesIO(document.data)) as package:
        [main] = _related(package, "", "officeDocument").values()
        trees = _trees(package, [main, *_related(package, main, "footnotes", "endnotes").values()])
        styles = word.Styles(_trees(package, _related(package, main, "styles").values()))
    return _prose([word.as_seen(tree, styles) for tree in trees])


def read_slides(document: Document) -> str:
    with zipfile.ZipFile(io.BytesIO(document.data)) as package:
        [main] = _related(package, "", "officeDocument").values()
        slides, listed = (
            _related(package, main, "slide"),
            ElementTree.fromstring(package.read(main)).iterfind(".//{*}sldId"),
        )
        ordered = [slides[value] for slide in listed for key, value in slide.items() if key.endswith("}id")]
        parts = (part for slide in ordered for part in (slide, *_related(package, slide, "notesSlide").values()))
        return _prose(_trees(package, parts))


def read_open_document(document: Document) -> str:
    with zipfile.ZipFile(io.BytesIO(document.data)) as package:
        [tree] = _trees(package, ["content.xml"])
    hidden = {word.value(style, "name") for style in tree.iterfind(".//{*}style") if _hides(style)}
    for element in tree.iter() if hidden else ():
        if word.value(element, "style-name") in hidden:
            element.tag = "hidden-text"
    return _prose([tree], bare_text=True)


def _hides(style: Element) -> bool:
    return any(word.value(each, "display") == "none" for each in style.iterfind("{*}text-properties"))
