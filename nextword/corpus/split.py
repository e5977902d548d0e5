"""A corpus's one split into training, validation and test text."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.vocabulary import Vocabulary

SMALLEST = 1_000  # tokens: a smaller corpus is not split
_BLOCKS = 20  # blocks in each held-out part
_SHARE = 20  # a held-out part is one twentieth of the corpus…
_LARGEST_PART = 60_000  # …and about this many tokens at most
_LONGEST_SENTENCE = 1_000  # tokens: a longer one is cut


@dataclass(frozen=True)
class Split:
    """In `valid` and `test`, a word that `train` lacks is `<unk>`. Both are empty if the corpus is too small."""

    train: np.ndarray
    valid: np.ndarray
    test: np.ndarray
    removed: np.ndarray  # all that is not in `train`, as it was
    repeats: int = 0  # held-out sentences that were dropped because `train` has them too
    valid_is_given: bool = False  # other text, and not a part of the corpus

    def as_trained(self, vocabulary: Vocabulary) -> "Split":
        """A copy with `<unk>` for each held-out word that `train` lacks."""
        if not len(self.valid):
            return self
        known = np.full(len(vocabulary), vocabulary.unk, np.int32)
        known[self.train] = self.train
        return replace(self, valid=known[self.valid], test=known[self.test])


def unsplit(corpus: Corpus, valid: np.ndarray | None = None) -> Split:
    """A split with the whole corpus as its training part. `valid` is other text, if there is any."""
    nothing = corpus.stream[:0]
    if valid is None:
        valid = nothing
    return Split(corpus.stream, valid, test=nothing, removed=nothing, valid_is_given=bool(len(valid)))


def split(corpus: Corpus, *, test: bool = True, forget: bool = True) -> Split:
    """Hold out contiguous blocks, spread over the text. Without `test`, only validation text is held out.

    Without `forget`, held-out words stay as they are, even if the training part lacks them.
    """
    vocabulary, stream = corpus.vocabulary, corpus.stream
    nothing = stream[:0]
    if len(stream) < SMALLEST:
        return unsplit(corpus)
    stream, ends = _bounded_sentences(stream, vocabulary.eos)
    lengths = np.diff(ends, prepend=-1)
    starts = ends - lengths + 1

    # One validation block and one test block in each stretch, at places that depend only on the corpus's length.
    stretch = -(-len(stream) // _BLOCKS)
    block = min(len(stream) // _SHARE, _LARGEST_PART) // _BLOCKS
    slots = stretch // block
    chosen = (_mix(np.arange(_BLOCKS) + len(stream)) % np.uint64(slots)).astype(np.int64)[starts // stretch]
    slot = starts % stretch // block
    is_valid = slot == chosen
    is_test = (slot == (chosen + slots // 2) % slots) & test
    is_train = ~(is_valid | is_test)
    if lengths[is_train].sum() < len(stream) // 2:
        return unsplit(corpus)

    identity = sentence_hashes(stream, ends)
    trained = np.sort(identity[is_train])
    held = np.flatnonzero(~is_train)
    repeated = np.zeros(len(ends), bool)
    repeated[held] = trained.take(np.searchsorted(trained, identity[held]), mode="clip") == identity[held]

    def part(sentences: np.ndarray) -> np.ndarray:
        return stream[np.repeat(sentences, lengths)]

    train = part(is_train)
    valid = part(is_valid & ~repeated)
    tested = part(is_test & ~repeated)
    if not len(valid) or (test and not len(tested)):
        return unsplit(corpus)
    # Cutting long sentences added tokens, so `removed` would no longer be a part of the corpus's own stream.
    removed = part(~is_train) if len(stream) == len(corpus.stream) else nothing
    parts = Split(train, valid, tested, removed, int(repeated.sum()))
    return parts.as_trained(vocabulary) if forget else parts


def blocks(stream: np.ndarray, eos: int, count: int) -> list[slice]:
    """Up to `count` runs of whole sentences, of about one length, that cover `stream`."""
    ends = np.flatnonzero(stream == eos) + 1
    cuts = np.unique(ends[ends.searchsorted(np.arange(1, count + 1) * len(stream) // count)])
    return [slice(start, end) for start, end in pairwise([0, *cuts.tolist()])]


def sentence_hashes(stream: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each sentence, from each token and its place in the sentence."""
    lengths = np.diff(ends, prepend=-1)
    starts = ends - lengths + 1
    place = np.arange(len(stream), dtype=np.int32) - np.repeat(starts.astype(np.int32), lengths)
    terms = _mix(np.arange(stream.max() + 1))[stream]
    terms *= (_mix(-1 - np.arange(lengths.max())) | np.uint64(1))[place]
    return np.add.reduceat(terms, starts)


def head(stream: np.ndarray, eos: int, tokens: int) -> np.ndarray:
    """About the first `tokens` tokens, ending where a sentence does."""
    if len(stream) <= tokens:
        return stream
    ends = np.flatnonzero(stream[:tokens] == eos)
    return stream[: ends[-1] + 1] if len(ends) else np.append(stream[:tokens], np.int32(eos))


def sample(stream: np.ndarray, eos: int, tokens: int) -> np.ndarray:
    """About `tokens` tokens, as ten runs of whole sentences spread evenly over `stream`."""
    if len(stream) <= tokens:
        return stream
    runs = [stream[run] for run in blocks(stream, eos, 10)]
    return np.concatenate([head(run, eos, tokens // len(runs)) for run in runs])


def _bounded_sentences(stream: np.ndarray, eos: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut overlong sentences, so that text without any sentence break still has a part to hold out."""
    ends = np.flatnonzero(stream == eos)
    lengths = np.diff(ends, prepend=-1)
    long = np.flatnonzero(lengths > min(_LONGEST_SENTENCE, len(stream) // 10))
    if not len(long):
        return stream, ends
    step = min(max(len(stream) // 400, 20), 200)
    cuts = np.concatenate([np.arange(ends[at] - lengths[at] + 1 + step, ends[at], step) for at in long])
    stream = np.insert(stream, cuts, eos)
    return stream, np.flatnonzero(stream == eos)


def _mix(numbers: np.ndarray) -> np.ndarray:
    """SplitMix64: well-spread bits that, unlike a library's random numbers, no release can change."""
    bits = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def places_in_sentence(stream: np.ndarray, eos: int) -> np.ndarray:
    """For each token, how many come before it in its sentence."""
    index = np.arange(len(stream), dtype=np.int32)
    starts = np.zeros_like(index)
    starts[1:] = np.where(stream[:-1] == eos, index[1:], 0)
    return index - np.maximum.accumulate(starts)
