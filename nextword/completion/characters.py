"""The list for a draft that ends in pinyin, on a Chinese model."""

import re

from nextword.completion.completer import Completer
from nextword.results import Suggestion

_TYPED = re.compile(r"(?<![A-Za-z\d@._/'-])[a-z][a-z']{0,80}\Z")
_MOST = 10  # suggestions


def characters_for(completer: Completer, k: int) -> list[Suggestion]:
    """None if the letters are no pinyin. Then they are the start of a word."""
    predictor, text = completer.predictor, completer.text
    typed = _TYPED.search(text, max(len(text) - 100, 0)) if predictor.vocabulary.is_chinese else None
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
        for each in candidates_for(predictor, before, typed[0], min(k or _MOST, _MOST))
        if not completer.never.forbids(before, each.text)
    ]
