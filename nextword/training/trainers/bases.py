"""Making the base that was asked for."""

from typing import NamedTuple

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import Problem, message
from nextword.models.base import Model, facts_of
from nextword.models.general.lexicon import Lexicon, lexicon_for
from nextword.models.general.words import Words
from nextword.models.mixture.based import MixtureOnBase
from nextword.models.options import require_mixable
from nextword.models.progress import Monitor
from nextword.models.transformer import finding, source
from nextword.models.written.model import Written
from nextword.results import Weights
from nextword.text.messages import Writing

_TRIED_WORDS = 2_000
_FLUENT = 1.5  # subwords for each running word, up to which a transformer is taken to know a language


class Base(NamedTuple):
    name: str  # words, pretrained or model
    model: Model
    independent: np.ndarray  # which of its words it would have without the corpus
    weights: Weights | None = None  # of the transformer, which `model` is the word list for
    is_closed: bool = False  # no other word may be offered
    like: MixtureOnBase | None = None  # a model on the same base, whose weights are taken in place of fitting any

    @property
    def is_general(self) -> bool:
        """Whether a word list lies at the bottom of it."""
        return isinstance(self.model, Words | Written)

    @property
    def words(self) -> Words:
        assert isinstance(self.model, Words | Written)
        return self.model if isinstance(self.model, Words) else self.model.words

    @property
    def writings(self) -> list[Writing]:
        """The texts of the base, if it is another model of text: the copy model copies from them too."""
        if not isinstance(self.model, Written):
            return []
        return self.model.additions.text.writings() + self.model.additions.learned.writings()

    def within(self, vocabulary: Vocabulary) -> "Base":
        kept = np.zeros(len(self.model.vocabulary), bool)
        kept[self.model.vocabulary.ids_of(vocabulary)] = True
        return Base(self.name, self.model.keeping(kept), self.independent[kept], self.weights, is_closed=True)


def base_for(corpus: Corpus, asked: str | Model, monitor: Monitor, language: str | None = None) -> Base:
    if isinstance(asked, Model):
        _check_fits(corpus, asked)
        base = Base("model", asked, np.ones(len(asked.vocabulary), bool))
        if isinstance(asked, Written):
            return base._replace(weights=asked.additions.weights, is_closed=asked.additions.is_closed)
        return base
    if asked == "pretrained" and corpus.vocabulary.tokenizer.mode == "char":
        raise Problem("bad_option", "The pretrained model predicts words, so it needs tokens=word or tokens=space.")
    monitor.report(message("Loading the language’s words"))
    lexicon = lexicon_for(corpus, language)
    words = Words(lexicon.vocabulary, lexicon.frequencies, lexicon.language)
    if asked == "words" or (asked == "best" and not _transformer_knows(lexicon)):
        return Base("words", words, lexicon.listed)
    name = source.required(lexicon.language)
    if not finding.is_served():
        source.fetch_told(name, monitor)
    monitor.report(message("Loading the pretrained model"))
    return Base("pretrained", words, lexicon.listed, finding.named(name).weights())


def _transformer_knows(lexicon: Lexicon) -> bool:
    """A tokenizer has whole subwords for the common words of the languages that its model was trained on."""
    vocabulary = lexicon.vocabulary
    name = source.name_for(lexicon.language)
    if vocabulary.tokenizer.mode == "char" or not name or not finding.is_at_hand(name):
        return False
    frequencies = lexicon.frequencies * vocabulary.offered
    common = np.argsort(-frequencies)[:_TRIED_WORDS]
    gap = "" if lexicon.language in ("zh", "zh-Hant", "ja") else " "
    encoded = finding.named(name).encode([gap + vocabulary.forms[word] for word in common.tolist()])
    lengths = [len(ids) - 1 for ids in encoded]  # without the start token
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
