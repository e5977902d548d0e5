"""A mail's own text, apart from what it quotes. Mail programs mark a quote in the same few shapes in every language."""

import html
import re
from functools import cache
from typing import NamedTuple

from nextword.text import usage
from nextword.text.languages import LANGUAGES
from nextword.text.scripts import is_han
from nextword.text.sentences import ends_in_stop

_ADDRESS = re.compile(r"\w@[\w-]+\.\w")
_BRACKETED_ADDRESS = re.compile(r"[<(\[]\s*(?:mailto:)?[^\s<>()\[\]@]{1,100}@[^\s<>()\[\]]{1,200}\s*[<>)\]]")
_TIME = re.compile(r"(?<![\d.])\d{1,2}(?:[:：.h]| h )\d\d(?![.\d]\d{3}|\d)|\d{1,2} ?[時时시] ?\d{1,2}")
_DATE = re.compile(r"(?<!\d)(?:(?:19|20|25)\d\d(?!\d)|\d{1,2}([./-])\d{1,2}\1\d\d|\d{1,2}月\d{1,2}日|\w{3}-\d\d-\d\d)")
_BEFORE_COMMA = re.compile(r"\b([\w-]+),")
_DAY_AND_MONTH = re.compile(r"(?=\b\d{1,2}\.? (?:de )?([^\W\d]+)|\b([^\W\d]+)\.? \d{1,2}\b)")
# "From: …", "*Von:* …", "发件人：…", or a row of NetEase's table.
_FIELD = re.compile(r"\s*(?:\*{0,2}[^\W\d][^\d:：,.!?@<>|]{0,24}[:：](?!//)\*{0,2}|\| *[^\W\d][^|]{0,20}\|)(.*)")
_RULE = re.compile(r"\s*(?:[-_=—–] ?){4,}\s*")
_BANNER = re.compile(r"\s*[-—]{2,} ?[^\W\d].{2,50}?[-—]{2,}+(.*)")  # ----- Original Message -----
_LONG_BANNER = re.compile(r"\s*[-—]{4}")
_SIGNATURE = re.compile(r"-- ?|—|\s*_{20,}\s*|—{4,}")
_URL = re.compile(r"[<(]?https?://\S+")
# A phone or an app signs with its own name, in any language.
_BRAND = re.compile(
    r"(?<![A-Za-z])(?:iPhone|iPad|Android|iOS|Outlook|BlackBerry|Galaxy|Samsung|Huawei|Xiaomi|Xperia|Windows|"
    r"(?:Yahoo|Proton|Aqua|K-9|Blue|GMX|WEB\.DE) ?Mail|TypeApp|Thunderbird)|华为|小米|网易邮箱|QQ邮箱"
)
_SENT_FROM = re.compile(r"Sent from my (?:[a-z]?[A-Z\d][^,]{0,40}|[\w ]{1,13})|发自我的[^,，]{1,40}")
_SENT = re.compile(r"^(?:Sent|Get) |发自|發自|发送|傳送|获取|取得|来自")  # how one starts in English and Chinese
_COMMON = 1_000  # ranks of English words
_LONGEST_TAGLINE = 60  # characters
_LONGEST_ATTRIBUTION = 300  # characters
_FULL_LINE = 60  # characters
_WRAPPED_AT = 72  # characters, at the least
_MOST_FIELDS = 12  # lines of a header block that are looked at
_QUOTED = re.compile(r" ?[>＞]")


class Context(NamedTuple):
    """What a mail's own headers tell of what it may quote."""

    subject: str = ""  # without "Re:"
    is_reply: bool = False  # or a forward
    recipients: tuple[str, ...] = ()  # their names
    sender: str = ""


class Parted(NamedTuple):
    own: str
    quoted: str  # with what that quotes in turn


def part(text: str, context: Context) -> Parted:
    if "&nbsp;" in text:  # QQ Mail leaves these in its plain text
        text = html.unescape(text)
    lines = re.sub("[\ufeff\u200e]", "", text).replace("\xa0", " ").split("\n")
    own, quoted, is_signed = list[str](), list[str](), False
    at = 0
    while at < len(lines):
        line = lines[at]
        if _QUOTED.match(line):
            quoted.append(line.lstrip(" ")[1:].removeprefix(" "))
            own += [""] if own and own[-1] else []
            at += 1
        elif at and _is_wrapped_quote(lines, at):
            quoted.append(line)
            at += 1
        elif length := _header_block(lines, at, context) or _attribution(lines, at, context):
            at += length
            is_forward = _BANNER.match(line) or (_FIELD.match(line) and length > 2)
            if is_forward or not _QUOTED.match(_next_written(lines, at)):  # then nothing marks where the quote ends
                return Parted(_without_tagline(own), "\n".join(quoted or _unquoted(lines[at:])))
        else:
            is_signed = is_signed or bool(_SIGNATURE.fullmatch(line)) or _is_advertisement(line)
            own += [] if is_signed else [line]
            at += 1
    return Parted(_without_tagline(own), "\n".join(quoted))


