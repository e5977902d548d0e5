"""The same paragraphs, saved in every format."""

import bz2
import csv
import gzip
import html
import io
import json
import tarfile
import zipfile
from email.message import EmailMessage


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


def open_document(lines):
    body = "".join(
        f"<text:p><text:span>{html.escape(line[:5])}</text:span>{html.escape(line[5:])}</text:p>" for line in lines
    )
    content = f'<o:document-content xmlns:o="urn:o" xmlns:text="urn:t"><o:body>{body}</o:body></o:document-content>'
    return zipped(
        {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content, "styles.xml": "<a>no</a>"}
    )


def relations(*links):
    listed = (f'<Relationship Id="r{at}" Type="http://x/{kind}" Target="{to}"/>' for at, (kind, to) in enumerate(links))
    return f"<Relationships>{''.join(listed)}</Relationships>"


def slides(lines):
    """The last slide is stored first."""
    order = "".join(f'<sldId id="9" r:id="r{at}"/>' for at in reversed(range(len(lines))))
    pages = {
        f"ppt/{at}.xml": f"<sld><p><r><t>{html.escape(line)}</t></r><fld><t>7</t></fld></p></sld>"
        for at, line in enumerate(lines[::-1])
    }
    parts = {
        "ppt/p.xml": f'<presentation xmlns:r="urn:r">{order}</presentation>',
        "ppt/_rels/p.xml.rels": relations(*(("slide", name[4:]) for name in pages)),
    }
    return zipped(
        {"[Content_Types].xml": "", "_rels/.rels": relations(("officeDocument", "ppt/p.xml")), **parts, **pages}
    )


def rtf(lines):
    escaped = ("".join(letter if letter.isascii() else f"\\u{ord(letter)}?" for letter in line) for line in lines)
    return ("{\\rtf1\\ansi{\\fonttbl{\\f0 Arial;}}" + "\\par\n".join(escaped) + "}").encode()


def mail(text, sender="Ann <ann@example.org>", **how):
    letter = EmailMessage()
    letter["From"], letter["Subject"] = sender, "Not this"
    letter.set_content(text, **how)
    letter.add_attachment(b"Nor this.", "text", "plain", filename="a.txt")
    return bytes(letter)


def mailbox(mails):
    return b"".join(
        b"From a@example.org Thu Mar 14 09:02:00 2024\n" + each.replace(b"\nFrom ", b"\n>From ") + b"\n"
        for each in mails
    )


def tar(members, mode):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=mode) as archive:
        for name, content in members.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def telegram(lines):
    messages = [
        {"id": at, "type": "message", "from": "Ann", "text": [line[:3], {"type": "bold", "text": line[3:]}]}
        for at, line in enumerate(lines)
    ]
    return json.dumps({"name": "Ann", "messages": [*messages, {"id": 0, "type": "service", "text": "joined"}]}).encode()


def ass(lines):
    head = "[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]\n"
    return (
        head + "".join(f"Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{{\\i1}}{line}\n" for line in lines)
    ).encode()


def timed_text(lines):
    cues = "".join(f'<p begin="1s" end="2s">{html.escape(line)}</p>' for line in lines)
    return f'<tt xmlns="http://www.w3.org/ns/ttml"><body><div>{cues}</div></body></tt>'.encode()


def plain(lines):
    return "\n\n".join(lines).encode()


WRITERS = {
    "a.txt": plain,
    "a.md": lambda lines: plain([*lines, "```\ncode()\n```"]),
    "a.html": web_page,
    "a.pdf": pdf,
    "a.docx": word,
    "a.odt": open_document,
    "a.pptx": slides,
    "a.rtf": rtf,
    "a.eml": lambda lines: mail("\n\n".join(lines) + "\n-- \nAnn Lee", cte="base64"),
    "a.mbox": lambda lines: mailbox(
        mail(f"{line}\n\nOn Monday, Bo wrote:\n> Quoted.", cte="quoted-printable") for line in lines
    ),
    "chat.txt": lambda lines: "".join(
        f"3/14/24, 9:02 AM - Ann: {line}\n" for line in [*lines, "<Media omitted>"]
    ).encode(),
    "result.json": telegram,
    "a.ass": ass,
    "a.ttml": timed_text,
    "a.sbv": lambda lines: "".join(f"0:00:01.000,0:00:02.000\n{line}\n\n" for line in lines).encode(),
    "a.tar.xz": lambda lines: tar({"./1.txt": plain(lines[:2]), "./2.odt": open_document(lines[2:])}, "w:xz"),
    "a.txt.bz2": lambda lines: bz2.compress(plain(lines)),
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


def chinese_pdf(lines):
    """One page, in a font that every reader of PDF knows, so that none is embedded."""
    shown = "".join(f"<{line.encode('utf-16-be').hex()}> Tj T* " for line in lines)
    drawing = f"BT /F 12 Tf 16 TL 50 780 Td {shown}ET"
    system = "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>"
    glyphs = f"<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light{system}>>"
    font = f"<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[{glyphs}]>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F {font}>>>>>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()
