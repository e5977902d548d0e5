"""Bases, the transformer's process, the demo, and models that are trained again, through real servers."""

import http.server
import json
import shutil
import signal
import threading
from contextlib import contextmanager

import pytest
import xxhash

from tests import tiny
from tests.desk import said_thrice
from tests.running import Server, free_port, id_of, until
from tests.samples import A, english


def words(client, model, text):
    return [each["word"] for each in client.ask(model, "complete", text)["suggestions"]]


def test_a_base_is_one_of_your_models_and_may_then_be_deleted(public):
    owner, other = public.client(), public.client()
    base, corpus = owner.ready(owner.train(owner.add("Our garden Zorblax is green.\n" * 3))), owner.add(A)
    link = owner.patch(base, json={"link": True}).json()["share_key"]
    for ref in (id_of(base), link, "/etc/passwd", "HuggingFaceTB/SmolLM2-135M"):
        reply = other.post("/api/models", json={"corpus": id_of(other.ready(other.add(A))), "base": ref})
        assert (reply.status_code, reply.json()["error"]["code"]) == (400, "bad_option")

    model = owner.train(corpus, base=id_of(base))
    assert owner.delete(base).ok
    assert words(owner, owner.ready(model), "our garden Zo") == ["Zorblax"]
    owner.ready(owner.accepted(f"{model}/train"))
    assert words(owner, model, "our garden Zo") == ["Zorblax"]
    widget = f"/api/models/{owner.patch(model, json={'widget': True}).json()['widget_key']}"
    assert not {"Zorblax", "garden"} & {*words(other, widget, "our garden Zo"), *words(other, widget, "our gard")}


def test_text_is_added_and_a_model_trained_again_under_the_same_id_link_and_key(public):
    owner, guest = public.client(), public.client()
    corpus = owner.ready(owner.add(english(6000)))
    model = owner.ready(owner.train(corpus))
    owner.ready(owner.accepted(f"{corpus}/text", data={"text": said_thrice("the walrus likes marmalade")}))
    # A copy that is screened now must not know more than its model.
    keys = owner.patch(model, json={"link": True, "widget": True}).json()
    ways = [(owner, model), *((guest, f"/api/models/{keys[name]}") for name in ("share_key", "widget_key"))]
    assert not any("walrus" in words(client, url, "The walr") for client, url in ways)

    before = owner.item(corpus)
    failed = owner.ended(owner.accepted(f"{corpus}/text", files={"file": ("x.png", b"\x89PNG\r\n\x1a\n\0\0\0" * 9)}))
    assert "x.png" in str(failed.get("error", failed["skipped"])) and failed["token_count"] == before["token_count"]

    added = said_thrice("the penguin likes custard", start=3) + "\n\nThe ostrich hid the key."
    owner.accepted(f"{corpus}/text", data={"text": added, "train": "true"})
    while owner.item(model)["state"] != "ready":
        assert all(words(client, url, "The ") for client, url in ways)
    owner.screened(model)
    for client, url in ways:
        assert "walrus" in words(client, url, "The walr") and "penguin" in words(client, url, "The peng")
        assert ("ostrich" in words(client, url, "The ostr")) == (client is owner)
    assert len(list(public.data.rglob(f"{id_of(corpus)}.upload*"))) == 1


def test_a_widgets_key_outlasts_switching_it_off_until_it_is_replaced(public):
    owner = public.client()
    model = owner.ready(owner.train(owner.add(A)))

    def key(**wishes):
        return owner.patch(model, json=wishes).json()["widget_key"]

    def answers(key):
        return owner.post(f"/api/models/{key}/complete", json={"text": "i"}).ok

    first = key(widget=True)
    assert key(widget=False) is None and not answers(first)
    assert key(widget=True) == first and answers(first)
    assert answers(key(new_widget_key=True)) and not answers(first)


def test_a_word_that_the_owner_withholds_goes_from_the_base_too(public):
    owner = public.client()
    model = owner.ready(owner.train(owner.add(A), base="words"))
    widget = owner.patch(model, json={"widget": True, "withhold": ["Bankruptcy"]}).json()["widget_key"]
    assert "bankruptcy" in words(owner, model, "bankru")
    assert "bankrupt" in (offers := words(owner, f"/api/models/{widget}", "bankru")) and "bankruptcy" not in offers


