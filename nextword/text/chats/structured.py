"""The exports that are JSON: Telegram's, Messenger's and Instagram's, Slack's and Discord's."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from nextword.text.chats.conversation import conversation, without_pasted
from nextword.text.chats.plain import discord_text
from nextword.text.document import Document
from nextword.text.senders import Letter, Sender, tidy

_SLACK_WRITTEN = (None, "thread_broadcast", "file_share", "me_message")  # subtypes
_SLACK_MENTION = re.compile(r"<[@!][^<>]*>[:,]? ?")
_SLACK_LINK = re.compile(r"<(#?)(?:[^<>|]*\|)?([^<>]*)>")
_META_WRITTEN = ("Generic", "Share", "text", "link", "media")  # types
_META_TO_THE_OWNER = re.compile(
    r"You (?:sent an? (?:attachment|photo|video|link|sticker|GIF|voice message)|"
    r"missed a (?:video )?(?:call|chat) \w+ .*"
    r"|set .*nickname .*|are now connected on Messenger)\.?"
)
_NO_VERB = re.compile(r"(?:I|you|we|he|she|it|they|the|this|that|my|your|be|do|here)\b")
_SLACK_EMOJI = re.compile(r" ?(?<![\w:])(?::[a-z+][a-z\d_+-]*:)+(?!\w)")
_META_REACTION = re.compile(r"Liked a message|.*\s[\u2600-\u27bf\U0001f000-\U0001faff]\ufe0f?\s.*\S ")


def _telegram_text(part: Any) -> str:
    """Without quotations and blocks of code."""
    if isinstance(part, str):
        return part
    return "" if part.get("type") in ("blockquote", "pre") else str(part["text"])


def read_telegram(document: Document) -> Iterator[Letter]:
    """One chat, or all of an account's."""

    def letter(record: Any) -> Letter | None:
        if record["type"] != "message" or "forwarded_from" in record or "via_bot" in record:
            return None
        parts = record.get("text") or ""
        text = parts if isinstance(parts, str) else "".join(map(_telegram_text, parts))
        return Letter(Sender(tidy(record.get("from") or ""), str(record.get("from_id") or "")), text)

    whole = json.loads(document.decode())
    for chat in whole["chats"]["list"] if "chats" in whole else [whole]:
        yield from conversation(document, chat["messages"], letter)


def _meta_text(text: str) -> str:
    """Meta escapes each byte of UTF-8 as if it were a character."""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text


def _tells_of(name: str, text: str) -> bool:
    """As “Ben sent a photo.” does, but not Will's “Will you come.”"""
    told = [text.removeprefix(each) for each in (f"{name} ", f"{name.partition(' ')[0]} ") if text.startswith(each)]
    return bool(told) and text.endswith((".", " ")) and not _NO_VERB.match(told[0])


def read_meta(document: Document) -> Iterator[Letter]:
    """Messenger and Instagram. Their notices stand among the messages, and speak of the sender by name."""

    def letter(record: Any) -> Letter | None:
        name = tidy(_meta_text(record.get("sender_name", record.get("senderName"))))
        text = _meta_text(record.get("content", record.get("text")) or "")
        document.attachments.update(PurePosixPath(each["uri"]).name for each in record.get("files", ()))
        is_event = record.get("type", "Generic") not in _META_WRITTEN or "call_duration" in record
        is_unsent = record.get("is_unsent") or record.get("isUnsent")
        is_about_link = "share" in record and "http" not in text and text.endswith((".", "。"))
        is_about_sender = _tells_of(name, text) or _META_TO_THE_OWNER.fullmatch(text)
        is_notice = is_event or is_unsent or is_about_link or is_about_sender or _META_REACTION.fullmatch(text)
        return None if is_notice else Letter(Sender(name), text)

    whole = json.loads(document.decode())
    is_newest_first = "threadName" not in whole  # unlike the export of encrypted chats
    return conversation(document, whole["messages"][:: -1 if is_newest_first else 1], letter)


def read_slack(document: Document) -> Iterator[Letter]:
    """One day of one channel."""

    def letter(record: Any) -> Letter | None:
        if record.get("subtype") not in _SLACK_WRITTEN or "bot_id" in record:
            return None
        sender = Sender(tidy((record.get("user_profile") or {}).get("real_name") or ""), record["user"])
        text = html.unescape(_SLACK_LINK.sub(r"\1\2", _SLACK_MENTION.sub("", record["text"])))
        thread = record.get("thread_ts", "")
        starts_thread = thread == record["ts"]
        return Letter(
            sender,
            _SLACK_EMOJI.sub("", without_pasted(text)),
            id=thread * starts_thread,
            answers=thread * (not starts_thread),
        )

    return conversation(document, json.loads(document.decode()), letter)


def read_discord(document: Document) -> Iterator[Letter]:
    """DiscordChatExporter's, or Discord's own, which has only the messages of the person who asked for it."""

    def exported(record: Any) -> Letter | None:
        sender = Sender(tidy(record["author"].get("nickname") or record["author"]["name"]), record["author"]["id"])
        return Letter(sender, discord_text(record["content"])) if record["type"] in ("Default", "Reply") else None

    def own(record: Any) -> Letter:
        return Letter(Sender(""), discord_text(record["Contents"]))

    whole = json.loads(document.decode())
    if isinstance(whole, list):
        return conversation(document, whole[::-1], own)
    return conversation(document, whole["messages"], exported)
