import csv
import io
import json
import subprocess

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pytest import approx
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests import documents
from tests.running import NEXTWORD, Server, id_of, until
from tests.samples import A, B, english


@pytest.fixture
def client(personal):
    return personal.client()


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def test_the_main_job_survives_a_restart(tmp_path):
    with Server(tmp_path) as server:
        client = server.client()
        corpus = client.accepted("/api/corpora", data={"text": A, "name": "Pets"})
        model = client.ready(client.train(corpus, order=2))
        assert client.patch(model, json={"name": "宠物"}).json()["name"] == "宠物"
    with server:
        assert [
            item["name"] for section in ("corpora", "models") for item in client.get(f"/api/{section}").json()["items"]
        ] == ["Pets", "宠物"]
        assert client.ask(model, "predict", "i", k=1)["predictions"][0]["probability"] == approx(79 / 360)
        assert refusal(client.delete(corpus)) == (409, "has_models")
        assert client.delete(corpus + "?models=delete").status_code == 204
        assert refusal(client.get(model)) == (404, "not_found")
    assert len(server.log.read_text().splitlines()) == 2


def test_the_api_and_the_command_line_give_the_same_json(client, tmp_path):
    model = "/api/models/sotu-trigram"
    (path := tmp_path / "m").write_bytes(client.get(f"{model}/export.nextword").content)
    for query, options in (
        ("predict", {}),
        ("complete", {}),
        ("generate", {"seed": 3}),
        ("explain", {}),
        ("score", {}),
        ("evaluate", {}),
    ):
        flags, text = [f"--{name}={value}" for name, value in options.items()], "We must prot"
        command = [NEXTWORD, query, path, "-" if query in ("score", "evaluate") else text, "--json", *flags]
        assert json.loads(subprocess.run(command, input=text.encode(), capture_output=True).stdout) == client.ask(
            model, query, text, **options
        )


@pytest.mark.parametrize("suffix", ["nextword", "arpa", "arpa.gz"])
def test_a_download_imports_as_the_same_model(client, suffix):
    reply = client.get(f"/api/models/hsk-trigram/export.{suffix}")
    copy = client.ready(
        client.accepted("/api/imports", files={"file": (f"m.{suffix}", reply.content)}, data={"tokens": "word"})
    )
    assert client.ask(copy, "score", "我喜欢狗。")["log10"] == approx(
        client.ask("/api/models/hsk-trigram", "score", "我喜欢狗。")["log10"]
    )


@pytest.mark.parametrize(
    ("url", "content", "code"),
    [
        ("/api/corpora", b"", "empty_corpus"),
        ("/api/corpora", bytes(range(256)) * 9, "not_text"),
        ("/api/imports", B.replace("2=1", "2=7").encode(), "bad_arpa"),
        ("/api/imports", b'\x10\0\0\0\0\0\0\0{"__metadata__":', "damaged_file"),
    ],
    ids=range(4),
)
def test_a_bad_file_fails_with_its_name_and_cause_on_the_page_too(client, url, content, code):
    item = client.accepted(url, files={"file": ("mine.txt", content)})
    error = client.ended(item)["error"]
    assert error["code"] == code and "mine.txt" in error["message"] and "mine.txt" in client.get(item[4:]).text


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"json": {"corpus": "textbook", "order": 0}}, (400, "bad_option")),
        ({"json": {"corpus": "textbook", "oder": 2}}, (400, "bad_option")),
        ({"json": {"corpus": "none"}}, (404, "not_found")),
        ({"json": []}, (400, "bad_json")),
        ({"data": "[" * 100_000, "headers": {"Content-Type": "application/json"}}, (400, "bad_json")),
        ({"data": {"corpus": "textbook"}}, (415, "bad_type")),
    ],
    ids=range(6),
)
def test_a_bad_request_is_refused_at_once(client, options, expected):
    assert refusal(client.post("/api/models", **options)) == expected


def test_a_model_of_a_corpus_that_fails_says_why(client):
    corpus = client.add(documents.zipped({"empty.txt": ""}), "a.zip")
    reply = client.post("/api/models", json={"corpus": id_of(corpus)})
    assert "is empty" in (client.ended(reply.headers["Location"]) if reply.ok else reply.json())["error"]["message"]