def test_when_the_transformer_dies_typing_goes_on_a_score_fails_and_it_returns(tmp_path):
    with Server(tmp_path, pretrained=tiny.transformer()) as server:
        client = server.client()
        model = client.ready(client.train(client.add(A), base="pretrained"))
        whole = client.ask(model, "complete", "i love c")
        assert "degraded" not in whole

        [process] = server.family("webapp.worker.transformer")
        server.process.send_signal(signal.SIGSTOP)  # so that it is not started again yet
        process.kill()
        try:
            meanwhile = client.ask(model, "complete", "i love coffee and c")
            reply = client.post(f"{model}/score", json={"text": "you love milk"})
            assert "from the other parts" in client.post("/panel", data={"model": id_of(model), "text": "i"}).text
        finally:
            server.process.send_signal(signal.SIGCONT)
        assert meanwhile["degraded"] and "coffee" in [each["word"] for each in meanwhile["suggestions"]]
        assert (reply.status_code, reply.json()["error"]["code"]) == (503, "base_away")

        until(lambda: client.post(f"{model}/score", json={"text": "you love milk"}).ok)
        assert client.ask(model, "complete", "i love c") == whole
        assert len(server.family("webapp.worker.transformer")) == 1


@contextmanager
def hub(folder, port, may_finish):
    """Serves `folder` as the hub would. The weights trickle, too fast for a time-out, until `may_finish` is set."""
    commit, asked = "a" * 40, []
    files = {path.name: path.read_bytes() for path in folder.iterdir()} | {"pytorch_model.bin": b"", "own.py": b""}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.partition("?")[0].rpartition("/")[2]
            listing = [{"type": "file", "path": each, "size": len(files[each]), "oid": commit} for each in files]
            about = {"id": "a/tiny", "sha": commit, "siblings": [{"rfilename": each} for each in files]}
            self.body = files.get(name, json.dumps(listing if "/tree/" in self.path else about).encode())
            asked.append(name)
            self.send_response(200)
            etag = xxhash.xxh3_128_hexdigest(self.body)
            for header in {"X-Repo-Commit": commit, "ETag": etag, "Content-Length": len(self.body)}.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            sent = 0
            while self.path.endswith(".safetensors") and not may_finish.wait(0.5):
                sent += self.wfile.write(self.body[sent : sent + 1])
            self.wfile.write(self.body[sent:])

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield asked
        finally:
            may_finish.set()
            server.shutdown()


@pytest.mark.parametrize("online", [True, False])
def test_the_demo_works_at_once_on_words_while_the_transformer_is_fetched_or_cannot_be(tmp_path, built_in, online):
    if online:  # then the transformer comes to a demo that is there already
        shutil.copytree(built_in, tmp_path / "data")
    port, may_finish = free_port(), threading.Event()
    settings = {"HF_HOME": tmp_path / "cache", "HF_ENDPOINT": f"http://127.0.0.1:{port if online else free_port()}"}
    with (
        hub(tiny.transformer(), port, may_finish) as asked,
        Server(tmp_path, builtins="ngram", pretrained="a/tiny", **settings) as server,
    ):
        client = server.client()
        assert words(client, client.ready("/api/models/english-general"), "Happy birthd")[0] == "birthday"
        chinese = client.ready("/api/models/chinese-general")
        assert client.ask(chinese, "complete", "人工智")["phrase"][:1] == "能"
        said = "Fetching the pretrained model: " if online else "There is no pretrained model"
        until(lambda: said in client.get("/").text)
        may_finish.set()
        if online:
            model = client.train(client.add(A), base="words")
            until(lambda: "pretrained model" not in client.get("/").text)
            assert client.ended(client.train(client.item(model)["corpus"], base="pretrained"))["base"]["weights"]
            assert "model.safetensors" in asked and not {"pytorch_model.bin", "own.py"} & set(asked)
            until(lambda: client.item("/api/models/english-general")["options"]["base"] == "best")


def test_the_training_form_takes_a_language_only_where_a_word_list_is_used(public):
    client = public.client()
    corpus = id_of(client.ready(client.add(A)))
    assert 'name="language"' in client.get("/models/new").text
    for form, language in [
        ({"purpose": "autocomplete"}, "nl"),
        ({"purpose": "textbook", "base": "words"}, "nl"),
        ({"purpose": "textbook", "base": "none"}, None),
    ]:
        page = client.post("/models", data={"corpus": corpus, "language": "nl", **form})
        identity = page.url.rpartition("=" if form["purpose"] == "autocomplete" else "/")[2]
        assert client.ended(f"/api/models/{identity}")["options"].get("language") == language
