"""Files that are easily read as the wrong text."""

# ruff: noqa: E501

import base64
import io
import lzma
import textwrap
import tracemalloc
import zipfile

import pytest
from pytest import approx

import nextword
from nextword.interface.messages import render
from nextword.text.reading import File
from tests import documents
from tests.samples import B, chinese, english


def read(name, content, **options):
    return nextword.read(File(name, content.encode() if isinstance(content, str) else content), **options)


def notes(text):
    return "; ".join(render(note) for file in text.files for note in file.left_out)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(chinese()[:2000], "utf-8"), (chinese()[:2000], "gbk"), (english(3000).replace("'", "’"), "utf-8")],
    ids=["zh", "gbk", "en"],
)
@pytest.mark.parametrize("given", [False, True])
def test_a_stray_byte_is_left_out_and_counted(text, encoding, given):
    first, _, rest = text.encode(encoding).rpartition(b"\n")
    found = read("a.txt", first + b"\xff\n" + rest, encoding=encoding if given else None, lines="keep")
    assert found.prose == text and notes(found).endswith(": 1")
    assert read("a.txt", text.encode(encoding) + "好".encode(encoding)[:1], lines="keep").prose == text


def test_a_file_too_short_to_tell_is_refused_until_its_encoding_is_given():
    content = "See the manual for details about each option\n修复错误\n".encode("gbk")
    try:
        assert "修复错误" in read("a.txt", content).prose
    except nextword.Problem as problem:
        assert "Set encoding" in str(problem)
    assert "修复错误" in read("a.txt", content, encoding="gbk").prose


def word(body, notes=""):
    namespace = 'xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main"'  # Strict
    return documents.zipped(
        {
            "[Content_Types].xml": "",
            "_rels/.rels": documents.relations(("officeDocument", "/word/main.xml")),
            "word/_rels/main.xml.rels": documents.relations(("footnotes", "notes.xml")),
            "word/main.xml": f"<w:document {namespace}><w:body><w:p>{body}</w:p></w:body></w:document>",
            "word/notes.xml": f"<w:footnotes {namespace}><w:footnote><w:p>{notes}</w:p></w:footnote></w:footnotes>",
        }
    )


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def cue(*lines):
    return "00:00:01.000 --> 00:00:02.000\n" + "\n".join(lines) + "\n\n"


def book(page):
    content = zipfile.ZipFile(io.BytesIO(documents.epub(["One.", "Two."])))
    members = {name: content.read(name) for name in content.namelist()} | {
        "book/b.xhtml": page,
        "book/c.png": b"\x89PNG\0",
    }
    listed = members["book/content.opf"].replace(b"<spine>", b'<spine><itemref idref="c"/>')
    members["book/content.opf"] = listed.replace(
        b"<manifest>", b'<manifest><item id="c" href="c.png" media-type="image/png"/>'
    )
    return documents.zipped(members)


