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
    "[role=contentinfo], [role=search], .mw-editsection, .mw-portlet, .vector-dropdown, .navbox, .noprint, "
    "[role=doc-noteref], .pagenum, .pageno, sup.reference, .pg-boilerplate"
)
_BLOCKS = (
    "p, div, li, dt, dd, td, th, h1, h2, h3, h4, h5, h6, pre, blockquote, section, article, aside, header, footer, "
    "main, caption, figcaption, address, summary, option, br, hr"
)
_END = "\u2029"  # ends a block, where a line break in the source is only a space
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n)(?:.*\n){0,100}?---\n")
_SELF_CLOSED = re.compile(r"<(?!(?:br|hr|img|meta|link|input)\b)([A-Za-z][\w:]*)\b([^<>]*)/>")


def read_html(document: Document) -> str:
    document.left_out.append(message("markup, scripts and navigation"))
    source = document.decode()
    return html_prose(document, _SELF_CLOSED.sub(r"<\1\2></\1>", source) if "/xhtml" in source[:1000] else source)


def read_markdown(document: Document) -> str:
    from markdown_it import MarkdownIt

    document.left_out.append(message("markup and code blocks"))
    source = _FRONT_MATTER.sub("", document.decode())
    markdown = MarkdownIt("commonmark", {"breaks": document.options.lines == "keep"})
    return html_prose(document, markdown.enable(["table", "strikethrough"]).render(source))


def read_epub(document: Document) -> str:
    document.left_out.append(message("markup, scripts and navigation"))
    with zipfile.ZipFile(io.BytesIO(document.data)) as book:
        container = ElementTree.fromstring(book.read("META-INF/container.xml"))
        package_path = next(container.iterfind(".//{*}rootfile")).attrib["full-path"]
        package = ElementTree.fromstring(book.read(package_path))
        pages = (item for item in package.iterfind(".//{*}item") if "html" in item.get("media-type", "html"))
        links = {item.get("id"): unquote(item.attrib["href"]) for item in pages}
        listed = (item.get("idref") for item in package.iterfind(".//{*}itemref"))
        spine = dict.fromkeys(links[name] for name in listed if name in links)
        paths = [posixpath.normpath(posixpath.join(posixpath.dirname(package_path), link)) for link in spine]
        if "META-INF/encryption.xml" in book.namelist():
            locked = ElementTree.fromstring(book.read("META-INF/encryption.xml")).iterfind(".//{*}CipherReference")
            if {unquote(entry.get("URI", "")) for entry in locked} & set(paths):
                raise Problem("encrypted", "%(name)s is encrypted. Save a copy without a password.", name=document.name)
        chapters = (Document(document.name, book.read(path), document.options).decode() for path in paths)
        # Chapters are XHTML: an HTML parser would take `<title/>` to swallow all that follows.
        return "\n".join(html_prose(document, _SELF_CLOSED.sub(r"<\1\2></\1>", chapter)) for chapter in chapters)


def html_prose(document: Document, html: str, also_left_out: str = "", quotes: str = "") -> str:
    """Each line within an element that `quotes` selects starts with ">", as in a mail."""
    tree = LexborHTMLParser(html)
    for node in reversed(tree.css(f"{_NOT_PROSE}, {also_left_out}".rstrip(", "))):
        node.decompose(recursive=False)
    for node in reversed(tree.css("pre")):
        node.insert_before(_END + document.unwrap(node.text()).replace("\n", _END) + _END)
        node.decompose(recursive=False)
    for node in reversed(tree.css("td, th")):
        if not node.css_first("td, th") and not any(map(str.isalpha, node.text())):  # a number is no sentence
            node.decompose(recursive=False)
    for node in tree.css(_BLOCKS):
        node.insert_before(_END)
        node.insert_after(_END)
    for node in reversed(tree.css(quotes) if quotes else []):
        node.insert_before(_END + "".join(f"> {line}{_END}" for line in _lines(node.text())))
        node.decompose(recursive=False)
    return "\n".join(_lines(_main(tree) if tree.body else ""))


def _lines(text: str) -> list[str]:
    return list(filter(None, map(_one_line, text.split(_END))))


def _main(tree: LexborHTMLParser) -> str:
    """Where a page says which part is its content, the rest is menus."""
    main = tree.css_first("main, [role=main]")
    return (main and main.text().strip(_END + " \t\n")) or (tree.body.text() if tree.body else "")


def _one_line(block: str) -> str:
    lines = [line for raw in block.split("\n") if (line := raw.strip())]
    joints = ["", *map(line_joint, lines, lines[1:])]
    return "".join(joint + line for joint, line in zip(joints, lines, strict=False))
