"""Autocomplete from a few thousand words of one's own: keys saved, and the time of a keystroke."""

import json
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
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
from tests.running import Server, until

TEXTS = ("email", "reviews", "banking")
_WITH_TAB = {("email", 2), ("reviews", 2), ("banking", 20)}
_KEYS_A_SECOND = 5


def _server() -> Server:
    source.fetch(source.DEFAULT)
    return fresh_server(pretrained=source.DEFAULT)


def _asking(server: Server, model: str) -> Callable[..., Any]:
    line = Line(server)

    def ask(text: str, **options: Any) -> Any:
        line.timed(f"{model}/complete", json.dumps({"text": text, **options}).encode())
        return json.loads(line.content)

    return ask


def _savings(data: Path, server: Server, bases: dict[str, dict[str, Any]]) -> None:
    """All typists type at once, so that those with one text share the transformer's work."""

    def with_list(name: str, model: str) -> str:
        ask, text = _asking(server, model), typists.to_type(data / f"typing/{name}.test.txt")
        saved = typists.with_list(
            lambda typed: [each["word"] for each in ask(typed, confidence=1)["suggestions"]], text
        )
        return f"{100 * saved:.1f}"

    def with_tab(name: str, model: str) -> str:
        ask, text = _asking(server, model), typists.to_type(data / f"typing/{name}.test.txt")
        right, saved = typists.with_tab(lambda typed: ask(typed, k=1)["phrase"], text)
        return f"{100 * right:.1f} / {100 * saved:.1f}"

    client, cells = server.client(), []
    for name, size, base in product(TEXTS, (2, 20), bases):
        if (name, size) in _WITH_TAB or base not in ("alone", "none"):
            corpus = client.add((data / f"typing/{name}.{size}k.txt").read_bytes())
            cells.append((name, size, base, client.ready(client.train(corpus, **bases[base]))))
    with ThreadPoolExecutor(2 * len(cells)) as pool:
        started = [
            (
                name,
                size,
                base,
                pool.submit(with_list, name, model),
                (name, size) in _WITH_TAB and base != "alone" and pool.submit(with_tab, name, model),
            )
            for name, size, base, model in cells
        ]
        rows = ((*cell, listed.result(), tab.result() if tab else "") for *cell, listed, tab in started)
        show("Keys saved, %", ["text", "thousand own words", "base", "with the list", "with Tab: right / saved"], rows)


def words(data: Path) -> None:
    with fresh_server() as server:
        _savings(data, server, {"none": {}, "words": {"base": "words"}})


def pretrained(data: Path) -> None:
    with _server() as server:
        _savings(
            data, server, {"pretrained": {"base": "pretrained"}, "alone": {"base": "pretrained", "base_weight": 1}}
        )


def chinese(data: Path) -> None:
    def row(name: str, text: str) -> tuple[Any, ...]:
        own, rest = text[:15_000], text[15_000:19_000]
        model = nextword.train(own, base="words")
        tokens = [token for sentence in model.score(rest).sentences or () for token in sentence.tokens or ()]
        han, offered, at = [token for token in tokens if is_han(token.token[0])], [], 0
        for token in han:
            at = rest.index(token.token, at)
            if len(token.token) > 1:
                lists = (model.complete(rest[max(at - typists.SENT, 0) : at + typed]).suggestions for typed in (0, 1))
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


def _plain_step() -> float:
    """Milliseconds for one more subword in float32, by the transformers library, after 200."""
    import torch
    from transformers import AutoModelForCausalLM, GenerationConfig

    model, prompt = (
        AutoModelForCausalLM.from_pretrained(source.DEFAULT, dtype=torch.float32),
        torch.arange(1, 201)[None],
    )

    def generate(count: int) -> Callable[[], object]:
        settings = GenerationConfig(min_new_tokens=count, max_new_tokens=count, pad_token_id=0)
        return lambda: model.generate(prompt, settings, attention_mask=torch.ones_like(prompt))

    longer, shorter = side_by_side(generate(31), generate(1), rounds=3)
    return 1000 * (longer - shorter) / 30


def keystroke(data: Path) -> None:
    prose = " ".join(nextword.read(data / "typing/reviews.20k.txt").prose.split())

    def type_from(start: int, draft: int, keys: int, paced: bool) -> list[float]:
        ask, times, chance = _asking(server, model), [], random.Random(start)
        time.sleep(chance.random() if paced else 0)
        for end in range(start + draft, start + draft + keys):
            times.append(1000 * seconds(lambda: ask(prose[start:end])))  # noqa: B023
            time.sleep(max(chance.uniform(0.5, 1.5) / _KEYS_A_SECOND - times[-1] / 1000, 0) if paced else 0)
        return times

    def rows() -> Iterator[tuple[Any, ...]]:
        runs = {"one typist": (1, 0, 1500), "one, after 5,000 words": (1, 28_000, 1500), "20 typists": (20, 0, 200)}
        for number, (name, (count, draft, keys)) in enumerate(runs.items()):
            with ThreadPoolExecutor(count) as pool:
                starts = [10_000 * number + 3_000 * at for at in range(count)]
                times = np.concatenate(
                    list(pool.map(type_from, starts, *([each] * count for each in (draft, keys, count > 1))))
                )
            median, slow = np.percentile(times, [50, 90])
            yield name, median, slow, step, slow / step, process.memory_info().rss // 10**6

    step = _plain_step()
    with _server() as server:
        client = server.client()
        model = client.ready(client.train(client.add((data / "typing/email.2k.txt").read_bytes()), base="pretrained"))
        process: psutil.Process = until(lambda: server.family("webapp.worker.transformer"))[0]
        head = ["", "median, ms", "90th percentile", "plain step", "steps (target 1; 2 for twenty)", "MB"]
        show("A keystroke over HTTP, on `pretrained`", head, rows())
        print(next(line for line in Path(f"/proc/{process.pid}/status").read_text().splitlines() if "VmHWM" in line))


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
    run_parts(__doc__, words, pretrained, chinese, keystroke, training)
