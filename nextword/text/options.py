"""How files are read and split into tokens."""

from typing import Annotated, NamedTuple

from nextword.interface.messages import Problem, excerpt
from nextword.interface.messages import translatable as _
from nextword.interface.options import Options, about

TOKENS = {"word": _("Words"), "char": _("Characters"), "space": _("Already tokenised")}
LINES = {"auto": _("Join them if plainly wrapped"), "keep": _("Never join them"), "join": _("Always join them")}

_TOKENS_HELP = _("Words or characters of raw text, or text that has one sentence a line and spaces between its tokens.")
_LINES_HELP = _("Whether a line runs on into the next. A blank line always ends a sentence.")
_COLUMN_HELP = _("For a table or JSON, the column of prose; for mail or a chat, the sender. Several take commas.")
_REPLY_HELP = _("For a table or JSON: what each text answers. Mail and chats need none.")
_ASK_HELP = _("For mail and chats of several people: list them, and read nothing until one is named.")
_CUTTING_HELP = _("For an ARPA file from another toolkit, which does not say: by default, spaces.")

Lines = Annotated[str, about(_("Lines"), _LINES_HELP, choices=LINES)]
AskSender = Annotated[bool, about(_("Ask which sender is me"), _ASK_HELP)]
KeepCase = Annotated[bool, about(_("Keep case"), _("Count “The” and “the” as different words."))]


class FileOptions(Options, frozen=True):
    """From bytes to prose."""

    encoding: (
        Annotated[str, about(_("Encoding"), _("Detected unless given, such as utf-8 or gbk."), longest=40)] | None
    ) = None
    column: Annotated[str, about(_("Column"), _COLUMN_HELP, longest=2_000)] | None = None
    lines: Lines = "auto"

    def check(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise Problem("bad_option", "“%(name)s” is not a known encoding.", name=excerpt(self.encoding)) from None


class ReadingOptions(FileOptions, frozen=True):
    """And on to tokens."""

    tokens: Annotated[str, about(_("Tokens"), _TOKENS_HELP, choices=TOKENS)] = "word"
    keep_case: KeepCase = False
    drop_punctuation: Annotated[
        bool, about(_("Drop punctuation"), _("For speech. Sentences still end where their stops were."))
    ] = False
    reply_to_column: Annotated[str, about(_("Column that is answered"), _REPLY_HELP, longest=200)] | None = None
    ask_sender: AskSender = False


class RowOptions(FileOptions, frozen=True):
    """From bytes to texts that stay apart."""

    id: (
        Annotated[str, about(_("Id"), _("For a table or JSON: the column that names each row."), longest=200)] | None
    ) = None


class Cutting(Options, frozen=True):
    """How text is cut for an ARPA model. Without `tokens`, as the file says, or else at spaces."""

    tokens: Annotated[str, about(_("Tokens"), _CUTTING_HELP, choices=TOKENS)] | None = None
    keep_case: KeepCase = False


class ReadingLimits(NamedTuple):
    unpacked_bytes: int = 500_000_000
    files: int = 10_000
    nesting: int = 3
