"""French elisions, such as `l'eau`. Each is one token here, where wordfreq counts `l` and `eau` apart."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice

_VOWEL_OR_H = re.compile("[aeiouhàâéèêëîïôœùû]|y$|yeux$", re.IGNORECASE)
_JOINED = 20_000  # the commonest words: each gets up to six more entries
_GRAMMAR_WORDS = 150  # the commonest, which take only the elisions that the table gives them
_CAN_FOLLOW = {"en": 0.1}  # the rough share of a word's uses: `en` is mostly a preposition, and `j'en` has the pronoun


def _by_word(table: dict[str, str]) -> dict[str, list[str]]:
    return {word: elided.split() for words, elided in table.items() for word in words.split()}


# Pronouns, articles, prepositions and auxiliaries, with what may be elided before them
_ELIDED_BEFORE = _by_word(
    {
        "il ils": "qu s",
        "elle elles eux après avant aucun aucune ici": "qu d",
        "on": "qu l",
        "un une": "d qu l",
        "en": "qu j n s m t d",
        "y": "j n s m d",
        "est était étaient": "c n s l",
        "ai avais aurais": "j n l t",
        "étais": "j n",
        "a as avait avaient avez avons ont aurait": "n l m t",
        "es": "n t",
        "à au aux avec": "qu",
        "où entre autres ailleurs assez environ": "d",
        "également enfin ensuite": "",
        "autre été an": "l d",
        "avoir être": "d l n s m t",
    }
)


def _elided_before(word: str, dictionary: Mapping[str, str]) -> list[str]:
    """What may be elided before `word`, by the part of speech that its headword suggests.

    In doubt an elision is allowed, since it shows only once it is typed.
    """
    lemma = dictionary.get(word, word)
    if lemma == word and word.islower() and word.endswith(("er", "ir", "re")):  # most are infinitives
        return ["l", "d", "n", "s", "m", "t"]
    elided = ["d"] if lemma != word and word.endswith(("s", "x")) else ["l", "d"]  # les, before a plural
    is_verb = word + "r" in dictionary or (lemma != word and lemma.endswith(("er", "ir", "re")))
    if is_verb and not word.endswith(("é", "és", "ée", "ées", "es")):  # participles, and plurals of nouns
        elided += ["n", "s", "m", "t"]
        if word.endswith(("e", "ai", "is", "ds")):  # the first person
            elided.append("j")
    return elided


def with_elisions(words: dict[str, float], dictionary: Mapping[str, str]) -> dict[str, float]:
    """Each elided word's frequency is shared among the words that it can go before, by theirs."""
    followers: dict[str, dict[str, float]] = defaultdict(dict)
    for rank, (word, frequency) in enumerate(islice(words.items(), _JOINED)):
        if word in _ELIDED_BEFORE:
            before = _ELIDED_BEFORE[word]
        elif rank >= _GRAMMAR_WORDS and len(word) > 1 and word.isalpha() and _VOWEL_OR_H.match(word):
            before = _elided_before(word, dictionary)
        else:
            continue
        for elided in before:
            followers[elided][word] = frequency * _CAN_FOLLOW.get(word, 1)
    joined = {word: frequency for word, frequency in words.items() if word.lower() not in followers}
    cut_off = {word.lower(): frequency for word, frequency in words.items() if word.lower() in followers}
    for elided, following in followers.items():
        share = min(cut_off[elided] / sum(following.values()), 1)
        for word, frequency in following.items():
            joined[f"{elided}'{word}"] = frequency * share
    return dict(sorted(joined.items(), key=lambda entry: -entry[1]))
