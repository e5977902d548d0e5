"""Real processes, really killed."""

import random
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest

from tests.running import NEXTWORD, Process, Server, id_of, require, until
from tests.samples import A, english, random_text
from webapp.services.jobs import STALE_SECONDS


def busy(server):
    """The job processes that have a job: all but the oldest, which is the fork server."""
    return sorted(server.family("worker.job"), key=lambda process: (process.create_time(), process.pid))[1:]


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
def test_kill_9_during_reading_training_and_saving(victim, tmp_path, traps):
    with Server(tmp_path, **traps.settings) as server:
        client = server.client()
        corpus = client.ready(client.add(english(20_000)))
        traps.set("saving")
        saving, held = client.train(corpus, order=9), [traps.caught("saving")]
        assert list(server.data.glob("scratch/*/.result.*.partial"))
        traps.set("reading")
        reading = client.add(A)
        held.append(traps.caught("reading"))
        training = client.train(corpus, kind="nnlm", epochs=10_000)
        until(lambda: (client.item(training).get("progress") or {}).get("stage") == "Training the network")
        [trainer] = until(lambda: set(busy(server)) - set(held))
        held.append(trainer)
        assert [client.item(url)["state"] for url in (training, saving, reading)] == ["running"] * 3
        assert client.post(f"{saving}/predict", json={}).status_code == 409

        if victim == "server":
            server.signal_all(signal.SIGKILL)
            server.process.wait()
            server.start()
        else:
            for process in held if victim == "job" else server.family("worker.consumer"):
                process.kill()
        until(lambda: rows(server, "SELECT count(*) FROM items WHERE crashes = 1") == [(3,)], 30)
        until(lambda: client.post(f"{training}/finish").ok)
        for url in (training, saving, reading):
            client.ready(url)
        assert all(client.ask(model, "predict", "We")["predictions"] for model in (training, saving))
        assert not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in held)
        until(lambda: not leftovers(server, client), 30, 0.5)


def test_a_job_that_is_killed_twice_fails_with_that_cause(tmp_path, traps):
    with Server(tmp_path, **traps.settings) as server:
        client = server.client()
        corpus = client.ready(client.add(A))
        traps.set("saving")
        model, first = client.train(corpus), traps.caught("saving")
        traps.set("saving")
        first.kill()
        traps.caught("saving").kill()
        assert client.ended(model)["error"]["code"] == "crashed"


def test_killing_only_the_supervisor_leaves_no_process(tmp_path):
    with Server(tmp_path) as server:
        client = server.client()
        model = client.train(client.add(english()), kind="nnlm", epochs=10_000)
        until(lambda: client.item(model)["state"] == "running")
        assert len(server.family()) >= 5
        server.process.kill()
        until(lambda: not server.family(), 20)


def test_sigterm_in_a_deploy_is_not_held_against_a_job(tmp_path, traps):
    with Server(tmp_path, **traps.settings) as server:
        client = server.client()
        corpus = client.ready(client.add(A))
        traps.set("saving")
        model = client.train(corpus)
        for again in (True, False):
            traps.caught("saving")
            server.signal_all(signal.SIGTERM)
            assert server.process.wait(20) == 0
            until(lambda: not server.family(), 5)
            if again:
                traps.set("saving")
            server.start()
        client.ready(model)
        assert rows(server, "SELECT attempt, crashes FROM items WHERE kind = 'model'") == [(3, 0)]


@pytest.mark.parametrize(
    ("setting", "code"),
    [({"job_memory_mb": 150}, "out_of_memory"), ({"job_seconds": 4, "training_seconds": 1}, "timeout")],
)
def test_a_job_past_a_cap_fails_with_that_cause(setting, code, tmp_path, traps):
    with Server(tmp_path, **setting, **traps.settings) as server:
        client = server.client()
        corpus = client.ready(client.add(A))
        if code == "timeout":
            traps.set("starting")  # it hangs there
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


def test_an_upload_that_stalls_or_is_cut_short_keeps_nothing_and_blocks_nobody(tmp_path):
    bodies = {
        "application/x-www-form-urlencoded": "text=i+like+dog",
        "multipart/form-data; boundary=b": '--b\r\nContent-Disposition: form-data; name="text"\r\n\r\ni like',
    }

    def stalled(server, stack):
        connections = []
        for kind, body in bodies.items():
            head = f"POST /api/corpora HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: 9999"
            for sent in (head[:30], *[f"{head}\r\n\r\n{body}"] * 5):
                connections.append(stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 20)))
                connections[-1].sendall(sent.encode())
            connections[-1].shutdown(socket.SHUT_WR)
        return connections

    with Server(tmp_path, "--no-worker", stall_seconds=3600) as server, ExitStack() as stack:
        stalled(server, stack)
        assert server.client().get("/healthz", timeout=20).ok
    with Server(tmp_path, "--no-worker", stall_seconds=1) as server, ExitStack() as stack:
        for connection in stalled(server, stack):
            with suppress(ConnectionResetError):
                assert connection.recv(12) in (b"", b"HTTP/1.1 400")
        assert server.client().get("/api/corpora").json() == {"items": []}
    assert "i like" not in server.log.read_text()


def test_100_jobs_on_two_workers_under_random_kills(tmp_path, traps):
    chance = random.Random(0)
    with (
        Server(tmp_path, **traps.settings) as server,
        Process(tmp_path / "second", "worker", data=server.data, **traps.settings) as second,
    ):
        with closing(sqlite3.connect(server.data / "nextword.db", timeout=30)) as database:
            database.executescript(
                "CREATE TABLE endings (id); CREATE TRIGGER ended AFTER UPDATE OF state ON items "
                "WHEN new.state IN ('ready', 'failed') BEGIN INSERT INTO endings VALUES (new.id); END"
            )
        client = server.client()
        corpus = client.ready(client.add(random_text(0, 2000, 300)))
        traps.set("saving")
        jobs = [client.train(corpus, order=chance.randint(1, 5)) for _ in range(100)]
        traps.caught("saving").kill()  # the others may all miss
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


def test_a_job_goes_on_after_the_whole_machine_has_slept(tmp_path, traps):
    """The worker that does not have the job wakes first, and finds its heartbeat old."""
    with (
        Server(tmp_path, **traps.settings) as server,
        closing(sqlite3.connect(server.data / "nextword.db", timeout=30)) as database,
    ):
        client = server.client()
        corpus = client.ready(client.add(A))
        traps.set("saving")
        model = client.train(corpus)
        traps.caught("saving")
        database.executescript(  # a worker writes `seen` at the end of each look for jobs that need help
            "CREATE TABLE rounds (id); CREATE TRIGGER looked AFTER UPDATE OF seen ON workspaces "
            "BEGIN INSERT INTO rounds VALUES (new.id); END"
        )
        with Process(tmp_path / "second", "worker", data=server.data) as second:
            until(lambda: second.family("worker.job"))
            with database:
                database.execute("DELETE FROM rounds")  # which takes the lock, so that none falls asleep holding it
                for each in (server, second):
                    each.signal_all(signal.SIGSTOP)
                time.sleep(STALE_SECONDS + 0.5)
            woken = time.time()
            try:
                second.signal_all(signal.SIGCONT)
                until(lambda: rows(server, "SELECT id FROM rounds"))
            finally:
                server.signal_all(signal.SIGCONT)
            until(lambda: rows(server, f"SELECT id FROM items WHERE heartbeat > {woken}"))
            traps.release()
            client.ready(model)
        assert rows(server, "SELECT attempt FROM items WHERE kind = 'model'") == [(1,)]
