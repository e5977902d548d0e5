"""Tokens → text, spaced as a person would type it."""

import re

from nextword.text.scripts import is_unspaced
from nextword.text.tokenizer import SPACE, Tokenizer

_CLOSING = set(".,;:!?…)]}”’»%-—/।॥؟،")
_OPENING = set("([{“‘«$£€#¿¡-—/")


def separator(tokenizer: Tokenizer, before: str, token: str) -> str:
    """What goes between the text `before` and `token`: a space or nothing."""
    if not before or before[-1].isspace() or tokenizer.mode == "char":
        return ""
    if tokenizer.mode == "space":
        return " "
    last, first = before[-1], token[0]
    if last in _OPENING or first in _CLOSING or is_unspaced(last) or is_unspaced(first):
        return ""
    if last in "\"'" and (len(before) == 1 or before[-2].isspace()):
        return ""
    if first in "\"'" and _is_open(before, first):
        return ""
    return "" if not last.isalnum() and any(map(is_unspaced, before[-4:])) else " "


def append(tokenizer: Tokenizer, before: str, token: str) -> str:
    written = " " if tokenizer.mode == "char" and token == SPACE else token
    return before + separator(tokenizer, before, token) + written


def join(tokenizer: Tokenizer, tokens: list[str]) -> str:
    text = ""
    for token in tokens:
        text = append(tokenizer, text, token)
    return text


def with_quotes(text: str, curly: bool) -> str:
    """`text` with all its double quotation marks curly, or all straight."""
    if not curly:
        return text.replace("“", '"').replace("”", '"')
    return re.sub(r'"(?<![^\s(\[：]")', "“", text).replace('"', "”")


def _is_open(text: str, quote: str) -> bool:
    """Whether the last straight `quote` that is not an apostrophe began a quotation."""
    padded = f" {text[-2000:]} "
    return padded.rfind(f" {quote}") > padded.rfind(f"{quote} ")
