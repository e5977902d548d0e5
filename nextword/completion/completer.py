"""A model together with one draft: where the search for its next word starts, and which words may be offered."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from nextword.completion.draft import code_points
from nextword.decoding.search import Word
from nextword.models.scorers.contract import Start
from nextword.models.scorers.draft import draft_starts
from nextword.scoring.predictor import Predictor
from nextword.text.messages import LONGEST_REPLY_TO
from nextword.text.never import Never
from nextword.text.pieces import LONGEST_WORD, split_typed


class Cursor(NamedTuple):
    """A draft, split for the search. For “Thanks for your he”, the context is “Thanks for your” and “ he” is typed."""

    context: str
    typed: str  # the unfinished word, with the spaces before it
    starts: list[Start]


@dataclass
class Completer:
    predictor: Predictor
    text: str
    reply_to: str = ""
    never: Never = field(default_factory=Never)

    def __post_init__(self) -> None:
        self.reply_to = self.predictor.tokenizer.clean(self.reply_to.strip()[:LONGEST_REPLY_TO])

    @property
    def stand_in(self) -> "Completer":
        """The same draft with the fallback model, which needs no transformer."""
        return replace(self, predictor=self.predictor.stand_in)

    def cursor(self) -> Cursor:
        """The cursor at the end of the draft. Its starts are the model's, and one for the draft's own words."""
        predictor, text = self.predictor, self.text
        _, typed = split_typed(predictor.tokenizer.clean(text[-4 * LONGEST_WORD :]))
        # The context is cut without the typed letters, so that it stays the same for all the keys of a word.
        typed_from = len(text) - code_points(predictor, text, typed)
        context = predictor.recent(text[:typed_from])
        starts = predictor.starts(context, typed, self.reply_to)
        if predictor.tokenizer.mode != "char":
            starts = starts + draft_starts(predictor.reader, text, context, typed)
        return Cursor(context, typed, starts)

    def after(self, context: str) -> Cursor:
        """The cursor after `context`, with nothing typed of the next word."""
        return Cursor(context, "", self.predictor.starts(context, "", self.reply_to))

    def offers(self, cursor: Cursor, word: Word) -> bool:
        is_forbidden = self.never.forbids(cursor.context, word.text)
        return not is_forbidden and self.predictor.offers(word.whole, cursor.context, self.reply_to)
