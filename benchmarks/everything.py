"""Every feature, through each interface, on a small input and one ten times as large, in English and Chinese."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pypinyin import lazy_pinyin

from benchmarks.corpora import text_of
from benchmarks.harness import NEXTWORD, WORK, process, run_parts, seconds, show, side_by_side
from benchmarks.serving import fresh_server
from nextword.text.scripts import is_han
from tests import documents
from tests.running import Client, id_of

Timings = dict[tuple[str, str], tuple[float, int | None]]  # (feature, interface) → seconds, peak MB


def _task(other: Path) -> tuple[str, str]:
    """Its name, and its input: a twentieth of the text, in pinyin if it is Chinese."""
    text = other.read_text()
    text = text[: len(text) // 20].strip("- \n")
    if sum(map(is_han, text)) > len(text) / 2:
        return "pinyin", "".join(lazy_pinyin(text))
    return "correct", text


def _command_line(text: Path, other: Path, prompt: str) -> Iterator[tuple[str, list[Any]]]:
    model, arpa = WORK / "every.nextword", WORK / "every.arpa"
    yield "read", ["tokenize", text]
    for kind in ("nnlm", "mix"):
        yield f"train {kind}, one pass", ["train", text, "--kind", kind, "--epochs=1", "-o", model]
    yield "score, mix", ["score", model, other]
    yield "train on words", ["train", text, "--base=words", "-o", model]
    yield "complete, on words", ["complete", model, prompt]
    task, typed = _task(other)
    yield f"{task}, on words", [task, model, typed]
    yield "train ngram", ["train", text, "-o", model]
    yield "rows", ["score", model, other, "--rows", "--json"]
    for query in ("predict", "complete", "generate", "explain"):
        yield query, [query, model, prompt]
    for query in ("score", "evaluate"):
        yield query, [query, model, other]
    yield "export", ["export", model, "-o", arpa]
    yield "import", ["export", arpa, "-o", WORK / "imported.nextword"]


def _python(text: Path, other: Path, prompt: str) -> Iterator[tuple[str, str]]:
    """Whole scripts, on the model that the commands made last."""
    corpus, held, model = (f"Path({str(path)!r})" for path in (text, other, WORK / "every.nextword"))
    yield "read", f"nextword.read({corpus}).tokenised()"
    yield "train ngram", f"nextword.train({corpus})"
    yield "train on words", f"nextword.train({corpus}, base='words')"
    for query in ("predict", "complete", "generate", "explain"):
        yield query, f"print(nextword.load({model}).{query}({prompt!r}))"
    for query in ("score", "evaluate"):
        yield query, f"print(nextword.load({model}).{query}({held}).to_json())"
    task, typed = _task(other)
    yield task, f"print(nextword.load({model}).{task}({typed!r}).text)"
    yield "rows", f"for row in nextword.load({model}).score_rows({held}): print(row.to_json())"


def _served(client: Client, text: Path, other: Path, prompt: str) -> Iterator[tuple[str, str, float]]:
    made: list[str] = []

    def job(start: Callable[[], str]) -> float:
        return seconds(lambda: made.append(client.ready(start(), 900)))

    def request(method: str, url: str, **options: Any) -> float:
        return side_by_side(lambda: client.request(method, url, **options).raise_for_status(), rounds=3)[0]

    yield "read", "API", job(lambda: client.add(text.read_bytes()))
    corpus = made[-1]
    for kind in ("nnlm", "mix"):
        yield f"train {kind}, one pass", "API", job(partial(client.train, corpus, kind=kind, epochs=1))
    yield "train on words", "API", job(lambda: client.train(corpus, base="words"))
    yield "train ngram", "API", job(lambda: client.train(corpus))
    mix, _on_words, model = made[-3:]
    for query in ("predict", "complete", "generate", "explain"):
        yield (
            query,
            "API",
            request("POST", f"{model}/{query}", json={"text": prompt, **({"seed": 1} if query == "generate" else {})}),
        )
    for query in ("score", "evaluate"):
        yield query, "API", request("POST", f"{model}/{query}", json={"text": other.read_text()})
    task, typed = _task(other)
    yield task, "API", request("POST", f"{model}/{task}", json={"text": typed})
    yield "rows", "API", request("POST", f"{model}/score", json={"texts": other.read_text().splitlines()})
    yield "export", "API", request("GET", f"{model}/export.arpa")
    yield (
        "import",
        "API",
        job(lambda: client.accepted("/api/imports", files={"file": (WORK / "every.arpa").read_bytes()})),
    )
    yield "sweep", "API", job(lambda: client.accepted(f"{corpus}/sweeps", json={}))
    yield (
        "score as a report",
        "API",
        job(lambda: client.accepted(f"{model}/reports", files={"file": other.read_bytes()})),
    )
    pages = {"corpus": corpus, "model": model, "mixture": mix, "sweep": made[-2], "scores": made[-1]}
    pages |= {
        name: f"/{name}"
        for name in ("corpora", "models", "models/new", "reports", "compare", "lessons/smoothing", "workspace", "docs")
    }
    for name, url in {**pages, "playground": f"/?model={id_of(model)}"}.items():
        yield name, "page", request("GET", url.removeprefix("/api"))
    form = {"text": prompt}
    yield "side panel", "page", request("POST", "/panel", data={**form, "model": id_of(model)})
    yield "explain", "page", request("POST", f"{model[4:]}/explain", data=form)
    yield "search", "page", request("POST", f"{corpus[4:]}/search", data=form)
    yield "comparison", "page", request("POST", "/compare", data={**form, "model": [id_of(model), id_of(mix)]})

    def lesson(name: str) -> str:
        reply = client.post(f"/lessons/{name}", data={"corpus": id_of(corpus)}, allow_redirects=False)
        return "/api" + reply.headers["Location"]

    for name in ("smoothing", "generation", "errors"):
        yield f"lesson on {name}", "page", job(partial(lesson, name))


def _measure(client: Client, whole: str, share: int, prompt: str) -> Timings:
    text, other, cut = WORK / "every.txt", WORK / "other.txt", len(whole) * 9 // 10
    text.write_text(whole[: cut // share])
    other.write_text(whole[cut : cut + cut // 10 // share])
    timings: Timings = {
        (name, "command"): process(NEXTWORD, *words) for name, words in _command_line(text, other, prompt)
    }
    for name, script in _python(text, other, prompt):
        timings[name, "Python"] = process(sys.executable, "-c", f"from pathlib import Path\nimport nextword\n{script}")
    return timings | {(name, way): (time, None) for name, way, time in _served(client, text, other, prompt)}


def features(data: Path) -> None:
    """The floor of a command or a script is importing numpy; that of a request is /healthz."""
    english = "\n".join(
        text_of(data / f"books/{name}.txt") for name in ("huckleberry-finn", "tale-of-two-cities", "great-expectations")
    )
    with fresh_server() as server:
        client, rows = server.client(), []
        command, request = side_by_side(
            lambda: process(sys.executable, "-c", "import numpy"), lambda: client.get("/healthz")
        )
        for language, whole, prompt in (
            ("en", english, "I don’t kn"),
            ("zh", text_of(data / "zh/luxun.txt"), "我以为中国"),
        ):
            small, large = (_measure(client, whole, share, prompt) for share in (10, 1))
            for (name, way), (time, memory) in large.items():
                before, less = small[name, way]
                floor = command if way in ("command", "Python") else request
                rows.append(
                    (
                        name,
                        way,
                        language,
                        before,
                        time,
                        time / floor,
                        time / before,
                        memory / less if memory and less else "",
                    )
                )
    head = [
        "feature",
        "interface",
        "language",
        "small, s",
        "large, s",
        "÷ floor",
        "× the time",
        "× the memory",
    ]
    show("Furthest from its floor first", head, sorted(rows, key=lambda row: -row[5]))


def formats(data: Path) -> None:
    paragraphs = [line.strip() for line in text_of(data / "books/war-and-peace.txt").split("\n") if line.strip()]
    plain = [line.encode("ascii", "ignore").decode() for line in paragraphs]
    writers: dict[str, Callable[[list[str]], bytes]] = {
        **documents.WRITERS,
        "one line.txt": lambda lines: " ".join(lines).encode(),
        "no spaces.txt": lambda lines: re.sub(r"\W", "", "".join(lines)).encode(),
        "punctuation.txt": lambda lines: b"Well " + b".!?-'" * (sum(map(len, lines)) // 5) + b" then",
    }

    def row(name: str) -> tuple[Any, ...]:
        usages = []
        for lines in (plain[: len(plain) // 10], plain):
            (path := WORK / name).write_bytes(writers[name](lines))
            usages.append(process(NEXTWORD, "tokenize", path))
        return (
            name,
            usages[0].seconds,
            usages[1].seconds,
            *(large / small for small, large in zip(*usages, strict=True)),
        )

    head = ["file", "a tenth, s", "whole, s", "× the time", "× the memory"]
    show("Reading War and Peace, and a tenth of it", head, map(row, writers))


if __name__ == "__main__":
    run_parts(__doc__, features, formats)
