"""What the playground shows beside a draft. Only the sentences near the cursor are scored."""

from bisect import bisect_left
from itertools import accumulate
from typing import NamedTuple

from nextword.api.language_model import LanguageModel
from nextword.completion.draft import settled
from nextword.results import Figures, Predictions, SentenceScore
from nextword.scoring.options import MeasureQuery
from nextword.text.spans import gaps_after
from nextword.text.tokenizer import Tokenizer

_BEFORE, _AFTER = 1_000, 300  # characters around the cursor, not counting spaces, whose sentences are scored
SCORED = _BEFORE + _AFTER
_MOST_TOKENS = 500  # the most tokens that are shown of one sentence


class Draft(NamedTuple):
    before: str  # the text that `next` follows
    next: Predictions
    sentences: list[SentenceScore]
    earlier: list[str]  # for each sentence, the text before it that counted
    together: Figures
    joined_lines: int
    partial: bool  # the draft has more sentences
    confidence: float  # the model's default for ghost text


def view(model: LanguageModel, query: MeasureQuery, cursor: int) -> Draft:
    """Each sentence has the figure that `score` gives it in the whole draft, wherever the cursor is."""
    predictor = model.predictor
    text = model.read(query.text, lines=query.lines)
    before_cursor = query.text[: max(cursor, 0)]
    sentences = _sentences(predictor.tokenizer, text.prose)
    ends = list(accumulate(map(_letters, sentences)))
    at = _letters(before_cursor)
    first = bisect_left(ends, at - _BEFORE)
    last = bisect_left(ends, at + _AFTER) + 1
    earlier = _earlier(model, sentences[:first]) if query.context == "document" else []
    sheet = model.scoresheet("".join(earlier + sentences[first:last]), query.context, "keep")
    shown = range(len(earlier), len(sheet.texts))
    before = settled(predictor, before_cursor)
    return Draft(
        before=before,
        next=model.predict(before),
        sentences=list(sheet.sentences(shown, _MOST_TOKENS)),
        earlier=[sheet.earlier(place) if query.context == "document" else "" for place in shown],
        together=sheet.figures(int(sheet.sums.starts[len(earlier)]) if earlier and shown else 0),
        joined_lines=text.joined_lines,
        partial=len(shown) < len(sentences),
        confidence=predictor.confidence,
    )


def _sentences(tokenizer: Tokenizer, prose: str) -> list[str]:
    """Split into sentences. Each keeps the whitespace after it, since a transformer tells a space from a line break."""
    lines = tokenizer.lines(prose)
    pairs = zip(lines.split("\n"), gaps_after(lines, prose), strict=True)
    return [line.strip() + gap for line, gap in pairs if line.strip()]


def _letters(text: str) -> int:
    """Count the characters other than whitespace, which joining lines and splitting sentences do not change."""
    return sum(map(len, text.split()))


def _earlier(model: LanguageModel, sentences: list[str]) -> list[str]:
    """The last of `sentences`, as far back as the model looks."""
    split = model.predictor.tokenizer.split_line
    start = len(sentences)
    tokens = 0
    while start and tokens < model.engine.max_context:
        start -= 1
        tokens += len(split(sentences[start]))
    return [line for line in sentences[start:] if split(line)]
