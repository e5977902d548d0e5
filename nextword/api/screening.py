"""A copy of a model that others may use."""

from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from nextword.api.language_model import LanguageModel
from nextword.corpus.corpus import Corpus
from nextword.interface.options import parse
from nextword.models.base import Model
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from nextword.results import Training
from nextword.sharing.common import common_text, without_listed
from nextword.sharing.wishes import SEVERAL, Account, Wishes, cannot_be_screened
from nextword.text.pieces import GAP
from nextword.text.reading import Text
from nextword.text.tokenizer import UNK, TokenizedText
from nextword.training import fitting

__all__ = ["SEVERAL", "Account", "Screened", "Wishes", "screened"]


class Screened(NamedTuple):
    model: LanguageModel
    account: Account


def screened(
    model: LanguageModel,
    text: Text | None,
    wishes: Wishes,
    monitor: Monitor,
    *,
    public: bool = False,
    public_base: bool = False,
) -> Screened:
    """A copy trained as `model` was, on the common parts of its `text`, or on all of a text that is `public`.

    A bare base has no text. A base that is another model has no text to screen, so it stays only if `public_base`.
    """
    training = model.training
    if not training or (text is None and training.token_count):
        raise cannot_be_screened()
    if text is None:
        engine = model.engine
        account = Account([], [], 0, 0)
    else:
        prose, account = without_listed(text, wishes) if public else common_text(text, wishes)
        is_same = public and GAP not in prose and "vocabulary" not in training.options
        if is_same and (public_base or not model.engine.underlying()):
            engine = model.engine
        else:
            engine, training = _trained_again(model, training, prose, monitor, public_base)
    if "base" in training.options:
        engine = _without(engine, wishes.withhold)
    return Screened(LanguageModel(engine, _without_other_text(training)), account)


def _trained_again(
    model: LanguageModel, training: Training, prose: str, monitor: Monitor, public_base: bool
) -> fitting.Trained:
    tokenizer = model.predictor.tokenizer
    engine = model.engine
    types, ids = tokenizer.tokenize(prose or GAP)
    types = [UNK if GAP in token else token for token in types]
    options: dict[str, Any] = {**training.options, "min_count": None}
    # A word that the model lacks stays out, and a listed word that only private text has does not stay listed.
    is_known = np.array(engine.vocabulary.lookup(types)) != engine.vocabulary.unk
    types = [token if known else UNK for token, known in zip(types, is_known.tolist(), strict=True)]
    is_closed = options.pop("vocabulary", None)
    beneath = engine.underlying()
    like: Model | None = engine
    if beneath and not public_base:
        options |= _public_base_of(model)
        beneath = like = None
    if training.run and training.run.stopped_early:
        options |= {"epochs": None, "seconds": max(training.seconds, 1)}
    corpus = Corpus.of(tokenizer, TokenizedText(types, ids)).with_text(prose)
    copy = fitting.train(corpus, parse(TrainingOptions, options), monitor, base=beneath, like=like)
    if is_closed and "base" in copy.training.options:
        kept = np.zeros(len(copy.model.vocabulary), bool)
        kept[copy.model.vocabulary.ids_of(corpus.vocabulary)] = True
        return copy._replace(model=copy.model.keeping(kept))
    return copy


def _public_base_of(model: LanguageModel) -> dict[str, Any]:
    """The options for the word list or the transformer that lies under all its models, or for no base."""
    base = model.describe().base
    kind = None
    if base and base.weights:
        kind = "pretrained"
    elif base and base.language:
        kind = "words"
    return {"base": kind, "base_weight": None}


def _without(model: Model, listed: list[str]) -> Model:
    """Remove the words that the owner listed, which a base may know even if the text lacks them."""
    unwanted = {word.replace("’", "'").casefold() + ending for word in listed for ending in ("", "'s")}
    kept = np.array([word.casefold() not in unwanted for word in model.vocabulary.words])
    kept[model.vocabulary.markers] = True
    return model if kept.all() else model.keeping(kept)


def _without_other_text(training: Training) -> Training:
    """Drop what may quote validation or test text, which is private even beside a public corpus."""
    held_out = training.held_out and replace(training.held_out, zero=None)
    return replace(training, held_out=held_out, run=training.run and replace(training.run, samples=[]))
