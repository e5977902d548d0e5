"""The end of a text that the transformer reads.

Its KV cache can be reused only while the window's start stays where it is. So the start is chosen by the text around
it, not by its distance from the end: it moves once in some hundred characters, even if only the last 2,000 are sent.
"""

import re
from zlib import crc32

TO_TYPE = 1_350  # characters, at most: a typist waits while a window that has moved is read again
TO_SCORE = 6_000  # about three quarters of the context length
_SHORTEST = 0.4  # of the longest
_DENSE = 5  # a script that is not Latin takes about this many times the subwords for each character
_DENSE_BYTES = 1.5  # of UTF-8 for each character, above which a text counts as in such a script
_HASHED = 16  # characters after a start, by which it is chosen
_STARTS = [re.compile(pattern) for pattern in (r"[.!?] |[\n。！？]", r"[ ，、]", r"(?s).")]  # the best kind first


def window(text: str, longest: int) -> str:
    """At most the last `longest` characters of `text`, from the break whose following characters hash lowest."""
    end = text[-longest // _DENSE :]
    if len(end.encode(errors="replace")) > _DENSE_BYTES * len(end):
        longest //= _DENSE
    shortest = int(longest * _SHORTEST)
    if len(text) < longest:
        return text
    for pattern in _STARTS:
        starts = [match.end() for match in pattern.finditer(text, len(text) - longest, len(text) - shortest)]
        if starts:
            break
    start = min(starts, key=lambda at: crc32(text[at : at + _HASHED].encode(errors="replace")))
    return text[start:]


def window_of_reply(reply_to: str) -> str:
    """The start of what a draft answers: about as many subwords in any script."""
    return reply_to.encode(errors="replace")[:TO_TYPE].decode(errors="ignore")
