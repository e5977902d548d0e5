"""One visitor, inside the limits, leaves the host to the others. The timings are in benchmarks/heavy.py."""

import socket
import tracemalloc
from contextlib import ExitStack, suppress
from itertools import count
from types import SimpleNamespace

import pytest

import nextword
from nextword.system import parallel
from nextword.system.lru import LruCache
from tests.running import Server, until
from tests.samples import A, english
from webapp.services import work, workspaces
from webapp.web import connections, throttle
from webapp.web.app import create_app


def connect(server, sent):
    (connection := socket.create_connection(("127.0.0.1", server.port), 30)).sendall(sent.encode())
    return connection


def answer(connection):
    """Its status; empty if it was closed, and None if it is still open."""
    try:
        connection.setblocking(False)
        return connection.recv(12, socket.MSG_PEEK)[9:]
    except BlockingIOError:
        return None
    except ConnectionError:
        return b""


def slow_clients(server, stack):
    """A hundred that stop within the head of an upload, and a hundred within its body."""
    head = f"POST /api/corpora HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {server.client().key}\r\n"
    upload = head + "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 9999999\r\n\r\n--b\r\n"
    return [[stack.enter_context(connect(server, sent)) for _ in range(100)] for sent in (head + "X: ", upload)]


def host(folder, stall_seconds):
    return Server(
        folder, "--no-worker", public=1, web_processes=1, stall_seconds=stall_seconds, requests_per_minute=9999
    )


def test_slow_uploads_and_slow_heads_are_dropped(tmp_path):
    with host(tmp_path, stall_seconds=1) as server, ExitStack() as stack:
        heads, uploads = slow_clients(server, stack)

        def all_dropped():
            for connection in (each for each in heads + uploads if answer(each) is None):
                with suppress(OSError):
                    connection.send(b"a" * 50)
            return None not in map(answer, heads + uploads)

        until(all_dropped, 20, 0.1)
    assert "Traceback" not in server.log.read_text()


def test_slow_uploads_and_slow_heads_leave_room_for_others(tmp_path):
    with host(tmp_path, stall_seconds=3600) as server:
        with ExitStack() as stack:
            heads, uploads = slow_clients(server, stack)
            until(lambda: [answer(each) for each in uploads].count(b"429") == 97)
            assert server.client().add(A) and set(map(answer, heads)) == {None}
        with connect(server, "GET /healthz HTTP/1.1\r\n") as in_pieces:
            for piece in (b"Host: a\r\n", b"\r\nGET /healthz HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"):
                assert server.client().get("/healthz").ok  # meanwhile the server has seen the piece before
                in_pieces.sendall(piece)
            assert in_pieces.makefile("rb").read().count(b"200 OK") == 2
    assert "Traceback" not in server.log.read_text()


def test_clients_that_never_close_hold_up_nobody(tmp_path):
    """gunicorn's main loop would wait two seconds for each, one after another."""
    request = "GET /healthz HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"
    with host(tmp_path, stall_seconds=3600) as server, ExitStack() as stack:
        lingering = [stack.enter_context(connect(server, request)) for _ in range(100)]
        for connection in lingering:
            assert b"200 OK" in connection.makefile("rb").read()
        assert server.client().get("/healthz", timeout=20).ok


