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
_OPENS, _INSIDE, _CLOSES, _WHOLE = range(4)  # where a stretch stands in its sentence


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
        line = np.cumsum([len(each) + 1 for each in lines]).searchsorted(self.starts, "right").clip(max=len(lines) - 1)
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
        return "\n" if "\n" in gap else " " if gap else ""


def without_listed(text: Text, wishes: Wishes) -> Common:
    """For a text that is public."""
    prose, done, parts = Tokenizer().clean(text.prose), 0, []
    for start, end in patterns.by_list(prose, wishes.withhold):
        parts += [prose[done:start], GAP]
        done = end
    total = len(Tokenizer().tokenize(prose).ids)
    return Common("".join([*parts, prose[done:]]), Account([], [], total - len(parts) // 2, total))


def common_text(text: Text, wishes: Wishes) -> Common:
    tokens = _Tokens(text)
    named = names.are_names(tokens.tokens) | tokens.marked(tokens.ranges(patterns.by_shape(tokens.prose)))
    withheld = tokens.marked(tokens.ranges(patterns.by_list(tokens.prose, wishes.withhold)))
    allowed = tokens.ranges(patterns.by_list(tokens.prose, wishes.allow), wholly=True)
    waits = named & ~tokens.marked(allowed) & ~withheld & ~tokens.is_end
    hidden = waits | withheld
    counts = ~tokens.is_quoted & ~_are_repeats(tokens, named | withheld)
    lengths = counting.common_lengths(np.where(hidden | tokens.is_end, BREAK, tokens.folded), tokens.threads, counts)
    stretches = list(_stretches(lengths, allowed, hidden | tokens.is_end))
    phrases = Counter(tokens.text(start, end) for start, end in stretches)
    listed = sorted((pair for pair in phrases.items() if is_word(pair[0])), key=lambda pair: (-len(pair[0]), pair[0]))
    kept, total = sum(end - start for start, end in stretches), int((~tokens.is_end).sum())
    return Common(_dealt(tokens, stretches), Account(listed, _waiting(tokens, waits), kept, total))


def _are_repeats(tokens: _Tokens, masked: np.ndarray) -> np.ndarray:
    """Judged by the words alone, so that neither new names and numbers nor new line breaks make a copy look new."""
    places = np.flatnonzero(tokens.is_word & ~masked)
    if not len(places):
        return np.zeros(len(masked), bool)
    repeats = counting.are_repeats(tokens.folded[places], tokens.messages[places])
    return repeats[places.searchsorted(np.arange(len(masked)), "right") - 1]  # a mark goes with the word before it


def _stretches(lengths: np.ndarray, allowed: np.ndarray, is_break: np.ndarray) -> Iterator[tuple[int, int]]:
    """From left to right, each as long as it can be. An allowed phrase is one, however seldom, and is never cut."""
    ends = (np.arange(len(lengths)) + lengths).tolist()
    opened: dict[int, int] = {}  # a place inside an allowed phrase → where that starts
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


def _dealt(tokens: _Tokens, stretches: list[tuple[int, int]]) -> str:
    """Everything is sorted before it is shuffled, so that the order cannot be worked back to the text's."""
    piles: dict[int, list[str]] = defaultdict(list)
    sentences: dict[int, list[int]] = defaultdict(list)  # for each, where its stretches stand
    is_end, sentence_of = tokens.is_end.tolist(), tokens.is_end.cumsum().tolist()
    for start, end in stretches:
        opens, closes = is_end[start - 1], is_end[end]
        place = (_WHOLE if closes else _OPENS) if opens else (_CLOSES if closes else _INSIDE)
        written = ("" if opens else tokens.before(start)) + tokens.text(start, end)
        piles[place].append(written + (tokens.before(end + 1) if closes else ""))
        sentences[sentence_of[start]].append(place)
    chance, frames = random.Random(0), sorted(sentences.values())
    chance.shuffle(frames)
    for place in sorted(piles):
        piles[place].sort()
        chance.shuffle(piles[place])
    return "".join(_sentence([(place, piles[place].pop()) for place in frame]) for frame in frames)


def _sentence(stretches: list[tuple[int, str]]) -> str:
    text = "" if stretches[0][0] in (_OPENS, _WHOLE) else GAP
    for place, written in stretches:
        text += written
        if place in (_OPENS, _INSIDE):
            text += GAP if is_unspaced(written[-1]) else " " + GAP
    return text + "\n" if text.endswith(GAP) else text


def _waiting(tokens: _Tokens, waits: np.ndarray) -> list[tuple[str, int]]:
    edges = np.flatnonzero(np.diff(waits, prepend=False, append=False)).reshape(-1, 2)
    messages: dict[str, set[int]] = defaultdict(set)
    spellings: dict[str, str] = {}
    for (start, end), message in zip(edges.tolist(), tokens.messages[edges[:, 0]].tolist(), strict=True):
        name = tokens.text(start, end)[:200]
        messages[name.casefold()].add(message)
        spellings.setdefault(name.casefold(), name)
    frequent = Counter({spellings[name]: len(found) for name, found in messages.items() if len(found) >= SEVERAL})
    return frequent.most_common(_WAITING)
