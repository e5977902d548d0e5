"""What a person can ask of a trained model."""

from collections.abc import Iterable
from typing import Annotated

from nextword.interface.messages import Problem
from nextword.interface.messages import translatable as _
from nextword.interface.options import Options, about
from nextword.text.options import Lines

CONTEXTS = {"sentence": _("Each sentence alone"), "document": _("Earlier sentences count")}
LONGEST_TEXT = 20_000_000  # characters in one query
LONGEST_LEARNED = 100_000  # characters at a time: more is a file, for the corpus
_ANY = 10**9

Context = Annotated[
    str, about(_("Context"), _("Whether earlier sentences count. An n-gram model never sees them."), choices=CONTEXTS)
]
Results = Annotated[int, about(_("Results"), _("How many; 0 gives all."), 0, _ANY)]
_CONFIDENCE_HELP = _("How likely the grey text must be, from 0 to 1. Each kind of model has its own default.")
Confidence = Annotated[float, about(_("Confidence"), _CONFIDENCE_HELP, 0, 1)] | None
ReplyTo = Annotated[
    str,
    about(
        _("Message that you are answering"),
        _("It is read, and never learned as your own."),
        longest=LONGEST_TEXT,
        verbatim=True,
    ),
]


class TextQuery(Options, frozen=True):
    text: Annotated[str, about(_("Text"), _("The text so far."), longest=LONGEST_TEXT, verbatim=True)] = ""


class PredictQuery(TextQuery, frozen=True):
    k: Results = 10


class CompleteQuery(TextQuery, frozen=True):
    k: Results = 5
    confidence: Confidence = None
    reply_to: ReplyTo = ""


class PinyinQuery(TextQuery, frozen=True):
    k: Annotated[int, about(_("Results"), _("How many candidates."), 1, 50)] = 5


class LearnQuery(Options, frozen=True):
    text: Annotated[str, about(_("Text"), _("A message that you wrote."), longest=LONGEST_LEARNED, verbatim=True)] = ""
    reply_to: ReplyTo = ""

    def check(self) -> None:
        if not self.text.strip():
            raise Problem("empty_corpus", "There is no text to learn.")


class NeverList(Options, frozen=True):
    never: (
        Annotated[list[str], about(_("Never offer"), _("Words or phrases, one on each line."), longest=20_000)] | None
    ) = None


def never_list(entries: Iterable[str]) -> list[str]:
    """Checked, and each once. One text may hold several, a line each."""
    return NeverList(entries if isinstance(entries, str) else list(entries)).never or []  # type: ignore[arg-type]


class MeasureQuery(TextQuery, frozen=True):
    """About finished text. Every page and command that gives a figure starts from these defaults."""

    context: Context = "sentence"
    lines: Lines = "auto"


class ScoreQuery(MeasureQuery, frozen=True):
    summary: Annotated[bool, about(_("Summary"), _("Leave out the sentences."))] = False


class EvaluateQuery(MeasureQuery, frozen=True):
    confidence: Confidence = None


class ExplainQuery(TextQuery, frozen=True):
    token: (
        Annotated[str, about(_("Token"), _("The token after the text. By default the likeliest."), longest=10_000)]
        | None
    ) = None
    position: (
        Annotated[
            int,
            about(_("Position"), _("Or a token of the text itself: 0 is the first, −1 the last </s>."), -_ANY, _ANY),
        ]
        | None
    ) = None
    context: Context = "sentence"
    lines: Lines = "auto"
    k: Annotated[int, about(_("Results"), _("How many of the tokens that the model expected."), 1, 100)] = 5


class GenerateQuery(TextQuery, frozen=True):
    temperature: Annotated[
        float, about(_("Temperature"), _("0 always takes the likeliest token; higher is more varied."), 0, 100)
    ] = 1.0
    top_k: Annotated[int, about(_("Top k"), _("Sample among only this many tokens; 0 for all."), 0, _ANY)] = 0
    top_p: Annotated[float, about(_("Top p"), _("Sample among the likeliest tokens that add up to this."), 1e-6, 1)] = (
        1.0
    )
    max_tokens: Annotated[int, about(_("Length cap"), _("The most tokens to add."), 1, 1000)] = 100
    seed: Annotated[int, about(_("Seed"), _("The same seed gives the same text."), 0, 2**32 - 1)] | None = None
