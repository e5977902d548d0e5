"""Spelling correction and pinyin input, beside symspellpy and Pinyin2Hanzi."""

import re
import time
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np

import nextword
from benchmarks.harness import run_parts, show
from benchmarks.typists import writings
from nextword.tasks import slips
from nextword.tasks.speller import fold, is_spelled, speller_of

_WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)*")


def _pairs(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text().splitlines()]


def _halves(data: Path) -> tuple[list[list[str]], list[list[str]]]:
    """To fit on, and to measure on. The file is in order of its writers, so the halves share at most one."""
    pairs = [
        pair for pair in _pairs(data / "tasks/spelling.tsv") if len({len(_WORD.findall(each)) for each in pair}) == 1
    ]
    return pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]


def _mended_and_broken(correct: Callable[[str], str], pairs: list[list[str]]) -> tuple[float, int, int, int]:
    """The share of errors that are mended; how many there are; and right words that are broken, of how many."""
    errors, right = [], []
    for typed, meant in pairs:
        rows = [[word.lower() for word in _WORD.findall(text)] for text in (typed, meant, correct(typed))]
        for wrote, wanted, got in zip(*rows, strict=False):
            (right if wrote == wanted else errors).append(got == wanted)
    return 100 * sum(errors) / max(len(errors), 1), len(errors), right.count(False), len(right)


def _symspell() -> Callable[[str], str]:
    from symspellpy import SymSpell, Verbosity

    peer = SymSpell()
    peer.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)
    return lambda text: _WORD.sub(
        lambda word: peer.lookup(word[0].lower(), Verbosity.TOP, include_unknown=True)[0].term, text
    )


def spelling(data: Path) -> None:
    pairs, rows = _halves(data)[1], []
    edited = [[line, line] for line in (data / "brown/brown.txt").read_text().splitlines()[::500][:100]]
    rows.append(("symspellpy", *_mended_and_broken(_symspell(), pairs), "", ""))
    for base in ("words", "pretrained"):
        model, times = nextword.train(base=base, language="en"), []

        def correct(text: str, model: nextword.LanguageModel = model, times: list[float] = times) -> str:
            began = time.perf_counter()
            corrected = model.correct(text).text
            times += [time.perf_counter() - began] * (18 <= len(text.split()) <= 22)
            return corrected

        model.correct("A frist call loads it.")
        figures = _mended_and_broken(correct, pairs)
        broken, words = _mended_and_broken(correct, edited)[2:]
        rows.append((base, *figures, f"{broken} of {words}", f"{np.median(times):.2f}, {max(times):.2f}"))
    head = [
        "",
        "mended, %",
        "errors",
        "broken",
        "right words",
        "broken in edited prose",
        "seconds for 20 words: median, most",
    ]
    show("Spelling", head, rows)


def fit(data: Path) -> None:
    """The weights of `slips` under which the meant words are likeliest, with word frequencies as the model."""
    import torch

    speller, cases = speller_of(nextword.train(base="words", language="en").predictor), []
    for typed, meant in _halves(data)[0]:
        for match, wanted in zip(_WORD.finditer(typed), map(fold, _WORD.findall(meant)), strict=True):
            word = fold(match[0])
            words = [word, *speller.neighbours(word)]
            is_name = match[0][0].isupper() and match[0] != "I" and typed[: match.start()].rstrip()[-1:].isalnum()
            if is_spelled(word) and wanted in words and match[0][1:] == match[0][1:].lower():
                rows = [slips.features(word, each, is_word=speller.is_word(word), is_name=is_name) for each in words]
                rows[0] = [0] * len(rows[0])
                shares = list(map(speller.share, words))
                cases.append((torch.tensor(rows, dtype=torch.float64), torch.tensor(shares).log(), words.index(wanted)))
    rows, shares = (
        torch.nn.utils.rnn.pad_sequence([case[at] for case in cases], True, fill) for at, fill in enumerate((0, -1e9))
    )
    weights = torch.zeros(len(slips.WEIGHTS), dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = torch.nn.functional.cross_entropy(
            rows @ weights + shares, torch.tensor([case[2] for case in cases]), reduction="sum"
        )
        value = value + 0.2 * (weights**2).sum()
        value.backward()
        return value

    optimiser.step(loss)
    show(
        "Weights of slips",
        ["feature", "weight"],
        zip(slips.WEIGHTS, np.round(weights.tolist(), 2).tolist(), strict=True),
    )


def _characters_right(convert: Callable[[str, str], str], pairs: list[list[str]]) -> float:
    from rapidfuzz.distance import Levenshtein

    wrong = sum(Levenshtein.distance(convert(typed, meant), meant) for typed, meant in pairs)
    return 100 * (1 - wrong / sum(len(meant) for _, meant in pairs))


def _pinyin2hanzi() -> Callable[[str, str], str]:
    """It cannot cut pinyin, so it is given the syllables."""
    from Pinyin2Hanzi import DefaultDagParams, dag, simplify_pinyin
    from pypinyin import lazy_pinyin

    parameters = DefaultDagParams()

    def convert(_typed: str, meant: str) -> str:
        found = dag(parameters, list(map(simplify_pinyin, lazy_pinyin(meant))), path_num=1)
        return "".join(found[0].path) if found else ""

    return convert


def _keys(model: nextword.LanguageModel, pairs: list[list[str]]) -> Iterator[float]:
    for typed, _ in pairs:
        for end in range(1, len(typed) + 1):
            began = time.perf_counter()
            model.complete(typed[:end])
            yield 1000 * (time.perf_counter() - began)


def pinyin(data: Path) -> None:
    models = {
        "wiki": nextword.train(base="words", language="zh"),
        "desk": nextword.train(writings(data / "writing/zhdesk.20k.jsonl"), base="words"),
    }
    rows, peer = [], _pinyin2hanzi()
    for name, model in models.items():
        pairs = _pairs(data / f"tasks/pinyin-{name}.tsv")
        model.complete("a")
        times = np.percentile(list(_keys(model, pairs[::10])), [50, 90, 99])
        ours = _characters_right(lambda typed, _meant, model=model: model.pinyin(typed).text, pairs)
        rows.append((name, ours, _characters_right(peer, pairs), *times))
    show("Pinyin", ["", "characters right, %", "Pinyin2Hanzi", "ms for a key: median", "90%", "99%"], rows)


if __name__ == "__main__":
    run_parts(__doc__, spelling, pinyin, fit)
