"""RTF. striprtf takes out the markup; this first drops what a reader does not see, and moves footnotes to the end."""

import re
from typing import NamedTuple

from striprtf.striprtf import rtf_to_text

from nextword.text import charsets
from nextword.text.document import Document

_TOKEN = re.compile(r"\\([a-z]+)(-?\d+)? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL)
_NOTE = re.compile(r"\{(?:\\\*)?\\footnote(?![a-z]) ?")
_CODE_PAGE = re.compile(rb"\\ansicpg(\d+)")
_PICTURE = re.compile(rb"\\bin(\d+) ")
_UNSEEN = ("deleted", "v")  # switches: tracked as deleted, and hidden
_SIGNS = "u tab line emdash endash lquote rquote ldblquote rdblquote bullet".split()  # control words that are text


class _Group(NamedTuple):
    output: list[str]
    unseen: frozenset[str] = frozenset()


def read_rtf(document: Document) -> str:
    if not document.data.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        raise ValueError("no RTF header")
    page = _CODE_PAGE.search(document.data[:1000])
    source = charsets.decode(_without_pictures(document.data), f"cp{int(page[1])}" if page else "cp1252", document.name)
    text = rtf_to_text(_as_seen(source), errors="replace")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # which joins the halves of an emoji


def _without_pictures(data: bytes) -> bytes:
    pieces, at = [], 0
    while picture := _PICTURE.search(data, at):
        pieces.append(data[at : picture.start()])
        at = picture.end() + int(picture[1])
    return b"".join([*pieces, data[at:]])


def _as_seen(source: str) -> str:
    body, notes, at = list[str](), list[str](), 0
    groups = [_Group(body)]
    while token := _NOTE.match(source, at) or _TOKEN.match(source, at):
        at, group = token.end(), groups[-1]
        if token.re is _NOTE:
            groups.append(_Group([] if group.unseen else notes))
            groups[-1].output.append(r"{\par ")
            continue
        word = token[1]
        if token[0] == "{":
            groups.append(group)
        elif token[0] == "}" and len(groups) == 2:  # the document's own
            break
        elif token[0] == "}" and len(groups) > 2:
            groups.pop()
        elif word == "plain":
            groups[-1] = group._replace(unseen=frozenset())
        elif word in _UNSEEN:
            groups[-1] = group._replace(unseen=group.unseen - {word} if token[2] == "0" else group.unseen | {word})
        elif group.unseen and (word in _SIGNS or not word and token[0] != r"\*"):
            continue
        group.output.append(token[0] + (" " if word and not token[0].endswith(" ") else ""))
    return "".join([*body, *notes, "}"])