def answered(quoted: str, context: Context) -> str:
    """What the quoted mail's sender wrote. Apple Mail puts the line that names them within the quote."""
    own, inner = part(quoted, context)
    return " ".join((own or part(inner, context).own).split())


def _is_wrapped_quote(lines: list[str], at: int) -> bool:
    """Some programs wrap a long quoted line, and leave the rest without its mark."""
    before, line = lines[at - 1], lines[at]
    is_cut = bool(_QUOTED.match(before)) and len(before) >= _FULL_LINE and not ends_in_stop(before)
    goes_on = any(map(_QUOTED.match, lines[at + 1 : at + 2]))
    return is_cut and line[:1].islower() and (goes_on or len(before) + len(line.partition(" ")[0]) >= _WRAPPED_AT)


def _is_same_person(value: str, name: str) -> bool:
    """“Quist, Ada” is Ada Quist."""
    return bool(name) and set(re.findall(r"\w+", value.casefold())) == set(re.findall(r"\w+", name.casefold()))


def _is_advertisement(line: str) -> bool:
    """Plainly so, wherever it stands: "Sent from my …", or an app's name with a link."""
    words = _URL.sub("", line).strip()
    has_link = line.rstrip().endswith(">") and words != line.strip() and len(words) <= _LONGEST_TAGLINE
    return bool(_SENT_FROM.fullmatch(words) or (has_link and _BRAND.search(words)))


def _unquoted(lines: list[str]) -> list[str]:
    is_all_quoted = _QUOTED.match(_next_written(lines, 0))
    return [line.removeprefix(">").removeprefix(" ") for line in lines] if is_all_quoted else lines


def _next_written(lines: list[str], at: int) -> str:
    return next((line for line in lines[at : at + 4] if line.strip()), "")


def _header_block(lines: list[str], at: int, context: Context) -> int:
    """How many lines from `at` on are the quoted mail's headers, with the rule or banner above them."""
    banner = _BANNER.fullmatch(lines[at])
    is_ruled = bool(banner or _RULE.fullmatch(lines[at]))
    if not is_ruled and not _FIELD.match(lines[at]):
        return 0
    values, end = _fields(lines, at + is_ruled)
    is_from_someone = any(
        _BRACKETED_ADDRESS.search(value) or any(_is_same_person(value, name) for name in context.recipients)
        for value in values[:1]
    )
    people = [
        is_from_someone,
        sum(bool(_ADDRESS.search(value)) for value in values) > 1,
        len(values) >= 4 and any(_is_same_person(value, context.sender) for value in values[1:]),
    ]
    others = [
        is_ruled or (context.is_reply and len(values) >= 4),  # sender, date, recipient and subject
        any(_DATE.search(value) and _TIME.search(value) for value in values),
        bool(context.is_reply and context.subject) and any(value.endswith(context.subject) for value in values),
    ]
    # An invitation has a rule and a date too, but it has fewer fields, and is no reply.
    may_quote = context.is_reply or any(people) or len(values) >= 4
    if may_quote and sum(people + others) >= 2 and len(values) + is_ruled >= 3:
        return end - at
    if not banner:
        return 0
    # Yahoo runs the headers into the banner's line. With no headers at all, only a reply's banner counts.
    nearby = " ".join([banner[1], *lines[at + 1 : at + 4]])
    is_bare = context.is_reply and _LONG_BANNER.match(lines[at]) and not banner[1].strip()
    return 1 if is_bare or _BRACKETED_ADDRESS.search(nearby) else 0


def _fields(lines: list[str], start: int) -> tuple[list[str], int]:
    """Their values, and the line after the last. One blank line may part them, and an address may wrap."""
    values, end = list[str](), start
    for at in range(start, min(start + _MOST_FIELDS, len(lines))):
        if field := _FIELD.match(lines[at]):
            values.append(field[1].strip(" |"))
        elif values and at == end and _ADDRESS.search(lines[at]):
            values[-1] += lines[at]
        elif lines[at].strip() or at > end:
            break
        else:
            continue
        end = at + 1
    return values, end


