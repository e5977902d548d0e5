"""The readers of `.eml` and `.mbox` files."""

import codecs
import io
import re
from collections.abc import Iterator
from email.utils import getaddresses
from typing import IO, NamedTuple

from nextword.interface.messages import message
from nextword.text.document import Document, without_colours
from nextword.text.mail import mbox, mime, quoting
from nextword.text.markup import html_prose
from nextword.text.messages import subject_of
from nextword.text.senders import Letter, Sender

_SIGNATURES = ".gmail_signature, .moz-signature, #Signature, #AppleMailSignature, #ms-outlook-mobile-signature"
# Gmail indents a person's own text with a blockquote that has no border.
_QUOTES = (
    'blockquote:not([style*="border:none"][style*="40px"]), div.gmail_quote:not(:has(blockquote)), '
    ".yahoo_quoted, .moz-forward-container, #isForwardContent"
)
_MESSAGE_ID = re.compile(rb"(?im)^message-id:\s*(<[^<>]+>)")
_TAGS = re.compile(r"^(?:\[[^\[\]]{1,40}\] *)+(?=\w{1,4} ?[:：])")  # that a server puts before “Re:”
_HEAD = 1 << 15  # bytes, within which a mail's id stands
_ESCAPED_FROM = re.compile(rb"\n>(>*From )")


class _Unopened(NamedTuple):
    offset: int
    size: int
    sender: Sender
    id: str


def _body(document: Document, mail: mime.Part) -> str:
    texts = []
    for part in mime.text_parts(mail):
        text = mime.text_of(part)
        is_html = part.headers.get_content_subtype() == "html"
        texts.append(html_prose(document, text, _SIGNATURES, _QUOTES) if is_html else text.rstrip("\n"))
    return without_colours("\n".join(texts))


def _letter(document: Document, raw: bytes, sender: Sender) -> Letter:
    mail = mime.parse(raw)
    title = _TAGS.sub("", mime.header(mail, "subject"))
    subject = subject_of(title)
    answers = "".join(re.findall(r"<[^<>]+>", mime.header(mail, "in-reply-to"))[:1])
    recipients = getaddresses([mime.header(mail, "to"), mime.header(mail, "cc")])
    names = tuple(name for name, _ in recipients if name)
    context = quoting.Context(subject, bool(answers) or subject != title, names, sender.name)
    own, quoted = quoting.part(_body(document, mail), context)
    answered = quoting.answered(quoted, context._replace(recipients=(sender.name,) if sender.name else ()))
    return Letter(sender, document.unwrap(own), answered, subject, _id_of(raw), answers)


def _id_of(raw: bytes) -> str:
    found = _MESSAGE_ID.search(raw, 0, _HEAD)
    return found[1].decode("latin-1") if found else ""


def _as_bytes(document: Document) -> IO[bytes]:
    """An editor may have saved the file as UTF-16."""
    stream = document.stream or io.BytesIO(document.data)
    if document.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return io.BytesIO(stream.read().decode("utf-16").encode())
    return stream


def _leave_out(document: Document) -> None:
    document.left_out.append(message("headers, attachments, quoted replies and signatures"))


def read_eml(document: Document) -> Iterator[Letter]:
    _leave_out(document)
    raw = _as_bytes(document).read().removeprefix(codecs.BOM_UTF8).lstrip()
    raw = raw if b"\n" in raw else raw.replace(b"\r", b"\n")
    yield _letter(document, raw, mime.sender_of(raw))


def read_mbox(document: Document) -> Iterator[Letter]:
    """Only a wanted sender's mail is opened. A second pass opens what that answers without quoting it, and mail from
    the same address without a name."""
    _leave_out(document)
    stream, has_bare_returns = _as_bytes(document), b"\n" not in document.data
    unopened: list[_Unopened] = []
    answered, addresses = set[str](), set[str]()

    def opened(raw: bytes, sender: Sender) -> Iterator[Letter]:
        with document.one_message(lambda: mime.header(mime.parse(raw), "subject") or str(sender)):
            yield _letter(document, _ESCAPED_FROM.sub(rb"\n\1", raw) if b"\n>" in raw else raw, sender)

    for offset, raw in mbox.mails(stream, has_bare_returns):
        document.advance(offset)
        if not raw[:_HEAD].removeprefix(codecs.BOM_UTF8).strip():
            continue
        sender = mime.sender_of(raw)
        if not document.wants(sender):
            document.senders[sender] += 1
            unopened.append(_Unopened(offset, len(raw), sender, _id_of(raw)))
            continue
        addresses.add(sender.address)
        for letter in opened(raw, sender):
            answered.add("" if letter.reply_to else letter.answers)
            yield letter

    for offset, size, sender, identity in unopened:
        if not ((identity and identity in answered) or (not sender.name and sender.address in addresses)):
            continue
        stream.seek(offset)
        raw = stream.read(size)
        document.senders[sender] -= 1  # it is counted with the letters
        yield from opened(raw.replace(b"\r", b"\n") if has_bare_returns else raw, sender)
