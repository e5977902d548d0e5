"""All that is asked of a textbook model. `general` and `pretrained` change what differs for a model on a base."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np

from nextword.interface.messages import Problem, excerpt
from nextword.models import kinds
from nextword.models.base import Model, Passage, State
from nextword.models.ranking import ahead_of, top
from nextword.models.reader import A_NAME, Reader, Sentences
from nextword.results import Explanation, Prediction, Predictions
from nextword.scoring.figures import context_words, log10
from nextword.scoring.options import ExplainQuery, PredictQuery
from nextword.text.tokenizer import BOS, EOS, TokenizedText
from nextword.text.wrapping import unwrap

if TYPE_CHECKING:
    from nextword.decoding.search import Path, Word
    from nextword.models.progress import Monitor
    from nextword.models.scorers.characters import CharacterScorer
    from nextword.models.scorers.contract import Start
    from nextword.models.scorers.tokens import TokenScorer
    from nextword.scoring.ranking import Ranking
    from nextword.text.messages import Writing

_PREDICTORS = {
    "textbook": "predictor.Predictor",
    "general": "general.GeneralPredictor",
    "pretrained": "pretrained.PretrainedPredictor",
}
MOST_WITH_PARTS = 100  # predictions


class TokenScores(NamedTuple):
    probabilities: np.ndarray
    logs: np.ndarray  # to base 10. They hold what is too small for `probabilities`.


def predictor_for(model: Model) -> Predictor:
    return kinds.named(_PREDICTORS[model.predictor], "scoring")(model)


class Predictor:
    # Scorers and figures are imported where they are used, because start-up is most of a short script's time.

    charges_spelling = False  # whether an unknown word's probability includes that of its letters
    confidence = 0.5  # by default, ghost text is shown if it is likelier right than wrong
    writes_spaces = False  # whether the model knows how likely a space is
    whole_word_share = 0.0  # typed letters count as a word only with this share of all words that start so
    spaced_marks = ""
    typed_bytes = 12_000  # of UTF-8 that `evaluate` types: enough for some hundred offers

    def __init__(self, model: Model) -> None:
        self.model = model
        self.vocabulary = model.vocabulary
        self.tokenizer = model.vocabulary.tokenizer
        self.reader = Reader(model)
        self.measure = "probability" if model.normalised else "score"

    @property
    def most_bytes(self) -> int:
        """About the memory that its caches take when full, beside the model's own arrays."""
        return self.reader.most_bytes

    # Finished text

    def scores(self, sentences: Sentences, document: bool) -> TokenScores:
        return self._of_tokens(sentences.tokens, Passage(sentences.stream, document))

    def _of_tokens(self, tokens: TokenizedText, passage: Passage) -> TokenScores:
        probabilities = self.model.probabilities(passage)
        return TokenScores(probabilities, log10(probabilities))

    def counted_as(self, token: str) -> str:
        return self.tokenizer.normalise(token)

    def logs_of_rows(self, texts: list[str], tokens: TokenizedText, stream: np.ndarray, document: bool) -> np.ndarray:
        """log₁₀ probabilities of several texts, each scored by itself. `tokens` and `stream` cover them all."""
        if document and self.model.max_context > self.model.context_length:
            return np.concatenate([self.scores(self.reader.sentences(text), True).logs for text in texts])
        return self._of_tokens(tokens, Passage(stream)).logs

    def ranking(self, sentences: Sentences, document: bool, monitor: Monitor | None = None) -> Ranking:
        from nextword.scoring.ranking import ranking_figures

        types = np.array(list(map(self.tokenizer.normalise, sentences.tokens.types)), object)
        written = types[sentences.tokens.ids]
        return ranking_figures(self.model, Passage(sentences.stream, document), written.tolist(), monitor)

    # The next token

    def predict(self, query: PredictQuery) -> Predictions:
        model = self.model
        tokens = self.reader.history(query.text).tokens
        scores = self.reader.distribution(tokens)
        ids = top(scores, query.k)
        if not ids:
            words = [self.vocabulary.words[token] for token in tokens]
            return Predictions([], unseen_context=context_words(model.context_length, words))
        predictions = self._ranked(scores, ids)
        parts = model.contributions(self.reader.state(tokens), ids) if len(ids) <= MOST_WITH_PARTS else None
        if parts:
            for prediction, own in zip(predictions, parts, strict=True):
                prediction.parts = own
        return Predictions(predictions, max(1 - sum(scores[ids].tolist()), 0.0) if model.normalised else None)

    def _ranked(self, scores: np.ndarray, ids: list[int]) -> list[Prediction]:
        words, forms = self.vocabulary.words, self.vocabulary.forms
        values = zip(ids, scores[ids].tolist(), strict=True)
        if self.model.normalised:
            return [Prediction(words[token], forms[token], probability=value) for token, value in values]
        return [Prediction(words[token], forms[token], score=value) for token, value in values]

    def explain(self, query: ExplainQuery) -> Explanation:
        vocabulary = self.vocabulary
        written = self.tokenizer.normalise(self._asked_token(query))
        if query.position is None:
            state = self.reader.state(self.reader.history(query.text).tokens)
        else:
            state, written = self._state_within(query, query.position)
        scores = self.model.distribution(state)
        token = vocabulary.find(written) if written else next(iter(top(scores, 1)), vocabulary.eos)
        return Explanation(
            token=written or vocabulary.words[token],
            known=token != vocabulary.unk,
            rank=int(ahead_of(scores, token).sum()) + 1 if scores[token] > 0 else None,
            expected=self._ranked(scores, top(scores, query.k)),
            probability=float(scores[token]) if self.model.normalised else None,
            score=None if self.model.normalised else float(scores[token]),
            **msgspec.structs.asdict(self.model.explain(state, token)),
        )

    def _asked_token(self, query: ExplainQuery) -> str:
        token = self.tokenizer.clean(query.token or "") if query.position is None else ""
        if token == BOS or (token == EOS and not self.vocabulary.ends) or len(token.split()) > 1:
            raise Problem("bad_option", "“%(token)s” is not a token that can be predicted.", token=excerpt(token))
        return token

    def _located(self, query: ExplainQuery, position: int) -> tuple[Sentences, int, int]:
        """The text as `score` reads it, the index of the token, and the index of its context's first token."""
        tokenizer = self.tokenizer
        sentences = self.reader.sentences(unwrap(tokenizer.clean(query.text), query.lines, tokenizer.mode).text)
        ids = sentences.tokens.ids
        indices = np.arange(len(ids)) if self.vocabulary.ends else np.flatnonzero(ids)
        if not -len(indices) <= position < len(indices):
            raise Problem("bad_option", "position is outside the text, which has %(count)s tokens.", count=len(indices))
        at = int(indices[position])
        first = 0 if query.context == "document" else int(np.flatnonzero(np.append(0, ids[:at]) == 0)[-1])
        return sentences, at, first

    def _state_within(self, query: ExplainQuery, position: int) -> tuple[State, str]:
        sentences, at, first = self._located(query, position)
        state = self.model.last_state(Passage(sentences.stream[first : at + 1], True))
        return state, self.tokenizer.normalise(sentences.tokens.types[sentences.tokens.ids[at]])

    # The search

    @cached_property
    def _token_scorer(self) -> TokenScorer:
        from nextword.models.scorers.tokens import TokenScorer

        return TokenScorer(self.reader)

    @cached_property
    def _word_scorer(self) -> TokenScorer | CharacterScorer:
        from nextword.models.scorers.characters import CharacterScorer

        return CharacterScorer(self.reader) if self.tokenizer.mode == "char" else self._token_scorer

    def starts(self, context: str, typed: str, reply_to: str = "") -> list[Start]:
        """The search's starts for the word that is being typed. A textbook model ignores `reply_to`."""
        return self._word_scorer.starts(context, typed)

    def starts_to_generate(self, text: str, last: Path | None) -> tuple[list[Start], str]:
        """The starts for the token after `text`, and the prefix that it must have. `last` wrote the end of `text`."""
        from nextword.models.scorers.contract import Start
        from nextword.models.scorers.segmentations import Segmentation

        state = last.state if last else Segmentation(self.reader.history(text, A_NAME))
        return [Start(self._token_scorer, state)], ""

    def ends_sentence(self, text: str, following: str) -> bool:
        """Whether generation stops before a word that was drawn."""
        return not following

    def offers(self, word: str, *in_view: str) -> bool:
        """Whether `word` may be suggested. `in_view` are the draft and the message that it answers."""
        return True

    def answers_in_time(self) -> bool:
        """Whether this model can answer the current keystroke promptly. If not, the stand-in answers."""
        return True

    def learning(self, writings: Sequence[Writing]) -> Predictor:
        """A predictor for this model, once it has also learned `writings`."""
        raise Problem("not_available", "Only a model on words or pretrained can learn a text. Train this one again.")

    def shown(self, word: Word, written: str) -> tuple[str, float]:
        """The spelling and the number that the list shows for a word."""
        path = word.path
        value = path.value if path.start.value is None else path.start.value
        return path.word or written, value

    def arranged(self, words: list[Word], typed: str, k: int) -> list[Word]:
        """The words that the search found, in the order in which the list shows them."""
        return words

    @property
    def stand_in(self) -> Predictor:
        """The fallback: the best predictor that needs nothing outside this process, and so is quick."""
        return self

    @property
    def language(self) -> str | None:
        """The language of the word list that the model stands on, if any."""
        return None

    def own_words(self) -> Sequence[str]:
        """The words that come from a person's text, and not from a word list."""
        return self.vocabulary.words

    def own_texts(self) -> list[str]:
        """The person's texts as they were written, if the model keeps them."""
        return []

    def recent(self, text: str) -> str:
        """The end of a draft: as much as is read for each key."""
        return self.reader.tail(text)
