"""The other exports that are plain text: LINE's, QQ's, and DiscordChatExporter's."""

import re
from collections.abc import Iterator

from nextword.text.chats import stamps
from nextword.text.chats.conversation import between, conversation, lines_of, without_pasted
from nextword.text.document import Document
from nextword.text.senders import Letter, Sender, tidy

Record = tuple[re.Match[str], str]

_HEADING = re.compile(r"^={20,}\n(?:(?:.+\n){1,4}={20,}\n?)+", re.MULTILINE)  # of a channel, or of a friend in QQ
_LINE_DAYS = re.compile(rf"(?:\n\n{stamps.LINE_DAY})+\s*\Z")
_LINE_NOTICE = re.compile(
    r"\[[^\[\]\n]{1,30}\](?: ?.*https://maps\.google\S+| \(null\))?|☎.*"
)  # a sticker, a file, a call
_QQ_NOT_WRITTEN = re.compile(
    r"\[(?:QQ)?[\u4e00-\u9fff]{1,6}\]|^.{0,30}撤回了一条消息.*|请使用[最新版本]*手机QQ.*|^.{0,20}离线文件“.*”.*",
    re.MULTILINE,
)
_QQ_SYSTEM = ("10000", "1000000")  # the accounts of its notices
_DISCORD_EXTRAS = re.compile(
    r"^\{(?:Attachments|Embed|Reactions|Stickers|Forwarded Message)\}$.*", re.MULTILINE | re.DOTALL
)
# The exporter words these itself, always in English.
_DISCORD_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a (?:thread|call that lasted .*)|Left the group"
    r"|(?:Added|Removed) .* (?:to|from) the group|Changed the channel icon)\.|Changed the channel name.*"
)
_DISCORD_MARKUP = re.compile(r"<(?:a?:\w+:|[@#][!&]?)\d+> ?|<t:\d+(?::\w)?> ?")  # custom emoji, mentions and times


def read_line(document: Document) -> Iterator[Letter]:
    def letter(record: Record) -> Letter | None:
        start, text = record
        text = _LINE_DAYS.sub("", text).strip()
        if "\n" in text and text[0] == text[-1] == '"':
            text = text[1:-1].replace('""', '"')
        return Letter(Sender(tidy(start[1])), text) if start[1] and not _LINE_NOTICE.fullmatch(text) else None

    return conversation(document, between(lines_of(document), re.compile(f"(?m)^{stamps.LINE_START}")), letter)


def read_qq(document: Document) -> Iterator[Letter]:
    def letter(record: Record) -> Letter | None:
        (name, number, address), text = record[0].groups(""), record[1]
        is_notice = number in _QQ_SYSTEM or not (name or number or address)
        return None if is_notice else Letter(Sender(tidy(name), number or address), _QQ_NOT_WRITTEN.sub("", text))

    for friend in _HEADING.split(lines_of(document)):
        yield from conversation(document, between(friend, re.compile(f"(?m)^{stamps.QQ_START}")), letter)


def discord_text(text: str) -> str:
    return "" if _DISCORD_NOTICE.fullmatch(text.strip()) else _DISCORD_MARKUP.sub("", without_pasted(text))


def read_discord(document: Document) -> Iterator[Letter]:
    def letter(record: Record) -> Letter:
        start, text = record
        return Letter(Sender(tidy(start[1])), discord_text(_DISCORD_EXTRAS.sub("", text)))

    text = _HEADING.sub("", lines_of(document))
    return conversation(document, between(text, re.compile(f"(?m)^{stamps.DISCORD_START}")), letter)
