"""A corpus and rows get the same texts from a table."""

import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword
from nextword import Problem
from nextword.api.reading import File
from nextword.text import lines
from nextword.text.options import RowOptions
from nextword.text.records import records

TEXTS = ["The kettle is on.", "We ran out of tea.", "Bring some milk too."]


def rows(name, data, **options):
    batches = list(records(io.BytesIO(data), RowOptions(**options), name))
    texts = [text for some in batches for text in some.texts]
    return (
        texts,
        [each for some in batches for each in some.ids or ()],
        [cause for some in batches for cause in some.faults or ()],
    )


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


FILES = {
    "sheets.xlsx": workbook(
        May=[["id", "text"], ["a", TEXTS[0]]],
        Totals=[["month", "count"], ["May", 1]],
        June=[["text", "id"], [TEXTS[1], "b"], [TEXTS[2], "c"]],
    ),
    "markup.csv": b"id,text\na,<p>The <b>kettle</b> is on.</p>\nb,We ran&#32;out of tea.<br>\n"
    b"c,Bring \x1b[1;32msome\x1b[0m milk too.\n",
    "nested.json": json.dumps({"all": [{"id": "a", "notes": [{"text": text} for text in TEXTS]}]}).encode(),
    "titled.csv": ("Notes;\n\nid;text\r\n" + "".join(f"a;{text}\r\n" for text in TEXTS)).encode("utf-16"),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("options", [{}, {"column": "text"}])
def test_both_read_the_same_texts(name, options):
    assert nextword.read(File(name, FILES[name]), **options).prose.split("\n") == TEXTS
    texts, ids, faults = rows(name, FILES[name], id="id", **options)
    assert (texts, ids[0], len(ids), faults) == (TEXTS, "a", 3, [])


def test_an_open_quotation_mark_costs_a_row_only_itself_and_stops_a_corpus():
    data = f'id,text\na,{TEXTS[0]}\nb,"Left open\nc,{TEXTS[1]}\nd,"{TEXTS[2]}"\n'.encode()
    assert rows("a.csv", data, id="id") == ([TEXTS[0], "", *TEXTS[1:]], list("abcd"), [1])
    with pytest.raises(Problem, match="record 2.*Left open.*not closed"):
        nextword.read(File("a.csv", data))


def test_several_columns_are_all_read_and_a_name_may_have_a_comma():
    data = b'title,"Notes, long",body\nA title,Some notes,The body\n'
    assert nextword.read(File("a.csv", data), column="body, Notes, long").prose == "The body\nSome notes"
    assert rows("a.csv", data, column="title,body")[0] == ["A title\nThe body"]


def test_a_senders_name_asks_nothing_of_a_table_or_of_pasted_text():
    chat = File("a.txt", b"5/3/24, 15:10 - Per: Hi.\n5/3/24, 15:11 - Ada: Hello.\n")
    others = [File("a.csv", FILES["markup.csv"]), File("Pasted", "Café, anyone?".encode("utf-8-sig"))]
    text = nextword.read([chat, *others], column="Ada", encoding="cp1252")
    assert text.prose.split("\n") == ["Hello.", *TEXTS, "Café, anyone?"]


@given(
    st.lists(st.text('ab ,"\n', min_size=1, max_size=30).map("Some {} here.".format), min_size=1, max_size=20),
    st.integers(40, 200),
)
def test_cells_come_whole_wherever_the_blocks_end(cells, block):
    saved = io.StringIO()
    csv.writer(saved, lineterminator="\n").writerows([("id", "text"), ("0", "First."), *enumerate(cells)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK", block)
        assert rows("a.csv", ("sep=,\n" + saved.getvalue()).encode(), column="text")[0] == ["First.", *cells]