RUBY = f"<w:r><w:ruby><w:rt>{run('hàn')}</w:rt><w:rubyBase>{run('汉')}</w:rubyBase></w:ruby></w:r>"
ROLLING = [
    [" ", "today<00:00:00.500><c> we</c>"],
    ["today we", " "],
    ["today we", "bake<00:00:02.500><c> bread</c>"],
    ["bake bread", " "],
]
TICKETS = "".join(f"{at},Salt &amp; pepper number {at} were missing\n" for at in range(9))
CASES = {
    "nested.docx": (
        word(
            f"<w:ins><w:hyperlink><w:smartTag>{run('Deep ')}</w:smartTag></w:hyperlink></w:ins>"
            f"<w:del>{run('no')}</w:del>{RUBY}",
            run("A note."),
        ),
        "Deep 汉\nA note.",
    ),
    "renamed.zip": (word(run("Not unpacked.")), "Not unpacked."),
    "accent.rtf": (rb"{\rtf1\ansi\ansicpg1252 le caf\'e9 o\u249?}", "le café où"),
    "rolling.vtt": ("WEBVTT\n\n" + "".join(cue(*lines) for lines in ROLLING), "today we bake bread"),
    "ruby.vtt": ("WEBVTT\n\n" + cue("<ruby>汉<rt>han</rt></ruby>字"), "汉字"),
    "less.srt": ("1\n" + cue("<i>a</i> < b and c > d").replace(".", ","), "a < b and c > d"),
    "break.epub": (
        book('<html><body><p>One</p><div role="doc-pagebreak"/><p>More</p></body></html>'),
        "One\nMore\nTwo.",
    ),
    "page.html": ("<div>Main menu</div><main><p>The article.</p></main><div>Privacy</div>", "The article."),
    "ios.txt": ("[14.03.24, 09:02:11] Ann: one\ntwo\n[14.03.24, 09:03:00] Bo: \u200eimage omitted\n", "one\ntwo"),
    "html.eml": (documents.mail('<p>Mine.</p><div class="gmail_quote">Theirs.</div>', subtype="html"), "Mine."),
    "outlook.eml": (
        documents.mail(
            "好的。\n\n发件人: Bo <bo@example.org>\n发送时间: 2024年3月4日 9:00\n主题: 好\n别人的话。", charset="gb2312"
        ),
        "好的。",
    ),
    "amp.csv": (TICKETS, "\n".join(f"Salt & pepper number {at} were missing" for at in range(9))),
    "cell.csv": (
        'id,text\n1,"It is <b>very</b>&nbsp;good here"\n2,x < y and so on\n',
        "It is very\xa0good here\nx < y and so on",
    ),
    "title.xlsx": (
        documents.excel(
            [
                ["Report:", "July"],
                [],
                ["ID", "Status", "Message"],
                [1, "open", "It is broken again"],
                [2, "open", 89],
                [3, "shut", "Thank you so much"],
            ]
        ),
        "It is broken again\n89\nThank you so much",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_file_gives_what_a_reader_sees(name):
    content, prose = CASES[name]
    assert read(name, content).prose.strip() == prose


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("a.tex", "\\section{A}", "LaTeX"),
        ("paper.txt", "% mine\n\\documentclass{article}", "LaTeX"),
        ("a.ipynb", '{"cells": []}', "Jupyter"),
        ("a", '<?xml version="1.0"?><a>b</a>', "XML"),
        ("a.conllu", "# sent_id = 1", "CoNLL-U"),
        ("a.doc", b"\xd0\xcf\x11\xe0\0", "Office 97"),
        ("a.msg", b"\xd0\xcf\x11\xe0\0", "Outlook"),
        ("a.parquet", b"PAR1\0", "Parquet"),
        ("a.bin", b"mmap lm http://kheafield.com/code\0", "KenLM"),
        ("a.vsdx", documents.zipped({"[Content_Types].xml": "", "visio/a.xml": "<a>b</a>"}), "vsdx"),
        ("a.csv", "id,count\n1,20\n2,31\n3,7\n", "no column of prose"),
    ],
    ids=lambda value: value[:9] if isinstance(value, str) else "",
)
def test_what_is_not_prose_is_refused_by_name(name, content, told):
    with pytest.raises(nextword.Problem, match=told):
        read(name, content)


def test_the_sender_is_a_choice_and_each_file_has_its_own_column():
    mails = documents.mailbox([documents.mail("Mine."), documents.mail("Theirs.", "bo@example.org")])
    assert read("a.mbox", mails).files[0].columns == ["Ann <ann@example.org>", "bo@example.org"]
    assert [read("a.mbox", mails, column=who).prose for who in ("ann", "Ann@example.org", "bo@example.org")] == [
        "Mine.",
        "Mine.",
        "Theirs.",
    ]
    with pytest.raises(nextword.Problem, match="Its senders are: Ann"):
        read("a.mbox", mails, column="Cy")
    files = [
        File("q.csv", b"question,reply\nWhy?,Because it is so long\n"),
        File("b.csv", b"id,body\n1,Hello\n"),
        File("a.mbox", mails),
    ]
    assert nextword.read(files, column="question,body,Ann").prose == "Why?\nHello\nMine."


def test_a_mailboxs_attachments_do_not_add_up_in_memory(tmp_path):
    one = documents.mail("Mine.").replace(b"Tm9yIHRoaXMu\n", (b"A" * 76 + b"\n") * 2000)
    (tmp_path / "a.mbox").write_bytes(documents.mailbox([one] * 60))
    read("a.mbox", documents.mailbox([one]))
    tracemalloc.start()
    prose, peak = nextword.read(tmp_path / "a.mbox").prose, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert prose.count("Mine.") == 60 and peak < (tmp_path / "a.mbox").stat().st_size / 4


def test_sheets_are_joined_by_their_column_and_one_that_is_left_out_is_named():
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(documents.excel([["id", "Message"], [1, "It is broken again"]])))
    for title, heading in (("Later", "message"), ("Secret", "Message"), ("Other", "remark")):
        book.create_sheet(title).append(["id", heading])
        book[title].append([2, f"{title} it was"])
    book["Secret"].sheet_state = "hidden"
    book.save(stream := io.BytesIO())
    text = read("a.xlsx", stream.getvalue())
    assert text.prose == "It is broken again\nLater it was" and "“Secret”" in notes(text) and "“Other”" in notes(text)


