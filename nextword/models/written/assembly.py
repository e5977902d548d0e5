"""From a stored model to its model of text.

Scores come from (word model + copy model) + transformer. Typing adds what is being answered, and what was learned.
"""

from functools import cached_property

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model
from nextword.models.mixture.based import BASE, OWN
from nextword.models.reader import Reader
from nextword.models.written.contract import TextModel
from nextword.models.written.copy import COPY, Copy
from nextword.models.written.mentions import Mentions
from nextword.models.written.mixture import Member, TextMixture
from nextword.models.written.model import Written
from nextword.models.written.pretrained import Pretrained
from nextword.models.written.replies import Replies
from nextword.models.written.spelled import Spelled
from nextword.system import scope
from nextword.system.scope import ScopedCache
from nextword.text.messages import Writing

_TRANSFORMER_PRIOR = 0.75  # the transformer's weight before any fitting
_LEARNED_WORDS = 0.05  # the weight that the words of learned texts grow to
_HALFWAY = 200  # learned tokens, at which they have half of that weight
_CACHED_MESSAGES = 32  # messages that are being answered
_MOST_EXAMPLES = 600  # of the latest that were learned: more than a prompt holds


class TrainedParts:
    """The parts that learning a text does not change, so that they are built only once."""

    def __init__(self, model: Written, reader: Reader, outer: Vocabulary | None = None) -> None:
        """`reader` is the model's. `outer` is the vocabulary of a model that stands on it."""
        self.model = model
        self.reader = reader
        self.outer = outer or model.vocabulary
        self.owner = scope.current.get()  # whoever opens a model owns its prompt

    @cached_property
    def copy(self) -> Copy:
        return Copy(self.model.additions.text)

    @cached_property
    def spelled(self) -> Spelled:
        return Spelled(self.reader, self.outer, self.model.words, self.copy)

    @cached_property
    def replies(self) -> Replies:
        return Replies(self.copy, self.model.words)

    @cached_property
    def without_transformer(self) -> TextMixture:
        members = [Member(OWN, self.spelled, 1.0), Member(COPY, self.copy, 1.0)]
        return TextMixture(members, self.model.additions.copy_gate)


class Assembly:
    """Builds a stored model's mixtures on first use: `whole` for scoring, and `for_typing` for a keystroke."""

    def __init__(self, model: Written, trained: TrainedParts) -> None:
        self.model = model
        self.additions = model.additions
        self.trained = trained
        self._for_typing: ScopedCache[TextModel] = ScopedCache(_CACHED_MESSAGES)

    @cached_property
    def examples(self) -> list[Writing]:
        """The transformer's prompt: the passages that training chose, and then the latest that were learned.

        If the user gave the mixture's weights, each part is as it would be alone, so no trained passage is included.
        """
        additions = self.additions
        text, learned = additions.text, additions.learned
        chosen = range(len(text.starts))[-1:] if additions.examples is None else additions.examples
        examples = list(map(text.passage, chosen)) if additions.transformer_fit else []
        return examples + list(map(learned.passage, range(len(learned.starts))[-_MOST_EXAMPLES:]))

    @cached_property
    def learned_words(self) -> set[str]:
        return self._words_of(str(self.additions.learned))

    @cached_property
    def answered_words(self) -> set[str]:
        """The words of the messages that the examples answer."""
        return self._words_of("\n".join(each.reply_to for each in self.examples))

    def _words_of(self, text: str) -> set[str]:
        return {token.casefold() for token in self.model.vocabulary.tokenizer.tokenize(text).types}

    @cached_property
    def transformer(self) -> Pretrained:
        additions = self.additions
        assert additions.weights
        return Pretrained(additions.weights, self.model.words, self.examples, self.trained.owner, additions.datastore)

    @cached_property
    def whole(self) -> TextMixture:
        """The mixture that gives scores: the word model, the copy model and any transformer."""
        return self._answering("")

    def _answering(self, reply_to: str) -> TextMixture:
        if not self.additions.weights:
            return self.trained.without_transformer
        transformer = self.transformer.answering(reply_to)
        if self.additions.transformer_fit:
            own = Member(OWN, self.trained.without_transformer, 1 - _TRANSFORMER_PRIOR)
            return TextMixture([own, Member(BASE, transformer, _TRANSFORMER_PRIOR)], self.additions.transformer_gate)
        # The weights were given: they are those of the word model's parts.
        members = [
            Member(name, self._as_written(name, part, transformer), prior) for name, part, prior in self.model.members
        ]
        return TextMixture(members, None, is_fixed=True)

    def _as_written(self, name: str, part: Model, transformer: Pretrained) -> TextModel:
        if name == OWN:
            return Spelled(Reader(part), self.trained.outer, self.model.words)
        if isinstance(part, Written):
            return Assembly(part, TrainedParts(part, Reader(part), self.trained.outer)).whole
        return transformer

    def for_typing(self, reply_to: str) -> TextModel:
        """`whole`, with parts for the message that is being answered and for the texts that were learned."""
        return self._for_typing.get(reply_to) or self._for_typing.put(reply_to, self._assembled(reply_to))

    def _assembled(self, reply_to: str) -> TextModel:
        model = self._answering(reply_to) if reply_to else self.whole
        if reply_to and self.model.vocabulary.tokenizer.mode != "char":
            gate = self.additions.reply_gate if self.additions.weights else self.additions.plain_reply_gate
            model = TextMixture([Member(OWN, model, 1.0), *self.trained.replies.members(reply_to)], gate)
        return TextMixture([Member(OWN, model, 1.0), *self._learned], None) if self._learned else model

    @cached_property
    def _learned(self) -> list[Member]:
        text = self.additions.learned
        if not len(text):
            return []
        mentions = Mentions(str(text), self.model.words)
        weight = _LEARNED_WORDS * mentions.count / (mentions.count + _HALFWAY)
        return [Member(COPY, Copy(text), 1.0), Member("mentions", mentions, weight)]
