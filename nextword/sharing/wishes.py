"""What an owner asks of screening, and what they are told of it."""

from dataclasses import dataclass, field

from nextword.interface.messages import Problem
from nextword.interface.tables import Result

SEVERAL = 3  # independent messages: what was said once or twice never reaches a guest


@dataclass(frozen=True)
class Wishes:
    """The owner's own words and phrases. One that is on both lists is withheld."""

    withhold: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)

    def is_within(self, other: "Wishes") -> bool:
        """Whether these wishes show nothing that `other` hides."""
        return set(self.allow) <= set(other.allow) and set(self.withhold) >= set(other.withhold)


class Account(Result):
    """Of a guest's copy. Only the owner sees it."""

    phrases: list[tuple[str, int]]  # all that the copy has of the text, longest first, with how often it has each
    waiting: list[tuple[str, int]]  # names, numbers and addresses that several messages have, with how many do
    kept: int  # tokens of the text
    total: int


def cannot_be_screened() -> Problem:
    return Problem(
        "not_screened",
        "An imported model has no text in which to find what is common, so it cannot be screened. It can have only an "
        "exact link. For more, train it here from its text.",
    )
