"""Screening a model that has no corpus: word by word, from its vocabulary."""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate
from string import punctuation

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import Problem
from nextword.models.base import Model
from nextword.sharing.names import UNCOMMON
from nextword.sharing.redaction import MANY, Finding, folded, private_spans
from nextword.sharing.wishes import Wishes
from nextword.text import usage
from nextword.text.scripts import is_han

_MID_SENTENCE = "the "  # before each word, so that a capital counts


def require_screenable(vocabulary: Vocabulary) -> None:
    """If its tokens are characters or pieces of words, no token is the secret: their order is."""
    words = [word for word, offered in zip(vocabulary.words, vocabulary.offered, strict=True) if offered]
    single = sum(len(word) == 1 for word in words)
    pieces = sum(word.startswith(("▁", "Ġ", "##")) or word.endswith("@@") for word in words)
    if vocabulary.tokenizer.mode == "char" or single > max(0.9 * len(words), 10) or pieces > 0.05 * len(words):
        raise Problem(
            "not_screened",
            "This model spells words out in characters or pieces, and has no corpus here, so it cannot be screened "
            "for private text. It can have only an exact link. For more, train it here from its text.",
        )


def screen(model: Model, wishes: Wishes) -> tuple[Model, list[Finding]]:
    """The different words seen beside a word stand in for the different sentences that have it."""
    require_screenable(model.vocabulary)
    model = model.without_text()  # whose sentences no rule here could judge
    vocabulary, common = model.vocabulary, model.variety() >= MANY
    lines = [f"{_MID_SENTENCE}{form}\n" for form in vocabulary.forms]
    starts = list(accumulate(map(len, lines), initial=0))
    listed = [token for entry in wishes.withhold for token in (entry, *vocabulary.tokenizer.split_line(entry))]
    always, doubtful = private_spans("".join(lines), Wishes(listed, wishes.allow))

    kinds: dict[int, str] = {}
    allowed = set(map(folded, wishes.allow))
    ranks = usage.ranks(usage.language_of(Counter(map(folded, vocabulary.words))))
    for word, text in enumerate(vocabulary.words):  # with no sentence to go by, any of these may be part of a secret
        if text in allowed:
            continue
        if any(map(str.isdigit, text)):
            kinds[word] = "number"
        elif vocabulary.offered[word] and not common[word]:
            if len(text) == 1 and is_han(text):
                kinds[word] = "name"
            elif ranks.get(folded(text).strip(punctuation), UNCOMMON) >= UNCOMMON:
                kinds[word] = "rare"
    for span, unless_common in [*((span, True) for span in doubtful), *((span, False) for span in always)]:
        word = bisect_right(starts, span.end - 1) - 1
        if span.end > starts[word] + len(_MID_SENTENCE) and not (unless_common and common[word]):
            kinds[word] = span.kind

    kept = np.ones(len(vocabulary), bool)
    kept[list(kinds)] = False
    kept[vocabulary.markers] = True
    findings = [Finding(kinds[word], vocabulary.forms[word], 1) for word in np.flatnonzero(~kept).tolist()]
    return model.keeping(kept) if findings else model, findings
