"""A copy of a model that others may use."""

from typing import Any, NamedTuple

import numpy as np

from nextword.api.functions import train
from nextword.api.language_model import LanguageModel
from nextword.corpus.corpus import Corpus
from nextword.models.base import Model
from nextword.models.progress import Monitor
from nextword.sharing import imported
from nextword.sharing.imported import require_screenable
from nextword.sharing.redaction import Finding, account, folded, redact
from nextword.sharing.wishes import Wishes
from nextword.text.reading import Text

__all__ = ["Screened", "account", "require_screenable", "screened"]


class Screened(NamedTuple):
    model: LanguageModel
    findings: list[Finding]
    total: int  # tokens of the text; without one, words of the vocabulary


def screened(
    model: LanguageModel, text: Text | None, wishes: Wishes, monitor: Monitor, *, public: bool = False
) -> Screened:
    """Trained as `model` was, on its `text` without what is private. With no text, the private words are cut out."""
    if text is None or not model.training:
        smaller, findings = imported.screen(model.engine, wishes)
        return Screened(LanguageModel(smaller), findings, model.engine.vocabulary.size)
    tokenizer, training = model.predictor.tokenizer, model.training
    tokens, prose, findings = redact(text.prose, tokenizer, wishes, public=public)
    options: dict[str, Any] = dict(training.options)
    if options.pop("vocabulary", None):  # a listed word that only private text has must not stay listed
        known = model.engine.vocabulary
        options["vocabulary"] = [token for token in tokens.types if known.lookup([token]) != [known.unk]]
    withheld_beneath: list[Finding] = []
    if beneath := model.engine.underlying():
        beneath, withheld_beneath = imported.screen(beneath, wishes)
        options["base"] = LanguageModel(beneath)
    if findings or withheld_beneath or "vocabulary" in options:
        if training.run and training.run.stopped_early:
            options |= {"epochs": None, "seconds": max(training.seconds, 1)}
        model = train(Corpus.of(tokenizer, tokens, prose), held_out=True, monitor=monitor, **options)
    if "base" in options:
        model = LanguageModel(_without(model.engine, wishes.withhold), model.training)
    return Screened(model, findings + withheld_beneath, int((tokens.ids != 0).sum()))


def _without(model: Model, listed: list[str]) -> Model:
    """A base knows words that the text does not. Those that the owner listed go too."""
    unwanted = set(map(folded, listed))
    kept = np.array([folded(word) not in unwanted for word in model.vocabulary.words])
    kept[model.vocabulary.markers] = True
    return model if kept.all() else model.keeping(kept)
