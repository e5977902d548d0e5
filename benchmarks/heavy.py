"""A public host while one visitor does everything costly that the limits allow."""

import socket
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import requests

from benchmarks.corpora import ten_million, text_of
from benchmarks.harness import run_parts, seconds, show
from benchmarks.serving import fresh_server, type_for
from nextword.models.transformer import source
from tests.running import Client, Server, until

_SECONDS, _TYPISTS = 45, 20


class Visitor:
    """One workspace, on the typists' own address. Each of its habits goes on until it is stopped."""

    def __init__(self, server: Server, data: Path) -> None:
        self.server, self.key, self.stopping = server, server.client().key, threading.Event()
        self.statuses: Counter[tuple[str, int]] = Counter()
        client, lines = self.client(), ten_million(data).read_text().splitlines()
        self.text = text_of(data / "books/emma.txt")[:50_000]
        words = sorted({word for line in lines for word in line.split()})
        many, long = client.add("\n".join(words), tokens="space"), client.add("\n".join(lines[:40_000]), tokens="space")
        self.wide = client.ready(
            client.train(client.add(self.text), kind="nnlm", architecture="tuned", hidden=10_000, epochs=1)
        )
        self.deep = client.ready(client.train(long, order=9))
        self.large = [client.ready(client.train(many, order=1, seed=seed)) for seed in range(12)]
        sizes = (client.item(model) for model in (self.large[0], self.deep))
        print(
            "The visitor's models:",
            *(f"{each['vocabulary_size']:,} words in {each['bytes'] // 10**6} MB;" for each in sizes),
        )

    def client(self) -> Client:
        return Client(self.server.url, self.key)

    def upload_slowly(self) -> int:
        head = (
            f"POST /api/corpora HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {self.key}\r\nContent-Length: 9999999\r\n"
        )
        with socket.create_connection(("127.0.0.1", self.server.port)) as connection, suppress(OSError):
            connection.sendall(f"{head}Content-Type: multipart/form-data; boundary=b\r\n\r\n".encode())
            while not self.stopping.wait(1):
                connection.sendall(b"a" * 1_000)
        return 0

    def habits(self) -> list[tuple[str, int, Callable[[Client, int], int]]]:
        """A name, how many go at once, and one request, which gives its status."""

        def asking(model: Callable[[int], str], query: str, **body: Any) -> Callable[[Client, int], int]:
            return lambda client, at: client.post(f"{model(at)}/{query}", json=body).status_code

        return [
            ("uploads at 1 kB a second", 100, lambda *_: self.upload_slowly()),
            ("scores on hidden=10000", 1, asking(lambda _: self.wide, "score", text=self.text)),
            ("complete with k=0", 20, asking(lambda _: self.large[0], "complete", k=0)),
            ("exports of order 9", 5, lambda client, _: client.get(f"{self.deep}/export.arpa").status_code),
            ("opening 12 large models", 1, asking(lambda at: self.large[at % 12], "complete", text="ab")),
        ]

    def start(self) -> list[threading.Thread]:
        def repeat(name: str, request: Callable[[Client, int], int]) -> None:
            client, at = self.client(), 0
            while not self.stopping.is_set():
                with suppress(requests.RequestException):
                    self.statuses[name, status := request(client, at := at + 1)] += 1
                    self.stopping.wait(0.05 if status == 200 else 2)

        habits = self.habits()[::-1]  # the cheapest first, while there is allowance left
        threads = [
            threading.Thread(target=repeat, args=[name, act], daemon=True)
            for name, times, act in habits
            for _ in range(times)
        ]
        for thread in threads:
            thread.start()
        return threads


def one_visitor(data: Path) -> None:
    prose, novel = " ".join(text_of(data / "books/emma.txt").split()), (data / "books/dracula.txt").read_bytes()
    # The visitor may ask as often as it likes, so that only the limits on work and on requests in flight hold it.
    settings = {"public": 1, "builtins": "ngram", "pretrained": source.DEFAULT, "requests_per_minute": 10**6}
    with fresh_server(**settings) as server, ThreadPoolExecutor(_TYPISTS + 1) as pool:
        other, model = server.client(), "/api/models/english-general"
        until(lambda: other.item(model).get("options", {}).get("base") == "best", 300, 1)
        visitor, keys = Visitor(server, data), [server.client().key for _ in range(_TYPISTS)]

        def small_job() -> None:
            corpus = other.add(novel)
            other.ready(other.train(corpus, order=5))
            other.delete(f"{corpus}?models=delete")

        def measured(seed: int, heavy: bool) -> tuple[Any, ...]:
            typing = [*keys, visitor.key] if heavy else keys
            typists = [
                pool.submit(type_for, server, key, model, prose, seed + at, _SECONDS) for at, key in enumerate(typing)
            ]
            jobs, peak, webs, began = [], 0, server.family("web.server"), time.monotonic()
            if heavy:
                visitor.start()
            while not typists[0].done():
                time.sleep(0.2)
                peak = max(peak, *(each.memory_info().rss for each in webs))
                if time.monotonic() - began > 2 + 10 * len(jobs):
                    jobs.append(seconds(small_job))
            times = [each for typist in typists[:_TYPISTS] for each in typist.result()]  # raises on any error
            return (
                len(times),
                median(times) * 1000,
                quantiles(times, n=20)[-1] * 1000,
                median(jobs),
                max(jobs),
                peak // 10**6,
            )

        quiet, heavy = measured(0, False), measured(100, True)
        visitor.stopping.set()
    head = ["load", "requests, without error", "median, ms", "95th percentile, ms", "a small job, median s", "at most"]
    ratios = [f"{after / before:.2f}" for before, after in zip(quiet[1:5], heavy[1:5], strict=True)]
    rows = [("quiet", *quiet), ("heavy", *heavy), ("ratio", "", *ratios, "")]
    show(f"{_TYPISTS} typists on the pretrained model", [*head, "largest web process, MB"], rows)
    show(
        "What the visitor got",
        ["habit", "status", "times"],
        ((*key, times) for key, times in sorted(visitor.statuses.items())),
    )


if __name__ == "__main__":
    run_parts(__doc__, one_visitor)
