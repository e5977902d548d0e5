"""What a person can ask of training and of a trained model."""

from dataclasses import dataclass
from typing import Any

from webapp.lm.ngram.smoothers import SMOOTHERS
from webapp.lm.ngram.table import MAX_ORDER
from webapp.messages import Problem, excerpt
from webapp.messages import translatable as _
from webapp.options import chosen, option
from webapp.text.options import lines_option

KINDS = {"ngram": _("N-gram"), "nnlm": _("Neural (NNLM)"), "mix": _("Mixture")}
ARCHITECTURES = {"tuned": _("Tuned"), "bengio": _("Bengio’s textbook network")}
TYINGS = {"bucket": _("By the context’s count"), "order": _("By order")}
CONTEXTS = {"sentence": _("Each sentence alone"), "document": _("Earlier sentences count")}
BUDGETS = {20: _("Quick"), 60: _("Standard"), 600: _("Thorough")}
STANDARD_SECONDS = 60
LONGEST_TEXT = 20_000_000  # characters in one query

_NEURAL = {"architecture", "seconds", "epochs", "embedding", "hidden", "learning_rate"}


@dataclass(frozen=True)
class TrainingOptions:
    kind: str = option(
        str, "ngram", _("Kind"), _("An n-gram model, a neural one, or both with a cache."), choices=KINDS
    )
    order: int | None = option(
        int, None, _("Order"), _("Context words plus one. By default 3, and 5 inside a mixture."), 1, MAX_ORDER
    )
    smoothing: str = option(
        str,
        "modified-kneser-ney",
        _("Smoothing"),
        _("How unseen n-grams get their probability."),
        choices={name: smoother.label for name, smoother in SMOOTHERS.items()},
    )
    delta: float | None = option(
        float, None, _("δ"), _("Added to every count. By default fitted on held-out text."), 1e-9, 1000
    )
    discount: float | None = option(
        float, None, _("Discount"), _("Taken from every count. By default n₁ / (n₁ + 2n₂) at each order."), 1e-6, 1
    )
    lambdas: str | None = option(
        str,
        None,
        _("λ for each order"),
        _("Such as 0.9,0.6,0.3, from unigrams up. By default learned on held-out text."),
        high=200,
    )
    tying: str = option(str, "bucket", _("Learn one λ"), _("Which contexts share a learned λ."), choices=TYINGS)
    prune: float | None = option(
        float, None, _("Pruning threshold"), _("Drops n-grams that matter less than this, such as 1e-7."), 0, 1
    )
    min_count: int = option(int, 1, _("Minimum count"), _("A rarer word counts as unknown."), 1, 10**9)
    architecture: str = option(
        str, "tuned", _("Architecture"), _("The tuned network learns far faster."), choices=ARCHITECTURES
    )
    seconds: float | None = option(
        float, None, _("Seconds"), _("The time budget. By default 60, unless epochs is given."), 0.1, 604_800
    )
    epochs: int | None = option(
        int, None, _("Epochs"), _("Passes over the text. Unlike a time budget, it repeats exactly."), 1, 1_000_000
    )
    embedding: int | None = option(int, None, _("Embedding size"), _("Numbers in each word’s vector."), 1, 1_000_000)
    hidden: int | None = option(int, None, _("Hidden units"), _("The size of the hidden layer."), 1, 1_000_000)
    learning_rate: float | None = option(float, None, _("Learning rate"), _("Adam’s step size."), 1e-9, 1_000_000)
    seed: int = option(int, 0, _("Seed"), _("Sets the random numbers."), 0, 2**32 - 1)

    def __post_init__(self) -> None:
        applicable = self.applicable()
        for name in chosen(self):
            if name not in applicable:
                raise Problem(
                    "bad_option",
                    "%(name)s does not apply to this model, whose options are: %(names)s.",
                    name=name,
                    names=", ".join(sorted(applicable)),
                )
        if self.kind == "mix" and SMOOTHERS[self.smoothing].floor == 0:
            raise Problem("bad_option", "mle predicts nothing after an unseen context, so it cannot be mixed.")
        if self.kind == "mix" and SMOOTHERS[self.smoothing].unseen_context != 1:
            raise Problem("bad_option", "stupid-backoff gives scores, not probabilities, so it cannot be mixed.")
        if self.kind != "ngram" and self.architecture == "bengio" and self.order == 1:
            raise Problem("bad_option", "The network needs at least one context word: set order to 2 or more.")
        self.given_lambdas()

    def applicable(self, smoothing: str | None = None, architecture: str | None = None) -> set[str]:
        """The options that mean something for this model, or would with another smoother or architecture."""
        names = {"kind", "min_count", "seed"}
        if self.kind != "nnlm":
            names |= {"order", "smoothing", *SMOOTHERS.get(smoothing or "", SMOOTHERS[self.smoothing]).options}
        if self.kind != "ngram":
            names |= _NEURAL | ({"order"} if (architecture or self.architecture) == "bengio" else set())
        return names

    @property
    def effective_order(self) -> int:
        return self.order or (5 if self.kind == "mix" else 3)

    @property
    def budget(self) -> float | None:
        """Seconds that training may take, if it goes by the clock."""
        return None if self.kind == "ngram" else self.seconds or (None if self.epochs else STANDARD_SECONDS)

    def given_lambdas(self) -> tuple[tuple[float, ...], ...]:
        if not self.lambdas:
            return ()
        try:
            values = [float(part) for part in self.lambdas.replace(",", " ").split()]
        except ValueError:
            values = []
        values *= self.effective_order if len(values) == 1 else 1
        if len(values) != self.effective_order or not all(0 <= value <= 1 for value in values):
            raise Problem(
                "bad_option",
                "lambdas must be one number from 0 to 1, or one for each of the %(order)s orders, not “%(value)s”.",
                order=self.effective_order,
                value=excerpt(self.lambdas),
            )
        return tuple((value,) for value in values)


