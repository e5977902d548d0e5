"""Jobs that find the transformer's process dead or silent."""

import signal
import time
from contextlib import contextmanager

import pytest

from tests import tiny
from tests.running import Server, until
from tests.samples import english
from tests.worker.test_faults import rows

WAITING = "Waiting for the pretrained model"
JOB_SECONDS = 30  # less than the longest wait below


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"pretrained": tiny.transformer(), "job_seconds": JOB_SECONDS}
    with Server(tmp_path_factory.mktemp("waiting"), **settings) as server:
        yield server


@pytest.fixture(scope="module")
def model(server):
    client = server.client()
    return client.ready(client.train(client.add(english(3_000)), base="pretrained"))


@contextmanager
def transformer(server, number):
    """It gets this signal, and is neither started again nor woken until the end."""
    [process] = server.family("webapp.worker.transformer")
    server.process.send_signal(signal.SIGSTOP)
    process.send_signal(number)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)
        if number == signal.SIGSTOP:
            process.resume()


def waits(client, url):
    item = client.item(url)
    assert item["state"] in ("queued", "running"), item
    return (item.get("progress") or {}).get("stage") == WAITING


def evaluation(client, model):
    return client.accepted(f"{model}/reports", data={"measure": "evaluate", "text": english()[5_000:5_500]})


def figures(client, report):
    result = client.get(f"{client.ready(report)}/result.json").json()
    return result["perplexity"], result["keystroke_savings"], result["tab"]["saved"]


def test_training_waits_for_a_dead_transformer_keeps_its_base_and_can_be_cancelled(server, model):
    client = server.client()
    corpus = client.item(model)["corpus"]
    with transformer(server, signal.SIGKILL):
        kept, cancelled = (client.train(corpus, base=base) for base in ("pretrained", "best"))
        until(lambda: waits(client, kept) and waits(client, cancelled))
        jobs = len(server.family("webapp.worker.job"))
        assert client.post(f"{cancelled}/cancel").ok
        until(lambda: len(server.family("webapp.worker.job")) < jobs)
        assert client.item(cancelled)["state"] == "cancelled"
        assert client.ask(model, "complete", "The ")["degraded"]
    assert client.item(client.ready(kept))["base"]["weights"]


def test_screening_waits_for_a_dead_transformer(server, model):
    client = server.client()
    with transformer(server, signal.SIGKILL):
        widget = client.patch(model, json={"widget": True}).json()["widget_key"]
        until(lambda: WAITING in str(rows(server, "select progress from items where state = 'running'")))
    client.screened(model)
    assert "degraded" not in client.ask(f"/api/models/{widget}", "complete", "The ")


def test_a_report_outwaits_a_requests_patience_and_its_own_time_limit_and_has_the_same_figures(server, model):
    client = server.client()
    expected = figures(client, evaluation(client, model))
    with transformer(server, signal.SIGSTOP):
        report = evaluation(client, model)
        until(lambda: waits(client, report))
        time.sleep(31)  # a request gives up after 30
        assert waits(client, report)
    assert figures(client, report) == pytest.approx(expected, rel=1e-3)


def test_a_report_goes_on_when_the_transformer_is_killed_with_its_question_unanswered(server, model):
    client = server.client()
    expected = figures(client, evaluation(client, model))
    [process] = server.family("webapp.worker.transformer")
    report = evaluation(client, model)
    until(lambda: (client.item(report).get("progress") or {}).get("stage") == "Typing the text", pause=0)
    process.suspend()
    try:
        until(lambda: waits(client, report))
    finally:
        process.kill()
    assert figures(client, report) == pytest.approx(expected, rel=1e-3)
