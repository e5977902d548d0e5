"""Scoring large files, as whole processes with their output, beside KenLM."""

import gzip
import json
import random
import string
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import nextword
from benchmarks import kenlm_peer
from benchmarks.corpora import GCIDE, text_of, tokenised
from benchmarks.harness import NEXTWORD, WORK, process, run_parts, seconds, show, side_by_side

_MODULE_LOOP = """
import json, sys, kenlm, nltk
model, raw = kenlm.Model(sys.argv[1]), sys.argv[2].endswith("jsonl")
split = nltk.tokenize.PunktSentenceTokenizer().tokenize, nltk.tokenize.NLTKWordTokenizer().tokenize
for row, line in enumerate(open(sys.argv[2]), 1):
    sentences = [" ".join(split[1](each)).lower() for each in split[0](json.loads(line)["text"])] if raw else [line]
    scores = [score for each in sentences for score in model.full_scores(each)]
    total = sum(score[0] for score in scores)
    unknown = sum(score[2] for score in scores)
    print(json.dumps({"row": row, "log10": total, "perplexity": 10 ** (-total / len(scores)), "unknown": unknown}))
"""


def _python_loop(text: Path) -> Any:
    place = Path(sys.modules[type(kenlm_peer.model(WORK / "kenlm.bin")).__module__].__file__ or "").parent
    return process("env", f"PYTHONPATH={place}", sys.executable, "-c", _MODULE_LOOP, WORK / "kenlm.bin", text)


def rows(data: Path) -> None:
    corpus, model, lines = WORK / "rows-train.txt", WORK / "rows.nextword", WORK / "rows.txt"
    corpus.write_text((data / "ptb/ptb.train.txt").read_text().replace("<unk>", "unk"))  # which lmplz refuses
    words = (data / "ptb/ptb.test.txt").read_text().replace("<unk>", "unk").split() * 54
    lines.write_text("".join(" ".join(words[at : at + 7]) + "\n" for at in range(0, 7 * 600_000, 7)))
    (larger := WORK / "rows-10.txt").write_text(lines.read_text() * 10)
    kenlm_peer.build(corpus, 5)
    process(NEXTWORD, "train", corpus, "--tokens=space", "--order=5", "-o", model)
    query = f"{kenlm_peer.tool('query')} -v sentence {WORK / 'kenlm.bin'} < {lines}"

    def row(text: Path, *flags: str) -> tuple[Any, ...]:
        runs = []
        works = (
            lambda: process("sh", "-c", query),
            lambda: runs.append(process(NEXTWORD, "score", model, text, *flags)),
        )
        peer, ours = side_by_side(*works, rounds=3 if text == lines else 1)
        peer *= 1 if text == lines else 10
        return (
            " ".join(flags),
            text.stat().st_size // 10**6,
            ours,
            ours / peer,
            runs[0].megabytes - model.stat().st_size // 10**6,
        )

    cases = [(lines, "--rows", "--json"), (larger, "--rows", "--json"), (lines, "--rows"), (lines,), (lines, "--json")]
    head = ["score", "MB of text", "seconds", "÷ query -v sentence", "MB beside the model"]
    show("600,000 lines, and ten times as many, on PTB's 5-gram", head, (row(*case) for case in cases))
    print(f"A Python loop on the kenlm module: {_python_loop(lines).seconds:.2f} s")


def dictionary(data: Path) -> None:
    """Text unlike the model's, with many unknown words."""
    corpus = tokenised("plays", data / "files/hamlet.md", data / "books/war-and-peace.txt")
    model, lines = WORK / "dictionary.nextword", WORK / "dictionary.txt"
    entries = filter(str.strip, gzip.decompress(GCIDE.read_bytes()).decode("latin-1").split("\n"))
    lines.write_text("".join(f"{line}\n" for line in islice(entries, 600_000)))
    kenlm_peer.build(corpus, 5)
    process(NEXTWORD, "train", corpus, "--tokens=space", "--order=5", "-o", model)
    peer, ours = side_by_side(
        lambda: process("sh", "-c", f"{kenlm_peer.tool('query')} -v sentence {WORK / 'kenlm.bin'} < {lines}"),
        lambda: process(NEXTWORD, "score", model, lines, "--rows", "--json"),
    )
    show("600,000 lines of a dictionary", ["query, s", "ours, s", "ratio"], [(peer, ours, ours / peer)])


def documents(data: Path) -> None:
    prose = [
        line
        for name in ("emma", "dracula", "war-and-peace")
        for line in text_of(data / f"books/{name}.txt").split("\n")
        if line
    ]
    texts, model = WORK / "documents.jsonl", WORK / "documents.nextword"
    texts.write_text(
        "".join(json.dumps({"id": at, "text": " ".join(prose[at : at + 5])}) + "\n" for at in range(0, len(prose), 5))
        * 4
    )
    (WORK / "tokens.txt").write_text(nextword.read(data / "books/pride-and-prejudice.txt").tokenised())
    kenlm_peer.build(WORK / "tokens.txt", 5)
    process(NEXTWORD, "train", data / "books/pride-and-prejudice.txt", "--order=5", "-o", model)
    peer, ours = (
        _python_loop(texts).seconds,
        seconds(lambda: process(NEXTWORD, "score", model, texts, "--rows", "--json", "--id=id")),
    )
    show(
        "Raw English in JSON Lines",
        ["MB", "nltk and kenlm, s", "ours, s", "× as fast"],
        [(texts.stat().st_size // 10**6, peer, ours, peer / ours)],
    )


def selection(data: Path) -> None:
    chance = random.Random(0)
    banking, brown = (
        [line for line in (data / name).read_text().splitlines() if line]
        for name in ("typing/banking.20k.txt", "brown/brown.txt")
    )
    chance.shuffle(brown)
    gibberish = [" ".join("".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(8)) for _ in range(50)]
    pool = {"banking": banking[-500:], "Brown": brown[:4450], "gibberish": gibberish}
    inside = nextword.train(banking[:-500])
    general = nextword.train(brown[5000:6000], vocabulary=inside)
    ranked = sorted(
        ((outer.log10 - inner.log10) / inner.token_count, name)
        for name, texts in pool.items()
        for inner, outer in zip(inside.score_rows(texts), general.score_rows(texts), strict=True)
    )
    best = [name for _, name in ranked[: len(ranked) // 10]]
    show("Moore-Lewis: the best tenth of 5,000 rows", list(pool), [[best.count(name) for name in pool]])


if __name__ == "__main__":
    run_parts(__doc__, rows, dictionary, documents, selection)
