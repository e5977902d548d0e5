"""Slips in Chinese. It is typed by sound, so the usual slip is a character that sounds the same: 天汽 for 天气."""

from collections.abc import Iterator

from nextword.scoring.predictor import Predictor
from nextword.tasks import weighing
from nextword.tasks.lexicon import index_of
from nextword.tasks.readings import LONGEST_WORD, usual_reading
from nextword.text.scripts import is_han
from nextword.text.usage import simplified

MOST_WORDS = 4  # that a misspelt word falls apart into
_SAME_SOUND = 2e-4  # the chance of one particular character in the place of another
_NEAR_SOUND = 4e-5
_ALONE = 0.01  # a word of one character has no other to show which was meant
_CANDIDATES = 5
# Sounds that many speakers do not tell apart.
_MERGED = [("zh", "z"), ("ch", "c"), ("sh", "s"), ("ing", "in"), ("eng", "en"), ("ang", "an")]


def _near(syllable: str) -> set[str]:
    return {
        syllable.replace(long, short) if long in syllable else syllable.replace(short, long) for long, short in _MERGED
    }


def of(predictor: Predictor, words: list[str]) -> Iterator[tuple[int, str, float]]:
    """Words that differ from the first few of `words` in one character of like sound.

    Each is given as (how many of `words` it replaces, the word, the chance of that slip).
    """
    index = index_of(predictor.vocabulary)
    unk = predictor.vocabulary.unk
    commonness = weighing.commonness(predictor)
    for count in range(1, len(words) + 1):
        typed = "".join(words[:count])
        if len(typed) > LONGEST_WORD or not all(map(is_han, typed)):
            return
        found = []
        reading = usual_reading(typed)
        for at, own in enumerate(reading):
            for syllable in _near(own) | {own}:
                chance = (_SAME_SOUND if syllable == own else _NEAR_SOUND) * (_ALONE if len(typed) == 1 else 1)
                meant = (*reading[:at], syllable, *reading[at + 1 :])
                for word, token, reading_chance in index.words(meant, predictor.vocabulary) or ():
                    is_other = simplified(word[at]) != simplified(typed[at])  # not the same in another script
                    if token != unk and is_other and word[:at] + typed[at] + word[at + 1 :] == typed:
                        found.append((commonness[token] * chance * reading_chance, word, chance * reading_chance))
        yield from ((count, word, chance) for _, word, chance in sorted(found, reverse=True)[:_CANDIDATES])
