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
    runs, length = words.astype(np.int64), 1  # each number stands for the run that starts there
    while length < _QUOTATION < len(words):
        runs = _numbered(runs[:-length] * (runs.max() + 1) + runs[length:])
        length *= 2
    if length == _QUOTATION:
        first = np.unique(runs, return_index=True)[1]
        again = np.flatnonzero(first[runs] != np.arange(len(runs)))
        for offset in range(length):
            repeats[again + offset] = True
    return repeats


def common_lengths(tokens: np.ndarray, threads: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each place, the longest stretch from there that several threads have. `tokens` ends with a `BREAK`.

    Only the places that `counts` marks are evidence. A stretch is common only if its beginning is, so few are tried.
    """
    lengths = np.zeros(len(tokens), np.int64)
    places = np.arange(len(tokens))
    stretches = np.zeros(len(tokens), np.int64)
    token_count, thread_count = int(tokens.max()) + 1, int(threads.max()) + 1
    for length in range(1, _LONGEST + 1):
        goes_on = tokens[places + length - 1] != BREAK
        places = places[goes_on]
        stretches = _numbered(stretches[goes_on] * token_count + tokens[places + length - 1])
        evidence = counts[places] & counts[places + length - 1]
        pairs = np.unique(stretches[evidence] * thread_count + threads[places[evidence]])
        is_common = np.bincount(pairs // thread_count, minlength=len(places))[stretches] >= SEVERAL
        places, stretches = places[is_common], stretches[is_common]
        lengths[places] = length
    return lengths


def _numbered(keys: np.ndarray) -> np.ndarray:
    return np.unique(keys, return_inverse=True)[1]
