"""Experiments that need text which was not counted. Where a corpus has none to spare, they show less."""

import math

import numpy as np

from nextword.corpus.split import sample
from nextword.interface.messages import Message, message
from nextword.lessons.experiment import Experiment
from nextword.lessons.figures import Figure, arithmetic, chart, remark, table
from nextword.models.base import Passage
from nextword.models.ngram.smoothers import SMOOTHERS
from nextword.results import Fitted
from nextword.scoring.figures import perplexity_of
from nextword.scoring.ranking import ranking_figures
from nextword.training.sweep import ORDERS

_TAUGHT = "mle add-one add-delta jelinek-mercer katz good-turing kneser-ney modified-kneser-ney".split()
_ROUNDING = 1e-5  # of a stored probability
_TYPED = 1_500  # held-out tokens


def sparsity(run: Experiment) -> list[Figure]:
    counts = run.trigram_counts(run.sentence)
    rows = [
        (word, run.context(at, 2), c, C, _relative_frequency(c, C))
        for at, (word, (c, C)) in enumerate(zip(run.words, counts, strict=True))
    ]
    no_context = sum(not C for _, C in counts)
    no_ngram = sum(not c for c, _ in counts) - no_context
    found = message("Zero numerators here: %(above)s. Zero denominators: %(below)s.", above=no_ngram, below=no_context)
    none = message("The corpus has every trigram of this sentence, so there is no zero. Change a word to get one.")
    sizes = [
        (
            n,
            int(np.count_nonzero(g.count)),
            _possible(run.vocabulary.size, n),
            sum(each.bytes for each in run.bench.model(n).table.levels),
        )
        for n, g in enumerate(run.bench.orders[:ORDERS], 1)
    ]
    return [
        table(
            message("The sentence under a trigram model"),
            [message("Token"), message("Context"), "c", "C", "c / C"],
            rows,
        ),
        remark(found if no_ngram or no_context else none),
        *(_zeros_by_order(run) if len(run.test) else []),
        table(
            message("Size against order"),
            [message("Order"), message("N-grams seen"), message("N-grams possible"), message("Bytes")],
            sizes,
        ),
    ]


def _relative_frequency(c: int, C: int) -> float | Message:
    """c / C, or else which of the two is zero."""
    if c:
        return c / C
    return message("zero numerator") if C else message("zero denominator")


def _possible(size: int, order: int) -> int | float:
    """The number of possible n-grams: an int, which is shown in full, unless it is too long for that."""
    return size**order if size**order < 10**9 else float(size**order)


def _zeros_by_order(run: Experiment) -> list[Figure]:
    held = run.bench.counts_for(run.test)
    no_ngram, no_context = [], []
    for n in range(1, ORDERS + 1):
        longest = np.minimum(held.place + 1, n - 1), np.arange(len(run.test))
        no_context.append((n, float((held.total[longest] == 0).mean())))
        no_ngram.append((n, float(((held.count[longest] == 0) & (held.total[longest] > 0)).mean())))
    series = [(message("zero numerator"), no_ngram), (message("zero denominator"), no_context)]
    title = message("Held-out tokens that counting alone cannot score")
    return [chart("bar", title, message("Order"), message("Share of tokens"), series)]


def smoothing(run: Experiment) -> list[Figure]:
    history = run.sentence[: run.last].tolist()
    word = int(run.sentence[run.last])
    counted = run.bench.model(2, "mle").distribution(history)
    rows, bars, workings, gaining = [], [], [], []
    for name in _TAUGHT:
        model = run.bench.model(2, name)
        label = message(SMOOTHERS[name].label)
        scores = model.distribution(history)
        has_estimate = bool(scores.any())
        held_out = [perplexity_of(model, run.test).perplexity_known or "∞"] if len(run.test) else []
        bars.append((label, float(scores[counted > 0].sum()), float(scores[counted == 0].sum())))
        rows.append(
            (
                label,
                float(scores[word]) if has_estimate else None,
                *held_out,
                bars[-1][2],
                _fitted(model.table.fitted[1]),
            )
        )
        workings.append((label, model.explain(model.state_after(history), word)))
        if scores[word] > counted[word] * (1 + _ROUNDING) > 0:
            gaining.append(label)
    kept, given = message("Tokens seen there"), message("All other tokens")
    measured = [message("Perplexity of known words")] if len(run.test) else []
    gains = message(
        "“%(word)s” was seen there, and yet gains by: %(names)s. Smoothing moves probability among the seen tokens "
        "too, and not only to the unseen.",
        word=run.words[run.last],
        names=gaining,
    )
    return [
        *run.unseen_context(),
        chart(
            "bar",
            message("Where the probability goes after “%(text)s”", text=run.context(run.last, 1)),
            message("Smoothing"),
            message("Probability"),
            [(kept, [bar[:2] for bar in bars]), (given, [(bar[0], bar[2]) for bar in bars])],
        ),
        table(
            message("Bigram models of the same counts"),
            [message("Smoothing"), f"P({run.words[run.last]})", *measured, given, message("Parameters")],
            rows,
        ),
        *([remark(gains)] if gaining else []),
        *([] if len(run.test) else [remark(message("With no held-out text, δ and λ keep their defaults."))]),
        arithmetic(message("The arithmetic of each, with every term"), workings),
    ]


