"""Experiments with n-gram models, on any corpus."""

import math
from dataclasses import replace
from functools import reduce
from itertools import groupby

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import head, sample
from nextword.evaluation.figures import perplexity_of
from nextword.evaluation.ranking import ranking_figures
from nextword.interface.messages import message
from nextword.models.base import Passage
from nextword.models.ngram.smoothers import SMOOTHERS
from nextword.models.ranking import top
from nextword.queries.generation import sampled
from nextword.queries.options import GenerateQuery
from nextword.queries.predictor import A_NAME, Predictor
from nextword.results import Fitted
from nextword.text.scripts import is_word
from nextword.training.sweep import ORDERS, Workbench
from webapp.lessons.figures import Figure, chart, passages, remark, table

LARGEST = 1_000_000  # tokens of a corpus that a lesson uses
COPIED = 6  # a run of this many tokens that the corpus also has counts as copied


class Experiment:
    """A corpus, counted, and one sentence to look at: the reader's, or else one from the corpus."""

    def __init__(self, corpus: Corpus, text: str, seed: int) -> None:
        self.vocabulary = vocabulary = corpus.vocabulary
        self.bench, self.seed = (
            Workbench(replace(corpus, stream=head(corpus.stream, vocabulary.eos, LARGEST)), COPIED),
            seed,
        )
        typed = vocabulary.tokenizer.tokenize(text)
        self.prompt = text
        if len(typed.ids):
            length = min(int((typed.ids == 0).argmax()), 60)
            self.sentence = np.append(vocabulary.encode(typed)[:length], np.int32(vocabulary.eos))
            self.words = [vocabulary.tokenizer.normalise(typed.types[at]) for at in [*typed.ids[:length], 0]]
        else:
            self.sentence = self._example()
            self.words = [vocabulary.words[token] for token in self.sentence]
        self.test = self.bench.parts.test if len(self.bench.parts.test) else self.sentence
        # The last word, rather than a full stop, is the one to predict.
        self.last = max((at for at, word in enumerate(self.words[:-1]) if is_word(word)), default=0)

    def _example(self) -> np.ndarray:
        parts, vocabulary = self.bench.parts, self.vocabulary
        stream = head(parts.test if len(parts.test) else parts.train, vocabulary.eos, 20_000)
        sentences = np.split(stream, np.flatnonzero(stream == vocabulary.eos)[:-1] + 1)
        plain = [s for s in sentences if 7 <= len(s) <= 10 and vocabulary.offered[s[:-2]].all()]
        model = self.bench.model(2)  # a sentence of common words has counts worth looking at
        return max(
            plain, key=lambda s: model.probabilities(Passage(s)).min(), default=head(sentences[0], vocabulary.eos, 30)
        )

    def context(self, at: int, length: int) -> str:
        return " ".join(["<s>", *self.words[:at]][-length:]) if length else "—"

    def distribution(self) -> list[Figure]:
        model = self.bench.model(3)
        scores = model.distribution(self.sentence[: self.last].tolist())
        best, probabilities = top(scores, 10), model.probabilities(Passage(self.sentence))
        bars = [(self.vocabulary.words[token], float(scores[token])) for token in best]
        steps = zip(self.words, probabilities.tolist(), np.cumprod(probabilities).tolist(), strict=True)
        return [
            chart(
                "bar",
                message("The next token after “%(text)s”", text=self.context(self.last, 99)),
                message("Token"),
                message("Probability"),
                [("", bars)],
            ),
            remark(
                message(
                    "These %(shown)s tokens have %(share)s of the probability. All %(size)s together have %(total)s.",
                    shown=len(best),
                    share=f"{scores[best].sum():.4f}",
                    size=self.vocabulary.size,
                    total=f"{scores.sum(dtype=np.float64):.4f}",
                )
            ),
            table(
                message("The chain rule, token by token"),
                [message("Token"), message("Context"), message("Probability"), message("Product so far")],
                [(word, self.context(at, 2), p, product) for at, (word, p, product) in enumerate(steps)],
            ),
        ]

    def counting(self) -> list[Figure]:
        counts, at = self.bench.counts_for(self.sentence), self.last
        rows = []
        for length in range(min(ORDERS, at + 2)):
            c, C = int(counts.count[length, at]), int(counts.total[length, at])
            rows.append((length + 1, self.context(at, length), c, C, c / C if C else None))
        shares = self.bench.model(2, "mle").distribution(self.sentence[:at].tolist())
        followers = [
            (self.vocabulary.words[w], round(shares[w] * counts.total[1, at]), float(shares[w]))
            for w in top(shares, 10)
        ]
        return [
            table(
                message("What followed “%(text)s”", text=self.context(at, 1)),
                [message("Token"), "c", "c / C"],
                followers,
            ),
            table(
                message("Estimates for “%(word)s”, with more and more context", word=self.words[at]),
                [message("Order"), message("Context"), "c", "C", "c / C"],
                rows,
            ),
        ]

    def sparsity(self) -> list[Figure]:
        own, held = self.bench.counts_for(self.sentence), self.bench.counts_for(self.test)
        rows = []
        for at, word in enumerate(self.words):
            c, C = (int(values[min(2, at + 1), at]) for values in own[:2])
            verdict = c / C if c else message("zero numerator") if C else message("zero denominator")
            rows.append((word, self.context(at, 2), c, C, verdict))
        orders, tokens = range(1, ORDERS + 1), np.arange(len(self.test))
        longest = {n: (np.minimum(held.place + 1, n - 1), tokens) for n in orders}
        no_context = {n: float((held.total[longest[n]] == 0).mean()) for n in orders}
        no_ngram = [(n, float((held.count[longest[n]] == 0).mean()) - no_context[n]) for n in orders]
        sizes = [sum(level.bytes for level in self.bench.model(n).table.levels) for n in orders]
        return [
            table(
                message("Your sentence under a trigram model"),
                [message("Token"), message("Context"), "c", "C", "c / C"],
                rows,
            ),
            chart(
                "bar",
                message("Held-out tokens that counting alone cannot score"),
                message("Order"),
                message("Share of tokens"),
                [(message("zero numerator"), no_ngram), (message("zero denominator"), no_context.items())],
            ),
            table(
                message("Size against order"),
                [message("Order"), message("N-grams seen"), message("N-grams possible"), message("Bytes")],
                [
                    (
                        n,
                        int(np.count_nonzero(self.bench.orders[n - 1].count)),
                        float(self.vocabulary.size) ** n,
                        sizes[n - 1],
                    )
                    for n in orders
                ],
            ),
        ]

    def smoothing(self) -> list[Figure]:
        history, word = self.sentence[: self.last].tolist(), self.sentence[self.last]
        seen = self.bench.model(2, "mle").distribution(history) > 0
        rows = []
        for name in (
            "mle",
            "add-one",
            "add-delta",
            "jelinek-mercer",
            "katz",
            "good-turing",
            "kneser-ney",
            "modified-kneser-ney",
        ):
            model = self.bench.model(2, name)
            scores, fitted = model.distribution(history), model.table.fitted[1]
            told = _fitted(fitted)
            perplexity = perplexity_of(model, self.test).perplexity_known
            rows.append(
                (
                    message(SMOOTHERS[name].label),
                    float(scores[seen].sum()),
                    float(scores[~seen].sum()),
                    float(scores[word]),
                    perplexity,
                    told,
                )
            )
        kept, given = message("Tokens seen there"), message("All other tokens")
        return [
            chart(
                "bar",
                message("Where the probability goes after “%(text)s”", text=self.context(self.last, 1)),
                message("Smoothing"),
                message("Probability"),
                [(kept, [row[:2] for row in rows]), (given, [(row[0], row[2]) for row in rows])],
            ),
            table(
                message("Bigram models of the same counts"),
                [
                    message("Smoothing"),
                    kept,
                    given,
                    f"P({self.words[self.last]})",
                    message("Perplexity of known words"),
                    message("Fitted"),
                ],
                rows,
            ),
        ]

    def perplexity(self) -> list[Figure]:
        model, typed = self.bench.model(3), sample(self.test, self.vocabulary.eos, 1500)
        probabilities = model.probabilities(Passage(self.sentence))
        bits = float(-np.log2(probabilities).mean())
        series = []
        for name in ("add-one", "witten-bell", "modified-kneser-ney"):
            models = [self.bench.model(order, name) for order in (1, 2, 3)]
            points = [
                (
                    perplexity_of(each, typed).perplexity_known,
                    ranking_figures(each, Passage(typed)).keystroke_savings,
                    f"n={n}",
                )
                for n, each in enumerate(models, 1)
            ]
            series.append((message(SMOOTHERS[name].label), points))
        return [
            table(
                message("Your sentence under a trigram model"),
                [message("Token"), message("Probability"), message("Surprise, in bits")],
                [(word, p, -math.log2(p)) for word, p in zip(self.words, probabilities.tolist(), strict=True)],
            ),
            remark(
                message(
                    "The mean surprise is %(bits)s bits, so the perplexity is 2 to that power: %(perplexity)s.",
                    bits=f"{bits:.4f}",
                    perplexity=f"{2**bits:.2f}",
                )
            ),
            chart(
                "scatter",
                message("Does a lower perplexity save more keys?"),
                message("Perplexity of known words"),
                message("Keystroke savings"),
                series,
                log="x",
            ),
        ]

    def generation(self) -> list[Figure]:
        texts, shares = [], []
        for order in range(1, ORDERS + 1):
            predictor, random = Predictor(self.bench.model(order, "mle")), np.random.default_rng(self.seed)
            start = predictor.history(self.prompt, A_NAME)
            samples = (sampled(predictor, start, GenerateQuery(max_tokens=40), random)[0] for _ in range(30))
            drawn = [list(each.tokens[len(start.tokens) :]) for each in samples]
            marks = [self._copied(tokens) for tokens in drawn]
            shares.append((order, float(np.concatenate(marks).sum() / max(sum(map(len, drawn)), 1))))
            for tokens, copied in list(zip(drawn, marks, strict=True))[:2]:
                spans, history = [(self.prompt, False)], start
                for marked, run in groupby(zip(tokens, copied.tolist(), strict=True), lambda pair: pair[1]):
                    longer = reduce(predictor.after, (token for token, _ in run), history)
                    spans, history = [*spans, (longer.text[len(history.text) :], marked)], longer
                texts.append((message("Order %(order)s", order=order), spans))
        return [
            passages(message("Marked stretches of %(count)s tokens or more stand in the corpus", count=COPIED), texts),
            chart(
                "bar",
                message("How much of 30 generated sentences is copied"),
                message("Order"),
                message("Share of tokens"),
                [("", shares)],
            ),
        ]

    def _copied(self, tokens: list[int]) -> np.ndarray:
        counts = self.bench.counts_for(np.array([self.vocabulary.unk, *tokens, self.vocabulary.eos], np.int32))
        ends = np.flatnonzero(counts.count[COPIED - 1, 1:-1])
        copied = np.zeros(len(tokens), bool)
        copied[np.maximum(ends[:, None] - np.arange(COPIED), 0)] = True
        return copied


def _fitted(fitted: Fitted) -> str:
    if isinstance(lambdas := fitted.get("lambdas"), list):
        return f"λ = {min(lambdas):.2f} … {max(lambdas):.2f}"
    symbols = {"delta": "δ", "D": "D", "c0": "c₀"}
    return ", ".join(f"{symbol} = {fitted[name]:.3g}" for name, symbol in symbols.items() if name in fitted)
