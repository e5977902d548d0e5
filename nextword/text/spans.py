"""Where each token stands in the text that it was read from.

Reading moves spaces and line breaks, and may drop marks. It keeps the other characters in order, so those are matched.
"""

import re
from typing import NamedTuple

import numpy as np

from nextword.text.tokenizer import SPACE, TokenizedText, Tokenizer

_LAST_SPACE = 0x3000
_IS_SPACE = np.array([chr(code).isspace() or code == 0 for code in range(_LAST_SPACE + 2)])
_STRAIGHT = str.maketrans("“”", '""')  # a model reads quotation marks as its corpus writes them
_SPACES = re.compile(r"\s*")
_MOST_DROPPED = 2_000  # characters between two tokens


class _Characters(NamedTuple):
    """Those of the cleaned text, without its spaces; and the code points that each came from."""

    text: str
    starts: np.ndarray
    ends: np.ndarray


def token_spans(tokenizer: Tokenizer, text: str, tokens: TokenizedText) -> np.ndarray:
    """[tokens, 2]: each one's start and end in `text`. `</s>` is empty, and stands where its sentence ends."""
    characters = _characters(tokenizer, text)
    if not len(tokens.ids) or not characters.text:
        return np.zeros((len(tokens.ids), 2), np.int64)
    space = SPACE if tokenizer.mode == "char" else None
    written = ["", *("" if token == space else token for token in tokens.types[1:])]
    lengths = np.fromiter(map(len, written), np.int64, len(written))[tokens.ids]
    ends = lengths.cumsum()
    if ends[-1] != len(characters.text):
        ends = _found_ends(characters.text, written, tokens.ids)
    after_last = np.append(0, characters.ends)[ends]
    first = characters.starts.take(ends - lengths, mode="clip")
    spans = np.column_stack([np.where(lengths > 0, first, after_last), after_last])
    is_space = (lengths == 0) & (tokens.ids != 0)
    spans[is_space, 1] = np.maximum(first, after_last)[is_space]
    return spans


def _characters(tokenizer: Tokenizer, text: str) -> _Characters:
    text = text.replace("\r", " ").replace("\0", " ")
    if tokenizer.clean(text) == text:
        starts = np.arange(len(text))
        ends = starts + 1
    else:
        text, starts, ends = _cleaned(tokenizer, text)
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    kept = ~_IS_SPACE.take(codes, mode="clip")
    return _Characters(codes[kept].tobytes().decode("utf-32-le"), starts[kept], ends[kept])


def _cleaned(tokenizer: Tokenizer, text: str) -> _Characters:
    """Cleaning never reaches beyond a letter with its accents, so each of those is cleaned alone."""
    import regex

    clusters = regex.findall(r"\X", text)
    cleaned = {cluster: tokenizer.clean(cluster) for cluster in set(clusters)}
    before = np.fromiter(map(len, clusters), np.int64, len(clusters))
    after = np.fromiter((len(cleaned[cluster]) for cluster in clusters), np.int64, len(clusters))
    ends = before.cumsum()
    return _Characters("".join(map(cleaned.__getitem__, clusters)), (ends - before).repeat(after), ends.repeat(after))


def _found_ends(text: str, written: list[str], ids: np.ndarray) -> np.ndarray:
    """Where some characters are in no token."""
    text = text.translate(_STRAIGHT)
    written = [token.translate(_STRAIGHT) for token in written]
    ends, at = [], 0
    for token in map(written.__getitem__, ids.tolist()):
        start = text.find(token, at, at + _MOST_DROPPED + len(token))
        at = min(max(start, at) + len(token), len(text))
        ends.append(at)
    return np.array(ends)


def gaps_after(lines: str, prose: str) -> list[str]:
    """For each of `lines`, the sentences of `prose`, what parts it from the next: spaces, line breaks or nothing."""
    gaps, at = [], 0
    for line in map(str.strip, lines.split("\n")):
        start = prose.find(line, at, at + len(line) + _MOST_DROPPED)
        if start < 0:  # reading has dropped marks from it
            gaps.append("\n")
            at += len(line)
            continue
        gap = _SPACES.match(prose, start + len(line))[0] if line else ""  # type: ignore[index]
        at = start + len(line) + len(gap)
        gaps.append(gap)
    return gaps
