"""Whether the chance that ghost text states is the share of it that is right; and fitting the weights that say so."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

import nextword
from benchmarks import typists
from benchmarks.harness import in_processes, run_parts, show
from nextword import Writing
from nextword.completion.calibration import CALIBRATIONS, Calibration, Piece, features_of, text_of
from nextword.completion.completer import Completer
from nextword.completion.ghost import likeliest_pieces, offer_of, opening_of
from nextword.scoring.general import CONFIDENCE

_CASES = {
    "pretrained": [("mail", 2), ("notes", 2), ("desk", 2), ("mail", 20), ("desk", 20)],
    "words": [("mail", 2), ("notes", 2), ("desk", 2), ("mail", 20), ("desk", 20), ("zhdesk", 2), ("zhdesk", 20)],
}
_PREDICTORS = {"pretrained": "pretrained", "words": "general"}
_FITTED_ON = 8_000  # bytes of each writer's messages
_LEAST_OPENING, _LEAST_FURTHER = 0.33, 0.6  # shares, below which no setting of interest shows a piece
_ROUNDS = 4  # since the weights decide which keys the typist gets to see
_SLIDER = (0.5, 0.67, 0.8, 0.9)

Recording = tuple[list[Writing], dict[Writing, list[Piece]]]
"""Messages, and the likeliest pieces at each of their keys."""


def _recorded(own: list[Writing], typed: list[Writing], base: str) -> Recording:
    predictor = nextword.train(own, base=base).predictor

    def pieces(draft: Writing) -> Iterator[Piece]:
        completer, probability = Completer(predictor, *draft), 1.0
        for place, piece in enumerate(likeliest_pieces(completer, completer.cursor(), _LEAST_OPENING / 3)):
            yield piece
            probability *= piece.probability
            if probability < _LEAST_OPENING or (place and piece.probability < _LEAST_FURTHER):
                return

    drafts = [Writing(text[:end], reply_to) for text, reply_to in typed for end in range(len(text))]
    return typed, {draft: list(pieces(draft)) for draft in drafts}


def _on_spare_messages(data: Path, name: str, size: int, base: str) -> Recording:
    """They come from the end of the 20,000 words, and the model is trained without them."""
    small, large = (typists.writings(data / f"writing/{name}.{each}k.jsonl") for each in (2, 20))
    spare, typed = [each for each in large if each not in small], []
    while sum(len(each.text.encode()) for each in typed) < _FITTED_ON:
        typed.append(spare.pop())
    return _recorded(small if size == 2 else [each for each in large if each not in typed], typed, base)


def _keys(recording: Recording, weights: Calibration, confidence: float) -> Iterator[typists.Key]:
    typed, pieces = recording
    return typists.keys_with_tab(lambda draft: offer_of(iter(pieces[draft]), weights, confidence).phrase, typed)


def _regression(cases: list[tuple[list[float], bool]]) -> tuple[float, ...]:
    """Logistic, by Newton's method, with a unit Gaussian prior."""
    features, outcomes = (np.array(each, float) for each in zip(*cases, strict=True))
    weights = np.zeros(features.shape[1])
    for _ in range(20):
        chances = 1 / (1 + np.exp(-features @ weights))
        curvature = features.T * (chances * (1 - chances)) @ features + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, features.T @ (chances - outcomes) + weights)
    return tuple(weights.round(2).tolist())


def fitted(recordings: list[Recording], calibration: Calibration) -> Calibration:
    for _ in range(_ROUNDS):
        cases = []
        for recording in recordings:
            for key in _keys(recording, calibration, CONFIDENCE):
                if opening := opening_of(iter(recording[1][key.draft]), _LEAST_OPENING):
                    phrase = text_of(opening)
                    cases.append((features_of(opening), typists.goes_on(key.whole, len(key.draft.text), phrase)))
        calibration = calibration._replace(weights=_regression(cases))
    return calibration


def fit(data: Path) -> None:
    for base, cases in _CASES.items():
        recordings = list(in_processes(_on_spare_messages, [(data, *case, base) for case in cases]))
        print(base, fitted(recordings, CALIBRATIONS[_PREDICTORS[base]]))


def _on_other_writers(own: str, typed: str, base: str) -> list[str]:
    lines = [Writing(line) for line in islice(filter(str.strip, typed.splitlines()), 60)]
    recording, weights, cells = _recorded([own], lines, base), CALIBRATIONS[_PREDICTORS[base]], []  # type: ignore[list-item]
    for confidence in _SLIDER:
        offers = [key for key in _keys(recording, weights, confidence) if key.phrase]
        stated = [offer_of(iter(recording[1][key.draft]), weights, confidence).chance or 0 for key in offers]
        right = sum(key.is_taken for key in offers) / len(offers) if offers else math.nan
        cells.append(f"{100 * np.mean(stated):.0f} / {100 * right:.0f} ({len(offers)})")
    return cells


def reliability(data: Path) -> None:
    """On writers of whom the weights have seen nothing."""
    texts = {
        name: [(data / f"typing/{name}.{part}.txt").read_text() for part in ("2k", "test")]
        for name in ("email", "reviews", "banking")
    }
    treebank = (data / "ud/zh_gsdsimp-ud-dev.conllu").read_text().splitlines()
    sentences = [line.removeprefix("# text = ") for line in treebank if line.startswith("# text = ")]
    cases: list[tuple[str, Any]] = [(f"{name}, {base}", (*texts[name], base)) for base in _CASES for name in texts]
    cases.append(("Chinese Wikipedia, words", ("\n".join(sentences[:-60]), "\n".join(sentences[-60:]), "words")))
    cells = in_processes(_on_other_writers, [arguments for _, arguments in cases])
    rows = ([name, *own] for (name, _), own in zip(cases, cells, strict=True))
    show("Stated chance / right, % (offers)", ["text", *(f"slider at {each}" for each in _SLIDER)], rows)


if __name__ == "__main__":
    run_parts(__doc__, reliability, fit)
