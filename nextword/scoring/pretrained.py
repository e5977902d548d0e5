"""A model on `pretrained`: every number is that of a token as it is written."""

import math
from collections.abc import Iterator
from functools import cached_property

import msgspec
import numpy as np

from nextword.corpus.split import places_in_sentence
from nextword.decoding.constraints import as_typed
from nextword.decoding.search import Word, search
from nextword.decoding.strategies import Beam
from nextword.interface.messages import message
from nextword.models.progress import Monitor
from nextword.models.reader import Sentences
from nextword.models.scorers.contract import Start
from nextword.models.transformer.window import TO_SCORE, TO_TYPE, window
from nextword.models.written.contract import Target
from nextword.models.written.targets import Targets
from nextword.results import Explanation, Prediction, Predictions
from nextword.scoring.general import GeneralPredictor
from nextword.scoring.options import ExplainQuery, PredictQuery
from nextword.scoring.predictor import MOST_WITH_PARTS, Predictor, TokenScores
from nextword.scoring.ranking import SUGGESTIONS, Ranking, accuracies, keys_for
from nextword.system import pace
from nextword.text.pieces import split_gap, split_typed
from nextword.text.scripts import is_unspaced, is_word
from nextword.text.spans import token_spans
from nextword.text.tokenizer import EOS, TokenizedText

MOST_PREDICTIONS = 200  # a transformer can write any number of tokens, and each takes a pass
_SPARE = 4  # candidates, since their order can change when they are scored exactly
_EFFORT = 10  # the beam's, where a keystroke's is 1
_AT_A_TIME = 32  # targets
_JOINING = 20  # characters of a context that are tokenized again, to see whether a token joins them
_MOST_RIVALS = 4  # other keystrokes in progress: with more, this one would queue for the transformer
_MOST_UNREAD = 120  # subwords of the examples that a hurried key waits for


