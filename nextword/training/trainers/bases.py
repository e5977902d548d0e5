"""Making the base that was asked for."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import Problem, message
from nextword.models.base import Model, facts_of
from nextword.models.general.lexicon import Lexicon, lexicon_for
from nextword.models.general.pretrained import Pretrained
from nextword.models.general.spellings import Spellings
from nextword.models.general.words import Words
from nextword.models.options import require_mixable
from nextword.models.progress import Monitor
from nextword.models.transformer import finding, source

_OWN_WORD = 5e-5  # added to the frequency of each word of the corpus, where words share a first subword
_TRIED_WORDS = 2_000
_FLUENT = 1.5  # subwords for each running word, up to which a transformer is taken to know a language


class Base(NamedTuple):
    name: str  # words, pretrained or model
    model: Model
    independent: np.ndarray  # which of its words it would have without the corpus

    def within(self, vocabulary: Vocabulary) -> "Base":
        kept = np.zeros(len(self.model.vocabulary), bool)
        kept[self.model.vocabulary.ids_of(vocabulary)] = True
        return Base(self.name, self.model.keeping(kept), self.independent[kept])


def base_for(corpus: Corpus, asked: str | Model, monitor: Monitor, language: str | None = None) -> Base:
    if isinstance(asked, Model):
        _check_fits(corpus, asked)
        return Base("model", asked, np.ones(len(asked.vocabulary), bool))
    if asked == "pretrained" and corpus.vocabulary.tokenizer.mode == "char":
        raise Problem("bad_option", "The pretrained model predicts words, so it needs tokens=word or tokens=space.")
    monitor.report(message("Loading the language’s words"))
    lexicon = lexicon_for(corpus, language)
    words = Words(lexicon.vocabulary, lexicon.frequencies, lexicon.language)
    if asked == "words" or (asked == "best" and not _transformer_knows(lexicon)):
        return Base("words", words, lexicon.listed)
    if not finding.is_served():
        fetch_transformer(monitor)
    monitor.report(message("Loading the pretrained model"))
    transformer, frequencies = finding.shared(), lexicon.frequencies.copy()
    weights = transformer.weights()
    frequencies[lexicon.vocabulary.ids_of(corpus.vocabulary)] += _OWN_WORD
    spellings = Spellings.of(lexicon.vocabulary, frequencies, transformer)
    return Base("pretrained", Pretrained(words, spellings, weights), lexicon.listed)


def fetch_transformer(monitor: Monitor) -> Path:
    def report(done: int, total: int) -> None:
        monitor.report(message("Fetching %(name)s, %(size)s MB", name=name, size=total // 10**6), done / total)

    return source.fetch(name := source.required(), report)


def _transformer_knows(lexicon: Lexicon) -> bool:
    """A tokenizer has whole subwords for the common words of the languages that its model was trained on."""
    vocabulary = lexicon.vocabulary
    if vocabulary.tokenizer.mode == "char" or not finding.is_at_hand():
        return False
    frequencies = lexicon.frequencies * vocabulary.offered
    common = np.argsort(-frequencies)[:_TRIED_WORDS]
    gap = "" if lexicon.language in ("zh", "zh-Hant", "ja") else " "
    lengths = finding.shared().spell([gap + vocabulary.forms[word] for word in common.tolist()]).length
    return bool(np.average(lengths, weights=frequencies[common]) <= _FLUENT)


def _check_fits(corpus: Corpus, base: Model) -> None:
    own, other = corpus.vocabulary.tokenizer, base.vocabulary.tokenizer
    if own.mode != other.mode or own.folds_case != other.folds_case:
        raise Problem(
            "bad_option",
            "The base cuts text with tokens=%(mode)s and keep_case=%(case)s. The corpus must be read in the same way.",
            mode=other.mode,
            case=str(other.keep_case).lower(),
        )
    if not base.vocabulary.ends:
        raise Problem("bad_option", "A model with no end mark cannot be a base.")
    if smoothing := facts_of(base).smoothing:
        require_mixable(smoothing)
