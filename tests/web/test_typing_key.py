import io
import json
import sqlite3
import time
import zipfile
from contextlib import closing

import pytest

from tests.running import Client, id_of

TEXT = "The door code is quokka. We meet at the harbour on Fridays.\n"


def keyed(server):
    owner = server.client()
    corpus = owner.add(TEXT)
    model = owner.ready(owner.train(corpus, base="words"))
    return owner, corpus, model, "/api/models/" + owner.patch(model, json={"typing": True}).json()["typing_key"]


def test_it_completes_unscreened_and_learns_until_it_is_revoked(public):
    owner, corpus, model, key = keyed(public)
    holder = Client(public.url)
    assert holder.ask(key, "complete", "The door code is ") == owner.ask(model, "complete", "The door code is ")
    assert holder.ask(key, "complete", "The door code is q")["suggestions"][0]["word"] == "quokka"
    learned = holder.ask(key, "learn", "Ottoline has the van.")
    assert owner.get(f"{corpus}/texts").json()["items"][0]["id"] == learned["id"]
    assert holder.ask(key, "complete", "Ottol")["suggestions"][0]["word"] == "Ottoline"

    link = "/api/models/" + owner.patch(model, json={"link": True, "exact": True}).json()["share_key"]
    assert holder.post(f"{link}/learn", json={"text": "A guest."}).status_code == 404
    assert owner.patch(model, json={"typing": True}).json()["typing_key"] == id_of(key)
    assert owner.patch(model, json={"typing": False}).json()["typing_key"] is None
    assert owner.patch(model, json={"typing": True}).json()["typing_key"] != id_of(key)
    assert {holder.post(f"{key}/{query}", json={"text": "a"}).status_code for query in ("complete", "learn")} == {404}


def test_typing_with_it_keeps_the_workspace_from_expiring(public):
    _, _, model, key = keyed(public)
    own = "id = (SELECT workspace FROM items WHERE id = ?)"
    with closing(sqlite3.connect(public.data / "nextword.db", timeout=30, isolation_level=None)) as database:
        database.execute(f"UPDATE workspaces SET seen = seen - 86400 WHERE {own}", [id_of(model)])
        Client(public.url).ask(key, "complete", "We")
        assert (
            database.execute(f"SELECT seen FROM workspaces WHERE {own}", [id_of(model)]).fetchone()[0]
            > time.time() - 600
        )


@pytest.mark.parametrize("site", ["cross-site", "none", "same-origin"])
def test_in_personal_mode_an_extension_gets_what_its_key_gives_and_nothing_else(personal, site):
    owner, _, model, key = keyed(personal)
    headers = {"Origin": "chrome-extension://abcdefgh", "Sec-Fetch-Site": site}

    def status(url, **more):
        return owner.post(url, json={"text": "We"}, headers=headers | more).status_code

    assert status(f"{key}/complete") == status(f"{key}/learn") == 200
    assert {status(f"{model}/complete"), status(f"{model}/learn"), status(f"{key}/score")} == {403}
    assert {status(f"{key}/complete", Host="evil.example"), status(f"{key}/complete", Via="1.1 proxy")} == {403}
    assert "Access-Control-Allow-Origin" not in owner.options(f"{model}/learn").headers


def test_the_archive_has_a_manifest_on_top_and_the_client_that_pages_get(personal):
    client = personal.client()
    archive = zipfile.ZipFile(io.BytesIO(client.get("/extension.zip").content))
    manifest = json.loads(archive.read("manifest.json"))
    assert manifest["manifest_version"] == 3 and not manifest.keys() & {"host_permissions", "content_scripts"}
    assert archive.read("client/session.js") == client.get("/static/client/session.js").content
    english, chinese = (json.loads(archive.read(f"_locales/{name}/messages.json")) for name in ("en", "zh_CN"))
    assert english.keys() == chinese.keys()