class PretrainedPredictor(GeneralPredictor):
    typed_bytes = 3_000

    @cached_property
    def stand_in(self) -> Predictor:  # type: ignore[override]
        return GeneralPredictor(self.written.stand_in(), self.assembly.trained)

    @property
    def most_bytes(self) -> int:
        datastore = self.written.additions.datastore
        return super().most_bytes + (datastore.most_bytes if datastore else 0)

    def answers_in_time(self) -> bool:
        keystroke = pace.current.get()
        if keystroke.rivals() > _MOST_RIVALS or not keystroke.may_be_slow() or not self.model.is_ready():
            return False
        return not keystroke.is_hurried or self.assembly.transformer.unread() <= _MOST_UNREAD

    def recent(self, text: str) -> str:
        return window(self.tokenizer.clean(text[-2 * TO_TYPE :]), TO_TYPE)

    # Finished text

    def _targets(self, sentences: Sentences) -> Targets:
        text = self.tokenizer.clean(sentences.prose)
        if self.tokenizer.drop_punctuation:
            text = "\n".join(" ".join(line.split()) for line in sentences.lines.split("\n"))
        return Targets(text, token_spans(self.tokenizer, text, sentences.tokens), sentences.stream, self.vocabulary.eos)

    def _batches(self, sentences: Sentences, document: bool) -> Iterator[list[Target]]:
        targets = self._targets(sentences)
        in_sentence = places_in_sentence(sentences.stream, self.vocabulary.eos).tolist()
        for start in range(0, len(targets), _AT_A_TIME):
            some = range(start, min(start + _AT_A_TIME, len(targets)))
            yield [targets.at(at, 0 if document else at - in_sentence[at]) for at in some]

    def scores(self, sentences: Sentences, document: bool) -> TokenScores:
        batches = (self.assembly.whole.score(batch).logs for batch in self._batches(sentences, document))
        logs = np.concatenate([np.empty(0), *batches])
        return TokenScores(np.exp2(logs), logs * math.log10(2))

    def counted_as(self, token: str) -> str:
        return token

    def logs_of_rows(self, texts: list[str], tokens: TokenizedText, stream: np.ndarray, document: bool) -> np.ndarray:
        return np.concatenate([self.scores(self.reader.sentences(text), document).logs for text in texts])

    def ranking(self, sentences: Sentences, document: bool, monitor: Monitor | None = None) -> Ranking:
        """The search takes no second step here, so a list that is typed with saves a little more."""
        ranks: list[float] = []
        keys = saved = 0
        for batch in self._batches(sentences, document):
            if monitor:
                monitor.report(message("Ranking each token"), len(ranks) / len(sentences.stream))
            probabilities = np.exp2(self.assembly.whole.score(batch).logs).tolist()
            begun = [_cursor(target, _known_gap(target)) for target in batch]
            self.assembly.whole.prepare([context for context, _ in begun])
            for target, probability, (context, typed) in zip(batch, probabilities, begun, strict=True):
                token = target.written.strip()
                competitors = [word for word in self._one_step_words(context, typed) if word.text.strip() != token]
                ranks.append(sum(word.probability > probability for word in competitors))
                keys += keys_for(token)
                saved += max(keys_for(token) - self._letters_needed(target) - 1, 0)
        return Ranking(*accuracies(ranks), saved / max(keys, 1))

    def _scored_starts(self, context: str, typed: str) -> list[Start]:
        """The starts of the parts that give scores, without those that only typing has."""
        return self.assembly.whole.forecast(context, typed).starts

    def _one_step_words(self, context: str, typed: str) -> list[Word]:
        return search(self._scored_starts(context, typed), as_typed(typed), Beam(SUGGESTIONS, effort=0)).words

    def _letters_needed(self, target: Target) -> int:
        """How much of a word must be typed before it is among the suggestions."""
        gap, token = split_gap(target.written)
        context, spaces = _cursor(target, gap)
        if not is_word(token):
            return len(token)
        starts = self._scored_starts(context, spaces)
        for typed in range(len(token)):
            words = search(starts, as_typed(spaces + token[:typed]), Beam(SUGGESTIONS, effort=0)).words
            if token in [word.text.strip() for word in words if is_word(word.text)][:SUGGESTIONS]:
                return typed
        return len(token)

    # The next token

    def _end_of(self, text: str) -> tuple[Target, str]:
        """A `</s>` after `text` as a target, and the spaces that end `text`."""
        text = self.tokenizer.clean(text[-2 * TO_SCORE :]).lstrip()
        context = text.rstrip()
        history = self.reader.history(text).tokens
        eos = self.vocabulary.eos
        return Target(context, "", history, eos, opens_sentence=history[-1:] == (eos,)), text[len(context) :]

    def _with_written(self, target: Target, written: str) -> Target:
        [token] = self.vocabulary.lookup([written.strip() or EOS])
        return target._replace(written=written if written.strip() else "", token=token)

    def _ranked_targets(self, target: Target, gap: str, k: int) -> list[tuple[Target, float]]:
        """The search finds the candidates, and each is then scored as `score` would."""
        context, typed = _cursor(target, gap)
        words = search(self._scored_starts(context, typed), as_typed(typed), Beam(k + _SPARE, _EFFORT)).words
        texts = [self._first_token(gap + word.text[len(typed) :]) for word in words if not word.path.start.pending]
        fitting = [text for text in dict.fromkeys(texts) if text and self._can_follow(target, gap, text)]
        candidates = [self._with_written(target, text) for text in fitting[: k + _SPARE]]
        if target.context and not target.opens_sentence:
            candidates.append(self._with_written(target, ""))
        probabilities = np.exp2(self.assembly.whole.score(candidates).logs).tolist() if candidates else []
        best: dict[str, tuple[Target, float]] = {}  # of a token's spacings
        for candidate, probability in sorted(zip(candidates, probabilities, strict=True), key=lambda pair: -pair[1]):
            best.setdefault(candidate.written.strip(), (candidate, probability))
        return list(best.values())[:k]

    def _first_token(self, text: str) -> str:
        gap, rest = split_gap(text)
        return "".join(gap + token for token in self.tokenizer.split_line(rest)[:1])

    def _can_follow(self, target: Target, gap: str, written: str) -> bool:
        """Whether `written` can be the next token. One that starts a sentence cannot, until a `</s>` has come."""
        if not self.offers(written, target.context):
            return False
        if gap:
            return True
        if not self._stands_apart(self._with_written(target, written)):
            return False
        return self.reader.history(target.context, written).tokens[-1:] != (self.vocabulary.eos,)

    @staticmethod
    def _prediction(target: Target, probability: float) -> Prediction:
        token = target.written.strip() or EOS
        return Prediction(token, token, probability=probability)

    def predict(self, query: PredictQuery) -> Predictions:
        end, gap = self._end_of(query.text)
        k = min(query.k or MOST_PREDICTIONS, MOST_PREDICTIONS)
        ranked = self._ranked_targets(end, gap, k)
        predictions = [self._prediction(*each) for each in ranked]
        if 0 < len(ranked) <= MOST_WITH_PARTS:
            parts = self.assembly.whole.parts([target for target, _ in ranked], "")
            for prediction, own in zip(predictions, parts, strict=True):
                prediction.parts = own
        return Predictions(predictions, max(1 - sum(probability for _, probability in ranked), 0.0))

    def explain(self, query: ExplainQuery) -> Explanation:
        whole = self.assembly.whole
        token = self._asked_token(query)
        if query.position is None:
            target, gap = self._end_of(query.text)
            ranked = self._ranked_targets(target, gap, query.k)
            if token:
                target = self._with_likeliest_spacing(target, gap, token)
            elif ranked:
                target = ranked[0][0]
        else:
            sentences, at, first = self._located(query, query.position)
            target = self._targets(sentences).at(at, first)
            ranked = self._ranked_targets(target, _known_gap(target), query.k)
        probability = float(np.exp2(whole.score([target]).logs[0]))
        ahead = sum(value > probability for other, value in ranked if other.written != target.written)
        working = whole.explain(target)
        [working.parts] = whole.parts([target], "")
        return Explanation(
            token=target.written.strip() or EOS,
            known=target.token != self.vocabulary.unk,
            rank=ahead + 1 if ahead < query.k else None,
            expected=[self._prediction(*each) for each in ranked],
            probability=probability,
            **msgspec.structs.asdict(working),
        )

    def _with_likeliest_spacing(self, target: Target, gap: str, token: str) -> Target:
        spacings = [gap] if gap or not target.context else ["", " "]
        choices = [self._with_written(target, "" if token == EOS else each + token) for each in spacings]
        choices = [each for each in choices if self._stands_apart(each)] or choices
        return choices[int(self.assembly.whole.score(choices).logs.argmax())]

    def _stands_apart(self, target: Target) -> bool:
        """Whether the target is a token of its own, and does not run into the one before it."""
        last = self.tokenizer.split_line(target.context[-_JOINING:] + target.written)[-1:]
        return last == [target.written.strip()] or is_unspaced(target.written[:1])


def _known_gap(target: Target) -> str:
    """The spaces before a token, if they are those that ended a sentence."""
    return split_gap(target.written)[0] if target.opens_sentence else ""


def _cursor(target: Target, gap: str) -> tuple[str, str]:
    """The context, whose last word is finished, and the spaces that are typed."""
    return split_typed(target.context + gap) if gap else (target.context, "")
