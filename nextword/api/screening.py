"""A copy of a model that others may use."""

from typing import NamedTuple

from nextword.api.functions import train
from nextword.api.language_model import LanguageModel
from nextword.corpus.corpus import Corpus
from nextword.models.progress import Monitor
from nextword.privacy import imported
from nextword.privacy.redaction import Finding, redact
from nextword.privacy.wishes import Wishes
from nextword.text.reading import Text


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
    tokens, findings = redact(tokenizer.lines(text.prose), tokenizer, wishes, public=public)
    if findings:
        options = dict(training.options)
        if training.run and training.run.stopped_early:
            options |= {"epochs": None, "seconds": max(training.seconds, 1)}
        model = train(Corpus.of(tokenizer, tokens), valid=None, held_out=True, monitor=monitor, **options)
    return Screened(model, findings, int((tokens.ids != 0).sum()))
