"""The words and phrases that a model must not offer."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from nextword.text.pieces import ends_in_word, starts_word


def _plain(text: str) -> str:
    """Whatever the case, the spaces and the kind of apostrophe."""
    return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))


class Never:
    def __init__(self, entries: Iterable[str] = ()) -> None:
        self._plain = list(filter(None, (_plain(entry).strip() for entry in entries)))
        self._longest = max(map(len, self._plain), default=0)

    def forbids(self, before: str, added: str) -> bool:
        """Whether `added` has an entry, or finishes one that `before` began. An entry inside a longer word is none."""
        if not self._plain:
            return False
        before = before[-2 * self._longest :]
        text, old = _plain(before + added), len(_plain(before))
        for entry in self._plain:
            at = text.find(entry, max(old - len(entry) + 1, 0))
            while at >= 0:
                if _parts_words(text, at) and _parts_words(text, at + len(entry)):
                    return True
                at = text.find(entry, at + 1)
        return False


never_of = lru_cache(64)(Never)


def _parts_words(text: str, at: int) -> bool:
    return not (ends_in_word(text[:at]) and starts_word(text[at:]))
