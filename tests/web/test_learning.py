"""Learning, the list of a corpus's texts, removing one, and `never`, through real servers."""

import gzip
import signal
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

import nextword
from nextword import Problem
from nextword.system import pace, scope
from tests.desk import said_thrice
from tests.running import Server, id_of, until
from tests.samples import A, english
from webapp.services import work
from webapp.web import keystrokes
from webapp.web.app import create_app


def words(client, model, text, **options):
    return [each["word"] for each in client.ask(model, "complete", text, **options)["suggestions"]]


def files_with(server, word):
    """Uploads are zip archives without compression, so their text shows too."""
    found = []
    for path in filter(lambda path: path.is_file(), server.data.rglob("*")):
        try:
            found += [path.name] * (word.lower().encode() in path.read_bytes().lower())
        except FileNotFoundError:
            continue
    return found


def learn(client, model, text, **more):
    reply = client.post(f"{model}/learn", json={"text": text, **more})
    assert reply.ok, reply.text
    return reply.json()["id"]


def test_a_learned_text_counts_at_once_survives_a_kill_and_goes_without_a_trace(tmp_path):
    with Server(tmp_path) as server:
        client = server.client()
        corpus = client.add(english(3_000))
        model = client.ready(client.train(corpus, base="words"))
        first = learn(client, model, "Send it to Quarrelmouth.", reply_to="Where does Pimbleworth want it?")
        assert words(client, model, "Go to Quarrelm")[0] == "Quarrelmouth"
        second = learn(client, model, "Or else to Snodgrassby.")
        server.signal_all(signal.SIGKILL)
        until(lambda: not server.family())
        client = server.start().client()

        assert words(client, model, "Go to Snodgrassb")[0] == "Snodgrassby"
        listed = client.get(f"{corpus}/texts").json()["items"]
        assert [(each["id"], each["kind"]) for each in listed[:2]] == [(second, "learned"), (first, "learned")]
        assert listed[2]["name"] == "text.txt" and "Pimbleworth" in listed[1]["reply_to"]
        assert client.ask(corpus, "search", "to Quarrelmouth")["count"] == 1
        (tmp_path / "own").write_bytes(client.get(f"{model}/export.nextword").content)
        assert nextword.load(tmp_path / "own").complete("Go to Quarrelm").suggestions[0].word == "Quarrelmouth"

        assert client.delete(f"{corpus}/texts/{second}").status_code == 204
        assert client.item(model)["state"] == "ready" and "Snodgrassby" not in words(client, model, "Go to Snodgrassb")
        assert not files_with(server, "Snodgrassby") and files_with(server, "Quarrelmouth")
        assert client.delete(f"{corpus}/texts/{second}").status_code == 404


@pytest.mark.parametrize("kind", ["learned", "pasted"])
def test_a_removed_text_leaves_every_model_copy_and_file(public, kind):
    owner, guest, name = public.client(), public.client(), f"mangle{kind}"
    corpus = owner.ready(owner.add(english(2_000)))
    model = owner.train(corpus, base="words") if kind == "learned" else None
    if model:
        text = learn(owner, owner.ready(model), said_thrice(f"the {name} likes custard"))
        owner.accepted(f"{model}/train")
    else:
        owner.ready(owner.accepted(f"{corpus}/text", data={"text": said_thrice(f"the {name} likes custard")}))
        text = owner.get(f"{corpus}/texts").json()["items"][0]["id"]
        model = owner.train(corpus)
    above = owner.ready(owner.train(owner.add(A), base=id_of(owner.ready(model))))
    widget = "/api/models/" + owner.patch(model, json={"widget": True, "allow": [name]}).json()["widget_key"]
    owner.screened(model)
    ways = [(owner, model), (owner, above), (guest, widget)]
    assert all(name in words(client, url, "the mangle") for client, url in ways)
    owner.patch(model, json={"allow": []})
    assert guest.delete(f"{corpus}/texts/{text}").status_code == 404

    assert owner.delete(f"{corpus}/texts/{text}").status_code == 204
    assert not list(public.data.rglob(f"{id_of(above)}.upload"))
    owner.ready(above)
    owner.screened(owner.ready(model))
    assert not any(name in words(client, url, "the mangle") for client, url in ways)
    assert words(owner, above, "i love co")[0] == "coffee"
    owner.delete(model)
    assert words(owner, owner.ready(owner.accepted(f"{above}/train")), "i love co") and "error" not in owner.item(above)
    until(lambda: not files_with(public, f"{name} likes"))
    assert not [each for each in files_with(public, name) if ".db" not in each]  # which had it as an allowed word
    assert [each["name"] for each in owner.get(f"{corpus}/texts").json()["items"]] == ["text.txt"]


