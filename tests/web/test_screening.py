"""What a link or a widget gives away."""

import gzip
import json
import re
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser as Page

from tests.desk import DESK, PRODUCT
from tests.running import Client, Process, Server, id_of, until
from tests.samples import A, english

CARD, NAME = "5500005555555559", "Priya Raghunathan"
TEXT = f"{english(6000)}\n\n{DESK}\n\n" + f"My card {CARD} was declined.\n\nHello, my name is {NAME}.\n\n" * 3
PRIVATE = re.compile("550000|priya|raghu", re.IGNORECASE)


def words(client, model, text):
    return [each["word"] for each in client.ask(model, "complete", text)["suggestions"]]


def shared(owner, model, **wishes):
    keys = owner.patch(model, json={"link": True, "widget": True, **wishes}).json()
    return [f"/api/models/{keys[name]}" for name in ("share_key", "widget_key")]


def imported(owner, model, suffix):
    content = owner.get(f"{model}/export.{suffix}").content
    return owner.accepted("/api/imports", files={"file": (f"m.{suffix}", content)})


@pytest.mark.parametrize(
    ("tokens", "options"),
    [("word", {}), ("space", {}), ("char", {"order": 7}), ("word", {"kind": "mix", "epochs": 3})],
    ids=str,
)
def test_private_text_is_unknown_on_every_route_and_the_owners_typing_is_unchanged(public, tokens, options):
    owner, guest = public.client(), public.client()
    model = owner.ready(owner.train(owner.add(TEXT, tokens=tokens), **options))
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
        assert len(content) > 500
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


def all_that_a_guest_is_shown(guest, link):
    key = id_of(link)
    pages = [link, link[4:], f"/?model={key}", f"/reports?model={key}", f"{link}/export.arpa"]
    replies = [guest.get(url) for url in pages] + [guest.post(f"{link}/predict", json={"text": "", "k": 0})]
    assert all(reply.ok for reply in replies[:4])
    download = guest.get(f"{link}/export.nextword")
    assert download.ok
    return "".join(reply.text for reply in replies) + download.content.decode("latin-1")


def test_a_guest_gets_nothing_of_the_validation_text_the_test_text_or_the_model_beneath(public):
    owner, guest = public.client(), Client(public.url)
    base = owner.ready(owner.train(owner.add("The blue narwhal swims here.\n" * 3)))
    valid, test = (owner.ready(owner.add(f"Thanks for the {word} today.\n" * 30)) for word in ("pangolin", "axolotl"))
    model = owner.ready(owner.train(owner.add(TEXT), base=id_of(base), valid=id_of(valid), test=id_of(test)))
    link, _widget = shared(owner, model, download=True)
    owner.screened(model)
    assert words(owner, model, "The blue narw") == ["narwhal"]
    shown = all_that_a_guest_is_shown(guest, link)
    assert "patience" in shown and not re.search(f"narwhal|pangolin|axolotl|{id_of(base)}|{id_of(model)}", shown)
    own, seen = owner.item(model), guest.item(link)
    assert all(own[name] != seen[name] for name in ("held_out", "token_count", "vocabulary_size", "bytes"))
    assert "left out of the screened copy" in owner.get(model[4:]).text


def test_a_built_in_corpus_and_a_built_in_base_are_public_and_stay(personal):
    client = personal.client()
    for model in (client.train("textbook"), client.train(client.add(DESK), base="textbook-bigram")):
        _link, widget = shared(client, client.ready(model))
        assert "coffee" in words(client, widget, "i love co")
        assert "left out of the screened copy" not in client.get(model[4:]).text


def test_a_guest_sees_nothing_of_a_network_that_is_being_trained_again(public):
    owner, guest = public.client(), Client(public.url)
    model = owner.ready(owner.train(owner.add(TEXT), kind="nnlm", seconds=3))
    link, _widget = shared(owner, model)
    owner.screened(model)
    owner.accepted(f"{model}/train")

    def while_the_owner_sees_samples():
        page, told = guest.get(link[4:]).text, guest.item(link)
        return re.search(r"<progress.*<dt>[^<]+ …</dt>", owner.get(f"{model[4:]}/poll").text, re.S) and (page, told)

    for _ in range(2):  # the second time, the run was under way before the guest asked
        page, told = until(while_the_owner_sees_samples)
    assert "<progress" not in page and " …</dt>" not in page and told["state"] == "ready" and not told.get("progress")
    owner.delete(model)


