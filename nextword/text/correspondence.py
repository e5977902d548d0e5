"""Mail and chats. The sender is chosen as a table's column is, so that a model can learn one person's words."""

import email
import email.policy
import io
import json
import quopri
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from email.message import Message
from email.utils import parseaddr
from typing import IO, Any, NamedTuple

from nextword.interface.messages import Problem, excerpt, message
from nextword.text.document import Document, alternatives
from nextword.text.formats import CHAT_TIME, SENDER
from nextword.text.markup import html_prose
from nextword.text.messages import subject_of

# From here on, a mail is a signature or someone else's.
_NOT_ITS_OWN = re.compile(
    r"^(?:-- ?|_{20,}|Sent from my .{0,40}|发自我的.{0,20}|Begin forwarded message:"
    r"|\s*-{2,} ?(?:Original Message|Forwarded|原始邮件|转发).*"
    r"|(?:From|发件人|Von|De) ?[:：].*\n"
    r"(?:Sent|Date|To|发送时间|日期|收件人|Gesendet|Envoyé) ?[:：].*)$",
    re.MULTILINE | re.IGNORECASE,
)
_ATTRIBUTION = re.compile(
    r"^(?:(?:On|Am|Le|El) .{6,200}\n?.{0,100}|.{0,200})"
    r"(?:wrote|writes|schrieb.{0,80}|a écrit|escribió|写道|寫道) ?[:：]\s*(?=^>|\Z)",
    re.MULTILINE,
)
_TRANSFER = "content-transfer-encoding"
_QUOTED = re.compile(r"^ ?>.*\n?", re.MULTILINE)
_HTML_QUOTES = "blockquote[type=cite], .gmail_quote, .gmail_signature, .moz-cite-prefix, .moz-signature, .yahoo_quoted"
_WHATSAPP = re.compile(f"^{CHAT_TIME}(?:{SENDER})?", re.MULTILINE)
# WhatsApp sets what it writes itself in angle brackets on Android, and after a left-to-right mark on iOS.
_NOT_WRITTEN = re.compile(
    r"\u200e.*|<[^<>\n]{1,40}>\s*$|^(?:null|(?:This message was|You) deleted.*|.* \(file attached\))$", re.MULTILINE
)


class Letter(NamedTuple):
    sender: str
    text: str
    thread: str = ""  # what it has in common with its replies
    reply_to: str = ""


def _chosen(document: Document, letters: Iterable[Letter]) -> str:
    letters = [letter for letter in letters if letter.text.strip()]
    senders = [sender for sender, _count in Counter(letter.sender for letter in letters).most_common()]
    document.columns = [excerpt(sender, 200) for sender in senders[:100]]
    if asked := document.options.column:
        names = set(alternatives(asked))
        wanted = {sender for sender in senders if names & {part.casefold() for part in (sender, *parseaddr(sender))}}
        if not wanted:
            raise Problem(
                "bad_column",
                "%(name)s has nothing from “%(column)s”. Its senders are: %(columns)s.",
                name=document.name,
                column=excerpt(asked),
                columns=excerpt(", ".join(document.columns), 300),
            )
        document.column = excerpt(asked, 200)
        document.left_out.append(message("other senders: %(count)s", count=len(senders) - len(wanted)))
        letters = [letter for letter in letters if letter.sender in wanted]
    texts = [letter.text.strip() for letter in letters]
    return document.joined(texts, (letter.thread for letter in letters), (letter.reply_to for letter in letters))


def _in_chat(letters: Iterable[Letter]) -> Iterator[Letter]:
    """Each answers the last message of someone else's."""
    last = answered = Letter("", "")
    for letter in letters:
        if letter.text.strip():
            answered = answered if letter.sender == last.sender else last
            last = letter
            yield letter._replace(reply_to=answered.text)


