"""Several models do one task on one text: mending its spelling or, if it is Chinese, converting its pinyin."""

import random
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from nextword.api.language_model import LanguageModel
from nextword.corpus.corpus import Corpus
from nextword.corpus.split import head, sample, split
from nextword.interface.messages import Message, message
from nextword.lessons.experiment import as_text
from nextword.lessons.figures import Figure, chart, passages, remark, table
from nextword.models.ngram.smoothers import SMOOTHERS
from nextword.models.progress import Monitor
from nextword.tasks.readings import usual_reading
from nextword.text.scripts import HAN
from nextword.training.sweep import Workbench

_LEARNED, TESTED = 300_000, 1_000  # tokens
_MODELS = [
    ("modified-kneser-ney", 1),
    ("modified-kneser-ney", 2),
    ("modified-kneser-ney", 3),
    ("add-one", 2),
    ("add-one", 3),
]
_SLIPS = 0.25  # the share of words that get one
_LONG_WORD = re.compile(r"(?<![\w'’.@/-])[^\W\d_]{3,}(?![\w'’@/-])")
_HAN_RUN = re.compile(f"[{HAN}]+")


class _Task(NamedTuple):
    typed: list[str]
    do: Callable[[LanguageModel, str], str]
    units: Callable[[str], list[str]]
    errors: Message  # what they are called
    told: Message


class _Outcome(NamedTuple):
    smoothing: str
    order: int
    perplexity: float
    errors: float
    written: list[str]

    @property
    def name(self) -> Message:
        return message(
            "%(smoothing)s, order %(order)s", smoothing=message(SMOOTHERS[self.smoothing].label), order=self.order
        )


def _with_slip(word: str, draw: random.Random) -> str:
    """A letter after the first is dropped, doubled, or swapped with the next."""
    at = draw.randrange(1, len(word) - 1)
    head = word[:at]
    letter = word[at]
    following = word[at + 1]
    rest = word[at + 2 :]
    return head + draw.choice([following, letter + letter + following, following + letter]) + rest


def _in_pinyin(run: str, model: LanguageModel) -> str:
    words = model.predictor.tokenizer.split_line(run)
    return "".join("".join(usual_reading(word)) or word for word in words)


def _task(sentences: list[str], model: LanguageModel, seed: int) -> _Task:
    text = "".join(sentences)
    if len("".join(_HAN_RUN.findall(text))) > len(text) / 2:
        return _Task(
            [_HAN_RUN.sub(lambda run: _in_pinyin(run[0], model), each) for each in sentences],
            lambda model, typed: model.pinyin(typed, 1).text,
            lambda text: list(text.replace(" ", "")),
            message("Wrong characters in 100"),
            message("The text is Chinese, so the task is to turn its pinyin back into characters."),
        )
    draw = random.Random(seed)
    return _Task(
        [
            _LONG_WORD.sub(lambda word: _with_slip(word[0], draw) if draw.random() < _SLIPS else word[0], each)
            for each in sentences
        ],
        lambda model, typed: model.correct(typed).text,
        lambda text: text.casefold().split(),
        message("Wrong words in 100"),
        message(
            "Each word of three letters or more had one chance in four of getting a slip. The task is to mend them."
        ),
    )


def _error_rate(task: _Task, written: list[str], meant: list[str]) -> float:
    pairs = [(task.units(got), task.units(wanted)) for got, wanted in zip(written, meant, strict=True)]
    return round(100 * sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(wanted) for _, wanted in pairs), 2)


def errors(corpus: Corpus, text: str, seed: int, monitor: Monitor) -> list[Figure]:
    eos = corpus.vocabulary.eos
    corpus = replace(corpus, stream=head(corpus.stream, eos, _LEARNED))
    parts = split(corpus, forget=False)
    is_held_out = bool(text.strip() or len(parts.test))
    text = text if text.strip() else as_text(corpus, sample(parts.test if is_held_out else parts.train, eos, TESTED))
    # All the models have one vocabulary, and so they share the candidates for each word, which are most of the work.
    seen = [corpus.vocabulary.words[token] for token in np.unique(parts.train).tolist()]
    bench = Workbench(replace(corpus, stream=parts.train).on(seen), 3, whole=True)
    sentences = [line for line in text.split("\n") if line.strip()]
    outcomes = list[_Outcome]()
    task = None
    for smoothing, order in _MODELS:
        monitor.report(
            message("Model %(number)s of %(count)s", number=len(outcomes) + 1, count=len(_MODELS)),
            len(outcomes) / len(_MODELS),
        )
        model = LanguageModel(bench.model(order, smoothing))
        task = task or _task(sentences, model, seed)
        written = [task.do(model, each) for each in task.typed]
        perplexity = model.score(text, lines="keep", summary=True).perplexity or float("inf")
        outcomes.append(_Outcome(smoothing, order, perplexity, _error_rate(task, written, sentences), written))
    assert task
    seen_before = message("This corpus has no text to hold out, so the models are tested on text that they have seen.")
    told = [task.told, *([] if is_held_out else [seen_before]), *_findings(outcomes)]
    return [*_figures(task, outcomes), *map(remark, told), _example(task, sentences, outcomes)]


def _figures(task: _Task, outcomes: list[_Outcome]) -> list[Figure]:
    series = [
        (
            message(SMOOTHERS[name].label),
            [(each.perplexity, each.errors, f"n={each.order}") for each in outcomes if each.smoothing == name],
        )
        for name in dict(_MODELS)
    ]
    rows = [(each.name, each.perplexity, each.errors) for each in sorted(outcomes, key=lambda each: each.perplexity)]
    return [
        chart(
            "scatter",
            message("Does a lower perplexity make fewer errors?"),
            message("Perplexity"),
            task.errors,
            series,
            log="x",
        ),
        table(message("On one text"), [message("Model"), message("Perplexity"), task.errors], rows),
    ]


def _findings(outcomes: list[_Outcome]) -> list[Message]:
    pairs = list(combinations(sorted(outcomes, key=lambda each: each.perplexity), 2))
    fewer = sum(lower.errors < higher.errors for lower, higher in pairs)
    more = sum(lower.errors > higher.errors for lower, higher in pairs)
    if not fewer + more:
        return [message("All made as many errors, so this text does not tell them apart.")]
    return [
        message(
            "Of the %(count)s pairs of models, the one with the lower perplexity made fewer errors in %(fewer)s, "
            "and more in %(more)s.",
            count=len(pairs),
            fewer=fewer,
            more=more,
        )
    ]


def _example(task: _Task, sentences: list[str], outcomes: list[_Outcome]) -> Figure:
    """The short sentence on which the models differ most."""
    at = max(range(len(sentences)), key=lambda at: (len({each.written[at] for each in outcomes}), -len(sentences[at])))
    shown = [(message("Typed"), task.typed[at]), (message("Meant"), sentences[at])]
    shown += [(each.name, each.written[at]) for each in outcomes]
    return passages(
        message("One sentence, as each model wrote it"), ((label, [(text, False)]) for label, text in shown)
    )
