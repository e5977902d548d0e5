"""The mail and chats of one reading. Who is meant, and what a mail answers, is known only from all files together."""

from collections import Counter
from functools import partial
from typing import NamedTuple

from nextword.interface.messages import Problem, excerpt, message
from nextword.text import senders
from nextword.text.document import Document
from nextword.text.listing import names_in
from nextword.text.options import ReadingOptions
from nextword.text.senders import Letter, Sender

MAIL = "mail"
_MOST_LISTED = 50  # senders. A person is among those who wrote most.


class Export(NamedTuple):
    """One file."""

    document: Document
    app: str  # a person may have another name in each
    letters: list[Letter]


class Correspondence:
    def __init__(self, options: ReadingOptions) -> None:
        self._asked = options.column
        self._asks = options.ask_sender
        self._seen: set[str] = set()  # addresses
        self._counts: dict[str, Counter[Sender]] = {}  # by app
        self._by_id: dict[str, Letter] = {}
        self._chosen: set[Sender] = set()

    def wants(self, sender: Sender) -> bool:
        """Whether a mail must be opened. Once it is plain that the question will be asked, none must."""
        if self._asked:
            return senders.may_be_chosen(sender, self._asked)
        if self._asks and sender.address:
            self._seen.add(sender.address)
        return len(self._seen) < 2

    def add(self, export: Export) -> None:
        export.document.senders.update(letter.sender for letter in export.letters)
        self._counts.setdefault(export.app, Counter()).update(export.document.senders)
        self._by_id.update((letter.id, letter) for letter in export.letters if letter.id)

    @property
    def has_chosen(self) -> bool:
        return bool(self._asked and self._chosen)

    def choose(self) -> None:
        """Once all files have been added."""
        everyone = sum(self._counts.values(), Counter[Sender]())
        if self._asked:
            for name in names_in(self._asked, partial(senders.is_a_name, everyone)):
                self._chosen |= senders.called(everyone, name)
        open_apps = [counts for counts in self._counts.values() if self._chosen.isdisjoint(counts)]
        if self._asks and any(len(senders.people(counts)) > (0 if self._asked else 1) for counts in open_apps):
            shares = (senders.people(counts).most_common(_MOST_LISTED // len(open_apps)) for counts in open_apps)
            listed = sum((Counter(dict(share)) for share in shares), Counter[str]()).most_common()
            named = [message("%(name)s (%(count)s)", name=excerpt(name, 200), count=count) for name, count in listed]
            raise Problem(
                "which_sender",
                "The files have messages from several people. Name yourself as column: %(senders)s.",
                senders=named,
            )

    def prose_of(self, export: Export) -> str:
        document, letters = export.document, export.letters
        people = senders.people(document.senders)
        document.columns = [excerpt(name, 200) for name, _count in people.most_common(100)]
        is_all_own = export.app != MAIL and not people  # an export that names nobody is one person's
        if self._asked and not is_all_own:
            if self._chosen.isdisjoint(self._counts[export.app]):
                raise self._nothing_from(export)
            document.column = excerpt(self._asked, 200)
            others = Counter({each: count for each, count in document.senders.items() if each not in self._chosen})
            document.left_out.append(message("other senders: %(count)s", count=len(senders.people(others))))
            letters = [letter for letter in letters if letter.sender in self._chosen]
        letters = [letter for letter in letters if letter.text.strip()]
        threads = (letter.subject.casefold() for letter in letters)
        return document.joined((letter.text for letter in letters), threads, map(self._answered_by, letters))

    def _answered_by(self, letter: Letter) -> str:
        answered = letter.reply_to
        if not answered and letter.answers in self._by_id:
            answered = " ".join(self._by_id[letter.answers].text.split())
        return f"Subject: {letter.subject}\n{answered}" if letter.subject else answered

    def _nothing_from(self, export: Export) -> Problem:
        people = senders.people(self._counts[export.app]).most_common(_MOST_LISTED)
        return Problem(
            "bad_column",
            "%(name)s has nothing from “%(column)s”. Its senders are: %(columns)s.",
            name=export.document.name,
            column=excerpt(self._asked),
            columns=excerpt("; ".join(name for name, _count in people), 300),
        )
