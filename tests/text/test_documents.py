"""A document gives what its reader sees."""

import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF

import nextword
from nextword.api.reading import File


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def field(instruction):
    return f"{mark('begin')}<w:r><w:instrText>{instruction}</w:instrText></w:r>{mark('separate')}"


@pytest.mark.parametrize(
    "body",
    [
        f"<w:p>{run('Rain fell')}{run(' secretly', '<w:vanish/>')}{run('.', '<w:vanish w:val=~0~/>')}</w:p>",
        f"<w:p><w:pPr><w:framePr w:dropCap=~drop~/></w:pPr>{run('R')}</w:p><w:p>{run('ain fell.')}</w:p>",
        f"<w:p>{field(' TOC ')}{run('Rain')}{field('PAGEREF a')}{run('2')}{mark('end')}</w:p>"
        f"<w:p>{run('Snow 5')}{mark('end')}</w:p><w:p>{run('Rain fell.')}</w:p>",
        f"<w:tbl><w:tr><w:tc><w:p>{run('Rain fell.')}</w:p></w:tc><w:tc><w:p>"
        f"{run('12.5 %')}</w:p></w:tc></w:tr></w:tbl>",
    ],
    ids=["hidden", "drop capital", "contents", "numbers"],
)
def test_word(body):
    document, saved = docx.Document(), io.BytesIO()
    document.element.body[:0] = list(parse_xml(f"<w:body {nsdecls('w')}>{body.replace('~', chr(34))}</w:body>"))
    document.save(saved)
    assert nextword.read(File("a.docx", saved.getvalue())).prose == "Rain fell."


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (r"At {\deleted dawn \'e9}{\revised noon}.", "At noon."),
        (r"At \deleted dawn\deleted0 noon{\v  secretly}.", "At noon."),
        (r"At noon.{\footnote\pard{\super\chftn} Or later.} Then tea.", "At noon. Then tea. Or later."),
        ("Près du café.", "Près du café."),
    ],
)
def test_rtf(body, words):
    data = rf"{{\rtf1\ansi\ansicpg1252{{\fonttbl{{\f0 Arial;}}}}\pard {body}\par}}".encode()
    assert nextword.read(File("a.rtf", data)).prose.split() == words.split()


def test_a_pdf_whose_only_long_sentence_wraps_once():
    sentence = (
        "When the long winter had at last come to its end, the whole family packed the cart and left for Oslo again."
    )
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("Helvetica", size=12)
    for text in ("A heading", sentence):
        pdf.multi_cell(0, 8, text, align="L", new_x="LEFT")
    assert nextword.read(File("a.pdf", bytes(pdf.output()))).prose == f"A heading\n{sentence}"


def test_a_terminals_colours_are_left_out():
    assert nextword.read(File("a.log", b"\x1b[32mmy\x1b[0m \x1b[1mday\x1b[0m\x1b[K")).prose == "my day"


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("雨が降る．風は２．５倍だ．晴れた．", 3),
        ("父は「帰るよ。」と言った。外は暗い。", 2),
        ("「帰るよ。」父は立った。", 2),
    ],
)
def test_japanese_sentences(text, count):
    assert len(nextword.read(text).tokenised().splitlines()) == count
