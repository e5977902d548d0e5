"""The running app: a keystroke, a classroom, and the whole journey from an upload to a prediction."""

import http.client
import json
import random
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlencode

from benchmarks import kenlm_peer
from benchmarks.corpora import ten_million, text_of, tokenised
from benchmarks.harness import NEXTWORD, WORK, process, run_parts, seconds, show, side_by_side
from tests.running import Client, Server, id_of, until


def fresh_server(**settings: Any) -> Server:
    shutil.rmtree(WORK / "server", ignore_errors=True)
    return Server(WORK / "server", **settings)


class Line:
    """One kept-alive connection, with as little client work as can be."""

    def __init__(self, server: Server, key: str | None = None) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    def timed(self, path: str, body: bytes | None = None, kind: str = "application/json") -> float:
        started = time.perf_counter()
        self.connection.request("POST" if body else "GET", path, body, {**self.headers, "Content-Type": kind})
        reply = self.connection.getresponse()
        self.content = reply.read()
        assert reply.status == 200, self.content
        return time.perf_counter() - started


def _body(text: str) -> bytes:
    return json.dumps({"text": text}, ensure_ascii=False).encode()


def keystroke(data: Path) -> None:
    prose = " ".join(text_of(data / "books/emma.txt").split()[1000:6200])
    with fresh_server() as server:
        client, line = server.client(), Line(server)
        novel = client.add((data / "books/war-and-peace.txt").read_bytes())
        large = client.add(ten_million(data).read_bytes())
        models = [
            (f"{name}, {kind}", client.ready(client.train(corpus, kind=kind, **budget), 900))
            for name, corpus in (("War and Peace", novel), ("10M tokens", large))
            for kind, budget in (("ngram", {}), ("mix", {"seconds": 60}))
        ]
        models.append(("War and Peace, on words", client.ready(client.train(novel, base="words"))))
        time.sleep(2)

        def rows() -> Iterator[tuple[Any, ...]]:
            for name, model in models:
                line.connection.close()
                for draft, start in (("from empty", 1), ("after 5,000 words", len(prose) - 1000)):
                    bodies = [_body(prose[:at]) for at in range(start, start + 1000)]
                    pairs = [(line.timed("/healthz"), line.timed(f"{model}/complete", body)) for body in bodies]
                    floor, key = map(median, zip(*pairs, strict=True))
                    yield name, draft, floor * 1000, key * 1000, key / floor

        show("A keystroke over HTTP", ["model", "draft", "/healthz, ms", "complete, ms", "ratio"], rows())


def type_for(server: Server, key: str, model: str, prose: str, seed: int, duration: float) -> list[float]:
    """Five keys a second. After each word the typist pauses, and the page asks for its side panel."""
    line, chance, times = Line(server, key), random.Random(seed), []
    start, began = chance.randrange(len(prose) - 5000), time.monotonic() + chance.random()
    for at in range(1, int(duration * 5)):
        time.sleep(max(began + at / 5 + chance.uniform(-0.05, 0.05) - time.monotonic(), 0))
        text = prose[start : start + at]
        times.append(line.timed(f"{model}/complete", _body(text)))
        if text[-1] == " ":
            form = urlencode({"model": id_of(model), "text": text}).encode()
            times.append(line.timed("/panel", form, "application/x-www-form-urlencoded"))
    return times


def classroom(data: Path) -> None:
    prose, novel = " ".join(text_of(data / "books/emma.txt").split()), (data / "books/war-and-peace.txt").read_bytes()
    books = b"\n".join(path.read_bytes() for path in sorted((data / "books").glob("[!d]*.txt")))
    with fresh_server(public=1, builtins="ngram") as server, ThreadPoolExecutor(60) as pool:
        teacher, uploader, keys = server.client(), server.client(), [server.client().key for _ in range(60)]
        model, corpus = teacher.ready("/api/models/sotu-trigram"), teacher.ready(teacher.add(novel))

        def row(busy: bool) -> tuple[Any, ...]:
            run = teacher.train(corpus, kind="nnlm", seconds=120) if busy else None
            typists = [pool.submit(type_for, server, key, model, prose, seed, 120) for seed, key in enumerate(keys)]
            uploads = 0
            while busy and not typists[0].done():
                uploader.delete(uploader.ready(uploader.add(books), 300))
                uploads += 1
            times = [each for typist in typists for each in typist.result()]  # raises on any error
            if run:
                teacher.ready(run)
            name = f"while an NNLM trains and {len(books) // 10**6} MB is read {uploads} times" if busy else "alone"
            return name, len(times), median(times) * 1000, quantiles(times, n=20)[-1] * 1000

        alone, busy = row(False), row(True)
    head = ["load", "requests, without error", "median, ms", "95th percentile, ms", "ratio"]
    show("60 typists for two minutes", head, [(*alone, 1.0), (*busy, busy[-1] / alone[-1])])


def journey(data: Path) -> None:
    books = [
        data / f"books/{name}.txt" for name in ("war-and-peace", "moby-dick", "great-expectations", "frankenstein")
    ]
    text = tokenised("million", *books)
    with fresh_server() as server:
        client: Client = server.client()

        def whole() -> None:
            corpus = client.accepted("/api/corpora", files=[("file", (path.name, path.read_bytes())) for path in books])
            client.ask(client.ready(client.train(corpus)), "predict", "It was ")

        def rested(work: Any) -> float:
            until(lambda: all(each.cpu_percent(0.2) < 20 for each in server.family("worker.job")))
            return seconds(work)

        runs = [(rested(whole), rested(lambda: kenlm_peer.build(text, 5))) for _ in range(5)]
    ours, peer = map(median, zip(*runs, strict=True))
    words = sum(len(text_of(path).split()) for path in books)
    head = ["words", "upload, read, train, predict, s", "KenLM’s 5-gram, s", "ratio"]
    show("Raw text to a first prediction, over HTTP", head, [(words, ours, peer, ours / peer)])

    process(NEXTWORD, "train", text, "--tokens=space", "--order=5", "-o", model := WORK / "five.nextword")
    script = f"import nextword; nextword.load({str(model)!r}).predict('it was')"
    commands = (
        [NEXTWORD, "predict", model, "it was"],
        [sys.executable, "-c", script],
        [sys.executable, "-c", "import numpy"],
    )
    *ours, floor = side_by_side(*(lambda command=command: process(*command) for command in commands), rounds=21)
    rows = zip(("nextword predict", "import nextword, load, predict"), ours, strict=True)
    head = ["way", "seconds", "÷ import numpy"]
    show("One prediction from a 5-gram of a million words", head, [(way, time, time / floor) for way, time in rows])


if __name__ == "__main__":
    run_parts(__doc__, keystroke, journey, classroom)
