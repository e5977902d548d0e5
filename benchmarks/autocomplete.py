"""Autocomplete from a few thousand words of one's own: keys saved, and the time of a keystroke."""

import json
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import nextword
from benchmarks import typists
from benchmarks.corpora import ten_million
from benchmarks.harness import in_processes, run_parts, show, side_by_side
from benchmarks.serving import Line, fresh_server
from nextword import Writing
from nextword.models.transformer import source
from nextword.system import pace
from nextword.text.scripts import is_han
from tests.plain import plain_bits
from tests.running import Server, until

ENGLISH = [("mail", 2), ("notes", 2), ("desk", 2), ("mail", 20), ("desk", 20)]  # with thousands of own words
CHINESE = [("zhdesk", 2), ("zhdesk", 20)]
_KEYS_A_SECOND = 5
_TYPISTS = 20
_LARGER = "HuggingFaceTB/SmolLM2-360M"


def _server() -> Server:
    source.fetch(source.required())
    return fresh_server(pretrained=source.required())


def asking(server: Server, model: str) -> Callable[..., Any]:
    line = Line(server)

    def ask(text: str, **options: Any) -> Any:
        line.timed(f"{model}/complete", json.dumps({"text": text, **options}).encode())
        return json.loads(line.content)

    return ask


class _Crowded(pace.Pace):
    def rivals(self) -> int:
        return 1


def _saved(data: Path, name: str, size: int, base: str, is_crowded: bool) -> tuple[Any, ...]:
    model = nextword.train(data / f"writing/{name}.{size}k.jsonl", column="text", lines="keep", base=base)
    typed = typists.writings(data / f"writing/{name}.test.jsonl")
    if is_crowded:
        pace.current.set(_Crowded())
    # Both typists read the same answers. They take turns by the message, so that the transformer reads each once.
    answer = cache(lambda draft: model.complete(draft.text, reply_to=draft.reply_to))
    typists_of = (
        lambda some: typists.with_tab(lambda draft: answer(draft).phrase, some),
        lambda some: typists.with_list(lambda draft: [each.insert.strip() for each in answer(draft).suggestions], some),
    )[: 1 if (name, size) in CHINESE else 2]
    for message in typed:
        for typist in typists_of:
            typist([message])
    (right, saved), *listed = (typist(typed) for typist in typists_of)
    return name, size, "".join(f"{100 * each:.1f}" for each in listed), f"{100 * right:.1f} / {100 * saved:.1f}"


def _savings(data: Path, cases: list[tuple[str, int]], base: str, is_crowded: bool = False) -> None:
    rows = in_processes(_saved, [(data, *case, base, is_crowded) for case in cases])
    head = ["text", "thousand own words", "with the list", "with Tab: right / saved"]
    show(f"Keys saved on `{base}`{', while others type' * is_crowded}, %", head, rows)


def words(data: Path) -> None:
    _savings(data, ENGLISH + CHINESE, "words")


def pretrained(data: Path) -> None:
    source.fetch(source.DEFAULT)
    _savings(data, ENGLISH, "pretrained")


def larger(data: Path) -> None:
    os.environ[source.SETTING] = _LARGER
    source.fetch(_LARGER)
    _savings(data, ENGLISH[:3], "pretrained")


def crowded(data: Path) -> None:
    """With the shallow search that a key gets while others are being answered."""
    source.fetch(source.DEFAULT)
    _savings(data, ENGLISH[:3], "pretrained", is_crowded=True)


def exactness(data: Path) -> None:
    folder, model = source.fetch(source.DEFAULT), nextword.train(base="pretrained")

    def row(name: str) -> tuple[Any, ...]:
        """Each message as its words of letters, so that both sides have the same tokens."""
        gaps, rare = [], []
        for text in typists.messages(data / f"writing/{name}.test.jsonl"):
            words = re.findall("[A-Za-z]+", text)[:300]
            tokens = model.score(" ".join(words)).sentences[0].tokens[:-1]
            gaps += np.abs([token.bits for token in tokens] - plain_bits(folder, words)).tolist()
            rare += [not token.known for token in tokens]
        return name, len(gaps), np.mean(gaps), np.mean(np.compress(rare, gaps)), max(gaps)

    head = ["text", "words", "mean difference, bits", "for words in no list", "largest"]
    show("The bare base beside plain `transformers`", head, map(row, ("mail", "notes")))


def chinese(data: Path) -> None:
    def row(name: str, text: str) -> tuple[Any, ...]:
        own, rest = text[:15_000], text[15_000:19_000]
        model = nextword.train(own, base="words")
        tokens = [token for sentence in model.score(rest).sentences or () for token in sentence.tokens or ()]
        han, offered, at = [token for token in tokens if is_han(token.token[0])], [], 0
        for token in han:
            at = rest.index(token.token, at)
            if len(token.token) > 1:
                lists = (model.complete(rest[: at + typed]).suggestions for typed in (0, 1))
                offered.append(any(each.word == token.token for listed in lists for each in listed))
            at += len(token.token)
        return name, 100 * np.mean([not token.known for token in han]), 100 * np.mean(offered)

    treebank = (data / "ud/zh_gsdsimp-ud-dev.conllu").read_text().splitlines()
    texts = {
        "Wikipedia": "\n".join(line.removeprefix("# text = ") for line in treebank if line.startswith("# text = ")),
        "Lu Xun": nextword.read(data / "zh/luxun.txt").prose[:20_000],
    }
    head = ["text", "unknown words, %", "longer words offered by their first character, %"]
    show("15,000 characters of Chinese on `words`", head, (row(*each) for each in texts.items()))


