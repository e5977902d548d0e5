"""Who wrote each message of a mailbox or a chat, and which of them `column` names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from nextword.text.listing import runs_in

_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")  # marks of direction
_NAME_AND_ADDRESS = re.compile(r"(.*)<([^<>]+)>")
_REMEMBERED = 10_000  # names


class Sender(NamedTuple):
    name: str
    address: str = ""  # a mail's, or an app's id of the account

    def __str__(self) -> str:
        """As `column` takes it."""
        return f"{self.name} <{self.address}>" if self.name and "@" in self.address else self.name or self.address


class Letter(NamedTuple):
    """One mail, or one message of a chat."""

    sender: Sender
    text: str
    reply_to: str = ""
    subject: str = ""
    id: str = ""
    answers: str = ""  # the id of another


def tidy(name: str) -> str:
    """Apps put no-break spaces and invisible marks in a name, and WhatsApp a tilde before a stranger's."""
    return " ".join(_INVISIBLE.sub("", name).split()).removeprefix("~ ").strip('"')


@lru_cache(_REMEMBERED)
def _words(name: str) -> frozenset[str]:
    """In any order, since “Meyer, Anna” is Anna Meyer."""
    return frozenset(unicodedata.normalize("NFKC", tidy(name)).casefold().replace(",", " ").split())


def _may_be_one(name: str, other: str) -> bool:
    """At one address. A ticket system sends the mail of many people from its own."""
    return _words(name) <= _words(other) or _words(other) <= _words(name)


@lru_cache(_REMEMBERED)
def _is_called(sender: Sender, asked: str) -> bool:
    both = _NAME_AND_ADDRESS.fullmatch(asked)
    if both and both[2].casefold() == sender.address.casefold():
        return _may_be_one(both[1], sender.name)
    return asked.casefold() == sender.address.casefold() or _words(asked) == _words(sender.name) != frozenset()


def may_be_chosen(sender: Sender, asked: str) -> bool:
    """Before all senders are known."""
    return any(_is_called(sender, run) for run in runs_in(asked))


def is_a_name(senders: Iterable[Sender], asked: str) -> bool:
    """Of one of them, and not two names with a comma between."""
    name = asked.partition("<")[0]
    return any(_is_called(each, asked) and ("," not in name or _words(name) == _words(each.name)) for each in senders)


def called(senders: Iterable[Sender], asked: str) -> set[Sender]:
    """With the same person under another nickname, or under none."""
    senders = list(senders)
    found = {sender for sender in senders if _is_called(sender, asked)}
    addresses = {sender.address for sender in found} - {""}
    aliases = (each for each in senders if each.address in addresses and not (each.name and "@" in each.address))
    return found.union(aliases)


def people(counts: Counter[Sender]) -> Counter[str]:
    """Each once, under the fullest name, with the number of their messages."""
    found: Counter[str] = Counter()
    at_address: dict[str, list[Sender]] = {}
    for sender in sorted(counts, key=lambda each: (-len(_words(each.name)), -counts[each])):
        known = at_address.setdefault(sender.address, []) if sender.address else []
        same = (each for each in known if "@" not in sender.address or _may_be_one(each.name, sender.name))
        person = next(same, sender)
        if person is sender:
            known.append(sender)
        found[str(person)] += counts[sender]
    del found[""]
    return found
