import gzip
import lzma
import re
import resource
import subprocess
import textwrap
import unicodedata

import pytest

import nextword
from nextword.interface.messages import Problem, render
from nextword.text.formats import FORMATS
from nextword.text.options import ReadingLimits, ReadingOptions
from nextword.text.reading import File, read
from nextword.text.tokenizer import Tokenizer
from tests import documents
from tests.running import NEXTWORD
from tests.samples import A, chinese, english
from tests.text.test_chats import EXPORTS

PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) * 8


def sentences(content, name="a.txt", **options):
    tokenizer = Tokenizer(options.get("tokens", "word"))
    text = read(
        [File(name, content.encode() if isinstance(content, str) else content)], ReadingOptions(**options)
    ).prose
    return [" ".join(tokens) for line in tokenizer.lines(text).split("\n") if (tokens := tokenizer.split_line(line))]


def paragraphs():
    lines = english().encode("ascii", "ignore").decode().split("\n\n")
    return [line for line in lines if line[:1].isupper() and line.endswith(".") and not set(line) & set("[&*\n")][:90]


@pytest.mark.parametrize("name", documents.WRITERS)
def test_every_format_gives_the_prose_and_nothing_else(name):
    content = documents.WRITERS[name](paragraphs())
    assert sentences(content, name) == sentences(content, name.upper()) == sentences("\n\n".join(paragraphs()))


def test_every_format_has_a_writer_here():
    assert {
        read(File(name, write(["One here."] * 3)), ReadingOptions()).files[0].format
        for name, write in documents.WRITERS.items()
    } | {name.removesuffix(".json") for name in EXPORTS} == {each.name for each in FORMATS}


