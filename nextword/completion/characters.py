"""The list for a draft that ends in pinyin, on a Chinese model."""

import re

from nextword.completion.completer import Completer
from nextword.results import Suggestion

_TRAILING_PINYIN = re.compile(r"(?<![A-Za-z\d@._/'-])[a-z][a-z']{0,80}\Z")
_MOST_SUGGESTIONS = 10
_SEARCHED = 100  # characters at the end of the draft: more than the pattern can match


def characters_for(completer: Completer, k: int) -> list[Suggestion]:
    """Suggestions in characters. The list is empty if the last letters are no pinyin, and so start a word."""
    predictor, text = completer.predictor, completer.text
    if not predictor.vocabulary.is_chinese:
        return []
    typed = _TRAILING_PINYIN.search(text, max(len(text) - _SEARCHED, 0))
    if not typed:
        return []
    from nextword.tasks.pinyin import candidates_for

    before = text[: typed.start()]
    return [
        Suggestion(
            word=each.text,
            replace=len(typed[0]),
            insert=each.text,
            match="pinyin",
            space=False,
            probability=each.probability,
        )
        for each in candidates_for(predictor, before, typed[0], min(k or _MOST_SUGGESTIONS, _MOST_SUGGESTIONS))
        if not completer.never.forbids(before, each.text)
    ]
