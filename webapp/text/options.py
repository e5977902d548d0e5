"""How files are read and split into tokens."""

from dataclasses import dataclass
from typing import Any

from webapp.messages import Problem, excerpt
from webapp.messages import translatable as _
from webapp.options import option

TOKENS = {"word": _("Words"), "char": _("Characters"), "space": _("Already tokenised")}
LINES = {"auto": _("Join them if plainly wrapped"), "keep": _("Never join them"), "join": _("Always join them")}


def lines_option() -> Any:
    told = _("Whether a line runs on into the next. A blank line always ends a sentence.")
    return option(str, "auto", _("Lines"), told, choices=LINES)


@dataclass(frozen=True)
class ReadingOptions:
    tokens: str = option(
        str,
        "word",
        _("Tokens"),
        _("Words or characters of raw text, or text that has one sentence a line and spaces between its tokens."),
        choices=TOKENS,
    )
    keep_case: bool = option(bool, False, _("Keep case"), _("Count “The” and “the” as different words."))
    encoding: str | None = option(str, None, _("Encoding"), _("Detected unless given, such as utf-8 or gbk."), high=40)
    column: str | None = option(
        str, None, _("Column"), _("For a table or JSON: the name or number of the column of prose."), high=200
    )
    lines: str = lines_option()

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise Problem("bad_option", "“%(name)s” is not a known encoding.", name=excerpt(self.encoding)) from None


@dataclass(frozen=True)
class ReadingLimits:
    unpacked_bytes: int = 500_000_000
    files: int = 10_000
    nesting: int = 3
