"""What a link or a widget gives away."""

import gzip
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser as Page

from tests.running import Client, Server, id_of
from tests.samples import A, english

CARD, NAME = "5500005555555559", "Priya Raghunathan"
TEXT = f"{english(6000)}\n\n" + f"My card {CARD} was declined.\n\nHello, my name is {NAME}.\n\n" * 3
PRIVATE = re.compile("550000|priya|raghu", re.IGNORECASE)


def shared(owner, model, **wishes):
    keys = owner.patch(model, json={"link": True, "widget": True, **wishes}).json()
    return [f"/api/models/{keys[name]}" for name in ("share_key", "widget_key")]


def imported(owner, model, suffix):
    content = owner.get(f"{model}/export.{suffix}").content
    return owner.accepted("/api/imports", files={"file": (f"m.{suffix}", content)})


@pytest.mark.parametrize(
    ("tokens", "options", "through"),
    [
        ("word", {}, None),
        ("space", {}, None),
        ("char", {"order": 7}, None),
        ("word", {"kind": "mix", "epochs": 3}, None),
        ("word", {}, "arpa"),
        ("word", {"kind": "mix", "epochs": 3}, "nextword"),
    ],
    ids=str,
)
def test_private_text_is_unknown_on_every_route_and_the_owners_typing_is_unchanged(public, tokens, options, through):
    owner, guest = public.client(), public.client()
    model = owner.ready(owner.train(owner.add(TEXT, tokens=tokens), **options))
    model = owner.ready(imported(owner, model, through)) if through else model
    link, widget = shared(owner, model, download=True)
    owner.screened(model)
    prompts = ["My card 55", "My card 5500", "My card ", "Hello, my name is ", "Hello, my name is Pr"]
    assert CARD[:12] in str(owner.ask(model, "complete", f"My card {CARD[:6]}"))

    said = [guest.ask(key, "complete", prompt, k=0) for key in (link, widget) for prompt in prompts]
    for prompt in prompts:
        said += [guest.ask(link, "predict", prompt, k=0), guest.ask(link, "explain", prompt, k=100)]
        said += [guest.ask(link, "generate", prompt, seed=seed) for seed in range(5)]
        form = {"text": prompt, "model": [id_of(link)] * 2}
        said += [guest.post(url, data=form).text for url in ("/panel", "/compare")]
    said += [
        guest.get(link).text,
        guest.get(link[4:]).text,
        guest.post(f"{link[4:]}/vectors", data={"word": "is"}).text,
    ]
    for suffix in ("nextword", "vec" if "kind" in options else "arpa.gz"):
        content = guest.get(f"{link}/export.{suffix}").content
        assert len(content) > 5000
        said.append(re.sub(rb"[\d.]*\.\d+", b"", gzip.decompress(content) if "gz" in suffix else content))
    assert not [answer for answer in said if PRIVATE.search(re.sub(r"\d\.\d+", "", str(answer)))]

    def log10(client, url, number):
        return client.ask(url, "score", f"My card {number} was declined.")["log10"]

    def lead(client, url):
        return log10(client, url, CARD) - log10(client, url, CARD[::-1])

    assert lead(owner, model) > 1
    # A model of characters still tells digits apart by the rest of the text.
    assert abs(lead(guest, link)) <= (lead(owner, model) / 4 if tokens == "char" else 0)
    report = guest.ready(guest.accepted(f"{link}/reports", data={"text": f"My card {CARD} was declined."}))
    assert guest.get(f"{report}/result.json").json()["log10"] == log10(guest, link, CARD)


def test_the_owner_sees_what_is_withheld_changes_the_lists_and_can_give_a_link_the_exact_model(public):
    owner, guest = public.client(), Client(public.url)
    model = owner.ready(owner.train(owner.add(TEXT)))
    link, widget = shared(owner, model)
    assert guest.ask(widget, "complete", "My card was decl")["suggestions"][0]["word"] == "declined"  # it waits
    assert [CARD, 3] in owner.screened(model)["found"]["number"]["shown"]
    card = Page(owner.get(model[4:]).text).css_first("#withheld")
    assert NAME in card.text() and "Places withheld" in card.text()

    owner.patch(model, json={"withhold": ["declined"], "allow": [NAME]})
    assert "declined" not in str(guest.ask(widget, "complete", "My card was decl"))
    assert "Priya" in [each["word"] for each in guest.ask(widget, "complete", "my name is ")["suggestions"]]

    owner.patch(model, json={"exact": True})
    assert guest.ask(link, "score", TEXT) == owner.ask(model, "score", TEXT)
    assert CARD not in str(guest.ask(widget, "complete", "My card 55"))
    owner.patch(model, json={"link": False})
    assert not owner.patch(model, json={"link": True}).json()["exact"]


def test_a_model_that_cannot_be_screened_says_so_and_is_shared_only_as_it_is(public):
    owner = public.client()
    model = owner.ready(imported(owner, owner.ready(owner.train(owner.add(TEXT, tokens="char"))), "nextword"))
    for wish in ({"link": True}, {"widget": True}, {"widget": True, "exact": True}):
        assert owner.patch(model, json=wish).json()["error"]["code"] == "not_screened"
    assert not owner.get(model).json()["share_key"] and "cannot be screened" in owner.get(model[4:]).text
    link = owner.patch(model, json={"link": True, "exact": True}).json()["share_key"]
    assert Client(public.url).ask(f"/api/models/{link}", "predict", "My")["predictions"]


def test_links_and_widgets_of_the_first_release_keep_their_keys_and_become_screened(tmp_path):
    shutil.copytree(Path(__file__).parent.parent / "fixtures/stored-0.1.0/data", tmp_path / "data")
    with closing(sqlite3.connect(tmp_path / "data/nextword.db")) as database, database:
        [(model,)] = database.execute("SELECT id FROM items WHERE task = 'train' ORDER BY created LIMIT 1")
        database.execute("UPDATE items SET share_key = 's_old', widget_key = 'w_old' WHERE id = ?", [model])
    with Server(tmp_path) as server:
        client = server.client()
        assert client.ask("/api/models/w_old", "complete", "i lo")["suggestions"][0]["word"] == "love"
        assert client.get("/api/models/s_old").json()["screened"] and client.screened(f"/api/models/{model}")


def test_a_guests_report_outlasts_the_model(public):
    teacher, student = public.client(), public.client()
    corpus = teacher.add(A)
    for erases in (False, True):
        model = teacher.ready(teacher.train(corpus))
        report = student.ready(student.accepted(f"{shared(teacher, model, exact=erases)[0]}/reports", data={"text": A}))
        assert (teacher.post("/workspace/erase", data={"sure": 1}) if erases else teacher.delete(model)).ok
        assert student.get(f"{report}/result.json").json()["token_count"] == 12 and student.get(report[4:]).ok
