"""The pretrained model's engine, beside llama.cpp."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.corpora import text_of
from benchmarks.harness import run_parts, seconds, show, side_by_side
from benchmarks.llama_peer import LlamaCpp
from nextword.models.transformer import source
from nextword.models.transformer.contract import Prompt
from nextword.models.transformer.local import Local

_DRAFT = 30  # subwords of the context that are a draft's, and not the prompt's


def steps(data: Path) -> None:
    folder = source.fetch(source.required())
    ours, peers = Local(folder, "ours"), [LlamaCpp(folder, threads) for threads in (1, 2)]
    [text] = ours.encode([" ".join(text_of(data / "books/dracula.txt")[20_000:40_000].split())])
    fresh = count(1_000)  # no subword is asked for twice, so nothing comes from a cache

    def rows(length: int) -> Iterator[tuple[Any, ...]]:
        prompt, draft = Prompt.of(str(length), text[: length - _DRAFT]), text[length - _DRAFT : length]
        reading = [seconds(lambda: ours.after([draft], prompt))]
        reading += [seconds(lambda peer=peer: peer.read(text[:length], 0, 1)) for peer in peers]
        yield f"reading {length:,}", *(1000 * each for each in reading), reading[0] / reading[1]
        theirs = peers[0].read(text[length - 1 : length], length - 1, 1)[0]
        theirs = np.exp(theirs - theirs.max())
        assert abs(ours.after([draft], prompt).probabilities[0] - theirs / theirs.sum()).sum() < 0.2, "another model"
        for width in (1, 8):
            times = side_by_side(
                lambda width=width: ours.after([(*draft, next(fresh)) for _ in range(width)], prompt),
                *(lambda peer=peer, width=width: peer.read(text[:width], length, width) for peer in peers),
                rounds=31,
            )
            yield f"{width} after {length:,}", *(1000 * each for each in times), times[0] / times[1]

    head = ["subwords", "Nextword", "llama.cpp, one thread", "two threads", "Nextword ÷ one thread"]
    show("Milliseconds", head, (row for length in (150, 1_024, 3_000) for row in rows(length)))


if __name__ == "__main__":
    run_parts(__doc__, steps)
