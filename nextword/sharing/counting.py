"""Which stretches of a text several independent messages have."""

import numpy as np

from nextword.sharing.wishes import SEVERAL

BREAK = -1  # in place of a token that no stretch may hold
_LONGEST = 40  # tokens of a stretch
_QUOTATION = 16  # words: two people seldom write so many alike, so a second such run is a copy of the first


def are_repeats(words: np.ndarray, messages: np.ndarray) -> np.ndarray:
    """Which words only repeat earlier ones: as a whole message, such as a template, or in a long quotation."""
    repeats = np.zeros(len(words), bool)
    seen: set[bytes] = set()
    starts = np.flatnonzero(np.diff(messages, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(words)], strict=False):
        message = words[start:end].tobytes()
        repeats[start:end] = message in seen
        seen.add(message)
    runs = words.astype(np.int64)  # each number stands for the run of `length` words that starts there
    length = 1
    while length < _QUOTATION < len(words):
        runs = _numbered(runs[:-length] * (runs.max() + 1) + runs[length:])
        length *= 2
    if length == _QUOTATION:
        first = np.unique(runs, return_index=True)[1]
        again = np.flatnonzero(first[runs] != np.arange(len(runs)))
        for offset in range(length):
            repeats[again + offset] = True
    return repeats


def common_lengths(tokens: np.ndarray, threads: np.ndarray, is_evidence: np.ndarray) -> np.ndarray:
    """For each position, the length of the longest stretch from there that several threads have.

    `tokens` ends with a `BREAK`, and only the positions that `is_evidence` marks are counted. A stretch is common only
    if its beginning is, so few are tried.
    """
    lengths = np.zeros(len(tokens), np.int64)
    positions = np.arange(len(tokens))
    stretches = np.zeros(len(tokens), np.int64)
    token_count, thread_count = int(tokens.max()) + 1, int(threads.max()) + 1
    for length in range(1, _LONGEST + 1):
        goes_on = tokens[positions + length - 1] != BREAK
        positions = positions[goes_on]
        stretches = _numbered(stretches[goes_on] * token_count + tokens[positions + length - 1])
        evidence = is_evidence[positions] & is_evidence[positions + length - 1]
        pairs = np.unique(stretches[evidence] * thread_count + threads[positions[evidence]])
        is_common = np.bincount(pairs // thread_count, minlength=len(positions))[stretches] >= SEVERAL
        positions, stretches = positions[is_common], stretches[is_common]
        lengths[positions] = length
    return lengths


def _numbered(keys: np.ndarray) -> np.ndarray:
    return np.unique(keys, return_inverse=True)[1]