def perplexity(run: Experiment) -> list[Figure]:
    probabilities = run.bench.model(3).probabilities(Passage(run.sentence))
    bits = float(-np.log2(probabilities).mean())
    return [
        table(
            message("The sentence under a trigram model"),
            [message("Token"), message("Probability"), message("Surprise, in bits")],
            [(word, p, -math.log2(p)) for word, p in zip(run.words, probabilities.tolist(), strict=True)],
        ),
        remark(
            message(
                "The mean surprise is %(bits)s bits, so the perplexity is 2 to that power: %(perplexity)s. "
                "Unknown words are %(share)s of the tokens.",
                bits=f"{bits:.4f}",
                perplexity=f"{2**bits:.2f}",
                share=_unknown_share(run, run.sentence),
            )
        ),
        run.smoothed(probabilities),
        *(_against_keys(run) if len(run.test) else []),
    ]


def _against_keys(run: Experiment) -> list[Figure]:
    """Chart perplexity against keystroke savings.

    Chinese words are a character or two, so suggestions save hardly a key. There the measure is top-5 accuracy.
    """
    typed = sample(run.test, run.vocabulary.eos, _TYPED)
    series = []
    by_list = run.vocabulary.is_chinese or run.vocabulary.tokenizer.mode == "char"
    for name in ("add-one", "witten-bell", "modified-kneser-ney"):
        points = []
        for order in (1, 2, 3):
            model = run.bench.model(order, name)
            ranking = ranking_figures(model, Passage(typed))
            worth = ranking.top5 if by_list else ranking.keystroke_savings
            points.append((perplexity_of(model, typed).perplexity_known, worth, f"n={order}"))
        series.append((message(SMOOTHERS[name].label), points))
    measure = message("Top-5 accuracy") if by_list else message("Keystroke savings")
    every = sorted((point for _, points in series for point in points), key=lambda point: point[0] or math.inf)
    found = message(
        "%(measure)s: %(lowest)s at the lowest perplexity, and %(highest)s at the highest. The best is %(best)s.",
        measure=measure,
        lowest=f"{every[0][1]:.1%}",
        highest=f"{every[-1][1]:.1%}",
        best=f"{max(point[1] or 0 for point in every):.1%}",
    )
    title = message("Does a lower perplexity give better suggestions?")
    share = _unknown_share(run, typed)
    return [
        chart("scatter", title, message("Perplexity of known words"), measure, series, log="x"),
        remark(found),
        remark(message("Unknown words are %(share)s of the held-out text that was typed, for all nine.", share=share)),
    ]


def _unknown_share(run: Experiment, stream: np.ndarray) -> str:
    """A word that only the held-out parts have is as unknown as any."""
    counted = run.bench.orders[0].count[stream] > 0
    return f"{(~counted | (stream == run.vocabulary.unk)).mean():.1%}"


def _fitted(fitted: Fitted) -> str:
    lambdas = fitted.get("lambdas")
    if isinstance(lambdas, list):
        return "λ = " + " … ".join(dict.fromkeys(f"{each:.2f}" for each in (min(lambdas), max(lambdas))))
    symbols = {"delta": "δ", "D": "D", "c0": "c₀"}
    return ", ".join(f"{symbol} = {fitted[name]:.3g}" for name, symbol in symbols.items() if name in fitted)
