"""Training a model of any kind."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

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
from nextword.scoring.held_out import held_out_figures, held_out_text
from nextword.text.options import ReadingOptions
from nextword.text.reading import Source, Text, read
from nextword.text.tokenizer import TokenizedText, Tokenizer
from nextword.training.trainers.base import Trainer

if TYPE_CHECKING:
    from nextword.training.trainers.bases import Base


class Trained(NamedTuple):
    model: Model
    training: Training


class OtherText(NamedTuple):
    """For validation or a test."""

    prose: str
    tokens: TokenizedText


def text_of(sources: Source | Iterable[Source] | Text, reading: ReadingOptions) -> Text:
    return sources if isinstance(sources, Text) else read(sources, reading)


def other_text(sources: Source | Iterable[Source] | Text, reading: ReadingOptions, tokenizer: Tokenizer) -> OtherText:
    prose = text_of(sources, reading).prose
    tokens = tokenizer.tokenize(prose)
    if not len(tokens.ids):
        raise Problem("empty_corpus", "The validation or test text is empty: it has no tokens.")
    return OtherText(prose, tokens)


def corpus_of(
    sources: Source | Iterable[Source] | Text | Corpus, reading: ReadingOptions, order: int, *, with_text: bool = False
) -> Corpus:
    """Refused before it is tokenised, if counting it to `order` would not fit in memory."""
    if isinstance(sources, Corpus):
        return sources
    text = text_of(sources, reading)
    tokenizer = Tokenizer.of(reading)
    require_memory(tokenizer.expected_tokens(text.prose), order, tokenizer.mode == "char")
    corpus = Corpus.of(tokenizer, tokenizer.tokenize(text.prose))
    return corpus.with_text(text.prose, text.sources) if with_text else corpus


def train(
    corpus: Corpus,
    options: TrainingOptions,
    monitor: Monitor | None = None,
    *,
    valid: OtherText | None = None,
    measure: bool = False,
    base: Model | None = None,
    test: OtherText | None = None,
    words: list[str] | None = None,
    like: Model | None = None,
) -> Trained:
    """With `measure`, figures are taken on the corpus's test part, before what can be is fitted on all of it.

    `base` is the other model, if the options ask for one. `test` is other text, to measure on instead. `words` are
    all that the model may know. With an empty corpus, the model is the bare base. `like` is a model on the same
    base, whose weights are taken: for a corpus that is no natural text to fit any on.
    """
    require_memory(len(corpus.stream), options.effective_order, corpus.vocabulary.is_alphabet)
    monitor = monitor or Monitor()
    started = time.monotonic()
    if len(corpus.stream):
        corpus = corpus.without_rare(options.min_count)
        corpus = corpus if words is None else corpus.on(words)
    if options.no_end:
        corpus = replace(corpus, vocabulary=corpus.vocabulary.without_end())
    measure = measure and not test
    parts = _parts(corpus, options, corpus.vocabulary.encode(valid.tokens) if valid else None, measure)
    made = None
    if options.has_base:
        from nextword.models.mixture.based import MixtureOnBase
        from nextword.training.trainers import bases, written

        made = bases.base_for(corpus, base or options.base, monitor, options.language)
        made = made if words is None else made.within(corpus.vocabulary)
        made = made._replace(like=like) if isinstance(like, MixtureOnBase) else made
        options = msgspec.structs.replace(options, base=made.name)
    chosen = {"kind": options.kind, **options.chosen(), **({} if words is None else {"vocabulary": "given"})}
    if made and not len(corpus.stream):
        model = base or written.bare(made)
        training = Training(chosen, [], 0, time.monotonic() - started)
    else:
        trainer = _trainer(corpus, parts, options, monitor, made)
        held_out = trainer.held_out() if len(parts.test) else None
        if measure and not held_out:
            trainer.notes.append(
                message("The corpus is too small or too repetitive to hold text out, so there is no held-out figure.")
            )
        model = trainer.final()
        seconds = time.monotonic() - trainer.started
        training = Training(chosen, trainer.notes, len(corpus.stream), seconds, held_out, trainer.run)
    if test:
        monitor.report(message("Measuring on held-out text"), 0.96)
        if made and made.is_general:
            training.held_out = held_out_text(model, test.prose)
        else:
            training.held_out = held_out_figures(
                model, replace(unsplit(corpus), test=model.vocabulary.encode(test.tokens))
            )
    return Trained(model, training)


def _trainer(corpus: Corpus, parts: Split, options: TrainingOptions, monitor: Monitor, base: "Base | None") -> Trainer:
    if base is None:
        return kinds.trainer_class(options.kind)(corpus, parts, options, monitor)
    from nextword.training.trainers.based import BasedTrainer
    from nextword.training.trainers.written import WrittenTrainer

    return (WrittenTrainer if base.is_general else BasedTrainer)(corpus, parts, options, monitor, base)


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