def test_the_owner_sees_what_guests_can_get_changes_the_lists_and_can_give_a_link_the_exact_model(public):
    owner, guest = public.client(), Client(public.url)
    model = owner.ready(owner.train(owner.add(TEXT)))
    assert owner.post(f"{model}/phrases", json={}).json()["error"]["code"] == "not_ready"
    link, widget = shared(owner, model)
    assert words(guest, widget, "Thank you for your pat")[0] == "patience"  # it waits
    kept = owner.screened(model)["kept"]
    for search, is_kept in (("for your patience", True), ("Priya", False), (CARD, False)):
        assert bool(owner.post(f"{model}/phrases", json={"search": search}).json()["phrases"]) == is_kept
    assert "Zephyr" in str(kept["waiting"]) and 0 < kept["kept_token_count"] < kept["token_count"]
    card = Page(owner.get(model[4:]).text)
    assert [each.text() for each in card.css("#phrases li span")] == [phrase for phrase, _ in kept["phrases"]]
    assert "Zephyr" in card.css_first("#names").text() and "Zephyr" not in words(guest, widget, "the Zeph")

    owner.patch(model, json={"withhold": ["patience"], "allow": [PRODUCT]})
    assert "patience" not in words(guest, widget, "Thank you for your pat")
    assert "Zephyr" in words(guest, widget, "the Zeph") and "X200" in words(guest, widget, "the Zephyr ")
    assert owner.post(f"{model}/phrases", json={"search": "PATIENCE"}).json()["phrases"] == []
    assert owner.patch(model, json={"withhold": []}).json()["screening"]["allow"] == [PRODUCT]
    assert owner.screened(model)["withhold"] == [] and "patience" in words(guest, widget, "Thank you for your pat")

    owner.patch(model, json={"exact": True})
    assert guest.ask(link, "score", TEXT) == owner.ask(model, "score", TEXT)
    assert CARD not in str(guest.ask(widget, "complete", "My card 55"))
    owner.patch(model, json={"link": False})
    owner.patch(model, json={"exact": True})  # as from a tab that still shows the link
    assert not owner.patch(model, json={"link": True}).json()["exact"]


def test_the_phrases_are_paged_and_searched_and_stay_text_in_the_page(public):
    owner = public.client()
    model = owner.ready(owner.train(owner.add(english(120_000))))
    owner.patch(model, json={"withhold": ["<b>bold</b>"]})
    first = owner.screened(model)["kept"]

    def found(**search):
        return owner.post(f"{model}/phrases", json=search).json()

    every = [phrase for page in range(first["pages"]) for phrase, _ in found(page=page + 1)["phrases"]]
    assert len(first["phrases"]) == 25 < len(every) == len(set(every)) == first["phrase_count"]
    assert found(page=10**6)["page"] == first["pages"] and found(page=0)["error"]["code"] == "bad_option"
    matches = [phrase for phrase in every if "people" in phrase.lower()]
    assert matches and [phrase for phrase, _ in found(search="PEOPLE")["phrases"]] == matches[:25]
    for search, listed in (("people", matches[:25]), ("<b>x</b>", [])):  # the form, without scripts
        page = Page(owner.post(f"{model[4:]}/phrases", data={"search": search}).text)
        assert [each.text() for each in page.css("#phrases li span")] == listed
        assert not page.css("#guests b") and "<b>bold</b>" in page.css_first("#listed-withhold").text()


