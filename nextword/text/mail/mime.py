"""The headers and the text parts of a mail. Parts are cut out as bytes, so an attachment is never parsed."""

import binascii
import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import HeaderParser
from email.policy import Compat32
from typing import Any, NamedTuple

from nextword.interface.messages import Problem
from nextword.text import charsets
from nextword.text.senders import Sender, tidy

_END_OF_HEADERS = re.compile(rb"(?:\A|\n)\r?\n")
_FROM = re.compile(rb"(?im)^from:(.*(?:\n[ \t].*)*)")
_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bBqQ]\?[^?]*\?=\s*(?==\?))*=\?[^?\s]+\?[bBqQ]\?[^?]*\?=")
_ADDRESS = r"[^\s<>()\"',;:@]{1,100}@[^\s<>()\"',;:]{1,200}"
_QUOTE_MARKS = re.compile(r">*")


class _AsWritten(Compat32):
    """Python's own policies stop at a malformed header, or at bytes that are not ASCII."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


class Part(NamedTuple):
    headers: Message
    body: bytes


def _head_of(raw: bytes) -> tuple[bytes, int]:
    """And where the body starts."""
    end = _END_OF_HEADERS.search(raw)
    return (raw[: end.start()], end.end()) if end else (raw, len(raw))


def parse(raw: bytes) -> Part:
    head, start = _head_of(raw)
    return Part(HeaderParser(policy=_AsWritten()).parsestr(head.decode("latin-1")), raw[start:])


def _header_text(value: str) -> str:
    """`value` has a character for each byte."""

    def decoded(words: re.Match[str]) -> str:
        pieces: list[Any] = decode_header(words[0])
        return "".join(each if isinstance(each, str) else charsets.decode(each, label) for each, label in pieces)

    try:
        value = value if value.isascii() else charsets.decode(value.encode("latin-1"), None)
        value = _ENCODED_WORDS.sub(decoded, value)
    except (Problem, HeaderParseError):
        pass  # it stays as it was written
    return " ".join(value.split())


def header(mail: Part, name: str) -> str:
    return _header_text(mail.headers.get(name, ""))


def sender_of(raw: bytes) -> Sender:
    """Without parsing the rest, since most mail is someone else's."""
    found = _FROM.search(_head_of(raw)[0])
    text = _header_text(found[1][:1000].decode("latin-1")) if found else ""
    addresses = re.findall(f"<({_ADDRESS})>", text) or re.findall(_ADDRESS, text)
    address = addresses[-1] if addresses else ""
    name = text.rpartition("<")[0] if "<" in text else text.replace(address, "").strip(" ()")
    return Sender(tidy(name.replace("\\", "")), address.lower())


def _children(part: Part) -> Iterator[Part]:
    boundary = (part.headers.get_boundary() or "").encode("latin-1")
    _preamble, *pieces = (b"\n" + part.body).split(b"\n--" + boundary) if boundary else [b""]
    if not pieces:
        raise ValueError("its parts are not marked")
    merged: list[bytes] = []
    for piece in pieces:
        rest_of_line, _, content = piece.partition(b"\n")
        if rest_of_line.strip() == b"--":
            break
        if rest_of_line.strip() and merged:  # an inner boundary that starts as this one does
            merged[-1] += b"\n--" + boundary + piece
        else:
            merged.append(content)
    return map(parse, merged)


def text_parts(part: Part) -> list[Part]:
    """Those that a reader sees as the mail's text. A picture may stand between two."""
    kind = part.headers.get_content_type()
    if kind in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
        raise ValueError("it is encrypted")
    if not kind.startswith("multipart/"):
        is_attached = part.headers.get_content_disposition() == "attachment" or part.headers.get_filename()
        return [part] if kind in ("text/plain", "text/html") and not is_attached and part.body.strip() else []
    found = list(filter(None, map(text_parts, _children(part))))
    if kind in ("multipart/alternative", "multipart/related"):
        return found[0] if found else []  # the plainest alternative is the first
    return [each for parts in found for each in parts]


def text_of(part: Part) -> str:
    data, transfer = part.body, header(part, "content-transfer-encoding").lower()
    if transfer == "base64":
        data = binascii.a2b_base64(data + b"==")
    elif transfer == "quoted-printable":  # gateways may pad any line with spaces (RFC 2045)
        data = binascii.a2b_qp(re.sub(rb"=[ \t]+(?=\r?\n)", b"=", data))
    text = charsets.decode(data, part.headers.get_content_charset()).replace("\r\n", "\n").replace("\r", "\n")
    if str(part.headers.get_param("format")).lower() != "flowed":
        return text
    return _unflowed(text, str(part.headers.get_param("delsp")).lower() == "yes")


def _unflowed(text: str, deletes_space: bool) -> str:
    """RFC 3676: a line that ends in a space runs on into the next one of the same depth of quoting."""
    pieces, open_marks = list[str](), None
    for line in text.split("\n"):
        marks = _QUOTE_MARKS.match(line)[0]  # type: ignore[index]
        content = line[len(marks) :].removeprefix(" ")
        is_signature = content == "-- "
        if marks != open_marks or is_signature or not content:
            pieces += ["\n", marks + " " if marks else ""]
        is_flowed = content.endswith(" ") and not is_signature
        pieces.append(content[:-1] if is_flowed and deletes_space else content)
        open_marks = marks if is_flowed else None
    return "".join(pieces[1:])
