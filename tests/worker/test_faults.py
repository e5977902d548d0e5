"""Real processes, really killed."""

import os
import random
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from tests.running import NEXTWORD, Process, Server, id_of, require, until
from tests.samples import A, english, random_text

LARGE = 3_000_000  # characters: enough to be caught in the middle of reading or saving


def busy(server):
    """The job processes that have a job: all but the newest, which is the spare."""
    return sorted(server.family("worker.job"), key=lambda process: (process.create_time(), process.pid))[:-1]


def rows(server, query):
    with closing(sqlite3.connect(server.data / "nextword.db", timeout=30)) as database:
        return database.execute(query).fetchall()


def leftovers(server, client, root=None):
    """Files that no item accounts for."""
    root = root or server.data
    items = [item for section in ("corpora", "models") for item in client.get(f"/api/{section}").json()["items"]]
    with suppress(FileNotFoundError):
        surplus = sum(path.stat().st_size for path in root.glob("blobs/*/*")) - sum(item["bytes"] for item in items)
        return surplus or list(root.glob("scratch/*"))
    return True


@pytest.mark.parametrize("victim", ["job", "worker", "server"])
def test_kill_9_during_reading_training_and_saving(victim, tmp_path):
    with Server(tmp_path) as server:
        client = server.client()
        large, small = client.ready(client.add(english(LARGE))), client.ready(client.add(english()))
        until(lambda: not busy(server))
        frozen = []

        def freeze_when(condition):
            [process] = until(lambda: set(busy(server)) - set(frozen), pause=0.001)
            until(condition, pause=0.001)
            process.suspend()
            frozen.append(process)

        training = client.train(small, kind="nnlm", seconds=2)
        freeze_when(lambda: client.item(training).get("progress", {}).get("stage") == "Training the network")
        saving = client.train(large, order=9)
        freeze_when(
            lambda: any(name.endswith(".partial") for _, _, names in os.walk(server.data / "scratch") for name in names)
        )
        reading = client.add(english(LARGE))
        freeze_when(lambda: client.item(reading)["state"] == "running")
        assert [client.item(url)["state"] for url in (training, saving, reading)] == ["running"] * 3
        assert client.post(f"{saving}/predict", json={}).status_code == 409

        if victim == "server":
            server.signal_all(signal.SIGKILL)
            server.process.wait()
            server.start()
        else:
            for process in frozen if victim == "job" else server.family("worker.consumer"):
                process.kill()
            server.signal_all(signal.SIGCONT)
        until(lambda: rows(server, "SELECT count(*) FROM items WHERE crashes = 1") == [(3,)], 30)
        for url in (training, saving, reading):
            client.ready(url)
        assert all(client.ask(model, "predict", "We")["predictions"] for model in (training, saving))
        assert not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in frozen)
        until(lambda: not leftovers(server, client), 30, 0.5)


def test_a_job_that_is_killed_twice_fails_with_that_cause(tmp_path):
    with Server(tmp_path) as server:
        client = server.client()
        model = client.train(client.ready(client.add(english())), kind="nnlm", epochs=10_000)
        for _ in range(2):
            until(lambda: client.item(model).get("progress"))
            busy(server)[-1].kill()
            until(lambda: not client.item(model).get("progress"), pause=0.001)
        assert client.ended(model)["error"]["code"] == "crashed"


def test_killing_only_the_supervisor_leaves_no_process(tmp_path):
    with Server(tmp_path) as server:
        client = server.client()
        model = client.train(client.add(english()), kind="nnlm", epochs=10_000)
        until(lambda: client.item(model)["state"] == "running")
        assert len(server.family()) >= 5
        server.process.kill()
        until(lambda: not server.family(), 20)


def test_sigterm_in_a_deploy_is_not_held_against_a_job(tmp_path):
    with Server(tmp_path) as server:
        client = server.client()
        model = client.train(client.add(english()), kind="nnlm", seconds=2)
        for _ in range(2):
            until(lambda: client.item(model).get("progress"))
            server.signal_all(signal.SIGTERM)
            assert server.process.wait(20) == 0
            until(lambda: not server.family(), 5)
            server.start()
        client.ready(model)


