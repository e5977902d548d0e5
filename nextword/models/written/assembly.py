"""From a stored model to its model of text: (word model + copy model) + transformer."""

from functools import cached_property

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model
from nextword.models.mixture.based import BASE, OWN
from nextword.models.reader import Reader
from nextword.models.written.contract import TextModel
from nextword.models.written.copy import COPY, Copy
from nextword.models.written.mixture import Member, TextMixture
from nextword.models.written.model import Written
from nextword.models.written.pretrained import Pretrained
from nextword.models.written.prompt import prompt_from
from nextword.models.written.spelled import Spelled

_TRANSFORMER_PRIOR = 0.75  # its weight before any fitting


class Assembly:
    def __init__(self, model: Written, reader: Reader, outer: Vocabulary | None = None) -> None:
        """`reader` is the model's. `outer` is the vocabulary of a model that stands on it."""
        self.model, self.reader, self.additions = model, reader, model.additions
        self.outer = outer or model.vocabulary

    @cached_property
    def copy(self) -> Copy:
        return Copy(self.additions.text)

    @cached_property
    def spelled(self) -> Spelled:
        return Spelled(self.reader, self.outer, self.model.words, self.copy)

    @cached_property
    def without_transformer(self) -> TextMixture:
        return TextMixture([Member(OWN, self.spelled, 1.0), Member(COPY, self.copy, 1.0)], self.additions.copy_gate)

    @cached_property
    def transformer(self) -> Pretrained:
        assert self.additions.weights
        # With weights that were given, each part is as it would be alone.
        prompt = prompt_from(str(self.additions.text)) if self.additions.transformer_fit else ""
        return Pretrained(self.additions.weights, self.model.words, prompt)

    @cached_property
    def whole(self) -> TextMixture:
        if not self.additions.weights:
            return self.without_transformer
        if self.additions.transformer_fit:
            own = Member(OWN, self.without_transformer, 1 - _TRANSFORMER_PRIOR)
            base = Member(BASE, self.transformer, _TRANSFORMER_PRIOR)
            return TextMixture([own, base], self.additions.transformer_gate)
        # The weights were given: they are those of the word model's parts.
        members = [Member(name, self._as_written(name, part), prior) for name, part, prior in self.model.members]
        return TextMixture(members, None, is_fixed=True)

    def _as_written(self, name: str, part: Model) -> TextModel:
        if name == OWN:
            return Spelled(Reader(part), self.outer, self.model.words)
        if isinstance(part, Written):
            return Assembly(part, Reader(part), self.outer).whole
        return self.transformer
