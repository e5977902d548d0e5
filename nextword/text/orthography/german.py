"""ß or ss. The dictionary has both for most words, since it also holds Swiss spellings and those from before 1996."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping

_DIPHTHONG = re.compile("(?:ei|ie|au|eu|äu)ß")
_AFTER_DIPHTHONG = re.compile("(?:ei|ie|au|eu|äu)ß(?![aeiouäöü])")
_BEFORE_NO_VOWEL = re.compile("ß(?![aeiouäöü])")
_LAST = "\U0010ffff"


class SharpS:
    """ß follows a long vowel, and ss a short one. Before another vowel, the old spelling had that rule too."""

    def __init__(self, dictionary: Iterable[str], lemmas: Mapping[str, str]) -> None:
        self.forms = sorted(form.lower() for form in dictionary if "ß" in form or "ss" in form)
        self.lemmas = lemmas

    def choose(self, spellings: list[str]) -> str:
        sharp = [each for each in spellings if "ß" in each]
        double = [each for each in spellings if "ß" not in each]
        if not sharp or not double:
            return spellings[0]
        return sharp[0] if self._is_long(sharp[0]) else double[0]

    def _is_long(self, spelling: str) -> bool:
        word = spelling.lower()
        if _AFTER_DIPHTHONG.search(word):
            return True
        if found := _BEFORE_NO_VOWEL.search(word):
            if "ss" in self.lemmas[spelling]:  # muß, of müssen
                return False
            word = word[: found.end()] + "e"  # groß is as große, and Fluß as Flusses
        elif not _DIPHTHONG.search(word):  # after one, ss may be where two parts meet, as in aussehen
            word = word[: word.index("ß") + 2]
        with_double = self._count_starting(word.replace("ß", "ss"))
        return self._count_starting(word) > with_double / 2  # the Swiss spellings can match those with ß one for one

    def _count_starting(self, prefix: str) -> int:
        return bisect_left(self.forms, prefix + _LAST) - bisect_left(self.forms, prefix)
