"""A blob that is missing or cut short gives a message and a way on."""

import re

import pytest

from tests.running import Server, id_of, until
from tests.samples import english


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("damaged")) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


def harm(server, url, how, part="*"):
    blobs = list(server.data.glob(f"blobs/*/{id_of(url)}.{part}"))
    for path in blobs:
        if how == "missing":
            path.unlink()
        else:
            with path.open("r+b") as stream:  # in place, under any process that has it mapped
                stream.truncate(0 if how == "empty" else path.stat().st_size // 2)
    assert blobs


@pytest.mark.parametrize("how", ["missing", "cut short", "empty"])
def test_every_route_names_the_damage(server, how):
    client = server.client()
    corpus = client.add(english(20_000))
    model = client.ready(client.train(corpus))
    reports = [
        client.accepted(f"{model}/reports", data={"text": "We go.", "measure": each})
        for each in ("score", "rows", "evaluate")
    ]
    reports.append(client.accepted(f"{corpus}/sweeps", json={"over": "delta"}))
    asked = [("GET", f"{url}/result.json", {}) for url in reports]
    asked += [("GET", url[4:], {}) for url in (corpus, model, *reports)]
    asked += [("GET", f"{model}/export.{suffix}", {}) for suffix in ("nextword", "arpa")]
    asked += [
        ("POST", url, {"json": {"text": "we"}}) for url in (f"{model}/complete", f"{model}/score", f"{corpus}/search")
    ]
    for url in reports:
        client.ready(url)
    assert all(client.request(method, url, **body).ok for method, url, body in asked)
    processes = {each.pid for each in server.family("web.server")}
    for url in (corpus, model, *reports):
        harm(server, url, how)
    asked += [("POST", f"{corpus}/read", {"json": {}}), ("POST", f"{corpus}/text", {"data": {"text": "More."}})]
    for method, url, body in asked:
        reply = client.request(method, url, **body)
        assert reply.status_code == 422 and re.search("damaged|missing from storage", reply.text), url
        assert url.startswith("/api") or "/delete" in reply.text
    home = client.get(f"/?model={id_of(model)}")
    assert home.ok and 'id="model"' in home.text and re.search("damaged|missing from storage", home.text)
    assert client.ended(client.train(corpus))["error"]["code"] == "damaged_file"
    assert processes == {each.pid for each in server.family("web.server")}
    assert client.delete(f"{corpus}?models=delete").ok


def test_what_was_made_from_something_whole_is_made_again_from_its_page(server):
    client = server.client()
    corpus = client.ready(client.add(english(5_000)))
    harm(server, corpus, "cut short", "result*")
    assert f'action="{corpus[4:]}/read"' in client.get(corpus[4:]).text
    client.post(f"{corpus[4:]}/read")
    model = client.ready(client.train(corpus))
    harm(server, model, "missing")
    assert f'action="{model[4:]}/train"' in client.get(model[4:]).text
    client.post(f"{model[4:]}/train")
    assert client.ask(client.ready(model), "predict", "We")["predictions"]


def test_a_built_in_model_is_made_again_by_itself(personal):
    client = personal.client()
    harm(personal, model := client.ready("/api/models/english-general"), "cut short")
    assert "is being made again" in client.get("/").text
    until(lambda: client.post(f"{model}/predict", json={}).ok)
