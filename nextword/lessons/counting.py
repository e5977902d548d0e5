"""Experiments on the counts of a whole corpus."""

from itertools import groupby

import numpy as np

from nextword.completion.generating import drawn
from nextword.interface.messages import message
from nextword.lessons.experiment import COPIED, Experiment, sentences_of
from nextword.lessons.figures import Figure, chart, passages, remark, table
from nextword.models.base import Passage
from nextword.models.ranking import top
from nextword.scoring.options import GenerateQuery
from nextword.scoring.predictor import Predictor
from nextword.training.sweep import ORDERS

_SENTENCES = 30  # generated at each order
_SHOWN = 2  # how many of them are shown


def distribution(run: Experiment) -> list[Figure]:
    model = run.bench.model(3)
    scores = model.distribution(run.sentence[: run.last].tolist())
    best = top(scores, 10)
    probabilities = model.probabilities(Passage(run.sentence))
    bars = [(run.vocabulary.words[token], float(scores[token])) for token in best]
    steps = zip(run.words, probabilities.tolist(), np.cumprod(probabilities).tolist(), strict=True)
    return [
        chart(
            "bar",
            message("The next token after “%(text)s”", text=run.context(run.last, 99)),
            message("Token"),
            message("Probability"),
            [("", bars)],
        ),
        remark(
            message(
                "These %(shown)s tokens have %(share)s of the probability. All %(size)s together have %(total)s.",
                shown=len(best),
                share=f"{scores[best].sum():.4f}",
                size=run.vocabulary.size,
                total=f"{scores.sum(dtype=np.float64):.4f}",
            )
        ),
        table(
            message("The chain rule, token by token"),
            [message("Token"), message("Context"), message("Probability"), message("Product so far")],
            [(word, run.context(at, 2), p, product) for at, (word, p, product) in enumerate(steps)],
        ),
        run.smoothed(probabilities),
    ]


def counting(run: Experiment) -> list[Figure]:
    counts = run.bench.counts_for(run.sentence)
    at = run.last
    rows = []
    for length in range(min(ORDERS, at + 2)):
        c, C = int(counts.count[length, at]), int(counts.total[length, at])
        rows.append((length + 1, run.context(at, length), c, C, c / C if C else None))
    shares = run.bench.model(2, "mle").distribution(run.sentence[:at].tolist())
    followers = [
        (run.vocabulary.words[w], round(shares[w] * counts.total[1, at]), float(shares[w])) for w in top(shares, 10)
    ]
    listed = table(
        message("What followed “%(text)s”", text=run.context(at, 1)), [message("Token"), "c", "c / C"], followers
    )
    return [
        *(run.unseen_context() or [listed]),
        table(
            message("Estimates for “%(word)s”, with more and more context", word=run.words[at]),
            [message("Order"), message("Context"), "c", "C", "c / C"],
            rows,
        ),
        remark(
            message(
                "At order 1 the estimate rests on %(first)s cases, and at order %(order)s on %(last)s.",
                first=rows[0][3],
                order=rows[-1][0],
                last=rows[-1][3],
            )
        ),
    ]


def generation(run: Experiment) -> list[Figure]:
    texts, shares, silent = [], [], []
    whole = {tuple(each[:-1].tolist()) for each in sentences_of(run.bench.parts.train, run.vocabulary.eos)}
    for order in range(1, ORDERS + 1):
        predictor = Predictor(run.bench.model(order, "mle"))
        random = np.random.default_rng(run.seed)
        query = GenerateQuery(run.prompt, max_tokens=40)
        samples = [paths for _ in range(_SENTENCES) if (paths := drawn(predictor, query, random)[0])]
        if not samples:
            silent.append(order)
            continue
        marks = [_copied(run, paths[-1].state.history.tokens, whole)[-len(paths) :] for paths in samples]
        shares.append((order, float(np.concatenate(marks).mean())))
        for paths, copied in list(zip(samples, marks, strict=True))[:_SHOWN]:
            spans = [(run.prompt, False)]
            for marked, stretch in groupby(zip(paths, copied.tolist(), strict=True), lambda pair: pair[1]):
                spans.append(("".join(path.added for path, _ in stretch), marked))
            texts.append((message("Order %(order)s", order=order), spans))
    nothing = message(
        "Nothing was written at order %(orders)s: in the corpus, no token follows the last words of your opening.",
        orders=silent,
    )
    title = message("How much of %(count)s generated sentences is copied", count=_SENTENCES)
    return [
        passages(
            message("Marked: a whole sentence of the corpus, or %(count)s of its tokens in a row", count=COPIED), texts
        ),
        chart("bar", title, message("Order"), message("Share of tokens"), [("", shares)]),
        *([remark(nothing)] if silent else []),
    ]


def _copied(run: Experiment, history: tuple[int, ...], whole: set[tuple[int, ...]]) -> np.ndarray:
    """Whether each token of the last sentence, the reader's opening included, is copied from the corpus."""
    eos = run.vocabulary.eos
    tokens = sentences_of(np.array([*history, eos], np.int32), eos)[-1]
    if tuple(tokens[:-1].tolist()) in whole:
        return np.ones(len(tokens) - 1, bool)
    counts = run.bench.counts_for(np.append(np.int32(run.vocabulary.unk), tokens))
    ends = np.flatnonzero(counts.count[COPIED - 1, 1:-1])
    copied = np.zeros(len(tokens) - 1, bool)
    copied[np.maximum(ends[:, None] - np.arange(COPIED), 0)] = True
    return copied
