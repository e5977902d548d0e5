"""Real Nextword processes on loopback, and a client for them. The benchmarks use these too."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

import psutil
import requests

NEXTWORD = str(Path(sys.executable).with_name("nextword"))
FOREIGN = ("NEXTWORD_", "DATABASE_URL", "PORT")  # the developer's own settings never reach a test


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=60, pause=0.03):
    """The first true value of `condition`. Pauses grow with the wait, since asking takes time from what is awaited."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, f"still not true after {seconds} s"
        time.sleep(pause and max(pause, min(waited / 15, 0.2)))
    return value


def settings_as_variables(settings):
    return {
        name.upper() if name == "database_url" or name.isupper() else f"NEXTWORD_{name.upper()}": str(value)
        for name, value in {"builtins": "none", "pretrained": "none", **settings}.items()
    }


class Process:
    """`nextword ARGUMENTS` in a process group of its own, with its data and its log in `folder`."""

    def __init__(self, folder, *arguments, command=(NEXTWORD,), **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.data, self.log, self.command = folder / "data", folder / "log", [*command, *arguments]
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}
        self.environment |= settings_as_variables({"data": self.data, **settings})

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, env=self.environment, cwd=self.log.parent, stdout=log, stderr=log, process_group=0
            )
        return self

    def family(self, module=""):
        """The living processes of the group, or those that run `module`."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, ProcessLookupError):
                alive = os.getpgid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE
                if alive and module in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def signal_all(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
            until(lambda: not self.family(), 10)
        finally:
            self.signal_all(signal.SIGKILL)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Server(Process):
    def __init__(self, folder, *arguments, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(folder, "serve", "--port", str(self.port), *arguments, **settings)

    def start(self):
        super().start()

        def answers():
            assert self.process.poll() is None, self.log.read_text()
            with suppress(requests.RequestException):
                return requests.get(f"{self.url}/healthz", timeout=20).ok

        until(answers)
        return self

    def stop(self):
        for client in list(Client.living):  # a server that is stopping gives idle connections two seconds
            if client.url == self.url:
                client.close()
        super().stop()

    def client(self, key=None):
        """In public mode, with a workspace of its own."""
        if not key and self.environment.get("NEXTWORD_PUBLIC"):
            key = requests.post(f"{self.url}/api/keys", timeout=20).json()["key"]
        return Client(self.url, key)


class Client(requests.Session):
    living = WeakSet()

    def __init__(self, url, key=None):
        super().__init__()
        self.living.add(self)
        self.url, self.key, self.trust_env = url, key, False
        self.headers.update({"Authorization": f"Bearer {key}"} if key else {})

    def request(self, method, url, **options):
        return super().request(method, self.url + url, **{"timeout": 120, **options})

    def accepted(self, url, **options):
        """The URL of the item that a job will make."""
        reply = self.post(url, **options)
        assert reply.status_code == 202, reply.text
        return reply.headers["Location"]

    def add(self, text, name="text.txt", **options):
        return self.accepted("/api/corpora", files={"file": (name, text)}, data=options)

    def train(self, corpus, **options):
        return self.accepted("/api/models", json={"corpus": id_of(corpus), **options})

    def item(self, url):
        with suppress(requests.ConnectionError):
            return self.get(url).json()
        return {}

    def ended(self, url, seconds=120):
        def finished():
            return (item := self.item(url)).get("state") in ("ready", "failed", "cancelled") and item

        return until(finished, seconds, 0.02)

    def ready(self, url, seconds=120):
        item = self.ended(url, seconds)
        assert item["state"] == "ready", item
        return url

    def screened(self, model):
        """What its owner is told of a shared model's screened copy, once that is ready."""
        until(lambda: self.item(model)["screening"]["state"] not in ("queued", "running"), 120)
        assert (told := self.item(model)["screening"])["state"] == "ready", told
        return told

    def ask(self, model, query, text, **options):
        reply = self.post(f"{model}/{query}", json={"text": text, **options})
        assert reply.ok, reply.text
        return reply.json()


def id_of(url):
    return url.rpartition("/")[2]


def require(condition, what):
    """CI has everything, so there a missing tool fails. Elsewhere its tests are skipped."""
    import pytest

    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}: run scripts/install-test-tools")