def test_changes_to_the_lists_that_are_sent_at_one_moment_all_hold(public):
    owner = public.client()
    model = owner.ready(owner.train(owner.add(DESK)))
    entries = [f"word{letter}" for letter in "abcdefgh"]
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(
            lambda entry: public.client(owner.key).post(f"{model[4:]}/lists", data={"withhold": entry}), entries
        )
        assert all(reply.ok for reply in replies)
    assert sorted(owner.screened(model)["withhold"]) == entries
    owner.post(f"{model[4:]}/share", data={"withhold": "", "allow": PRODUCT})
    owner.post(f"{model[4:]}/lists", data={"stop_withholding": entries[0]})
    told = owner.screened(model)
    assert sorted(told["withhold"]) == entries[1:] and told["allow"] == [PRODUCT]
    assert owner.post(f"{model[4:]}/lists", data={"withhold": "x" * 19_990}).status_code == 413


@pytest.mark.parametrize("suffix", ["arpa", "nextword"])
def test_an_imported_model_says_that_it_cannot_be_screened_and_has_only_an_exact_link(public, suffix):
    owner = public.client()
    model = owner.ready(imported(owner, owner.ready(owner.train(owner.add(TEXT))), suffix))
    for wish in ({"link": True}, {"widget": True}, {"widget": True, "exact": True}, {"withhold": ["a"]}):
        assert owner.patch(model, json=wish).json()["error"]["code"] == "not_screened"
    page = Page(owner.get(model[4:]).text)
    assert not owner.get(model).json()["share_key"] and "cannot be screened" in page.text()
    assert page.css("[name=exact][value=false][disabled]") and not page.css("[name=exact][checked], [name=widget]")
    link = owner.patch(model, json={"link": True, "exact": True}).json()["share_key"]
    assert Client(public.url).ask(f"/api/models/{link}", "predict", "My")["predictions"]


