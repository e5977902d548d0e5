"""The kinds of private text, and what an owner adds to them or takes away."""

from dataclasses import dataclass, field

from nextword.interface.messages import translatable as _
from nextword.interface.tables import Result

PRIVATE = {
    "address": _("E-mail, web and street addresses"),
    "number": _("Phone, card, account and other numbers"),
    "code": _("Passwords, and words that mix letters and digits"),
    "name": _("Names"),
    "rare": _("Words that general usage lacks"),
    "listed": _("Words that you listed"),
}


class Found(Result):
    """Of one kind: how many different things were withheld, and the commonest of them with their counts."""

    different: int
    shown: list[tuple[str, int]]


@dataclass(frozen=True)
class Wishes:
    """The owner's own words and phrases. One that is on both lists is withheld."""

    withhold: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)

    def is_within(self, other: "Wishes") -> bool:
        """Whether these show nothing that `other` hides."""
        return set(self.allow) <= set(other.allow) and set(self.withhold) >= set(other.withhold)
