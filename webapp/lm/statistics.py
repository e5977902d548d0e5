"""What a corpus holds: its figures, and a search for phrases."""

from typing import Any

import numpy as np

from webapp.lm.corpus import Corpus
from webapp.lm.model import top
from webapp.lm.ngram import tuning
from webapp.lm.ngram.counts import Grams, count
from webapp.lm.ngram.table import unpack
from webapp.lm.split import sentence_hashes, split
from webapp.text.spacing import join
from webapp.text.tokenizer import BOS

ORDERS = 5
_AROUND = 14  # tokens shown on each side of a phrase


def statistics(corpus: Corpus) -> dict[str, Any]:
    """Numbers only. `token_count` leaves out `</s>`; the parts of the split count it, as perplexity does."""
    vocabulary, stream = corpus.vocabulary, corpus.stream
    ends = np.flatnonzero(stream == vocabulary.eos)
    frequency = np.bincount(stream, minlength=len(vocabulary))
    frequency[vocabulary.eos] = 0
    identities = np.sort(sentence_hashes(stream, ends))
    return {
        "sentence_count": len(ends),
        "token_count": len(stream) - len(ends),
        "type_count": int(np.count_nonzero(frequency)),
        "seen_once": int(np.count_nonzero(frequency == 1)),
        "repeated_sentences": int(np.count_nonzero(identities[1:] == identities[:-1])),
    }


def portrait(corpus: Corpus) -> dict[str, Any]:
    """The opening sentences, the commonest n-grams, the curves and the split."""
    vocabulary, stream = corpus.vocabulary, corpus.stream
    orders, parts = count(stream, vocabulary, ORDERS), split(corpus)
    opening = np.split(stream[:600], np.flatnonzero(stream[:600] == vocabulary.eos) + 1)[:8]
    frequency = np.sort(np.delete(orders[0].count, vocabulary.eos))[::-1]
    first_seen = np.full(len(vocabulary), len(stream), np.int32)
    first_seen[stream[::-1]] = np.arange(len(stream) - 1, -1, -1, dtype=np.int32)
    first_seen = np.sort(np.delete(first_seen, vocabulary.eos))
    lengths = np.unique(np.linspace(1, len(stream), 30).astype(int))
    unseen = []
    if len(parts.test):
        evidence = tuning.gather_apart(orders, corpus, parts, parts.test)
        whole = (evidence.count[n][evidence.place + 1 >= n] for n in range(ORDERS))
        unseen = [(n, float((counts == 0).mean())) for n, counts in enumerate(whole, 1) if len(counts)]
    return {
        "preview": [
            words for part in opening if (words := [vocabulary.words[t] for t in part[:80] if t != vocabulary.eos])
        ],
        "commonest": [_commonest(corpus, orders[:n]) for n in (1, 2, 3)],
        "zipf": [
            (rank, int(frequency[rank - 1]))
            for rank in np.unique(np.geomspace(1, np.count_nonzero(frequency), 40).round().astype(int)).tolist()
        ],
        "growth": list(zip(lengths.tolist(), first_seen.searchsorted(lengths).tolist(), strict=True)),
        "unseen": unseen,
        "split": {
            "train": len(parts.train),
            "valid": len(parts.valid),
            "test": len(parts.test),
            "repeats": parts.repeats,
        },
    }


def _commonest(corpus: Corpus, orders: list[Grams]) -> list[tuple[str, int]]:
    """Of words alone, without punctuation."""
    vocabulary, counts = corpus.vocabulary, orders[-1].count
    best = np.array(top(counts, 500), np.int64)
    grams = np.stack(unpack([g.keys for g in orders], best), 1)
    plain = np.flatnonzero(vocabulary.offered[grams].all(1))[:10]
    return [(_written(corpus, grams[at]), int(counts[best[at]])) for at in plain]


def _written(corpus: Corpus, tokens: np.ndarray) -> str:
    vocabulary = corpus.vocabulary
    return join(
        vocabulary.tokenizer, [vocabulary.forms[token][:100] for token in tokens.tolist() if token != vocabulary.eos]
    )


def search(corpus: Corpus, tokens: list[str], shown: int = 20) -> dict[str, Any]:
    """Count a sequence of normalised tokens, which may start with `<s>`, and show some places where it stands."""
    vocabulary, stream = corpus.vocabulary, corpus.stream
    opens = tokens[:1] == [BOS]
    ids = [vocabulary.find(token) for token in tokens[opens:]]
    if not ids or [vocabulary.words[token] for token in ids] != tokens[opens:]:
        return {"count": 0, "matches": []}
    at = np.flatnonzero(stream[: max(len(stream) - len(ids) + 1, 0)] == ids[0])
    for offset, token in enumerate(ids[1:], 1):
        at = at[stream[at + offset] == token]
    if opens:
        at = at[stream[at - 1] == vocabulary.eos]
    matches = []
    for start in at[:shown].tolist():
        end = start + len(ids)
        left, right = stream[max(start - _AROUND, 0) : start], stream[end - 1 : end + _AROUND]
        first = start - len(left) + int(np.flatnonzero(np.append(True, left == vocabulary.eos))[-1])
        last = end - 1 + int(np.flatnonzero(np.append(right == vocabulary.eos, True))[0])
        before, through, whole = (_written(corpus, stream[first:stop]) for stop in (start, end, max(last, end)))
        match = through[len(before) :]
        before += " " * match.startswith(" ")
        matches.append({"before": before, "match": match.removeprefix(" "), "after": whole[len(through) :]})
    return {"count": len(at), "matches": matches}