def test_a_connection_is_dropped_for_the_time_it_is_waited_for_and_not_for_its_age(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(connections, "time", SimpleNamespace(monotonic=lambda: clock.now))
    ours, client = socket.socketpair()

    def a_byte_in_four_seconds(milliseconds):
        clock.now += min(milliseconds / 1000, 4)
        return milliseconds >= 4000 and client.send(b"a")

    poll = SimpleNamespace(register=lambda *_: None, poll=a_byte_in_four_seconds)
    monkeypatch.setattr(connections, "select", SimpleNamespace(poll=lambda: poll, POLLIN=1))
    with client, connections.Paced(ours.detach(), patience=10) as paced:
        for _request in range(5):
            assert paced.recv(9) + paced.recv(9) == b"aa"
            clock.now += 60
        assert paced.recv(9) + paced.recv(9) == b"aa"
        with pytest.raises(ConnectionResetError):
            paced.recv(9)


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    """A public host's folder, with a visitor's key and model."""
    with Server(tmp_path_factory.mktemp("hosted"), public=1) as server:
        client = server.client()
        return server.data, {"Authorization": f"Bearer {client.key}"}, client.ready(client.train(client.add(english())))


@pytest.fixture
def visit(hosted, installed):
    data, key, model = hosted
    throttle._pacers.drop(bool)
    client = create_app(installed(data=data, public=1, results=100)).test_client()
    return lambda method, path, **given: client.open(f"{model}/{path}", method=method, headers=key, **given)


def test_an_answer_is_bounded(visit):
    answer = visit("POST", "predict", json={"k": 0}).json
    assert len(answer["predictions"]) == 100 and answer["rest"] > 0
    assert len(visit("POST", "complete", json={"k": 10**6}).json["suggestions"]) == 100


def test_work_is_charged_before_it_is_done(visit, monkeypatch):
    monkeypatch.setattr(work, "_PER_TOKEN", 0.004)
    done = []
    monkeypatch.setattr(nextword.LanguageModel, "score", lambda *_, **__: done.append(1) or {})
    statuses = [visit("POST", "score", json={"text": "a" * size}).status_code for size in (20_000, *[5_000] * 5)]
    assert statuses == [413, 200, 200, 200, 429, 429] and len(done) == 3
    assert visit("POST", "complete", json={}).status_code == 200


def test_slow_requests_count_by_their_time_without_a_cookie_too(installed, monkeypatch):
    monkeypatch.setattr(throttle, "time", SimpleNamespace(thread_time=count(step=10).__next__))
    client = create_app(installed(public=1)).test_client()
    assert [client.post("/compare").status_code for _ in range(5)] == [400] * 4 + [429]


def test_a_download_holds_its_place_and_counts_as_work_until_it_ends(visit, monkeypatch):
    first, second, third = (visit("GET", "export.arpa") for _ in range(3))
    assert [each.status_code for each in (first, second, third)] == [200, 200, 429]
    second.close()
    rests = []
    monkeypatch.setattr(
        throttle, "time", SimpleNamespace(thread_time=count(step=8).__next__, sleep=rests.append, monotonic=lambda: 0)
    )
    assert first.data.endswith(b"\\end\\\n") and rests
    first.close()
    assert not any(throttle._in_flight) and visit("POST", "complete", json={}).status_code == 429


@pytest.mark.parametrize(
    ("architecture", "sizes"),
    [
        ("tuned", {"hidden": 10_000, "embedding": 8}),
        ("bengio", {"hidden": 10_000, "embedding": 8}),
        ("lstm", {"hidden": 8, "embedding": 4_000}),
    ],
)
def test_a_wide_network_scores_a_long_text_in_little_memory(architecture, sizes):
    model = nextword.train(A, kind="mix", architecture=architecture, epochs=1, **sizes)
    tracemalloc.start()
    model.score("i like dog " * 2_000, summary=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80_000_000  # all 6,000 places at once would take 96 MB or more for each layer


def test_what_is_open_is_bounded_by_its_bytes():
    recent = LruCache(100)
    for name, size in (("a", 40), ("b", 10), ("c", 40), ("a", 40), ("d", 50)):
        recent.put(name, name, size)
    assert [recent.get(name) for name in "abcd"] == ["a", None, None, "d"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_cores_are_the_containers(tmp_path, monkeypatch, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(parallel, "_CGROUP", tmp_path)
    monkeypatch.setattr(parallel.os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert parallel.cores.__wrapped__() == expected


def test_an_address_is_the_same_whatever_port_a_proxy_adds(installed):
    home = installed(public=1)
    spellings = (
        ["192.0.2.1", "192.0.2.1:5678"],
        ["2001:db8::1", "[2001:db8::1]:443", "[2001:db8::2]"],
        ["192.0.2.2:5678"],
    )
    found = [{workspaces.address_of(home, each) for each in same} for same in spellings]
    assert list(map(len, found)) == [1, 1, 1] and len(set.union(*found)) == 3
