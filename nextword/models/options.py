"""What a person can ask of training."""

import math
from typing import Annotated

from nextword.interface.messages import Problem, excerpt
from nextword.interface.messages import translatable as _
from nextword.interface.options import Options, about, narrow
from nextword.models.kinds import ARCHITECTURES, KINDS
from nextword.models.ngram.smoothers import SMOOTHERS
from nextword.models.ngram.table import MAX_ORDER
from nextword.text.languages import LANGUAGES, OTHER_TAGS

TYINGS = {"bucket": _("By the context’s count"), "order": _("By order"), "class": _("By the class of the word before")}
_SMOOTHING_ALIASES = {"laplace": "add-one", "add-k": "add-delta"}
_ROUNDING = 0.011  # so that 0.33, 0.33, 0.33 sums to 1
BUDGETS = {20: _("Quick"), 60: _("Standard"), 600: _("Thorough")}
STANDARD_SECONDS = 60
GROUPS = {
    "counts": {"order", "smoothing"},  # and those that the smoother takes
    "network": {"architecture", "seconds", "epochs", "embedding", "hidden", "learning_rate"},
}
BASES = {
    "none": _("None"),
    "best": _("The best at hand"),
    "words": _("Word frequencies"),
    "pretrained": _("Pretrained transformer"),
}
WITH_WORD_LIST = ("words", "pretrained", "best")
WITH_ORDER = [name for name, architecture in ARCHITECTURES.items() if architecture.takes_order]
_FOR_ALL = {"kind", "base", "base_weight", "language", "min_count", "seed"}
_WEEK = 604_800  # seconds
_MILLION = 1_000_000


def _labels(table: dict) -> dict[str, str]:
    return {name: row.label for name, row in table.items()}