def test_cancel_stop_and_keep_and_deleting_the_corpus_during_training(client, personal):
    corpus = client.ready(client.add(english()))
    cancelled, kept, deleted = (client.train(corpus, kind="nnlm", epochs=10_000) for _ in range(3))
    until(lambda: client.item(cancelled)["state"] == "running")
    assert client.item(deleted)["place"] == 2
    client.ready(client.train(corpus))  # an n-gram does not wait for them
    assert client.post(f"{cancelled}/cancel").json()["state"] == "cancelled"
    until(lambda: client.post(f"{kept}/finish").ok)
    assert client.ask(client.ready(kept), "neighbours", "we", k=2)["neighbours"][1]["similarity"] < 1
    until(lambda: client.item(deleted)["state"] == "running")
    client.delete(corpus + "?models=delete")
    assert "its corpus was deleted" in client.get(deleted).json()["error"]["message"]
    until(lambda: len(personal.family("worker.job")) == 1 and not list(personal.data.glob("scratch/*")))


def test_a_run_that_diverges_fails_with_what_to_change(client):
    model = client.train("textbook", kind="nnlm", learning_rate=1000)
    assert "Lower learning_rate" in client.ended(model)["error"]["message"]
    assert refusal(client.post(f"{model}/predict", json={})) == (409, "not_ready")


def test_a_stored_model_that_was_damaged_is_not_served(client, personal):
    model = client.ready(client.train("textbook"))
    [path] = personal.data.glob(f"blobs/*/{id_of(model)}.result*")
    path.write_bytes(path.read_bytes()[:-1] + b"\xff")
    assert refusal(client.post(f"{model}/predict", json={})) == (422, "damaged_file")
    page = client.get(model[4:]).text
    assert "is damaged" in page and "/delete" in page
    assert client.delete(model).ok


def test_reading_again_needs_no_upload_and_never_changes_a_models_corpus(client):
    corpus = client.add(documents.WRITERS["a.csv"](["One thing here.", "Another thing there."]), "a.csv", column="nope")
    assert client.ended(corpus)["error"]["code"] == "bad_column"
    assert client.ready(client.accepted(f"{corpus}/read", json={})) == corpus
    assert client.get(corpus).json()["files"][0]["column"] == "body"
    client.ready(client.train(corpus))
    other = client.ready(client.accepted(f"{corpus}/read", json={"column": "label"}))
    assert [client.get(url).json()["preview"][0] for url in (corpus, other)] == [["one", "thing", "here", "."], ["ham"]]
    assert client.post(f"{corpus}/search", json={"text": "Thing here"}).json()["matches"] == [
        {"before": "One ", "match": "thing here", "after": "."}
    ]


def test_a_report_equals_the_query_and_its_cells_stay_text(client):
    model, text = "/api/models/textbook-bigram", "=SUM(A1) dog\n\n-1 milk\n\ni like dog\n\n" + "dog " * 25_000
    report = client.ready(client.accepted(f"{model}/reports", data={"text": text}))
    assert client.get(f"{report}/result.json").json() == client.ask(model, "score", text)
    rows = list(csv.DictReader(io.StringIO(client.get(f"{report}/result.csv").content.decode("utf-8-sig"))))
    assert [row["text"] for row in rows[:3]] == ["'=SUM(A1) dog", "'-1 milk", "i like dog"]
    assert float(rows[2]["log10"]) == approx(-1.3935, abs=1e-4)


def test_a_download_that_a_report_lacks_names_those_that_it_has(client):
    report = client.ready(
        client.accepted("/api/models/textbook-bigram/reports", data={"text": A, "measure": "evaluate"})
    )
    reply = client.get(f"{report}/result.csv")
    assert reply.status_code == 404 and "only as result.json" in reply.json()["error"]["message"]


def test_requests_made_from_the_schema_get_no_5xx_and_answers_that_fit_it(tmp_path):
    """Without a worker, so that whatever is asked for is only queued."""
    with Server(tmp_path) as server:
        client = server.client()
        corpus = client.add(A)
        model = client.ready(client.train(corpus))
        real = {
            "corpus": corpus,
            "model": model,
            "report": client.ready(client.accepted(f"{model}/reports", data={"text": A})),
        }
    with Server(tmp_path, "--no-worker") as server:
        schema, answered = schemathesis.openapi.from_url(f"{server.url}/api/openapi.json"), []
        operations = sorted(
            (each.ok() for each in schema.get_all_operations()),
            key=lambda each: (each.method == "delete", "corpora" in each.path, "models" in each.path),
        )
        for operation in operations:
            modes = schemathesis.GenerationMode

            @settings(max_examples=25, phases=[Phase.generate])
            @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]))
            def check(case):
                if len(answered) % 5:
                    case.path_parameters = {name: id_of(real.get(name, "json")) for name in case.path_parameters or ()}
                    if isinstance(case.body, dict) and "corpus" in case.body:
                        case.body["corpus"] = id_of(corpus)
                answered.append(
                    case.call_and_validate(
                        checks=[not_a_server_error, response_schema_conformance], timeout=30
                    ).status_code
                )

            check()
        assert sum(status < 300 for status in answered) > 100
