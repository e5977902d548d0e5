"""Reading mail and chats: how much of other projects' test files is read right, and a large mailbox."""

import base64
import email
import email.policy
import random
import sys
import textwrap
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from pathlib import Path

import nextword
from benchmarks.corpora import text_of
from benchmarks.harness import NEXTWORD, WORK, process, run_parts, show
from nextword.api.reading import File

_OWN = "Praesent suscipit egestas hendrerit.\n\nAliquam eget dui dui."  # the forwarder's words, where a file has some
_MAILBOX_BYTES = 1_000_000_000
_LOOP = """
import email.utils, mailbox, sys
for mail in mailbox.mbox(sys.argv[1], create=False):
    if email.utils.parseaddr(str(mail["from"]))[1] == "me@example.com":
        for part in mail.walk():
            if part.get_content_type() == "text/plain":
                print(part.get_payload(decode=True).decode(part.get_content_charset()))
"""


def _forwards(data: Path) -> Iterator[tuple[str, str]]:
    for path in sorted((data / "email-forward-parser/test/fixtures").glob("*_body*.txt")):
        text = path.read_text(encoding="utf-8-sig")
        if text.startswith("That's true"):  # a reply, which quotes a forward
            yield text, "That's true! Regards, e."
        else:
            yield text if _OWN[:20] in text else f"{_OWN}\n\n{text}", _OWN


def _replies(data: Path) -> Iterator[tuple[str, str]]:
    """Those that open with the five lines that its tests expect."""
    for path in sorted((data / "email-reply-parser/test/fixtures").glob("*.txt")):
        if (text := path.read_text()).startswith("Fusce bibendum"):
            yield text, "\n".join(text.split("\n")[:5])


def _clients(data: Path) -> Iterator[tuple[str, str]]:
    for path in sorted((data / "talon/tests/fixtures/standard_replies").glob("*.eml")):
        mail = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        yield mail.get_body(("plain",)).get_content(), "Hello"


def _ours(text: str) -> str:
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "me@example.com", "Re: plans"
    mail.set_content(text)
    return nextword.read(File("a.eml", bytes(mail))).prose


def _readers() -> dict[str, Callable[[str], str]]:
    import email_reply_parser
    import mailparser_reply
    import quotequail
    from mailparser_reply.constants import MAIL_LANGUAGES

    parser = mailparser_reply.EmailReplyParser(languages=list(MAIL_LANGUAGES))
    return {
        "Nextword": _ours,
        "mail-parser-reply": lambda text: parser.read(text).replies[0].body,
        "quotequail": lambda text: (quotequail.unwrap(text) or {"text_top": text}).get("text_top", ""),
        "email-reply-parser": email_reply_parser.EmailReplyParser.parse_reply,
    }


def replies(data: Path) -> None:
    """Right means the sender's own words, all of them and no others."""
    readers, rows = _readers(), []
    for source in (_forwards, _replies, _clients):
        cases = list(source(data / "peers"))
        right = [sum(read(text).split() == own.split() for text, own in cases) for read in readers.values()]
        rows.append((source.__name__[1:], len(cases), *right))
    show("Mails read right", ["files", "mails", *readers], rows)


def _write_mailbox(path: Path, prose: str) -> None:
    """A third of the mail is one person's, and a tenth has an attachment of up to 3 MB."""
    draw, noise = random.Random(0), base64.encodebytes(random.Random(1).randbytes(3_000_000))
    with path.open("wb") as stream:
        while stream.tell() < _MAILBOX_BYTES:
            at = draw.randrange(len(prose) - 3_000)
            own, quoted = (textwrap.fill(prose[start : start + 700], 72) for start in (at, at + 1_000))
            mail = EmailMessage()
            mail["From"] = "Me <me@example.com>" if draw.random() < 1 / 3 else f"p{draw.randrange(500)}@example.com"
            mail["Subject"] = f"Re: {draw.randrange(2_000)}"
            mail.set_content(
                f"{own}\n\nOn 4 Mar 2024, at 09:00, Al <al@example.com> wrote:\n{textwrap.indent(quoted, '> ')}"
            )
            if draw.random() < 0.1:
                mail.add_attachment(b"\0" * 9, "image", "jpeg", filename="a.jpg")
            attachment = noise[: 77 * draw.randrange(1_000, len(noise) // 77)]
            stream.write(
                b"From - Tue Mar  5 10:15:00 2024\n" + bytes(mail).replace(b"AAAAAAAAAAAA\n", attachment) + b"\n"
            )


def mailbox(data: Path) -> None:
    path = WORK / "large.mbox"
    _write_mailbox(path, text_of(data / "books/great-expectations.txt"))
    usages = {
        "nextword tokenize --column": process(NEXTWORD, "tokenize", path, "--column", "me@example.com"),
        "mailbox and email": process(sys.executable, "-c", _LOOP, path),
    }
    path.unlink()
    show("One sender's text from 1 GB", ["", "seconds", "peak MB"], ((name, *usage) for name, usage in usages.items()))


if __name__ == "__main__":
    run_parts(__doc__, replies, mailbox)
