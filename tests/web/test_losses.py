"""Ordinary slips that must lose nothing."""

import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from selectolax.lexbor import LexborHTMLParser as Page

from tests import documents
from tests.running import Server, id_of, until
from tests.samples import A, english


@pytest.fixture
def client(personal):
    return personal.client()


def test_a_reading_that_fails_leaves_the_good_one_and_its_sweeps(client):
    corpus = client.ready(client.add(documents.WRITERS["a.csv"](english(20_000).split("\n\n") + ["Café"]), "a.csv"))
    sweep, before = client.ready(client.accepted(f"{corpus}/sweeps", json={"over": "delta"})), client.item(corpus)
    for wrong, code in (({"column": "nope"}, "bad_column"), ({"encoding": "ascii"}, "bad_encoding")):
        after = client.ended(client.accepted(f"{corpus}/read", json=wrong))
        assert after.pop("error")["code"] == code and after == before and client.get(sweep).ok
    assert "Nothing has changed" in client.get(corpus[4:]).text

    asked = client.post(f"{corpus[4:]}/read", data={"tokens": "char"})
    assert asked.status_code == 409 and client.item(corpus)["tokens"] == "word"
    listed = Page(asked.text).css_first("[name=listed]").attributes["value"]
    assert client.post(f"{corpus[4:]}/read", data={"tokens": "char", "listed": listed}).ok
    assert client.ended(corpus)["tokens"] == "char" and "error" not in client.item(corpus)
    until(lambda: not client.get(sweep).ok)


def test_a_corpus_serves_while_it_is_read_again_and_after_that_is_cancelled(tmp_path):
    with Server(tmp_path) as server:
        corpus = server.client().ready(server.client().add(A))
    with Server(tmp_path, "--no-worker") as server:
        client = server.client()
        client.accepted(f"{corpus}/read", json={"tokens": "char"})
        assert client.post(f"{corpus}/search", json={"text": "i like"}).json()["count"] == 1
        client.post(f"{corpus[4:]}/cancel")
        assert client.item(corpus).items() >= {"state": "ready", "tokens": "word", "options": {}}.items()


def test_training_and_a_plain_delete_together_never_both_succeed(personal, client):
    other, outcomes = personal.client(), set()
    with ThreadPoolExecutor(2) as pool:
        for _ in range(25):
            corpus = client.add(A)
            training = pool.submit(client.post, "/api/models", json={"corpus": id_of(corpus)})
            deleting = pool.submit(other.delete, corpus)
            outcomes.add((training.result().status_code, deleting.result().status_code))
            client.delete(f"{corpus}?models=delete")
    assert outcomes <= {(202, 409), (404, 204)}


def test_a_confirmation_that_was_left_open_asks_again(client):
    corpus = client.ready(client.add(A))
    first, url = client.train(corpus, name="First"), f"{corpus[4:]}/delete"

    def confirm(page):
        return client.post(url, data={"listed": Page(page.text).css_first("[name=listed]").attributes["value"]})

    stale, second = client.get(url), client.train(corpus, name="Second")
    again = confirm(stale)
    assert again.status_code == 409 and "Second" in again.text and client.get(first).ok and client.get(second).ok
    assert confirm(again).ok and not client.get(second).ok


def copy_database(source, target):
    target.mkdir(exist_ok=True)
    for path in target.glob("nextword.db*"):
        path.unlink()
    for path in source.glob("nextword.db*"):
        shutil.copy(path, target)


def test_starting_on_an_older_database_sets_newer_blobs_aside_and_they_return(tmp_path):
    with Server(tmp_path) as server:
        client = server.client()
        corpus = client.ready(client.add(A))
    copy_database(server.data, tmp_path / "older")
    with server:
        model = client.ready(client.train(client.ready(client.accepted(f"{corpus}/read", json={"tokens": "char"}))))
    copy_database(server.data, tmp_path / "newer")
    copy_database(tmp_path / "older", server.data)
    for path in server.data.glob("blobs/*/*"):
        os.utime(path, (0, 0))
    with server:
        until(lambda: "2 stored files, so they are set aside for 30 days" in server.log.read_text())
    copy_database(tmp_path / "newer", server.data)
    with server:
        assert client.ask(model, "complete", "i lo")["suggestions"][0]["word"] == "love"
        until(lambda: not list(server.data.glob("aside/*/*")))
        assert client.get(corpus).json()["preview"][0][:3] == ["i", "▁", "l"]


def test_a_public_backup_opened_in_personal_mode_loses_no_workspace(tmp_path):
    with Server(tmp_path, public=1, web_processes=1) as server:
        visitor = server.client()
        visitor.ready(visitor.add(A))
    with closing(sqlite3.connect(server.data / "nextword.db")) as database:
        with database:
            database.execute("UPDATE workspaces SET seen = 1")
        [blobs] = server.data.glob("blobs/*")
        litter = [server.data / "scratch/abandoned", blobs / "gone.samples"]
        litter[0].mkdir()
        litter[1].touch()
        for path in litter:
            os.utime(path, (0, 0))
        with Server(tmp_path):  # a round of tidying that would expire workspaces also takes these
            until(lambda: not any(path.exists() for path in litter))
        assert database.execute("SELECT count(*) FROM items").fetchone() == (1,)
        with server:
            until(lambda: database.execute("SELECT count(*) FROM items").fetchone() == (0,))