def _letter(document: Document, raw: bytes) -> Letter:
    mail = email.message_from_bytes(raw, policy=email.policy.default)
    name, address = parseaddr(str(mail["from"] or ""))
    sender = (f"{name} <{address.lower()}>" if name else address.lower()).encode(errors="replace").decode()
    if not (body := mail.get_body(("plain", "html"))):
        return Letter(sender, "")
    text = _text_of(document, body)
    if body.get_content_subtype() == "html":
        text = html_prose(document, text, _HTML_QUOTES)
    elif str(body.get_param("format")).lower() == "flowed":
        text = re.sub(r"(?m)^(?!-- $|>)(.* )\n(?!>)", r"\1", text)
    own = _ATTRIBUTION.sub("", _NOT_ITS_OWN.split(text, 1)[0])
    subject = subject_of(str(mail.get("subject", "")))
    answered = " ".join(re.findall(r"(?m)^ ?> ?([^>\n].*)", text))
    reply_to = f"Subject: {subject}\n{answered}" if subject else answered
    return Letter(sender, document.unwrap(_QUOTED.sub("", own)), subject.casefold(), reply_to)


def _text_of(document: Document, body: Message) -> str:
    """A part that names no charset, or one that Python lacks, is a text file like any other."""
    # Gateways may pad any line with spaces (RFC 2045), which Python's decoders do not allow for.
    transfer = str(body.get(_TRANSFER, "")).strip().lower()
    del body[_TRANSFER]
    body[_TRANSFER] = "8bit" if transfer in ("", "quoted-printable") else transfer
    data: Any = body.get_payload(decode=True)
    if transfer == "quoted-printable":
        data = quopri.decodestring(re.sub(rb"=[ \t]+(?=\r?\n)", b"=", data))
    try:
        charset = (body.get_content_charset() or "?").replace("gb2312", "gb18030")  # as mail programs mean it
        return data.decode(charset, "ignore").replace("\r\n", "\n")
    except LookupError:
        part = Document(document.name, data, document.options)
        return part.decode() if data else ""


def _mails(stream: IO[bytes]) -> Iterator[bytes]:
    """One at a time, so that attachments never add up in memory."""
    lines, after_blank = list[bytes](), True
    for line in stream:
        if after_blank and line.startswith(b"From "):
            yield b"".join(lines)
            lines = []
        else:
            lines.append(line[1:] if line.startswith(b">From ") else line)
        after_blank = line.isspace()
    yield b"".join(lines)


def _letters(document: Document, mails: Iterable[bytes]) -> Iterator[Letter]:
    document.left_out.append(message("headers, attachments, quoted replies and signatures"))
    unread = 0
    for raw in filter(bytes.strip, mails):
        try:
            yield _letter(document, raw)
        except Problem:
            unread += 1
    if unread:
        document.left_out.append(message("mails that could not be read: %(count)s", count=unread))


def read_mbox(document: Document) -> str:
    return _chosen(document, _letters(document, _mails(document.stream or io.BytesIO(document.data))))


def read_eml(document: Document) -> str:
    document.left_out.append(message("headers, attachments, quoted replies and signatures"))
    return _chosen(document, [_letter(document, document.data.removeprefix(b"\xef\xbb\xbf"))])


def read_whatsapp(document: Document) -> str:
    document.left_out.append(message("dates, senders and the app’s own notices"))
    _before, *fields = _WHATSAPP.split(document.decode())
    pairs = zip(fields[::2], fields[1::2], strict=True)
    letters = (
        Letter(sender.strip("\u200e\u202a\u202c"), _NOT_WRITTEN.sub("", text)) for sender, text in pairs if sender
    )
    return _chosen(document, _in_chat(letters))


def read_telegram(document: Document) -> str:
    """One chat, or all of an account's."""
    document.left_out.append(message("dates, senders and the app’s own notices"))
    whole = json.loads(document.decode())

    def text_of(parts: str | list[Any]) -> str:
        return "".join(
            part if isinstance(part, str) else part.get("text", "")
            for part in ([parts] if isinstance(parts, str) else parts)
        )

    def letters_of(chat: Any) -> Iterator[Letter]:
        written = (each for each in chat["messages"] if each["type"] == "message" and "forwarded_from" not in each)
        return _in_chat(Letter(each.get("from") or "", text_of(each.get("text") or "")) for each in written)

    chats = whole["chats"]["list"] if "chats" in whole else [whole]
    return _chosen(document, (letter for chat in chats for letter in letters_of(chat)))
