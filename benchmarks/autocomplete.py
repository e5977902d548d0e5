"""Autocomplete from a few thousand words of one's own: keys saved, and the time of a keystroke."""

import json
import multiprocessing
import random
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import nextword
from benchmarks import typists
from benchmarks.harness import run_parts, seconds, show, side_by_side
from benchmarks.serving import Line, fresh_server
from nextword.models.transformer import source
from nextword.text.scripts import is_han
from tests.plain import plain_bits
from tests.running import Server, until

ENGLISH = [("mail", 2), ("notes", 2), ("desk", 2), ("mail", 20), ("desk", 20)]  # with thousands of own words
CHINESE = [("zhdesk", 2), ("zhdesk", 20)]
_KEYS_A_SECOND = 5


def _server() -> Server:
    source.fetch(source.DEFAULT)
    return fresh_server(pretrained=source.DEFAULT)


def asking(server: Server, model: str) -> Callable[..., Any]:
    line = Line(server)

    def ask(text: str, **options: Any) -> Any:
        line.timed(f"{model}/complete", json.dumps({"text": text, **options}).encode())
        return json.loads(line.content)

    return ask


def _saved(data: Path, name: str, size: int, base: str) -> tuple[Any, ...]:
    """In a process of its own, on one core."""
    import torch

    torch.set_num_threads(1)
    model = nextword.train(typists.messages(data / f"writing/{name}.{size}k.jsonl"), base=base)
    texts = typists.messages(data / f"writing/{name}.test.jsonl")
    # Both typists read the same answers, which are asked for in the order of typing.
    answers = {text[:end]: model.complete(text[:end]) for text in texts for end in range(len(text))}
    right, saved = typists.with_tab(lambda typed: answers[typed].phrase, texts)
    listed = typists.with_list(lambda typed: [each.insert.strip() for each in answers[typed].suggestions], texts)
    with_list = "" if (name, size) in CHINESE else f"{100 * listed:.1f}"
    return name, size, with_list, f"{100 * right:.1f} / {100 * saved:.1f}"


def _savings(data: Path, cases: list[tuple[str, int]], base: str) -> None:
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        started = [pool.submit(_saved, data, name, size, base) for name, size in cases]
        head = ["text", "thousand own words", "with the list", "with Tab: right / saved"]
        show(f"Keys saved on `{base}`, %", head, (each.result() for each in started))


def words(data: Path) -> None:
    _savings(data, ENGLISH + CHINESE, "words")


def pretrained(data: Path) -> None:
    source.fetch(source.DEFAULT)
    _savings(data, ENGLISH, "pretrained")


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
    head = ["text", "unknown words, % (target 7)", "longer words offered by their first character, % (target 58)"]
    show("15,000 characters of Chinese on `words`", head, (row(*each) for each in texts.items()))


def keystroke(data: Path) -> None:
    notes = typists.messages(data / "writing/notes.20k.jsonl")

    def type_in(text: str, start: int, keys: int) -> list[float]:
        ask, times, chance = asking(server, model), [], random.Random(text)
        time.sleep(chance.random())
        for end in range(start, min(start + keys, len(text))):
            times.append(1000 * seconds(lambda: ask(text[:end], k=10)))  # noqa: B023
            time.sleep(max(chance.uniform(0.5, 1.5) / _KEYS_A_SECOND - times[-1] / 1000, 0))
        return times

    def row(name: str, drafts: list[tuple[str, int, int]], at_once: int) -> tuple[Any, ...]:
        with ThreadPoolExecutor(at_once) as pool:
            times = np.concatenate(list(pool.map(lambda draft: type_in(*draft), drafts)))
        return name, len(times), *np.percentile(times, [50, 90, 99]), process.memory_info().rss // 10**6

    def rows() -> Iterator[tuple[Any, ...]]:
        yield row("one typist", [(text, 0, 150) for text in notes[-4:]], 1)
        yield row("one, after 5,000 words", [("\n".join(notes), 28_000, 300)], 1)
        yield row("20 typists", [(text, 0, 100) for text in notes[-24:-4]], 20)

    with _server() as server:
        client = server.client()
        own = "\n".join(typists.messages(data / "writing/mail.2k.jsonl"))
        model = client.ready(client.train(client.add(own.encode()), base="pretrained"))
        process: psutil.Process = until(lambda: server.family("webapp.worker.transformer"))[0]
        head = ["", "keys", "median, ms", "90th percentile", "99th", "transformer, MB"]
        show("A keystroke over HTTP, on `pretrained`, at five keys a second", head, rows())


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
        show("What `words` adds to training through the API", ["text", "seconds (target under 1)"], map(row, paths))


if __name__ == "__main__":
    run_parts(__doc__, words, pretrained, exactness, chinese, keystroke, training)
