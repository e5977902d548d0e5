"""Words that the half-typed one would start, but for one slip."""

import numpy as np

from nextword.completion.candidates import Candidate, Cut
from nextword.corpus.vocabulary import Vocabulary
from nextword.models.ranking import top
from nextword.scoring.predictor import Predictor
from nextword.text.scripts import is_unspaced

_SHORTEST, _LONGEST = 3, 30  # letters: with fewer, nearly every word is one slip away


def one_slip_away(predictor: Predictor, cut: Cut, k: int) -> list[Candidate]:
    vocabulary, prefix = predictor.vocabulary, predictor.tokenizer.normalise(cut.typed)
    if not _SHORTEST <= len(prefix) <= _LONGEST or is_unspaced(prefix[-1]):
        return []
    ranges = {vocabulary.starting_with(mended) for mended in _mended(vocabulary, prefix)}
    near = [np.arange(start, end) for start, end in ranges if end > start]
    if not near:
        return []
    start, end = vocabulary.starting_with(prefix)
    ids = np.unique(np.concatenate(near))
    ids = ids[vocabulary.offered[ids] & ((ids < start) | (ids >= end))]
    scores = predictor.distribution(cut.history)[ids]
    return [
        Candidate(0, int(ids[at]), cut, float(scores[at]), vocabulary.forms[ids[at]], "typo") for at in top(scores, k)
    ]


def _mended(vocabulary: Vocabulary, prefix: str) -> set[str]:
    """`prefix` with one letter dropped, added or changed, or two swapped. Only letters that some word has there."""
    mended = set()
    for at in range(len(prefix)):
        head, rest = prefix[:at], prefix[at + 1 :]
        mended |= {head + rest, head + rest[:1] + prefix[at] + rest[1:]}
        if rest:  # any change to the last letter is covered by dropping it
            letters = vocabulary.letters_after(head)
            mended.update(head + letter + tail for letter in letters for tail in (rest, prefix[at:]))
    return mended
