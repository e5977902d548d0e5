"""Every option that a person can give, with its choices: what forms, commands and the API are made from."""

from nextword.models.kinds import ARCHITECTURES, KINDS
from nextword.models.ngram.smoothers import SMOOTHERS
from nextword.models.options import BASES, BUDGETS, GROUPS, WITH_ORDER, WITH_WORD_LIST, TrainingOptions, applicable
from nextword.models.progress import Monitor
from nextword.scoring.options import (
    CONTEXTS,
    CompleteQuery,
    Confidence,
    Context,
    EvaluateQuery,
    ExplainQuery,
    GenerateQuery,
    LearnQuery,
    MeasureQuery,
    NeverList,
    PinyinQuery,
    PredictQuery,
    ScoreQuery,
    TextQuery,
    never_list,
)
from nextword.sharing.wishes import SEVERAL, Account, Wishes, cannot_be_screened
from nextword.text.messages import LONGEST_REPLY_TO
from nextword.text.options import TOKENS, AskSender, Cutting, FileOptions, ReadingLimits, ReadingOptions, RowOptions

__all__ = [
    "ARCHITECTURES",
    "BASES",
    "BUDGETS",
    "CONTEXTS",
    "CompleteQuery",
    "AskSender",
    "Confidence",
    "Context",
    "Cutting",
    "EvaluateQuery",
    "ExplainQuery",
    "FileOptions",
    "Account",
    "GROUPS",
    "GenerateQuery",
    "KINDS",
    "LONGEST_REPLY_TO",
    "LearnQuery",
    "MeasureQuery",
    "Monitor",
    "NeverList",
    "SEVERAL",
    "PinyinQuery",
    "PredictQuery",
    "ReadingLimits",
    "ReadingOptions",
    "RowOptions",
    "SMOOTHERS",
    "ScoreQuery",
    "TOKENS",
    "TextQuery",
    "TrainingOptions",
    "WITH_ORDER",
    "WITH_WORD_LIST",
    "Wishes",
    "applicable",
    "cannot_be_screened",
    "never_list",
]
