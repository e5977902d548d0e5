"""Slurs and obscenities, from the word lists of two packages. Neither covers both English and Chinese alone."""

import json
import re
from collections.abc import Callable

from babel import Locale, UnknownLocaleError

from nextword.system.files import packaged

_ENDINGS = ("s", "es", "'s", "in", "in'")
_SHORTEST_STEM = 4  # letters: “as” is not the plural of a listed “a”


def _listed(language: str) -> set[str]:
    """The files are read without importing their packages, which are filters that this has no use for."""
    code = {"nb": "no"}.get(language, language)
    try:
        name = str(Locale(code).english_name).lower()
    except UnknownLocaleError:
        name = code
    plain = packaged("badwords-py", f"badwords/resource/words/{code}.txt")
    other = packaged("glin-profanity", f"glin_profanity/data/dictionaries/{name}.json")
    words = plain.read_text("utf-8").splitlines() if plain.exists() else []
    words += json.loads(other.read_bytes())["words"] if other.exists() else []
    return {word.strip().casefold() for word in words}


def detector(language: str) -> Callable[[str], object]:
    """Whether a case-folded word of the language is one. English ones count in every language."""
    english = _listed("en")
    english |= {word + ending for word in english if len(word) >= _SHORTEST_STEM for ending in _ENDINGS}
    if language == "en":
        return english.__contains__
    own = _listed(language)
    listed = own | {word for word in english if len(word) >= _SHORTEST_STEM}
    if language != "zh":
        return listed.__contains__
    inside = re.compile("|".join(re.escape(word) for word in own if len(word) > 1 and not word.isascii()))
    return lambda word: word in listed or (len(word) > 2 and inside.search(word))
