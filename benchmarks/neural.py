"""The neural models: perplexity for a budget, against textbook recipes, and on text that they were not tuned on."""

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmarks.corpora import corpus_of, ten_million, text_of
from benchmarks.harness import NEXTWORD, WORK, process, run_parts, show
from nextword.corpus.corpus import Corpus
from nextword.models.base import Passage
from nextword.models.mixture.model import Mixture
from nextword.models.options import TrainingOptions
from nextword.training.fitting import OtherText, Trained, train


def _ptb(data: Path) -> tuple[Corpus, OtherText, np.ndarray]:
    corpus = corpus_of((data / "ptb/ptb.train.txt").read_text(), "space")
    tokenize = corpus.vocabulary.tokenizer.tokenize
    valid, test = ((data / f"ptb/ptb.{part}.txt").read_text() for part in ("valid", "test"))
    return corpus, OtherText(valid, tokenize(valid)), corpus.vocabulary.encode(tokenize(test))


def _perplexity(probabilities: np.ndarray) -> float:
    return math.exp(-np.log(probabilities).mean())


def _budget_row(data: Path, name: str, **budget: Any) -> tuple[Any, ...]:
    corpus, valid, test = _ptb(data)
    trained = train(corpus, TrainingOptions(kind="mix", **budget), valid=valid)
    mix = trained.model
    assert isinstance(mix, Mixture) and trained.training.run
    scored = (
        mix.part("nnlm").probabilities(Passage(test, True)),
        *(mix.probabilities(Passage(test, each)) for each in (False, True)),
    )
    return name, *map(_perplexity, scored), trained.training.run.passes, trained.training.seconds


_BUDGET_HEAD = ["budget", "nnlm, by document", "mix, by sentence", "mix, by document", "passes", "seconds"]


def one_minute(data: Path) -> None:
    show("PTB test perplexity", _BUDGET_HEAD, [_budget_row(data, "60 s", seconds=60)])


def architectures(data: Path) -> None:
    """Which is the better default, by the size of the corpus and the budget."""

    def row(characters: int, budget: float) -> tuple[Any, ...]:
        corpus = corpus_of(text_of(data / "books/emma.txt")[:characters], "word")
        runs = (TrainingOptions("nnlm", architecture=name, seconds=budget) for name in ("tuned", "lstm"))
        return (
            len(corpus.stream),
            budget,
            *(train(corpus, each, measure=True).training.held_out.perplexity_known for each in runs),
        )

    cases = (25_000, 20), (120_000, 5), (900_000, 5)
    show(
        "Held-out perplexity of known words, on Emma",
        ["tokens", "seconds", "tuned", "lstm"],
        (row(*each) for each in cases),
    )


def ten_minutes(data: Path) -> None:
    show("PTB test perplexity", _BUDGET_HEAD, [_budget_row(data, "ten minutes", seconds=600)])


def _textbook(train: torch.Tensor, test: torch.Tensor, size: int, budget: float) -> float:
    """4 words × 60, 50 tanh units, direct connections, Adam, the full softmax."""
    C, H, U, W = nn.Embedding(size, 60), nn.Linear(240, 50), nn.Linear(50, size), nn.Linear(240, size, bias=False)
    optimiser = torch.optim.Adam(nn.ModuleList([C, H, U, W]).parameters())

    def loss(grams: torch.Tensor) -> torch.Tensor:
        x = C(grams[:, :4]).flatten(1)
        return nn.functional.cross_entropy(W(x) + U(torch.tanh(H(x))), grams[:, 4], reduction="sum")

    grams, end = train.unfold(0, 5, 1), time.monotonic() + budget
    while time.monotonic() < end:
        optimiser.zero_grad()
        (loss(grams[torch.randint(len(grams), (256,))]) / 256).backward()
        optimiser.step()
    with torch.no_grad():
        return math.exp(sum(map(loss, test.unfold(0, 5, 1).split(1024))) / (len(test) - 4))


def _lstm(train: torch.Tensor, test: torch.Tensor, size: int, budget: float) -> float:
    """2 × 200, dropout 0.2, 20 streams of 35 steps, SGD at rate 20, gradients clipped at 0.25."""
    embed, cells, decode = nn.Embedding(size, 200), nn.LSTM(200, 200, 2, dropout=0.2), nn.Linear(200, size)
    drop = nn.Dropout(0.2)
    network = nn.ModuleList([embed, cells, decode, drop])
    for weight in (embed.weight, decode.weight):
        nn.init.uniform_(weight, -0.1, 0.1)
    optimiser = torch.optim.SGD(network.parameters(), lr=20)

    def losses(stream: torch.Tensor, streams: int) -> Iterator[torch.Tensor]:
        columns, state = stream[: len(stream) // streams * streams].view(streams, -1).T, None
        for at in range(0, len(columns) - 36, 35):
            output, state = cells(drop(embed(columns[at : at + 35])), state)
            state = tuple(part.detach() for part in state)
            yield nn.functional.cross_entropy(decode(drop(output)).flatten(0, 1), columns[at + 1 : at + 36].flatten())

    end = time.monotonic() + budget
    while time.monotonic() < end:
        for loss in losses(train, 20):
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.25)
            optimiser.step()
            if time.monotonic() > end:
                break
    network.eval()
    with torch.no_grad():
        return math.exp(np.mean([float(loss) for loss in losses(test, 10)]))


def equal_time(data: Path) -> None:
    corpus, valid, test = _ptb(data)
    tensors = torch.from_numpy(corpus.stream).long(), torch.from_numpy(test).long()

    def row(budget: float) -> tuple[Any, ...]:
        trained = train(corpus, TrainingOptions(kind="nnlm", seconds=budget), valid=valid)
        ours = _perplexity(trained.model.probabilities(Passage(test)))
        torch.manual_seed(0)
        peers: list[Callable[..., float]] = [_textbook, _lstm]
        textbook, lstm = (peer(*tensors, len(corpus.vocabulary), budget) for peer in peers)
        return budget, trained.training.seconds, ours, textbook, lstm, ours / textbook, ours / lstm

    head = ["budget", "seconds taken", "nnlm", "textbook", "LSTM", "÷ textbook", "÷ LSTM"]
    show("PTB test perplexity at equal time", head, map(row, (30, 100)))


def untuned_text(data: Path) -> None:
    def row(name: str, tokens: str) -> tuple[Any, ...]:
        corpus = corpus_of(text_of(data / name, tokens), tokens)
        models: list[Trained] = [
            train(corpus, options, measure=True) for options in (TrainingOptions(), TrainingOptions("mix", seconds=25))
        ]
        trigram, mix = (trained.training.held_out.perplexity_known for trained in models)
        return name, trigram, mix, f"{1 - mix / trigram:.1%}", models[1].training.seconds

    texts = [("brown/brown.txt", "space"), ("books/pride-and-prejudice.txt", "word"), ("zh/luxun.txt", "word")]
    head = ["text", "trigram", "mix", "lower by", "seconds taken"]
    show("Held-out perplexity of known words after 25 seconds", head, (row(*text) for text in texts))


def memory(data: Path) -> None:
    command = [NEXTWORD, "train", ten_million(data), "--tokens=space", "--seconds=30", "-o", WORK / "large.nextword"]
    rows = ((kind, *process(*command, "--kind", kind)) for kind in ("nnlm", "mix"))
    show("Ten million tokens, 30 seconds", ["kind", "whole process, seconds", "peak MB"], rows)


if __name__ == "__main__":
    run_parts(__doc__, one_minute, ten_minutes, architectures, equal_time, untuned_text, memory)