@pytest.mark.parametrize(
    ("setting", "code"),
    [({"job_memory_mb": 150}, "out_of_memory"), ({"job_seconds": 4, "training_seconds": 1}, "timeout")],
)
def test_a_job_past_a_cap_fails_with_that_cause(setting, code, tmp_path):
    with Server(tmp_path, **setting) as server:
        client = server.client()
        corpus = client.ready(client.add(A))
        failure = client.ended(client.train(corpus, kind="nnlm", epochs=10**6))
        assert failure["error"]["code"] == code
        client.ready(client.train(corpus))


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    """The data folder is a 14 MB file system that only the server's processes see."""
    refused = subprocess.run("unshare -rm mount -t tmpfs small /tmp", shell=True, capture_output=True).returncode
    require(not refused, "Linux's user namespaces")
    (tmp_path / "data").mkdir()
    mount = 'mount -t tmpfs -o size=14m small "$NEXTWORD_DATA" && exec "$0" "$@"'
    with Server(tmp_path, command=["unshare", "-rm", "sh", "-c", mount, NEXTWORD]) as server:
        client, inside = server.client(), Path(f"/proc/{server.process.pid}/root{server.data}")
        corpus = client.ready(client.add(english(1_500_000)))
        kept, spare = client.ready(client.train(corpus, order=1)), [client.ready(client.add(A)) for _ in range(2)]
        assert client.ended(client.train(corpus, order=9))["error"]["code"] == "disk_full"
        with suppress(OSError):
            (inside / "filler").write_bytes(bytes(14 << 20))
        refused = client.post("/api/corpora", files={"file": ("a.txt", english())})
        assert (refused.status_code, refused.json()["error"]["code"]) == (507, "disk_full")
        assert client.ask(kept, "predict", "")["predictions"]
        for doomed in spare:  # each frees next to nothing, and the disk is filled again
            with suppress(OSError), (inside / "filler").open("ab") as filler:
                filler.write(bytes(14 << 20))
            assert client.delete(doomed).status_code == 204
        (inside / "filler").unlink()
        client.ready(client.train(corpus, order=2))
        until(lambda: not leftovers(server, client, inside), 30, 0.5)


@pytest.mark.parametrize("kind", ["application/x-www-form-urlencoded", "multipart/form-data; boundary=b"])
def test_an_upload_that_stalls_or_is_cut_short_keeps_nothing_and_blocks_nobody(kind, tmp_path):
    body = (
        b"text=i+like+dog"
        if "urlencoded" in kind
        else b'--b\r\nContent-Disposition: form-data; name="text"\r\n\r\ni like'
    )
    head = f"POST /api/corpora HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: 9999\r\n\r\n"
    with Server(tmp_path, stall_seconds=2) as server:
        connections = [socket.create_connection(("127.0.0.1", server.port), 20) for _ in range(6)]
        for connection in connections[:5]:
            connection.sendall(head.encode() + body)
        connections[5].sendall(head[:30].encode())
        connections[0].shutdown(socket.SHUT_WR)
        assert server.client().get("/healthz", timeout=1.9).ok
        for connection in connections:
            with connection, suppress(ConnectionResetError):
                assert connection.recv(12) in (b"", b"HTTP/1.1 400")
        assert server.client().get("/api/corpora").json() == {"items": []}
        assert "i like" not in server.log.read_text()


def test_100_jobs_on_two_workers_under_random_kills(tmp_path):
    chance = random.Random(0)
    with Server(tmp_path) as server, Process(tmp_path / "second", "worker", data=server.data) as second:
        with closing(sqlite3.connect(server.data / "nextword.db", timeout=30)) as database:
            database.executescript(
                "CREATE TABLE endings (id); CREATE TRIGGER ended AFTER UPDATE OF state ON items "
                "WHEN new.state IN ('ready', 'failed') BEGIN INSERT INTO endings VALUES (new.id); END"
            )
        client = server.client()
        corpus = client.ready(client.add(random_text(0, 2000, 300)))
        jobs = [client.train(corpus, order=chance.randint(1, 5)) for _ in range(100)]
        for _ in range(12):
            time.sleep(chance.uniform(0.2, 1))
            victims = server.family("worker.consumer") if chance.random() < 0.3 else busy(server) + busy(second)
            with suppress(psutil.NoSuchProcess, IndexError):
                chance.choice(victims).kill()
        ended = [client.ended(job) for job in jobs]
        assert all(item["state"] == "ready" or item["error"]["code"] == "crashed" for item in ended)
        assert all(
            client.ask(job, "predict", "w0")["predictions"]
            for job, item in zip(jobs, ended, strict=True)
            if item["state"] == "ready"
        )
        assert sorted(rows(server, "SELECT id FROM endings")) == sorted((id_of(url),) for url in (corpus, *jobs))
        assert rows(server, "SELECT id FROM items WHERE crashes")
        until(lambda: not leftovers(server, client), 30, 0.5)


def test_a_job_goes_on_after_the_whole_machine_has_slept(tmp_path):
    with Server(tmp_path) as server, Process(tmp_path / "second", "worker", data=server.data) as second:
        client = server.client()
        model = client.train(client.add(english()), kind="nnlm", epochs=10_000)
        until(lambda: client.item(model).get("progress") and second.family("worker.job"))
        for number, seconds in ((signal.SIGSTOP, 8), (signal.SIGCONT, 5)):
            second.signal_all(number)
            server.signal_all(number)
            time.sleep(seconds)
        assert rows(server, "SELECT state, attempt FROM items WHERE kind = 'model'") == [("running", 1)]