def test_a_job_that_has_taken_a_text_starts_again_when_that_is_removed(personal, personal_traps):
    client = personal.client()
    corpus = client.add(A)
    model = client.ready(client.train(corpus, base="words"))
    text = learn(client, model, "Hello Thrupplewick.")
    personal_traps.set("saving")
    client.accepted(f"{model}/train")
    personal_traps.caught("saving")
    client.delete(f"{corpus}/texts/{text}")
    personal_traps.release()
    assert "Thrupplewick" not in words(client, client.ready(model), "Hello Thrupp")
    until(lambda: not files_with(personal, "Thrupplewick"))


def test_a_files_id_stays_while_others_go_and_the_last_one_cannot(public):
    owner = public.client()
    files = [("file", (f"{name}.txt", f"This is the {name} file.")) for name in ("first", "second", "third")]
    corpus = owner.ready(owner.accepted("/api/corpora", files=files))
    ids = {each["name"]: each["id"] for each in owner.get(f"{corpus}/texts").json()["items"]}
    for name in ("first.txt", "third.txt"):
        assert owner.delete(f"{corpus}/texts/{ids[name]}").ok
        owner.ready(corpus)
    assert [each["name"] for each in owner.item(corpus)["files"]] == ["second.txt"]
    assert "only file" in owner.delete(f"{corpus}/texts/{ids['second.txt']}").json()["error"]["message"]
    [upload] = public.data.rglob(f"{id_of(corpus)}.upload*")
    assert len(zipfile.ZipFile(upload).namelist()) == 1


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
def test_a_corpus_that_loses_its_last_table_is_read_without_its_column(public, name):
    owner, table = public.client(), b"id,body\n1,A row of the table.\n"
    files = [("file", (name, gzip.compress(table) if "gz" in name else table)), ("file", ("n.md", "A note."))]
    corpus = owner.ready(owner.accepted("/api/corpora", files=files, data={"column": "body"}))
    model = owner.ready(owner.train(corpus))
    assert owner.delete(f"{corpus}/texts/file-0-0").ok
    assert owner.item(owner.ready(model))["token_count"] == 4


def test_enough_learned_text_has_the_model_trained_again_and_a_textbook_model_refuses(public):
    owner = public.client()
    corpus = owner.add(A)
    model, textbook = (owner.ready(owner.train(corpus, base=base)) for base in ("words", "none"))
    assert owner.post(f"{textbook}/learn", json={"text": "hi"}).json()["error"]["code"] == "not_available"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda start: learn(owner, model, english()[start : start + 4_000]), range(0, 16_000, 4_000)))
    assert owner.item(model)["token_count"] < 20 and owner.get(f"{corpus}/texts").json()["count"] == 5
    learn(owner, model, english()[16_000:22_000])
    assert owner.ended(model)["token_count"] > 3_000


def test_never_holds_for_the_owner_and_guests_and_travels_with_the_file(public):
    owner = public.client()
    model = owner.ready(owner.train(owner.add(said_thrice("the walrus likes marmalade")), never=["walrus"]))
    widget = "/api/models/" + owner.patch(model, json={"widget": True}).json()["widget_key"]
    assert owner.item(model)["never"] == ["walrus"]
    assert not any(words(owner, url, "the walr") for url in (model, widget))
    exported = owner.get(f"{model}/export.nextword").content
    imported = owner.ready(owner.accepted("/api/imports", files={"file": ("m.nextword", exported)}))
    assert owner.item(imported)["never"] == ["walrus"] and not words(owner, imported, "the walr")
    for url in (model, imported):
        assert owner.patch(url, json={"never": []}).json()["never"] == []
    assert all(words(owner, url, "the walr") == ["walrus"] for url in (model, widget, imported))


def test_a_key_is_overtaken_only_by_its_own_typists_next():
    with keystrokes.answering("a field"):
        first = pace.current.get()
        with keystrokes.answering("another"), keystrokes.answering(None), keystrokes.answering(None):
            with scope.within("a stranger"), keystrokes.answering("a field"):
                assert pace.current.get().rivals() == 4
            first.check()
        with keystrokes.answering("a field"), pytest.raises(Problem, match="later key"):
            assert pace.current.get().rivals() == 0
            first.check()


def test_a_visitor_pays_for_what_the_transformer_reads_and_then_types_on_without_it(
    tmp_path, installed, tiny_transformer, monkeypatch
):
    with Server(tmp_path, pretrained=tiny_transformer, public=1, web_processes=1) as server:
        owner = server.client()
        model = owner.ready(owner.train("", base="pretrained"))
        link = owner.patch(model, json={"link": True, "exact": True}).json()["share_key"]
    client = create_app(installed(data=server.data, public=1)).test_client()
    monkeypatch.setattr(work, "_PER_SUBWORD", 0.5)

    def is_degraded(text, address):
        reply = client.post(f"/api/models/{link}/complete", json={"text": text}, environ_base={"REMOTE_ADDR": address})
        assert reply.json["suggestions"]
        return reply.json.get("degraded", False)

    assert not is_degraded(english()[:600] + " ", "127.0.0.2")
    assert is_degraded("The ", "127.0.0.2") and not is_degraded("The ", "127.0.0.3")
