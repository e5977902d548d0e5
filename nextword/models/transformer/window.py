"""The end of a text that the transformer reads.

Its states can be reused only while the window's start stays where it is. So the start is chosen by the text around it,
not by its distance from the end: it moves once in some hundred characters, even if only the last 2,000 are sent.
"""

import re
from zlib import crc32

LONGEST = 1_350  # characters
_SHORTEST = 550
_DENSE = 5  # a script that is not Latin takes about this many times the subwords for each character
_HASHED = 16  # characters after a start, by which it is chosen
_STARTS = [re.compile(pattern) for pattern in (r"[.!?] |[\n。！？]", r"[ ，、]", r"(?s).")]  # the best kind first


def window(text: str) -> str:
    longest, shortest, end = LONGEST, _SHORTEST, text[-LONGEST // _DENSE :]
    if len(end.encode(errors="replace")) > 1.5 * len(end):
        longest, shortest = longest // _DENSE, shortest // _DENSE
    if len(text) < longest:
        return text
    for pattern in _STARTS:
        if starts := [match.end() for match in pattern.finditer(text, len(text) - longest, len(text) - shortest)]:
            break
    return text[min(starts, key=lambda at: crc32(text[at : at + _HASHED].encode(errors="replace"))) :]
