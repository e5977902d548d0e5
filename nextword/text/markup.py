"""HTML, and the formats that become HTML: Markdown and EPUB."""

import io
import posixpath
import re
import zipfile
from urllib.parse import unquote
from xml.etree import ElementTree

from selectolax.lexbor import LexborHTMLParser

from nextword.interface.messages import Problem, message
from nextword.text.document import Document
from nextword.text.wrapping import line_joint

_NOT_PROSE = (
    "head, script, style, noscript, template, svg, math, iframe, nav, button, select, textarea, rt, rp, "
    "body > header, body > footer, pre > code, [hidden], [role=navigation], [role=doc-pagebreak], "
    "[role=doc-noteref], .pagenum, .pageno, sup.reference, .pg-boilerplate"
)
_BLOCKS = (
    "p, div, li, dt, dd, td, th, h1, h2, h3, h4, h5, h6, pre, blockquote, section, article, aside, header, footer, "
    "main, caption, figcaption, address, summary, option, br, hr"
)
_END = "\u2029"  # ends a block, where a line break in the source is only a space
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n)(?:.*\n){0,100}?---\n")
_SELF_CLOSED = re.compile(r"<(title|script|style|a|span)\b([^<>]*)/>")


def read_html(document: Document) -> str:
    document.left_out.append(message("markup, scripts and navigation"))
    return _prose(document, document.decode())


def read_markdown(document: Document) -> str:
    from markdown_it import MarkdownIt

    document.left_out.append(message("markup and code blocks"))
    source = _FRONT_MATTER.sub("", document.decode())
    markdown = MarkdownIt("commonmark", {"breaks": document.options.lines == "keep"})
    return _prose(document, markdown.enable(["table", "strikethrough"]).render(source))


def read_epub(document: Document) -> str:
    document.left_out.append(message("markup, scripts and navigation"))
    with zipfile.ZipFile(io.BytesIO(document.data)) as book:
        container = ElementTree.fromstring(book.read("META-INF/container.xml"))
        package_path = next(container.iterfind(".//{*}rootfile")).attrib["full-path"]
        package = ElementTree.fromstring(book.read(package_path))
        links = {item.get("id"): unquote(item.attrib["href"]) for item in package.iterfind(".//{*}item")}
        spine = dict.fromkeys(links[item.get("idref")] for item in package.iterfind(".//{*}itemref"))
        paths = [posixpath.normpath(posixpath.join(posixpath.dirname(package_path), link)) for link in spine]
        if "META-INF/encryption.xml" in book.namelist():
            locked = ElementTree.fromstring(book.read("META-INF/encryption.xml")).iterfind(".//{*}CipherReference")
            if {unquote(entry.get("URI", "")) for entry in locked} & set(paths):
                raise Problem("encrypted", "%(name)s is encrypted. Save a copy without a password.", name=document.name)
        chapters = (Document(document.name, book.read(path), document.options).decode() for path in paths)
        # Chapters are XHTML: an HTML parser would take `<title/>` to swallow all that follows.
        return "\n".join(_prose(document, _SELF_CLOSED.sub(r"<\1\2></\1>", chapter)) for chapter in chapters)


def _prose(document: Document, html: str) -> str:
    tree = LexborHTMLParser(html)
    for node in reversed(tree.css(_NOT_PROSE)):
        node.decompose(recursive=False)
    for node in reversed(tree.css("pre")):
        node.insert_before(_END + document.unwrap(node.text()).replace("\n", _END) + _END)
        node.decompose(recursive=False)
    for node in tree.css(_BLOCKS):
        node.insert_before(_END)
        node.insert_after(_END)
    blocks = (tree.body.text() if tree.body else "").split(_END)
    return "\n".join(filter(None, map(_one_line, blocks)))


def _one_line(block: str) -> str:
    lines = [line for raw in block.split("\n") if (line := raw.strip())]
    joints = ["", *map(line_joint, lines, lines[1:])]
    return "".join(joint + line for joint, line in zip(joints, lines, strict=False))
