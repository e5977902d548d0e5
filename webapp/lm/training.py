"""Training a model of any kind."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from webapp.lm.corpus import Corpus
from webapp.lm.evaluation import held_out_figures
from webapp.lm.model import Model
from webapp.lm.ngram.counts import require_memory
from webapp.lm.ngram.training import notes_on, train_ngram
from webapp.lm.options import TrainingOptions
from webapp.lm.progress import Monitor
from webapp.lm.split import Split, sample, split
from webapp.messages import Message, message
from webapp.options import chosen
from webapp.text.tokenizer import TokenizedText


@dataclass
class Trained:
    model: Model
    about: dict[str, Any] = field(default_factory=dict)


def train(
    corpus: Corpus,
    options: TrainingOptions,
    monitor: Monitor | None = None,
    *,
    valid: TokenizedText | None = None,
    measure: bool = False,
) -> Trained:
    """With `measure`, figures are taken on the corpus's test part first. N-gram tables are then fitted on all of it."""
    order = 3 if options.kind == "nnlm" else options.effective_order  # a network is held against a trigram
    require_memory(len(corpus.stream), order, corpus.vocabulary.is_alphabet)
    monitor, corpus = monitor or Monitor(), corpus.without_rare(options.min_count)
    given = corpus.vocabulary.encode(valid) if valid else None
    notes: list[Message] = []
    about: dict[str, Any] = {"options": {"kind": options.kind, **chosen(options)}, "notes": notes}
    about["token_count"] = len(corpus.stream)
    parts = None
    if given is not None:
        parts = Split(corpus.stream, given, given[:0], given[:0])
    elif measure or options.kind != "ngram":
        parts = split(corpus, test=measure)
    if measure and parts and not len(parts.test):
        notes.append(
            message("The corpus is too small or too repetitive to hold text out, so there is no held-out figure.")
        )

    started = time.monotonic()
    if options.kind == "ngram":
        if parts and len(parts.test):
            monitor.report(message("Measuring on held-out text"), 0.1)
            about["held_out"] = held_out_figures(
                train_ngram(replace(corpus, stream=parts.train), options, parts.valid), parts
            )
        monitor.report(message("Counting n-grams"), 0.55 if measure else None)
        model: Model = (ngram := train_ngram(corpus, options, given))
        notes += notes_on(ngram)
    else:
        assert parts
        model, started = _train_neural(corpus, parts, options, monitor, about)
    about["seconds"] = time.monotonic() - started
    return Trained(model, about)


def _train_neural(
    corpus: Corpus, parts: Split, options: TrainingOptions, monitor: Monitor, about: dict[str, Any]
) -> tuple[Model, float]:
    """Returns the model, and when the budget began: once torch was loaded."""
    monitor.report(message("Loading PyTorch"))
    from webapp.lm.neural.gate import fit_gate
    from webapp.lm.neural.mixture import MixtureModel
    from webapp.lm.neural.trainer import Deadline, known_perplexity, train_network, validation_sample

    started, vocabulary, mixes = time.monotonic(), corpus.vocabulary, options.kind == "mix"
    training_part = replace(corpus, stream=parts.train)
    watched, baseline = validation_sample(vocabulary, parts.valid, options), None
    if len(watched):
        baseline = known_perplexity(
            vocabulary, train_ngram(training_part, TrainingOptions()).probabilities(watched), watched
        )
    refit_seconds, for_gate = 0.0, np.empty(0, np.int32)
    if mixes:
        monitor.report(message("Counting n-grams"))
        counting = time.monotonic()
        ngram = train_ngram(training_part, options, parts.valid)
        refit_seconds = time.monotonic() - counting
        for_gate = sample(parts.valid, vocabulary.eos, int(min(max(250 * (options.budget or 400), 500), 100_000)))

    end = started + options.budget - refit_seconds - 0.5 * bool(len(for_gate)) if options.budget else None
    deadline = Deadline(end, 2 * len(for_gate) + len(parts.test) + (4000 if len(parts.test) else 0))
    network, about["run"] = train_network(vocabulary, parts.train, watched, options, deadline, monitor, baseline)
    model: Model = network
    if mixes:
        monitor.report(message("Fitting the mixture’s weights"), 1.0)
        gate = fit_gate(MixtureModel.of(network, ngram), for_gate, options.seed) if len(for_gate) else None
        model = MixtureModel.of(network, ngram, gate)
    if len(parts.test):
        monitor.report(message("Measuring on held-out text"), 1.0)
        about["held_out"] = held_out_figures(model, parts)
    if mixes:
        if parts.train is not corpus.stream:
            del model, ngram
            ngram = train_ngram(corpus, options)
        model = MixtureModel.of(network, ngram, gate)
        about["notes"] += notes_on(ngram)
    return model, started