def test_a_pdf_loses_its_contents_and_keeps_a_compounds_hyphen():
    contents = [f"Chapter {letter} . . . . . . . . . {at}" for at, letter in enumerate("abcdefghi" * 5)]
    lines = textwrap.wrap(
        "We work in a space that is very high- dimensional, and it is rather ineffi- cient to do so.", 38
    )
    assert [line[-1] for line in lines[:2]] == ["-", "-"]
    assert " ".join(read("a.pdf", documents.pdf([*contents, *lines])).prose.split()).endswith(
        "very high-dimensional, and it is rather inefficient to do so."
    )
    assert "Chapter" not in read("a.pdf", documents.pdf([*contents, *lines])).prose


@pytest.mark.parametrize(
    ("text", "tokenised"),
    [
        (
            "Lind et al. showed it. Okafor et al. (2019) agreed.",
            "lind et al. showed it .\nokafor et al. ( 2019 ) agreed .",
        ),
        (
            "1.打开窗户.2.关掉电灯.我们用Python3.9.然后回家.",
            "1 . 打开 窗户 .\n2 . 关掉 电灯 .\n我们 用 python3.9 .\n然后 回家 .",
        ),
        ("使⽤这个⽅法", "使用 这个 方法"),
        ("東京都庁", "東京 都庁"),
        ("臺北車站", "臺北 車站"),
    ],
)
def test_sentences_and_words_are_cut_as_a_reader_would(text, tokenised):
    assert nextword.read(text).tokenised().strip() == tokenised


def test_a_zips_names_may_be_gbk_and_a_member_that_cannot_be_unpacked_is_named():
    name = "我们的会议记录和工作总结.txt".encode("gbk")
    content = bytearray(
        documents.zipped({"x" * len(name): "Fine.", "zz.txt": "Packed otherwise."}).replace(b"x" * len(name), name)
    )
    content[content.rindex(b"PK\x01\x02") + 10] = 9  # Deflate64
    text = read("a.zip", bytes(content))
    assert text.files[0].name == "a.zip/我们的会议记录和工作总结.txt" and render(text.skipped[0]).startswith(
        "a.zip/zz.txt"
    )


@pytest.mark.parametrize("extra", [b"-1\t\x0b", b"-1\tc\x0c", b"-2\t</s>", "-1\t我们".encode("gbk")])
def test_an_arpa_file_that_kenlm_reads_is_read_compressed_or_not(tmp_path, extra):
    content = B.encode().replace(b"1=4", b"1=5").replace(b"<unk>\n", b"<unk>\n" + extra + b"\n")
    (tmp_path / "a.arpa.xz").write_bytes(lzma.compress(content))
    assert nextword.load(tmp_path / "a.arpa.xz").score("a").log10 == approx(-0.2 - 0.2 - 0.6)


def test_a_text_that_only_starts_as_mail_does_is_plain_text():
    text = "Date: Monday\n" + "We met and talked for a long time.\n" * 60
    assert read("notes.txt", text).files[0].format == "text"


def test_a_chinese_pdfs_lines_are_joined_even_within_a_word():
    paragraph = "今天早上我们一起去图书馆看书，下午又到公园里散步，晚上回家以后给远方的朋友写了一封很长的信。"
    lines = ["日记", *(paragraph[at : at + 22] for at in range(0, len(paragraph), 22))]
    assert read("a.pdf", documents.chinese_pdf(lines)).prose.strip() == f"日记\n{paragraph}"


def mail(transfer, body):
    return (
        f"From: a@b.example\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: {transfer}  \n\n{body}"
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.eml", mail("quoted-printable", "See you at the caf=C3=A9 tomor=  \nrow")),
        ("a.eml", mail("base64", base64.b64encode("See you at the café tomorrow".encode()).decode() + "  \n")),
        ("a.json", '{"messages": [{"from": "A", "text": ["See you at the ", {"text": "café tomorrow"}], "type": "message"}]}'),
        ("a.txt", "My chat\n\n3/14/24,\xa09:02\u202fAM - Ann: <Media omitted>\n3/14/24, 9:03 AM - Bo: See you at the café tomorrow"),
        ("a.sbv", "0:00:01.000,0:00:02.000\nSee you at the\n\n0:00:02.000,0:00:03.000\ncafé tomorrow\n"),
        ("a.ttml", '<tt xmlns="http://www.w3.org/ns/ttml"><body><div><p begin="1s" end="2s">See you at the café tomorrow</p></div></body></tt>'),
    ],
)  # fmt: skip
def test_mail_chats_and_captions_as_other_programs_save_them(name, content):
    assert read(name, content).prose.strip() == "See you at the café tomorrow"