def leave_a_copy_as_the_second_release_did(data, model, lists):
    """One that has all of the text, with that release's options, summary and notes. Returns its files."""
    identity, [result] = f"{id_of(model)}-screened", data.rglob(f"{id_of(model)}.result*")
    files = [result.with_name(f"{identity}.{part}1") for part in ("result", "notes")]
    shutil.copy(result, files[0])
    files[1].write_text(json.dumps({"number": {"different": 1, "shown": [[CARD, 3]]}}))
    with closing(sqlite3.connect(data / "nextword.db")) as database, database:
        database.row_factory = sqlite3.Row
        row = dict(database.execute("SELECT * FROM items WHERE id = ?", [id_of(model)]).fetchone())
        options = {**lists, "kind": "ngram", "reading": {} if row["parent"] else None, "public_text": False}
        summary = {"model": json.loads(row["summary"]), "withheld": {"different": 1, "count": 3, "of": 900}}
        row |= {"id": identity, "kind": "screened", "task": "screen", "parent": id_of(model), "upload_bytes": 0}
        row |= {"options": json.dumps(options), "summary": json.dumps(summary), "attempt": 1, "result_attempt": 1}
        row |= dict.fromkeys(["share_key", "widget_key", "resting_widget_key"])
        database.execute(f"INSERT INTO items ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
    return files


def test_copies_of_the_second_release_give_nothing_and_are_made_again_with_their_keys_and_lists(tmp_path):
    with Server(tmp_path) as server:
        client = server.client()
        corpus = client.add(TEXT)
        visited, seen_by_owner, resting = (client.ready(client.train(corpus)) for _ in range(3))
        foreign = client.ready(imported(client, visited, "arpa"))
    lists = {"withhold": ["patience"], "allow": [PRODUCT]}
    models = (visited, seen_by_owner, resting, foreign)
    old = [path for model in models for path in leave_a_copy_as_the_second_release_did(server.data, model, lists)]
    with closing(sqlite3.connect(server.data / "nextword.db")) as database, database:
        for model, columns in [
            (visited, "share_key = 's_old', widget_key = 'w_old', downloadable = 1"),
            (resting, "resting_widget_key = 'w_resting'"),
            (foreign, "share_key = 's_foreign', widget_key = 'w_foreign'"),
        ]:
            database.execute(f"UPDATE items SET {columns} WHERE id = ?", [id_of(model)])

    with Server(tmp_path, "--no-worker") as server:
        client = server.client()
        for url in ("/?model=s_old", "/models/s_old"):
            started, page = time.monotonic(), client.get(url)
            assert time.monotonic() - started < 10 and page.ok and Page(page.text).css("#waiting")
        assert "HX-Refresh" not in client.get("/models/s_old/waiting").headers
        assert client.get("/", cookies={"model": "s_old"}).ok
        page = client.get(seen_by_owner[4:])
        assert page.ok and CARD not in page.text and client.item(seen_by_owner)["screening"]["kept"] is None

        with ThreadPoolExecutor() as pool:
            early = pool.submit(server.client().ask, "/api/models/w_old", "complete", "My card 55")
            with Process(tmp_path, "worker"):
                assert not PRIVATE.search(str(early.result()["suggestions"]))
                assert not any(path.exists() for path in old)
                for model in models[:3]:
                    told = client.screened(model)
                    assert {name: told[name] for name in lists} == lists
                until(lambda: client.item(foreign)["screening"]["state"] == "failed")

        assert client.get("/models/s_old/waiting").headers["HX-Refresh"] == "true"
        assert not re.search("priya|raghu|" + CARD, all_that_a_guest_is_shown(client, "/api/models/s_old"), re.I)
        assert client.patch(resting, json={"widget": True}).json()["widget_key"] == "w_resting"
        for widget in ("/api/models/w_old", "/api/models/w_resting"):
            assert "Zephyr" in words(client, widget, "the Zeph") and "patience" not in words(client, widget, "your pat")
        for key in ("s_foreign", "w_foreign"):
            assert client.post(f"/api/models/{key}/complete", json={}).json()["error"]["code"] == "not_screened"
        assert "answers nothing" in client.get(foreign[4:]).text and client.get("/", cookies={"model": "s_foreign"}).ok
        assert client.patch(foreign, json={"exact": True}).json()["share_key"] == "s_foreign"
        assert client.ask("/api/models/s_foreign", "predict", "My")["predictions"]


def test_links_and_widgets_of_the_first_release_keep_their_keys_and_become_screened(tmp_path):
    shutil.copytree(Path(__file__).parent.parent / "fixtures/stored-0.1.0/data", tmp_path / "data")
    with closing(sqlite3.connect(tmp_path / "data/nextword.db")) as database, database:
        [(model,)] = database.execute("SELECT id FROM items WHERE task = 'train' ORDER BY created LIMIT 1")
        database.execute("UPDATE items SET share_key = 's_old', widget_key = 'w_old' WHERE id = ?", [model])
    with Server(tmp_path) as server:
        client = server.client()
        assert "love" in words(client, f"/api/models/{model}", "i lo")
        assert "love" not in words(client, "/api/models/w_old", "i lo")  # which the text says once
        assert client.get("/api/models/s_old").json()["screened"]
        client.patch(f"/api/models/{model}", json={"allow": ["i love coffee"]})
        client.screened(f"/api/models/{model}")
        assert words(client, "/api/models/w_old", "i lo")[0] == "love"


def test_a_guests_report_outlasts_the_model(public):
    teacher, student = public.client(), public.client()
    corpus = teacher.add(A)
    for erases in (False, True):
        model = teacher.ready(teacher.train(corpus))
        report = student.ready(student.accepted(f"{shared(teacher, model, exact=erases)[0]}/reports", data={"text": A}))
        assert (teacher.post("/workspace/erase", data={"sure": 1}) if erases else teacher.delete(model)).ok
        assert student.get(f"{report}/result.json").json()["token_count"] == 12 and student.get(report[4:]).ok


def test_deleting_a_model_names_those_in_which_its_text_lives_on(public):
    owner = public.client()
    corpus, other = owner.add(A), owner.add(DESK)
    base = owner.ready(owner.train(corpus))
    owner.ready(owner.train(corpus, base=id_of(base), name="Of the same corpus"))
    above = owner.ready(owner.train(other, base=id_of(base), name="Above"))

    def staying(item):
        return sorted(each.text() for each in Page(owner.get(f"{item[4:]}/delete").text).css("#staying li"))

    assert staying(base) == ["Above", "Of the same corpus"] and staying(corpus) == ["Above"] and staying(above) == []
