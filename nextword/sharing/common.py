"""The text that a guest's copy is trained on: the stretches that several independent messages have, and gaps.

The stretches are dealt out anew among the sentences. Which of them followed which is as private as the rest.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nextword.sharing import counting, names, patterns
from nextword.sharing.counting import BREAK
from nextword.sharing.wishes import SEVERAL, Account, Wishes
from nextword.text.messages import origins_of
from nextword.text.pieces import GAP
from nextword.text.reading import Text
from nextword.text.scripts import is_unspaced, is_word
from nextword.text.spans import token_spans
from nextword.text.tokenizer import Tokenizer

_WAITING = 1_000  # names that the owner is shown
_LONGEST_NAME = 200  # characters of each that are shown
_OPENS, _INSIDE, _CLOSES, _WHOLE = range(4)  # a stretch's role: where it stands in its sentence
_ROLES = {(True, False): _OPENS, (False, False): _INSIDE, (False, True): _CLOSES, (True, True): _WHOLE}


class Common(NamedTuple):
    prose: str
    account: Account


class _Tokens:
    """A text as words, however its model cuts it."""

    def __init__(self, text: Text) -> None:
        tokenizer = Tokenizer()
        lines = tokenizer.clean(text.prose.replace("\r", " ")).split("\n")
        self.prose = "\n".join(lines)
        self.tokens = tokenizer.tokenize(self.prose)
        types, ids = self.tokens
        self.starts, self.ends = token_spans(tokenizer, self.prose, self.tokens).T
        self.is_end = ids == 0
        self.is_word = np.array([False, *map(is_word, types[1:])])[ids]
        number: dict[str, int] = {}
        self.folded = np.array([number.setdefault(tokenizer.normalise(each), len(number)) for each in types])[ids]
        line_ends = np.cumsum([len(each) + 1 for each in lines])
        line = line_ends.searchsorted(self.starts, "right").clip(max=len(lines) - 1)  # of each token
        self.messages, self.threads = (each[line] for each in origins_of(lines, text.sources))
        self.is_quoted = np.array([each.lstrip().startswith((">", "|")) for each in lines])[line]

    def ranges(self, spans: Iterable[patterns.Span], *, wholly: bool = False) -> np.ndarray:
        """[spans, 2]: the tokens that each touches, or holds wholly."""
        starts, ends = np.array(list(spans), np.int64).reshape(-1, 2).T
        if wholly:
            return np.column_stack([self.starts.searchsorted(starts), self.ends.searchsorted(ends, "right")])
        return np.column_stack([self.ends.searchsorted(starts, "right"), self.starts.searchsorted(ends)])

    def marked(self, ranges: np.ndarray) -> np.ndarray:
        marks = np.zeros(len(self.is_end), bool)
        for start, end in ranges.tolist():
            marks[start:end] = True
        return marks & ~self.is_end

    def text(self, start: int, end: int) -> str:
        return self.prose[self.starts[start] : self.ends[end - 1]]

    def before(self, at: int) -> str:
        """What a copy has before a token: a space, a line break or nothing."""
        gap = self.prose[self.ends[at - 1] : self.starts[at]] if 0 < at < len(self.starts) else "\n"
        if "\n" in gap:
            return "\n"
        return " " if gap else ""


def without_listed(text: Text, wishes: Wishes) -> Common:
    """For a text that is public: only the phrases that the owner withholds become gaps."""
    prose = Tokenizer().clean(text.prose)
    parts = []
    done = 0
    for start, end in patterns.by_list(prose, wishes.withhold):
        parts += [prose[done:start], GAP]
        done = end
    parts.append(prose[done:])
    total = _token_count(prose)
    kept = _token_count("\n".join(parts[::2])) if len(parts) > 1 else total
    return Common("".join(parts), Account([], [], kept, total))


def _token_count(prose: str) -> int:
    return int(np.count_nonzero(Tokenizer().tokenize(prose).ids))


def common_text(text: Text, wishes: Wishes) -> Common:
    """Screen a text: keep the stretches that several threads have, without names, and shuffle them."""
    tokens = _Tokens(text)
    is_name = names.are_names(tokens.tokens) | tokens.marked(tokens.ranges(patterns.by_shape(tokens.prose)))
    withheld = tokens.marked(tokens.ranges(patterns.by_list(tokens.prose, wishes.withhold)))
    allowed = tokens.ranges(patterns.by_list(tokens.prose, wishes.allow), wholly=True)
    is_waiting = is_name & ~tokens.marked(allowed) & ~withheld & ~tokens.is_end
    hidden = is_waiting | withheld
    is_evidence = ~tokens.is_quoted & ~_are_repeats(tokens, is_name | withheld)
    lengths = counting.common_lengths(
        np.where(hidden | tokens.is_end, BREAK, tokens.folded), tokens.threads, is_evidence
    )
    stretches = list(_stretches(lengths, allowed, hidden | tokens.is_end))
    phrases = Counter(tokens.text(start, end) for start, end in stretches)
    listed = [(phrase, count) for phrase, count in phrases.items() if is_word(phrase)]
    listed.sort(key=lambda pair: (-len(pair[0]), pair[0]))
    kept = sum(end - start for start, end in stretches)
    total = int((~tokens.is_end).sum())
    return Common(_shuffled(tokens, stretches), Account(listed, _waiting(tokens, is_waiting), kept, total))


def _are_repeats(tokens: _Tokens, masked: np.ndarray) -> np.ndarray:
    """Which tokens only repeat earlier text.

    Only words are compared, so that neither new names and numbers nor new line breaks make a copy look new.
    """
    words = np.flatnonzero(tokens.is_word & ~masked)
    if not len(words):
        return np.zeros(len(masked), bool)
    repeats = counting.are_repeats(tokens.folded[words], tokens.messages[words])
    return repeats[words.searchsorted(np.arange(len(masked)), "right") - 1]  # a mark goes with the word before it


def _stretches(lengths: np.ndarray, allowed: np.ndarray, is_break: np.ndarray) -> Iterator[tuple[int, int]]:
    """The spans to keep, from left to right, each as long as it can be.

    An allowed phrase is kept however rare it is, and is never cut.
    """
    ends = (np.arange(len(lengths)) + lengths).tolist()
    opened: dict[int, int] = {}  # a position inside an allowed phrase → where that starts
    for start, end in allowed.tolist():
        end -= int(end > start and is_break[end - 1])  # the end of its sentence
        if end > start and not is_break[start:end].any():
            ends[start] = max(ends[start], end)
            opened |= dict.fromkeys(range(start + 1, end), start)
    at = 0
    while at < len(ends):
        end = ends[at]
        if opened.get(end, at) > at:
            end = opened[end]
        if end > at:
            yield at, end
        at = max(end, at + 1)


def _shuffled(tokens: _Tokens, stretches: list[tuple[int, int]]) -> str:
    """The stretches, dealt out anew among the sentences.

    Everything is sorted before it is shuffled, so that the order cannot be worked back to the text's.
    """
    piles: dict[int, list[str]] = defaultdict(list)
    sentences: dict[int, list[int]] = defaultdict(list)  # for each, where its stretches stand
    is_end = tokens.is_end.tolist()
    sentence_of = tokens.is_end.cumsum().tolist()
    for start, end in stretches:
        opens, closes = is_end[start - 1], is_end[end]
        role = _ROLES[opens, closes]
        written = ("" if opens else tokens.before(start)) + tokens.text(start, end)
        piles[role].append(written + (tokens.before(end + 1) if closes else ""))
        sentences[sentence_of[start]].append(role)
    shuffler = random.Random(0)
    frames = sorted(sentences.values())
    shuffler.shuffle(frames)
    for role in sorted(piles):
        piles[role].sort()
        shuffler.shuffle(piles[role])
    return "".join(_sentence([(role, piles[role].pop()) for role in frame]) for frame in frames)


def _sentence(stretches: list[tuple[int, str]]) -> str:
    text = "" if stretches[0][0] in (_OPENS, _WHOLE) else GAP
    for role, written in stretches:
        text += written
        if role in (_OPENS, _INSIDE):
            text += GAP if is_unspaced(written[-1]) else " " + GAP
    return text + "\n" if text.endswith(GAP) else text


def _waiting(tokens: _Tokens, is_waiting: np.ndarray) -> list[tuple[str, int]]:
    """The hidden names that several messages have, each with its number of messages, for the owner to allow."""
    edges = np.flatnonzero(np.diff(is_waiting, prepend=False, append=False)).reshape(-1, 2)
    messages: dict[str, set[int]] = defaultdict(set)
    spellings: dict[str, str] = {}
    for (start, end), message in zip(edges.tolist(), tokens.messages[edges[:, 0]].tolist(), strict=True):
        name = tokens.text(start, end)[:_LONGEST_NAME]
        messages[name.casefold()].add(message)
        spellings.setdefault(name.casefold(), name)
    frequent = Counter({spellings[name]: len(found) for name, found in messages.items() if len(found) >= SEVERAL})
    return frequent.most_common(_WAITING)
