"""Texts and models that tests make for themselves."""

import random
from functools import cache

import numpy as np

import nextword
from nextword.corpus.corpus import Corpus
from nextword.text.tokenizer import Tokenizer
from webapp.services import builtins

A = "i like dog\ni love coffee\ni hate milk\n"
B = "\\data\\\nngram 1=4\nngram 2=1\n\n\\1-grams:\n-99\t<s>\t-0.3\n-0.3\ta\t-0.2\n-0.6\t</s>\n-0.6\t<unk>\n\n\\2-grams:\n-0.2\t<s> a\n\n\\end\\\n"  # noqa: E501


@cache
def english(characters=60_000):
    """Real prose, from the end of the built-in corpus."""
    return "\n\n".join(builtins.CORPORA["sotu"].lines())[-characters:].partition("\n")[2]


@cache
def chinese():
    return "\n".join(builtins.CORPORA["hsk"].lines())


def random_text(seed, sentences=60, words=12):
    chance = random.Random(seed)
    vocabulary, weights = [f"w{at}" for at in range(words)], [1 / (at + 1) for at in range(words)]
    return "\n".join(" ".join(chance.choices(vocabulary, weights, k=chance.randint(1, 9))) for _ in range(sentences))


def corpus(text, tokens="space"):
    return Corpus.of(Tokenizer(tokens), Tokenizer(tokens).tokenize(text))


def trained(text, tokens="space", **options):
    return nextword.train(corpus(text, tokens), **options)


@cache
def neural(kind, architecture="tuned"):
    return trained(english(25_000), "word", kind=kind, architecture=architecture, epochs=2)


def after(model, text):
    """The whole distribution, by token."""
    return {each.token: each.value for each in model.predict(text, 0).predictions}


def scored(model, text, **options):
    return model.score(text, **options)


def one_by_one(model, stream, document=False):
    """Each token's probability, from the whole distribution before it."""
    state, values = model.start(), []
    for token in stream.tolist():
        values.append(model.distribution(state)[token])
        state = model.start() if token == model.vocabulary.eos and not document else model.advance(state, token)
    return np.array(values)
