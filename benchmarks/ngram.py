"""The n-gram engine beside KenLM and nltk: the same numbers, and the time to get them."""

import gzip
import heapq
import math
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import nextword
from benchmarks import kenlm_peer
from benchmarks.corpora import corpus_of, ten_million, tokenised
from benchmarks.harness import NEXTWORD, WORK, process, run_parts, show, side_by_side
from nextword.models.ngram.smoothers import SMOOTHERS
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from nextword.training.fitting import train
from nextword.training.sweep import sweep

OURS = WORK / "ours.nextword"


def _ptb(data: Path, part: str) -> Path:
    """lmplz refuses a literal <unk>, so both get it under another name."""
    (path := WORK / f"ptb.{part}.txt").write_text((data / f"ptb/ptb.{part}.txt").read_text().replace("<unk>", "_unk_"))
    return path


def _sets(data: Path) -> Iterator[tuple[str, Path, Path]]:
    """A name, training text, and other text to query."""
    yield "PTB", _ptb(data, "train"), _ptb(data, "test")
    (brown := WORK / "brown.txt").write_text(re.sub(r"\n+", "\n", (data / "brown/brown.txt").read_text()))
    yield "Brown", brown, tokenised("frankenstein", data / "books/frankenstein.txt")
    yield "10M", ten_million(data), _ptb(data, "test")


def _train(text: Path, order: int, *options: str) -> Any:
    return process(NEXTWORD, "train", text, "--tokens=space", "--order", order, "-o", OURS, *options)


def _speed_row(name: str, text: Path, queries: Path, order: int) -> tuple[Any, ...]:
    rounds = 3 if name == "10M" else 5
    runs = [(kenlm_peer.build(text, order), _train(text, order)) for _ in range(rounds)]
    peer, ours = (median(run[at].seconds for run in runs) for at in (0, 1))
    arpa, copy = WORK / "kenlm.arpa", WORK / "copy.bin"
    reading = side_by_side(
        lambda: process(NEXTWORD, "export", arpa, "-o", WORK / "copy.nextword"),
        lambda: process(kenlm_peer.tool("build_binary"), arpa, copy),
        rounds=min(rounds, 3),
    )
    theirs, model = kenlm_peer.model(WORK / "kenlm.bin"), nextword.load(OURS)
    predictor = model.predictor
    batch = queries.read_text()
    lines, words = batch.splitlines(), predictor.vocabulary.words
    scoring = side_by_side(
        lambda: [list(theirs.full_scores(line)) for line in lines],
        lambda: list(model.score_rows(lines)),
        rounds=15,
    )
    # More different contexts than the predictor remembers, so that each is worked out afresh.
    openings = {
        tuple(predictor.reader.history(text := " ".join(line.split()[:4]) + " ").tokens[-2:]): text for line in lines
    }
    prompts = list(openings.values())[: predictor.reader.cache_size + 4]

    def scan(prompt: str) -> list[str]:
        import kenlm

        state, spare = kenlm.State(), kenlm.State()
        theirs.BeginSentenceWrite(state)
        for word in prompt.split():
            theirs.BaseScore(state, word, spare)
            state, spare = spare, state
        return heapq.nlargest(10, words, key=lambda word: theirs.BaseScore(state, word, spare))

    def rank() -> None:
        for prompt in prompts:
            model.predict(prompt)

    ranking = side_by_side(lambda: list(map(scan, prompts)), rank)
    [opening] = side_by_side(lambda: nextword.load(OURS), rounds=21)
    sizes = OURS.stat().st_size / (WORK / "kenlm.bin").stat().st_size
    ratios = scoring[0] / scoring[1], ranking[0] / ranking[1], reading[0] / reading[1]
    return name, order, peer, ours, peer / ours, runs[0][1].megabytes, sizes, *ratios, opening * 1000


def speed(data: Path) -> None:
    head = ["text", "order", "KenLM, s", "ours, s", "training, × as fast", "peak MB", "size ÷ KenLM’s"]
    head += ["scoring, × as fast", "top 10, × as fast", "reading ARPA, × the time", "opening, ms"]
    show("Beside KenLM", head, (_speed_row(*texts, order) for texts in _sets(data) for order in (3, 5)))


def smoothers(data: Path) -> None:
    text = _ptb(data, "train")

    def times(order: int) -> list[float]:
        works = (lambda name=name: _train(text, order, "--smoothing", name) for name in SMOOTHERS)
        seconds = side_by_side(*works, rounds=3)
        return [each / seconds[0] for each in seconds]

    show(
        "Training time on PTB ÷ the default’s",
        ["smoother", "order 3", "order 5"],
        zip(SMOOTHERS, times(3), times(5), strict=True),
    )


def sweeps(data: Path) -> None:
    corpus = corpus_of(_ptb(data, "train").read_text(), "space")

    def row(over: str) -> tuple[Any, ...]:
        points = list(sweep(corpus, over, Monitor()))
        together, alone = side_by_side(
            lambda: list(sweep(corpus, over, Monitor())),
            lambda: [train(corpus, TrainingOptions(**point.options), measure=True) for point in points],
            rounds=1,
        )
        return over, len(points), together, alone, together / alone

    head = ["sweep", "models", "seconds", "trained alone", "ratio"]
    show("Sweeps on PTB", head, map(row, ("smoothing", "delta")))