def _typed(server: Server, model: str, draft: Writing, start: int, keys: int) -> list[tuple[float, bool]]:
    """For each key, its milliseconds and whether the transformer had no part in it."""
    ask, found, chance = asking(server, model), [], random.Random(draft.text)
    time.sleep(chance.random())
    for end in range(start, min(start + keys, len(draft.text))):
        began = time.perf_counter()
        answer = ask(draft.text[:end], k=10, reply_to=draft.reply_to)
        took = time.perf_counter() - began
        found.append((1000 * took, answer.get("degraded", False)))
        time.sleep(max(chance.uniform(0.5, 1.5) / _KEYS_A_SECOND - took, 0))
    return found


def keystroke(data: Path) -> None:
    mail = typists.writings(data / "writing/mail.20k.jsonl")
    drafts = [each for each in typists.writings(data / "writing/mail.test.jsonl") if len(each.text) > 150][:_TYPISTS]

    def row(name: str, typing: list[tuple[str, Writing, int, int]], at_once: int) -> tuple[Any, ...]:
        with ThreadPoolExecutor(at_once) as pool:
            times, degraded = np.concatenate(list(pool.map(lambda each: _typed(server, *each), typing))).T
        figures = np.percentile(times, [50, 90, 99])
        return name, len(times), *figures, 100 * degraded.mean(), process.memory_info().rss // 10**6

    def rows() -> Iterator[tuple[Any, ...]]:
        process.kill()  # so that it has read no model's examples
        until(lambda: not asking(server, bare)("a").get("degraded"))
        yield from cold_and_warm()

    def cold_and_warm() -> Iterator[tuple[Any, ...]]:
        nonlocal process
        process = server.family("webapp.worker.transformer")[0]
        yield row("the first key on a cold model", [(model, drafts[0], 30, 1) for model in models], 1)
        for model in models:
            until(lambda model=model: not asking(server, model)("a").get("degraded"), 300)
        yield row("one typist", [(models[0], draft, 0, 150) for draft in drafts[:5]], 1)
        yield row("one, after 5,000 words", [(models[0], Writing(" ".join(text for text, _ in mail)), 28_000, 300)], 1)
        yield row("20 typists, 20 models", [(*pair, 0, 150) for pair in zip(models, drafts, strict=True)], _TYPISTS)

    with _server() as server:
        client = server.client()
        bare = client.ready(client.train("", base="pretrained"), 300)
        models = []
        for first in range(_TYPISTS):  # each has its own 2,300 words or so, which fill a prompt
            own = "\n".join(json.dumps(each._asdict()) for each in mail[15 * first :][:42])
            corpus = client.add(own.encode(), "mail.jsonl")
            models.append(client.ready(client.train(corpus, base="pretrained"), 300))
        process: psutil.Process = server.family("webapp.worker.transformer")[0]
        head = ["", "keys", "median, ms", "90th percentile", "99th", "without the transformer, %", "its process, MB"]
        show("A keystroke over HTTP, on `pretrained`, at five keys a second", head, rows())


def learning(data: Path) -> None:
    def row(path: Path, base: str) -> tuple[Any, ...]:
        model = client.ready(client.train(client.add(path.read_bytes()), base=base), 900)
        ask, times = asking(server, model), []
        ask("The")
        for name in ("Quillfeather", "Marrowgate", "Tindlewick", "Ostrander", "Vexley"):
            began = time.perf_counter()
            client.post(f"{model}/learn", json={"text": f"Please send the draft to {name} before the meeting."})
            assert name in [each["word"] for each in ask(f"I asked {name[:4]}")["suggestions"]]
            times.append(1000 * (time.perf_counter() - began))
        return path.name, base, max(times)

    with _server() as server:
        client = server.client()
        paths = data / "typing/email.2k.txt", ten_million(data)
        rows = (row(path, base) for path in paths for base in ("words", "pretrained"))
        show("From `learn` to a completion that has the text", ["corpus", "base", "slowest of five, ms"], rows)


def training(data: Path) -> None:
    def row(path: Path) -> tuple[Any, ...]:
        corpus = client.ready(client.add(path.read_bytes()))
        works = (
            lambda base=base: client.ready(client.train(corpus, base=base)) and time.sleep(0.5)
            for base in ("none", "words")
        )
        plain, based = side_by_side(*works, rounds=3)
        return path.name, based - plain

    with fresh_server() as server:
        client = server.client()
        paths = [
            data / name for name in ("typing/email.2k.txt", "typing/email.20k.txt", "zh/luxun.txt", "books/dracula.txt")
        ]
        show("What `words` adds to training through the API", ["text", "seconds"], map(row, paths))


if __name__ == "__main__":
    run_parts(__doc__, words, pretrained, larger, crowded, exactness, chinese, keystroke, learning, training)
