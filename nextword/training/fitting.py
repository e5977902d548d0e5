"""Training a model of any kind."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import Split, split, unsplit
from nextword.interface.messages import Problem, message
from nextword.models import kinds
from nextword.models.base import Model
from nextword.models.ngram.counts import require_memory
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from nextword.results import Training
from nextword.scoring.held_out import held_out_figures
from nextword.text.options import ReadingOptions
from nextword.text.reading import Source, Text, read
from nextword.text.tokenizer import TokenizedText, Tokenizer
from nextword.training.trainers.base import Trainer


class Trained(NamedTuple):
    model: Model
    training: Training


def text_of(sources: Source | Iterable[Source] | Text, reading: ReadingOptions) -> Text:
    return sources if isinstance(sources, Text) else read(sources, reading)


def other_text(
    sources: Source | Iterable[Source] | Text, reading: ReadingOptions, tokenizer: Tokenizer
) -> TokenizedText:
    """For validation or a test."""
    tokens = tokenizer.tokenize(text_of(sources, reading).prose)
    if not len(tokens.ids):
        raise Problem("empty_corpus", "The validation or test text is empty: it has no tokens.")
    return tokens


def corpus_of(sources: Source | Iterable[Source] | Text | Corpus, reading: ReadingOptions, order: int) -> Corpus:
    """Refused before it is tokenised, if counting it to `order` would not fit in memory."""
    if isinstance(sources, Corpus):
        return sources
    prose, tokenizer = text_of(sources, reading).prose, Tokenizer.of(reading)
    require_memory(tokenizer.expected_tokens(prose), order, tokenizer.mode == "char")
    return Corpus.of(tokenizer, tokenizer.tokenize(prose))


def train(
    corpus: Corpus,
    options: TrainingOptions,
    monitor: Monitor | None = None,
    *,
    valid: TokenizedText | None = None,
    measure: bool = False,
    base: Model | None = None,
    test: TokenizedText | None = None,
    words: list[str] | None = None,
) -> Trained:
    """With `measure`, figures are taken on the corpus's test part, before what can be is fitted on all of it.

    `base` is the other model, if the options ask for one. `test` is other text, to measure on instead. `words` are
    all that the model may know.
    """
    require_memory(len(corpus.stream), options.effective_order, corpus.vocabulary.is_alphabet)
    monitor, corpus = monitor or Monitor(), corpus.without_rare(options.min_count)
    corpus, measure = corpus if words is None else corpus.on(words), measure and not test
    if options.no_end:
        corpus = replace(corpus, vocabulary=corpus.vocabulary.without_end())
    parts = _parts(corpus, options, corpus.vocabulary.encode(valid) if valid else None, measure)
    trainer: Trainer
    if options.has_base:
        from nextword.training.trainers import based, bases

        made = bases.base_for(corpus, base or options.base, monitor, options.language)
        made = made if words is None else made.within(corpus.vocabulary)
        options = msgspec.structs.replace(options, base=made.name)
        trainer = based.BasedTrainer(corpus, parts, options, monitor, made)
    else:
        trainer = kinds.trainer_class(options.kind)(corpus, parts, options, monitor)
    held_out = None
    if len(parts.test):
        unseeing = trainer.on_training_part()
        monitor.report(message("Measuring on held-out text"), 0.96 if options.is_timed else 0.3)
        held_out = held_out_figures(unseeing, trainer.test_part(unseeing))
        del unseeing
    elif measure:
        trainer.notes.append(
            message("The corpus is too small or too repetitive to hold text out, so there is no held-out figure.")
        )
    model = trainer.final()
    chosen, seconds = {"kind": options.kind, **options.chosen()}, time.monotonic() - trainer.started
    if test:
        monitor.report(message("Measuring on held-out text"), 0.96)
        held_out = held_out_figures(model, replace(unsplit(corpus), test=model.vocabulary.encode(test)))
    if words is not None:
        chosen["vocabulary"] = "given"
    return Trained(model, Training(chosen, trainer.notes, len(corpus.stream), seconds, held_out, trainer.run))


def _parts(corpus: Corpus, options: TrainingOptions, valid: np.ndarray | None, measure: bool) -> Split:
    """Only what is needed is held out."""
    if valid is not None:
        if not measure:
            return unsplit(corpus, valid)
        parts = split(corpus, forget=not options.has_base)  # its own validation part is then not used
        return replace(parts, valid=valid, valid_is_given=True)
    if measure or options.is_timed:
        return split(corpus, test=measure, forget=not options.has_base)
    return unsplit(corpus)