def _kenlm_log10(arpa: Path, text: str) -> float:
    theirs = kenlm_peer.model(arpa)
    return math.fsum(score for line in text.splitlines() for score, _, _ in theirs.full_scores(line))


def _for_kenlm(path: Path) -> Path:
    """KenLM wants tabs, no preamble and a plain header."""
    raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    lines, order = [], 0
    for line in raw[raw.index(b"\n\\data\\") if not raw.startswith(b"\\data\\") else 0 :].decode().strip().splitlines():
        fields = line.split()
        if heading := re.match(r"\\(\d)-grams:", line):
            order = int(heading[1])
        elif line.startswith("ngram"):
            line = "ngram " + "".join(fields[1:])
        elif order and len(fields) > order:
            line = "\t".join([fields[0], " ".join(fields[1 : order + 1]), *fields[order + 1 :]])
        lines += [""] * line.startswith("\\end") + [line]
    (plain := WORK / "plain.arpa").write_text("\n".join(lines) + "\n")
    return plain


def reference(data: Path) -> None:
    """Fails if a figure is further from KenLM's than its 32-bit numbers explain."""
    corpus, arpa = corpus_of(_ptb(data, "train").read_text(), "space"), WORK / "ours.arpa"
    text = _ptb(data, "test").read_text() + "a zebrafish swam by\n"

    def row(name: str, model: Any, theirs: Path, text: str) -> tuple[Any, ...]:
        figures, peer = nextword.LanguageModel(model).score(text, summary=True), _kenlm_log10(theirs, text)
        assert math.isclose(figures.log10, peer, rel_tol=1e-6), (name, figures, peer)
        return name, f"{figures.perplexity:.4f}", f"{10 ** (-peer / figures.token_count):.4f}"

    def rows() -> Iterator[tuple[Any, ...]]:
        for order in (3, 5):
            kenlm_peer.build(_ptb(data, "train"), order)
            model = train(corpus, TrainingOptions(order=order)).model
            yield row(f"trained by each, order {order}", model, WORK / "kenlm.bin", _ptb(data, "test").read_text())
        exports: list[dict[str, Any]] = [
            {"smoothing": name} for name in SMOOTHERS if name not in ("mle", "stupid-backoff")
        ]
        for options in [*exports, {"prune": 1e-6}, {"order": 1}]:
            nextword.LanguageModel(model := train(corpus, TrainingOptions(**options)).model).save(arpa)
            yield row(f"our ARPA, {options}", model, arpa, text)
        nextword.train(data / "books/emma.txt").save(arpa)  # with comments above its data
        emma = tokenised("emma", data / "books/emma.txt").read_text()
        yield row("our ARPA of a word model", nextword.load(arpa, tokens="space").engine, arpa, emma)
        for path in sorted((data / "arpa").iterdir()):
            model = nextword.load(path).engine
            words = np.array(model.vocabulary.words)[model.vocabulary.offered]
            sentences = np.random.default_rng(0).choice(words, (200, 6))
            yield row(path.name, model, _for_kenlm(path), "".join(" ".join(each) + "\n" for each in sentences))

    show("Perplexity, by us and by KenLM", ["model", "ours", "KenLM"], rows())


def nltk(data: Path) -> None:
    """Bigrams, where padding is the same. nltk's vocabulary also counts <s>, so its add-one V is one larger."""
    from nltk import lm
    from nltk.lm.preprocessing import padded_everygram_pipeline

    lines = _ptb(data, "train").read_text().splitlines()[:2000]
    corpus = corpus_of("\n".join(lines), "space")
    pairs = [pair for line in lines[:40] for pair in zip(line.split(), line.split()[1:], strict=False)]

    def row(name: str, theirs: Any, **options: Any) -> tuple[Any, ...]:
        theirs.fit(*padded_everygram_pipeline(2, [line.split() for line in lines]))
        model = train(corpus, TrainingOptions(order=2, smoothing=name, **options)).model
        find = model.vocabulary.find
        return name, max(abs(model.distribution([find(h)])[find(w)] / theirs.score(w, [h]) - 1) for h, w in pairs)

    peers = [row("mle", lm.MLE(2)), row("add-one", lm.Laplace(2)), row("stupid-backoff", lm.StupidBackoff(order=2))]
    peers += [row("witten-bell", lm.WittenBellInterpolated(2))]
    peers += [row("absolute", lm.AbsoluteDiscountingInterpolated(2, 0.75), discount=0.75)]
    peers += [row("kneser-ney", lm.KneserNeyInterpolated(2, 0.75), discount=0.75)]
    show("Seen bigrams, by us and by nltk", ["smoother", "largest relative difference"], peers)


if __name__ == "__main__":
    run_parts(__doc__, reference, nltk, speed, smoothers, sweeps)
