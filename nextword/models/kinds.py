"""The tables of kinds and of networks. The forms, the API, the command line and the shared tests read them.

Classes are named and not imported, so that a query loads only what its model needs.
"""

from importlib import import_module
from typing import Any, NamedTuple

from nextword.interface.messages import translatable as _


class Kind(NamedTuple):
    label: str
    hint: str
    model: str  # its `Model`
    trainer: str  # its `Trainer`, in `training.trainers`
    option_groups: tuple[str, ...] = ()  # the keys of `options.GROUPS` that apply to this kind
    exports: tuple[str, ...] = ()  # besides .nextword
    order: int = 3  # by default

    @property
    def is_timed(self) -> bool:
        """Whether training runs to a time budget, as a network's does."""
        return "network" in self.option_groups


KINDS = {
    "ngram": Kind(
        _("N-gram"),
        _("Counts. Ready in a second, and checkable by hand."),
        "ngram.model.NgramModel",
        "ngram.NgramTrainer",
        ("counts",),
        (".arpa", ".arpa.gz"),
    ),
    "nnlm": Kind(
        _("Neural (NNLM)"),
        _("Learns word vectors, and sees further back."),
        "neural.network.Network",
        "network.NetworkTrainer",
        ("network",),
        (".vec",),
    ),
    "mix": Kind(
        _("Mixture"),
        _("Both, with a memory of your text. Predicts best."),
        "mixture.model.Mixture",
        "mix.MixTrainer",
        ("counts", "network"),
        (".vec",),
        order=5,
    ),
}

PARTS = {
    "cache": "cache.Cache",
    "pointer": "neural.memory.Memory",
    "memory": "neural.memory.HiddenStateMemory",
    "words": "general.words.Words",
    "endings": "general.endings.Endings",
    "based": "mixture.based.MixtureOnBase",
    "written": "written.model.Written",
}
"""Models that are stored, but that nobody trains alone."""


class Architecture(NamedTuple):
    label: str
    recipe: str  # its `Recipe`, which names its `Network`
    takes_order: bool = False


ARCHITECTURES = {
    "lstm": Architecture(_("LSTM"), "neural.lstm.LstmRecipe"),
    "tuned": Architecture(_("Tuned feed-forward"), "neural.tuned.TunedRecipe"),
    "bengio": Architecture(_("Bengio’s textbook network"), "neural.bengio.BengioRecipe", takes_order=True),
}


def named(name: str, package: str = "models") -> Any:
    """The class of one of the names above."""
    module, _dot, member = name.rpartition(".")
    return getattr(import_module(f"nextword.{package}.{module}"), member)


def model_class(kind: str) -> Any:
    return named(KINDS[kind].model if kind in KINDS else PARTS[kind])


def trainer_class(kind: str) -> Any:
    return named(KINDS[kind].trainer, "training.trainers")
