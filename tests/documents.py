"""The same paragraphs, saved in every format."""

import csv
import gzip
import html
import io
import json
import zipfile


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def web_page(lines):
    body = "".join(f"<p>{html.escape(line)}</p>\n" for line in lines)
    head = "<head><title>Tab</title><style>p { color: red }</style></head>"
    return f"<!doctype html><html>{head}<body>{body}<script>var hidden = 1</script></body></html>".encode()


def epub(lines):
    half = len(lines) // 2
    manifest = "".join(f'<item id="{name}" href="{name}.xhtml" media-type="application/xhtml+xml"/>' for name in "ab")
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
            '<rootfiles><rootfile full-path="book/content.opf"/></rootfiles></container>',
            "book/content.opf": f'<package xmlns="http://www.idpf.org/2007/opf"><manifest>{manifest}</manifest>'
            '<spine><itemref idref="b"/><itemref idref="a"/></spine></package>',
            "book/a.xhtml": web_page(lines[half:]),
            "book/b.xhtml": web_page(lines[:half]),
        }
    )


def word(lines):
    import docx

    document = docx.Document()
    anchor = document.add_paragraph()
    for line in lines:
        anchor.insert_paragraph_before(line)
    document.save(out := io.BytesIO())
    return out.getvalue()


def pdf(lines, password=None):
    """With a running head and page numbers."""
    import textwrap

    from fpdf import FPDF

    book, rows = FPDF(), [row for line in lines for row in textwrap.wrap(line, 80, break_on_hyphens=False)]
    book.set_font("Courier", size=10)
    for page, start in enumerate(range(0, max(len(rows), 1), 45), 1):
        book.add_page()
        for at, row in enumerate(["A RUNNING HEAD", *rows[start : start + 45], str(page)] if rows else []):
            book.text(20, 15 + 5 * at, row)
    if password:
        book.set_encryption(password, password)
    return bytes(book.output())


def rows_of(lines):
    return [["id", "body", "label"], *([at, line, "spam" if at % 2 else "ham"] for at, line in enumerate(lines))]


def separated(rows, delimiter=","):
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows(rows)
    return out.getvalue().encode()


def excel(rows):
    import openpyxl

    sheet = (book := openpyxl.Workbook()).active
    for row in rows:
        sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def cues(lines, comma):
    def stamp(second):
        return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}{comma}000"

    return "".join(f"{at + 1}\n{stamp(at)} --> {stamp(at + 1)}\n<i>{line}</i>\n\n" for at, line in enumerate(lines))


def records(lines):
    return [{"id": f"x{at}", "message": {"text": line}} for at, line in enumerate(lines)]


def plain(lines):
    return "\n\n".join(lines).encode()


WRITERS = {
    "a.txt": plain,
    "a.md": lambda lines: plain([*lines, "```\ncode()\n```"]),
    "a.html": web_page,
    "a.pdf": pdf,
    "a.docx": word,
    "a.epub": epub,
    "a.srt": lambda lines: cues(lines, ",").encode(),
    "a.vtt": lambda lines: ("WEBVTT\n\n" + cues(lines, ".")).encode(),
    "a.csv": lambda lines: separated(rows_of(lines)),
    "a.tsv": lambda lines: separated(rows_of(lines), "\t"),
    "a.xlsx": lambda lines: excel(rows_of(lines)),
    "a.json": lambda lines: json.dumps({"items": records(lines)}).encode(),
    "a.jsonl": lambda lines: "\n".join(map(json.dumps, records(lines))).encode(),
    "a.txt.gz": lambda lines: gzip.compress(plain(lines)),
    "a.zip": lambda lines: zipped(
        {"1.txt": plain(lines[:2]), "2.html": web_page(lines[2:]), "__MACOSX/._1.txt": b"\0"}
    ),
}