class TrainingOptions(Options, frozen=True):
    kind: Annotated[
        str, about(_("Kind"), _("An n-gram model, a neural one, or both with a cache."), choices=_labels(KINDS))
    ] = "ngram"
    base: Annotated[
        str,
        about(
            _("Base"),
            _("What the model knows before it reads the corpus: none, words, pretrained, best, or another model."),
            longest=4_096,
        ),
    ] = "none"
    base_weight: (
        Annotated[float, about(_("Base’s share"), _("From 0 to 1. By default it is fitted, for each context."), 0, 1)]
        | None
    ) = None
    language: (
        Annotated[
            str,
            about(
                _("Language"),
                _("Whose word list the base has. By default it is detected from the corpus."),
                choices=LANGUAGES,
                aliases=OTHER_TAGS,
            ),
        ]
        | None
    ) = None
    order: (
        Annotated[
            int, about(_("Order"), _("Context words plus one. By default 3, and 5 inside a mixture."), 1, MAX_ORDER)
        ]
        | None
    ) = None
    smoothing: Annotated[
        str,
        about(
            _("Smoothing"),
            _("How unseen n-grams get their probability."),
            choices=_labels(SMOOTHERS),
            aliases=_SMOOTHING_ALIASES,
        ),
    ] = "modified-kneser-ney"
    delta: (
        Annotated[
            float, about(_("δ"), _("Added to every count: add-k’s k. By default fitted on held-out text."), 1e-9, 1000)
        ]
        | None
    ) = None
    discount: (
        Annotated[
            float, about(_("Discount"), _("Taken from every count. By default n₁ / (n₁ + 2n₂) at each order."), 1e-6, 1)
        ]
        | None
    ) = None
    lambdas: (
        Annotated[
            str,
            about(
                _("Recursive λ"),
                _(
                    "Each order takes its λ, and leaves 1 − λ to those below. Such as 0.9,0.6,0.3, from unigrams up. "
                    "By default learned on held-out text."
                ),
                longest=200,
            ),
        ]
        | None
    ) = None
    flat_lambdas: (
        Annotated[
            str,
            about(
                _("Flat λ"),
                _("Instead: one weight for each order, with λ₁ + λ₂ + λ₃ = 1. Such as 0.1,0.3,0.6, from unigrams up."),
                longest=200,
            ),
        ]
        | None
    ) = None
    tying: Annotated[str, about(_("Learn one λ"), _("Which contexts share a learned λ."), choices=TYINGS)] = "bucket"
    prune: (
        Annotated[
            float, about(_("Pruning threshold"), _("Drops n-grams that matter less than this, such as 1e-7."), 0, 1)
        ]
        | None
    ) = None
    no_end: Annotated[
        bool, about(_("No end mark"), _("Never count or predict </s>, as in some exercises. Sentences then never end."))
    ] = False
    min_count: Annotated[int, about(_("Minimum count"), _("A rarer word counts as unknown."), 1, 10**9)] = 1
    architecture: Annotated[
        str,
        about(
            _("Architecture"),
            _("By default the LSTM, unless the run is very short."),
            choices={"auto": _("The best for the budget"), **_labels(ARCHITECTURES)},
        ),
    ] = "auto"
    seconds: (
        Annotated[float, about(_("Seconds"), _("The time budget. By default 60, unless epochs is given."), 0.1, _WEEK)]
        | None
    ) = None
    epochs: (
        Annotated[
            int, about(_("Epochs"), _("Passes over the text. Unlike a time budget, it repeats exactly."), 1, _MILLION)
        ]
        | None
    ) = None
    embedding: Annotated[int, about(_("Embedding size"), _("Numbers in each word’s vector."), 1, _MILLION)] | None = (
        None
    )
    hidden: Annotated[int, about(_("Hidden units"), _("The size of the hidden layer."), 1, _MILLION)] | None = None
    learning_rate: (
        Annotated[float, about(_("Learning rate"), _("The optimiser’s step size."), 1e-9, _MILLION)] | None
    ) = None
    seed: Annotated[int, about(_("Seed"), _("Sets the random numbers."), 0, 2**32 - 1)] = 0

    def check(self) -> None:
        names = applicable(self.kind, self.smoothing, self.architecture)
        groups = KINDS[self.kind].option_groups
        for name in self.chosen():
            if name not in names:
                raise Problem(
                    "bad_option",
                    "%(name)s does not apply to this model, whose options are: %(names)s.",
                    name=self.field(name),
                    names=list(map(self.field, sorted(names))),
                )
        if len(groups) > 1 or self.has_base:
            require_mixable(self.smoothing)
        if self.base_weight is not None and not self.has_base:
            raise Problem("bad_option", "%(name)s needs a base.", name=self.field("base_weight"))
        if self.language and self.base not in WITH_WORD_LIST:
            raise Problem(
                "bad_option",
                "%(name)s needs one of these bases: %(bases)s.",
                name=self.field("language"),
                bases=", ".join(WITH_WORD_LIST),
            )
        if self.no_end:
            self._not_with("no_end", "base")
            self._not_with("no_end", "prune")
        if self.flat_lambdas:
            self._not_with("flat_lambdas", "lambdas")
            self._not_with("flat_lambdas", "tying")
        if "network" in groups and self.architecture in WITH_ORDER and self.order == 1:
            raise Problem(
                "bad_option",
                "The network needs at least one context word: set %(name)s to 2 or more.",
                name=self.field("order"),
            )
        self.given_lambdas()
        self.given_flat_lambdas()

    def _not_with(self, name: str, other: str) -> None:
        if other in self.chosen():
            raise Problem(
                "bad_option", "%(name)s cannot go with %(other)s.", name=self.field(name), other=self.field(other)
            )

    @property
    def has_base(self) -> bool:
        return self.base != "none"

    @property
    def effective_order(self) -> int:
        return self.order or KINDS[self.kind].order

    @property
    def is_timed(self) -> bool:
        return KINDS[self.kind].is_timed

    @property
    def budget(self) -> float | None:
        """Seconds that training may take, if it goes by the clock."""
        if not self.is_timed:
            return None
        if self.seconds:
            return self.seconds
        return None if self.epochs else STANDARD_SECONDS

    def given_lambdas(self) -> tuple[tuple[float, ...], ...]:
        if not self.lambdas:
            return ()
        values = _numbers(self.lambdas)
        if len(values) == 1:
            values *= self.effective_order
        if len(values) != self.effective_order or not all(0 <= value <= 1 for value in values):
            raise Problem(
                "bad_option",
                "%(name)s must be one number from 0 to 1, or one for each of the %(order)s orders, not “%(value)s”.",
                name=self.field("lambdas"),
                order=self.effective_order,
                value=excerpt(self.lambdas),
            )
        return tuple((value,) for value in values)

    def given_flat_lambdas(self) -> tuple[float, ...]:
        if not self.flat_lambdas:
            return ()
        values = _numbers(self.flat_lambdas)
        if len(values) != self.effective_order or abs(sum(values) - 1) > _ROUNDING or min(values) < 0 or not values[0]:
            raise Problem(
                "bad_option",
                "%(name)s must be %(order)s numbers that sum to 1, the first above 0, not “%(value)s”.",
                name=self.field("flat_lambdas"),
                order=self.effective_order,
                value=excerpt(self.flat_lambdas),
            )
        return tuple(value / math.fsum(values) for value in values)


def _numbers(listed: str) -> list[float]:
    """Parse a list of decimals or fractions, such as 1/3. The result is empty if any entry is not a finite number."""
    parts = (part.partition("/") for part in narrow(listed).replace(",", " ").split())
    try:
        values = [float(above) / float(below if slash else 1) for above, slash, below in parts]
    except (ValueError, ZeroDivisionError):
        return []
    return values if all(map(math.isfinite, values)) else []


def require_mixable(smoothing: str) -> None:
    if SMOOTHERS[smoothing].floor == 0:
        raise Problem(
            "bad_option", "Maximum likelihood (mle) predicts nothing after an unseen context, so it cannot be mixed."
        )
    if SMOOTHERS[smoothing].unseen_context != 1:
        raise Problem("bad_option", "Stupid backoff gives scores, not probabilities, so it cannot be mixed.")


def applicable(kind: str, smoothing: str, architecture: str) -> set[str]:
    """The options that mean something for such a model."""
    groups = KINDS[kind].option_groups
    names = _FOR_ALL.union(*(GROUPS[group] for group in groups))
    if "counts" in groups:
        names |= set(SMOOTHERS[smoothing].options)
    if groups == ("counts",):
        names.add("no_end")
    if "network" in groups and architecture in WITH_ORDER:
        names.add("order")
    return names
