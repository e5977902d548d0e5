"""Evaluating a model on a text: its figures, and what a typist would gain."""

import re

import msgspec

from nextword.completion.completer import Completer
from nextword.completion.ghost import ghost_text
from nextword.interface.messages import Problem, message
from nextword.models.progress import Monitor
from nextword.results import Evaluation, Tab
from nextword.scoring.options import EvaluateQuery
from nextword.scoring.predictor import Predictor
from nextword.scoring.texts import scored
from nextword.text.reading import Text
from nextword.text.scripts import is_unspaced

_SENT = 2_000  # characters before the cursor, as the widget sends
_REPORTED_EVERY = 200
_GOES_ON = re.compile(r"['’]?[^\W_]")


def evaluate(predictor: Predictor, text: Text, query: EvaluateQuery, monitor: Monitor | None) -> Evaluation:
    confidence = predictor.confidence if query.confidence is None else query.confidence
    sheet, sentences = scored(predictor, text, query.context)
    if not len(sheet.ids):
        raise Problem("empty_corpus", "The text is empty: it has no tokens.")
    return Evaluation(
        **msgspec.structs.asdict(sheet.about.figures),
        **predictor.ranking(sentences, query.context == "document", monitor)._asdict(),
        context=query.context,
        bits_per_character=sheet.bits_per_character(),
        tab=_with_tab(predictor, text.prose, confidence, monitor),
    )


def _with_tab(predictor: Predictor, prose: str, confidence: float, monitor: Monitor | None) -> Tab:
    """Before each key the typist takes the ghost text, if the text goes on exactly so and a word ends there."""
    most = predictor.typed_bytes
    text = predictor.tokenizer.clean(prose[: 2 * most]).strip()
    length = len(text.encode()[:most].decode(errors="ignore"))
    at = 0
    shown = 0
    taken = 0
    saved = 0
    while at < length:
        if monitor and at % _REPORTED_EVERY == 0:
            monitor.report(message("Typing the text"), at / length)
        completer = Completer(predictor, text[max(at - _SENT, 0) : at])
        phrase = ghost_text(completer, completer.cursor(), confidence).phrase
        end = at + len(phrase)
        shown = shown + bool(phrase)
        if phrase and text[at:end] == phrase and _ends_word(text, end):
            at = end
            taken = taken + 1
            saved = saved + len(phrase) - 1
        else:
            at += 1
    return Tab(taken / shown if shown else None, saved / max(at, 1), shown, at, confidence)


def _ends_word(text: str, at: int) -> bool:
    last = text[at - 1]
    return not last.isalnum() or is_unspaced(last) or not _GOES_ON.match(text, at)