def _attribution(lines: list[str], at: int, context: Context) -> int:
    """How many lines from `at` on say who wrote the quote, and when. A long one is wrapped over up to three."""
    for length in (1, 2, 3):
        some = [line.strip() for line in lines[at : at + length]]
        if len(some) < length or not some[-1] or (length > 1 and ends_in_stop(some[-2]) and not _DATE.search(some[0])):
            return 0
        text = " ".join(some)
        if len(text) > _LONGEST_ATTRIBUTION or (_QUOTED.match(some[-1]) and some[-1] != ">:"):
            return 0
        following = _next_written(lines, at + length)
        if text.endswith((":", "：")) or (
            _BRACKETED_ADDRESS.search(text) and not following.rstrip().endswith((":", "："))
        ):
            signs = _signs(text, context)
            needs_first_line = length == 1 or signs != _signs(" ".join(some[1:]), context)
            may_quote = context.is_reply or text.endswith((":", "：")) or _QUOTED.match(following)
            return length if may_quote and needs_first_line and _is_enough(signs, text, lines[at + length :][:4]) else 0
    return 0


def _signs(text: str, context: Context) -> set[str]:
    has = {
        "address": _ADDRESS.search(text),
        "brackets": _BRACKETED_ADDRESS.search(text),
        "time": _TIME.search(text),
        "date": _DATE.search(text) or _names_a_day(text),
        "name": any(name in text or name.partition(" ")[0] in text.split() for name in context.recipients),
    }
    return {sign for sign, is_there in has.items() if is_there}


def _is_enough(signs: set[str], text: str, following: list[str]) -> bool:
    """Above lines that are marked as quoted, little is needed. Above others, all the rest of the mail is at stake."""
    is_dated = {"date", "time"} <= signs
    if not text.endswith((":", "：")):
        return is_dated and "brackets" in signs and not ends_in_stop(text)
    first = _next_written(following, 0)
    if not _QUOTED.match(first):
        return (is_dated and bool(signs & {"address", "name"})) or {"date", "brackets"} <= signs
    is_short = len(text.rstrip(" :").split()) <= 4
    opens_headers = bool(_FIELD.match(first.lstrip("> ")) and _ADDRESS.search(first))  # Forwarded message:
    return bool(signs & {"address", "date"}) or (is_short and ("name" in signs or opens_headers))


def _names_a_day(text: str) -> bool:
    """Without a year: "4 mars", or a weekday with a comma, which "On Thursday:" in a person's own text lacks."""
    beside_number = {word.casefold() for pair in _DAY_AND_MONTH.findall(text) for word in pair}
    before_comma = set(_BEFORE_COMMA.findall(text.casefold()))
    has_month = bool(beside_number) and not beside_number.isdisjoint(_calendar("months", "wide", "abbreviated"))
    return has_month or (bool(before_comma) and not before_comma.isdisjoint(_calendar("days", "wide")))


@cache
def _calendar(unit: str, *widths: str) -> frozenset[str]:
    from babel import Locale

    tables = (getattr(Locale.parse(language, sep="-"), unit)["format"] for language in LANGUAGES)
    names = (name for table in tables for width in widths for name in table[width].values())
    return frozenset(name.casefold().rstrip(".") for name in names)


def _without_tagline(lines: list[str]) -> str:
    """Without a last line such as "Von meinem iPhone gesendet", and without a rule above the quote."""
    lines = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip().split("\n")
    while lines and (not lines[-1].strip() or _RULE.fullmatch(lines[-1])):
        lines.pop()
    is_signed = bool(lines) and _is_tagline(_URL.sub("", lines[-1]).strip())
    return "\n".join(lines[:-1] if is_signed else lines).strip()


def _is_tagline(line: str) -> bool:
    """In a language whose words we do not know, a brand in a short last line without a full stop must do."""
    brands = len(_BRAND.findall(line))
    if not brands or len(line) > _LONGEST_TAGLINE:
        return False
    if _SENT.search(line):
        return True
    words = re.findall(r"[^\W\d]+", _BRAND.sub("", line).casefold())
    is_english = (
        len(words) > 1 and sum(usage.ranks("en").get(word, _COMMON) < _COMMON for word in words) > len(words) / 2
    )
    is_chinese = sum(map(is_han, line)) > len(line) / 2
    return not (is_english or is_chinese) and brands > ends_in_stop(line)
