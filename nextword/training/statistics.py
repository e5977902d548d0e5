"""What a corpus holds: its figures, and a search for phrases."""

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import sentence_hashes, split
from nextword.interface.tables import Result
from nextword.models.ngram import tuning
from nextword.models.ngram.counts import Grams, count
from nextword.models.ngram.table import unpack
from nextword.models.ranking import top
from nextword.text.spacing import join
from nextword.text.tokenizer import BOS

ORDERS = 5
_PREVIEWED = 8  # sentences
_AROUND = 14  # tokens shown on each side of a phrase
_PREVIEW_TOKENS = 80  # the most shown of one sentence
_GROWTH_POINTS = 30
_ZIPF_POINTS = 40
_COMMONEST = 10  # n-grams listed for each order
_CANDIDATES = 500  # the commonest n-grams, among which those without punctuation are sought
_LONGEST_FORM = 100  # characters shown of one token


class Statistics(Result):
    """Numbers only. `token_count` leaves out `</s>`; the parts of the split count it, as perplexity does."""

    sentence_count: int
    token_count: int
    type_count: int
    seen_once: int
    repeated_sentences: int


class SplitSizes(Result):
    train: int
    valid: int
    test: int
    repeats: int


class Portrait(Result):
    preview: list[list[str]]  # sentences from all over the text
    commonest: list[list[tuple[str, int]]]  # words, bigrams and trigrams
    zipf: list[tuple[int, int]]  # rank, count
    growth: list[tuple[int, int]]  # tokens, types
    unseen: list[tuple[int, float]]  # order, the share of held-out n-grams that training lacks
    split: SplitSizes


class Match(Result):
    before: str
    match: str
    after: str


class Matches(Result):
    count: int
    matches: list[Match]


def statistics(corpus: Corpus) -> Statistics:
    vocabulary, stream = corpus.vocabulary, corpus.stream
    ends = np.flatnonzero(stream == vocabulary.eos)
    frequency = np.bincount(stream, minlength=len(vocabulary))
    frequency[vocabulary.eos] = 0
    identities = np.sort(sentence_hashes(stream, ends))
    return Statistics(
        sentence_count=len(ends),
        token_count=len(stream) - len(ends),
        type_count=int(np.count_nonzero(frequency)),
        seen_once=int(np.count_nonzero(frequency == 1)),
        repeated_sentences=int(np.count_nonzero(identities[1:] == identities[:-1])),
    )


def portrait(corpus: Corpus) -> Portrait:
    vocabulary, stream = corpus.vocabulary, corpus.stream
    orders = count(stream, vocabulary, ORDERS)
    parts = split(corpus)
    frequency = np.sort(np.delete(orders[0].count, vocabulary.eos))[::-1]
    first_seen = np.full(len(vocabulary), len(stream), np.int32)
    first_seen[stream[::-1]] = np.arange(len(stream) - 1, -1, -1, dtype=np.int32)
    first_seen = np.sort(np.delete(first_seen, vocabulary.eos))
    lengths = np.unique(np.linspace(1, len(stream), _GROWTH_POINTS).astype(int))
    unseen = []
    if len(parts.test):
        held_out = tuning.gather_apart(orders, corpus, parts, parts.test)
        whole = (held_out.count[n][held_out.place + 1 >= n] for n in range(ORDERS))
        unseen = [(n, float((counts == 0).mean())) for n, counts in enumerate(whole, 1) if len(counts)]
    ranks = np.unique(np.geomspace(1, np.count_nonzero(frequency), _ZIPF_POINTS).round().astype(int)).tolist()
    return Portrait(
        preview=_preview(corpus),
        commonest=[_commonest(corpus, orders[:n]) for n in (1, 2, 3)],
        zipf=[(rank, int(frequency[rank - 1])) for rank in ranks],
        growth=list(zip(lengths.tolist(), first_seen.searchsorted(lengths).tolist(), strict=True)),
        unseen=unseen,
        split=SplitSizes(len(parts.train), len(parts.valid), len(parts.test), parts.repeats),
    )


def _preview(corpus: Corpus) -> list[list[str]]:
    """The tokens of a few sentences, evenly spaced over the text."""
    vocabulary, stream = corpus.vocabulary, corpus.stream
    bounds = np.append(0, np.flatnonzero(stream == vocabulary.eos) + 1)
    drawn = np.unique(((np.arange(_PREVIEWED) + 0.5) * (len(bounds) - 1) / _PREVIEWED).astype(int))
    preview = []
    for at in drawn:
        sentence = stream[bounds[at] : bounds[at + 1]]
        words = [vocabulary.words[token] for token in sentence[:_PREVIEW_TOKENS] if token != vocabulary.eos]
        if words:
            preview.append(words)
    return preview


def _commonest(corpus: Corpus, orders: list[Grams]) -> list[tuple[str, int]]:
    """The commonest n-grams of the last of `orders` that have no punctuation, with their counts."""
    vocabulary = corpus.vocabulary
    counts = orders[-1].count
    best = np.array(top(counts, _CANDIDATES), np.int64)
    grams = np.stack(unpack([g.keys for g in orders], best), 1)
    plain = np.flatnonzero(vocabulary.offered[grams].all(1))[:_COMMONEST]
    return [(_written(corpus, grams[at]), int(counts[best[at]])) for at in plain]


def _written(corpus: Corpus, tokens: np.ndarray, opens_sentence: bool = False) -> str:
    vocabulary = corpus.vocabulary
    ids = tokens[tokens != vocabulary.eos].tolist()
    forms = [vocabulary.forms[token] for token in ids]
    if ids and opens_sentence:
        forms[0] = vocabulary.shown(ids[0], [])
    return join(vocabulary.tokenizer, [form[:_LONGEST_FORM] for form in forms])


def search(corpus: Corpus, tokens: list[str], shown: int = 20) -> Matches:
    """Count a sequence of normalised tokens, which may start with `<s>`, and show some places where it stands."""
    vocabulary, stream = corpus.vocabulary, corpus.stream
    opens = tokens[:1] == [BOS]
    ids = [vocabulary.find(token) for token in tokens[opens:]]
    if not ids or [vocabulary.words[token] for token in ids] != tokens[opens:]:
        return Matches(0, [])
    at = np.flatnonzero(stream[: max(len(stream) - len(ids) + 1, 0)] == ids[0])
    for offset, token in enumerate(ids[1:], 1):
        at = at[stream[at + offset] == token]
    if opens:
        at = at[stream[at - 1] == vocabulary.eos]
    return Matches(len(at), [_match(corpus, start, start + len(ids)) for start in at[:shown].tolist()])


def _match(corpus: Corpus, start: int, end: int) -> Match:
    """The phrase at `stream[start:end]`, with some of its sentence on each side."""
    stream = corpus.stream
    eos = corpus.vocabulary.eos
    left = stream[max(start - _AROUND, 0) : start]
    right = stream[end - 1 : end + _AROUND]
    first = start - len(left) + int(np.flatnonzero(np.append(True, left == eos))[-1])
    last = end - 1 + int(np.flatnonzero(np.append(right == eos, True))[0])
    opens_sentence = bool(stream[first - 1] == eos)
    before = _written(corpus, stream[first:start], opens_sentence)
    through = _written(corpus, stream[first:end], opens_sentence)
    whole = _written(corpus, stream[first : max(last, end)], opens_sentence)
    match = through[len(before) :]
    if match.startswith(" "):
        before += " "
        match = match[1:]
    return Match(before, match, whole[len(through) :])
