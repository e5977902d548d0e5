"""A bigram model's tables for some words, as the textbook prints them."""

from nextword.interface.messages import Problem
from nextword.results import Bigrams
from nextword.scoring.predictor import Predictor
from nextword.text.tokenizer import BOS, EOS, UNK

MOST_WORDS = 30


def bigrams(predictor: Predictor, text: str) -> Bigrams:
    """A word that the model lacks has the row and the column of `<unk>`."""
    model, vocabulary, words = predictor.model, predictor.vocabulary, _words_of(predictor, text)
    ids = [vocabulary.bos if word == BOS else vocabulary.find(word) for word in words]
    counts = [model.counts_after(word) for word in ids]
    totals = [int(row.sum()) for row in counts]
    probabilities = [
        [0.0] * len(ids)  # nothing follows the end
        if word == vocabulary.eos
        else model.distribution(model.state_after([] if word == vocabulary.bos else [word]))[ids].tolist()
        for word in ids
    ]
    reconstituted = [[total * each for each in row] for total, row in zip(totals, probabilities, strict=True)]
    unknown = [word for word, token in zip(words, ids, strict=True) if token == vocabulary.unk and word != UNK]
    return Bigrams(words, totals, [row[ids].tolist() for row in counts], probabilities, reconstituted, unknown or None)


def _words_of(predictor: Predictor, text: str) -> list[str]:
    """Spaces and commas part them. One that the model has stays whole, whatever the tokenizer would make of it."""
    tokenizer, vocabulary, words = predictor.tokenizer, predictor.vocabulary, []
    for chunk in map(tokenizer.normalise, tokenizer.clean(text).split()):
        if chunk in (BOS, EOS, UNK) or vocabulary.find(chunk) != vocabulary.unk:
            words.append(chunk)
        else:
            words += [word for word in tokenizer.split_chunk(chunk) if word not in (",", "，", "、")]
    if not 0 < len(words := list(dict.fromkeys(words))) <= MOST_WORDS:
        raise Problem("bad_option", "Give from 1 to %(limit)s words, with spaces between them.", limit=MOST_WORDS)
    return words