def context_option() -> Any:
    told = _("Whether earlier sentences count. An n-gram model never sees them.")
    return option(str, "sentence", _("Context"), told, choices=CONTEXTS)


@dataclass(frozen=True)
class TextQuery:
    text: str = option(str, "", _("Text"), _("The text so far."), high=LONGEST_TEXT, verbatim=True)


@dataclass(frozen=True)
class PredictQuery(TextQuery):
    k: int = option(int, 10, _("Results"), _("How many; 0 gives all."), 0, 10**9)


@dataclass(frozen=True)
class CompleteQuery(TextQuery):
    k: int = option(int, 5, _("Results"), _("How many; 0 gives all."), 0, 10**9)


@dataclass(frozen=True)
class MeasureQuery(TextQuery):
    """About finished text. Every page and command that gives a figure starts from these defaults."""

    context: str = context_option()
    lines: str = lines_option()


@dataclass(frozen=True)
class ScoreQuery(MeasureQuery):
    summary: bool = option(bool, False, _("Summary"), _("Leave out the sentences."))


@dataclass(frozen=True)
class ExplainQuery(TextQuery):
    token: str | None = option(
        str, None, _("Token"), _("The token after the text. By default the likeliest."), high=10_000
    )
    position: int | None = option(
        int, None, _("Position"), _("Or a token of the text itself: 0 is the first, −1 the last </s>."), -(10**9), 10**9
    )
    context: str = context_option()
    lines: str = lines_option()
    k: int = option(int, 5, _("Results"), _("How many of the tokens that the model expected."), 1, 100)


@dataclass(frozen=True)
class GenerateQuery(TextQuery):
    temperature: float = option(
        float, 1.0, _("Temperature"), _("0 always takes the likeliest token; higher is more varied."), 0, 100
    )
    top_k: int = option(int, 0, _("Top k"), _("Sample among only this many tokens; 0 for all."), 0, 10**9)
    top_p: float = option(float, 1.0, _("Top p"), _("Sample among the likeliest tokens that add up to this."), 1e-6, 1)
    max_tokens: int = option(int, 100, _("Length cap"), _("The most tokens to add."), 1, 1000)
    seed: int | None = option(int, None, _("Seed"), _("The same seed gives the same text."), 0, 2**32 - 1)