@pytest.mark.parametrize("name", [name for name in documents.WRITERS if name != "a.pdf"])
def test_chinese_survives_every_format(name):
    lines = [line for line in chinese().split("\n") if line.endswith("。")][200:230]
    assert sentences(documents.WRITERS[name](lines), name) == sentences("\n".join(lines))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (A, "utf-8-sig"),
        (A, "utf-16"),
        (A, "utf-16-be"),
        ("我喜欢狗", "gbk"),
        ("我喜歡狗，也喜歡貓。", "big5"),
        ("Le café est très bon, n’est-ce pas?", "cp1252"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_saved_another_way_gives_the_same_tokens(text, encoding, line_end):
    assert sentences(text.replace("\n", line_end).encode(encoding)) == sentences(text)


def test_normal_form_does_not_matter():
    assert sentences(unicodedata.normalize("NFD", "Un café, señor.")) == ["Un café , señor ."]


def test_the_encoding_is_told_and_can_be_overridden():
    content = "我喜欢狗".encode("gbk")
    assert read([File("a", content)], ReadingOptions()).files[0].encoding.upper().startswith("GB")
    assert read([File("a", content)], ReadingOptions(encoding="latin-1")).prose == content.decode("latin-1")
    with pytest.raises(Problem, match="a is not valid utf-8"):
        read([File("a", content * 5)], ReadingOptions(encoding="utf-8"))


def test_wrapped_prose_is_joined_and_a_list_is_not():
    assert sentences("\n\n".join(textwrap.fill(line, 70) for line in paragraphs())) == sentences(
        "\n\n".join(paragraphs())
    )
    han = "".join(line for line in chinese().split("\n")[2000:2100])
    assert sentences("\n".join(han[at : at + 35] for at in range(0, len(han), 35))) == sentences(han)
    queries = [
        "how do i reset my password on the mobile app",
        "where is my new card and when will it arrive",
        "cheap flights to london in the summer holidays",
    ] * 9
    assert sentences("\n".join(queries)) == queries


def test_project_gutenberg_stays_out_and_that_is_told():
    book = "Legal words.\n*** START OF THIS PROJECT GUTENBERG EBOOK X ***\n\nIt was _very_ dark.\n\n*** END OF THIS PROJECT GUTENBERG EBOOK X ***\nLicence."  # noqa: E501
    assert sentences(book) == ["It was very dark ."]
    assert "Gutenberg" in render(read([File("a", book.encode())], ReadingOptions()).files[0].left_out[0])


def test_a_hyphen_at_a_pdf_line_end_is_mended():
    rows = [
        "The committee discussed the important question of the national im-",
        "portant budget and the well-known problems of the whole country today.",
    ]
    assert "national important budget" in " ".join(sentences(documents.pdf(rows), "a.pdf"))


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("above", [[], [["Tickets, March"], []], [["Tickets", "", ""]]])
def test_a_table_saved_another_way_gives_the_same_tokens(delimiter, above):
    header, *rows = documents.rows_of(paragraphs()[:12])
    untidy = [*above, header, *rows[:5], [], ["", "", ""], *rows[5:]]
    expected = sentences("\n\n".join(paragraphs()[:12]))
    assert sentences(documents.separated(untidy, delimiter), "a.csv") == expected
    assert sentences(documents.excel(untidy), "a.xlsx") == expected


def test_the_column_is_told_and_can_be_overridden():
    table = documents.WRITERS["a.csv"](paragraphs()[:4])
    assert read([File("a.csv", table)], ReadingOptions()).files[0].column == "body"
    assert sentences(table, "a.csv", column="Label") == sentences(table, "a.csv", column="3") == ["ham", "spam"] * 2
    with pytest.raises(Problem, match="no column “text”. Its columns are: id, body, label"):
        sentences(table, "a.csv", column="text")


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("a.txt", b"", "is empty"),
        ("a.txt", b"\n \r\n\n", "is empty"),
        ("a.csv", b"id,body,label\n", "is empty"),
        ("a.png", PICTURE, "is a picture"),
        ("a.txt", PICTURE, "is a picture"),
        ("a.pdf", documents.pdf([]), "scan"),
        ("a.pdf", documents.pdf(["Secret."], "password"), "is encrypted"),
        ("a.pdf", b"%PDF-1.4 cut", "is damaged"),
        ("a.zip", documents.zipped({"a": A})[:-30], "is damaged"),
        ("a.docx", b"not a document", "is damaged"),
        ("a.gz", gzip.compress(A.encode())[:-5], "is damaged"),
        ("a.tgz", gzip.compress(A.encode())[:-5], "not a valid gzip file"),
        ("a.txt", lzma.compress(A.encode())[:-5], "not a valid xz file"),
        ("a.json", b'{"a": "b",\n', "is not valid JSON at line 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_by_name_and_cause(name, content, told):
    with pytest.raises(Problem, match=f"{name}.*{told}"):
        read([File("fine.txt", A.encode()), File(name, content)], ReadingOptions())


def test_a_member_of_an_archive_is_skipped_and_named():
    reading = read([File("a.zip", documents.zipped({"a.txt": A, "cover.png": PICTURE}))], ReadingOptions())
    assert reading.prose == A and [render(each).split()[0] for each in reading.skipped] == ["a.zip/cover.png"]


def test_limits_on_files_and_nesting():
    with pytest.raises(Problem, match="over 5 files"):
        read([File("a.zip", documents.zipped(dict.fromkeys("abcdef", A)))], ReadingOptions(), ReadingLimits(files=5))
    content = A.encode()
    for _ in range(4):
        content = gzip.compress(content)
    with pytest.raises(Problem, match="more than 3 deep"):
        read([File("a.gz", content)], ReadingOptions())


def capped(*arguments):
    """Under 1 GB of address space and 30 seconds of processor time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    return subprocess.run([NEXTWORD, *arguments], capture_output=True, text=True, preexec_fn=cap)


def test_a_file_that_unpacks_past_the_limit_is_refused_within_a_cap(tmp_path):
    (tmp_path / "large.gz").write_bytes(gzip.compress(b"a " * 5_000_000) * 2000)
    assert "unpack to over 500 MB" in capped("tokenize", tmp_path / "large.gz").stderr


@pytest.mark.parametrize("unit", ["word ", ".", "!?'", "a.", "_a", "我", "a@"])
def test_a_long_run_of_anything_is_read_within_a_cap(unit, tmp_path):
    (tmp_path / "run.txt").write_text(f"Well {unit * 200_000} then")
    assert capped("tokenize", tmp_path / "run.txt").stdout.endswith("then\n")


@pytest.mark.parametrize(
    ("table", "first"),
    [
        ("Thanks\nCannot log in\nReset my password", "Thanks"),
        ("好评\n打印机坏了\n我无法登录", "好评"),
        ("Message\nCannot log in\nReset my password", "Cannot log in"),
        ("Printer broken,hw\nI cannot log in today,auth\nReset my old password,auth", "Printer broken"),
        ("Hello, my printer is broken\nThanks, it failed", "Hello , my printer is broken"),
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(table, first):
    assert sentences(table, "a.csv")[0] == first


def test_a_row_with_more_cells_than_the_header_is_named():
    with pytest.raises(Problem, match="record 1, “Hello”. It has more cells than the header"):
        sentences("id,body\n1,Hello, my printer broke\n2,second ticket here\n3,third ticket here", "a.csv")


def test_one_json_object_of_texts_gives_them_all():
    assert sentences('{"id": "x1", "hello": "Hello there", "bye": "See you later"}', "a.json") == [
        "Hello there",
        "See you later",
    ]


LISTED = [
    "It is a truth universally acknowledged.",
    "Elizabeth was not in the room when he came",
    "Mr. Darcy walked slowly towards the window",
    "She had never seen him look so very serious",
    "I cannot tell you how much I admire her.",
    "Her mother was delighted with the news",
    "They went into the garden after breakfast",
]
N_BEST = [f"mr. smith went to the {place} to buy some more bread" for place in ("store", "shore", "stores")]
LISTS = [
    LISTED,
    N_BEST,
    [line.capitalize() + stop for line, stop in zip(N_BEST, ("", "", "."), strict=True)],
    [
        "今天天气很好，我们一起去公园里面散步然后吃饭吧",
        "好的，我们下午三点在公园门口见面。",
        "明天可能会下雨，记得出门的时候带上一把雨伞",
    ],
]


@pytest.mark.parametrize("lines", LISTS, ids=range(len(LISTS)))
def test_lines_of_like_length_are_not_joined_unless_that_is_asked_for(lines):
    text = "\n".join(lines)
    assert len(sentences(text)) == len(lines) > len(sentences(text, lines="join"))


def test_joining_is_told_and_can_be_forbidden():
    text = textwrap.fill(
        "The committee met on the first day of the month and talked about the budget until it was dark.", 45
    )
    told = [
        read([File("a", text.encode())], ReadingOptions(lines=how)).files[0].joined_lines for how in ("auto", "keep")
    ]
    assert told == [2, 0] and len(sentences(text)) == 1 and len(sentences(text, lines="keep")) == 3


@pytest.mark.parametrize(
    ("name", "column"), [("a.jsonl", "text"), ("a.jsonl", None), ("a.json", None), ("a.csv", "body"), ("a.tsv", "2")]
)
def test_a_table_is_read_as_one_without_its_suffix(name, column):
    content = documents.WRITERS[name](paragraphs()[:5])
    assert sentences(content, "standard input", column=column) == sentences("\n\n".join(paragraphs()[:5]))


def test_a_column_is_never_ignored():
    with pytest.raises(Problem, match="none has a column “text”"):
        sentences(A, column="text")


def test_work_that_cannot_fit_in_memory_is_refused_with_what_it_needs(tmp_path):
    (tmp_path / "large.txt").write_text("a bc def gh i jkl\n" * 3_500_000)
    done = capped("train", tmp_path / "large.txt", "--order", "9", "--encoding", "ascii", "-o", tmp_path / "m")
    assert re.search(
        r"needs about 1,1\d\d MB of memory, and \d+ MB is free. Use less text, or a lower order", done.stderr
    )


def test_one_semicolon_in_a_single_column_separates_nothing():
    lines = "This is good, very good.\nWe go home; now."
    assert nextword.read(File("a.csv", f"text\n{lines}\n".encode())).prose == lines
