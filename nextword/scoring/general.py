"""A model on `words`: it scores as a word model that spells out what it lacks, and completes text as it is written."""

import math
from collections.abc import Sequence

import numpy as np

from nextword.decoding.search import Path, Word
from nextword.models.base import Passage
from nextword.models.mixture.based import OWN
from nextword.models.reader import A_NAME
from nextword.models.scorers.contract import Start
from nextword.models.spelling import spelling_bits, spelling_working
from nextword.models.written.assembly import Assembly, TrainedParts
from nextword.models.written.model import Written
from nextword.results import Explanation
from nextword.scoring.figures import unknown_bits
from nextword.scoring.options import ExplainQuery
from nextword.scoring.predictor import Predictor, TokenScores
from nextword.text import offensive
from nextword.text.languages import SPACED_MARKS, without_script
from nextword.text.messages import Writing
from nextword.text.pieces import GAP, ends_in_word, split_gap
from nextword.text.scripts import is_unspaced, is_word
from nextword.text.tokenizer import TokenizedText

# Without spaces, the likeliest next words are particles of one character, which a list cannot make quicker to type.
_PENDING_BOOST = 30  # so after the best suggestion, the rest of a begun word ranks as this many times likelier
CONFIDENCE = 0.67  # twice as likely right as wrong. About four offers in five then are.
_CONVERTED = ("zh", "ja")  # languages that are typed through an input method
_CONFIDENCE_TO_CONVERT = 0.6  # there each character takes several keys, so an offer is worth more
_USUAL_COMPOUND = 0.3  # the share of a word's uses from which a compound of it is listed too


class GeneralPredictor(Predictor):
    charges_spelling = True
    writes_spaces = True
    whole_word_share = 0.1  # in a whole language nearly any few letters are a word

    def __init__(self, model: Written, trained: TrainedParts | None = None) -> None:
        """`trained` reuses the parts of a model that differs only in what it has learned, or in its transformer."""
        super().__init__(model)
        self.written = model
        self.confidence = _CONFIDENCE_TO_CONVERT if without_script(model.words.language) in _CONVERTED else CONFIDENCE
        self.spaced_marks = SPACED_MARKS.get(model.words.language, "")
        self.assembly = Assembly(model, trained or TrainedParts(model, self.reader))
        self.reader = self.assembly.trained.reader

    def learning(self, writings: Sequence[Writing]) -> Predictor:
        return type(self)(self.written.learning(writings), self.assembly.trained)

    @property
    def language(self) -> str:
        return self.written.words.language

    def own_words(self) -> Sequence[str]:
        return self.written.part(OWN).vocabulary.words if self.written.has_own else []

    def own_texts(self) -> list[str]:
        additions = self.written.additions
        return [writing.text for text in (additions.text, additions.learned) for writing in text.writings()]

    def _of_tokens(self, tokens: TokenizedText, passage: Passage) -> TokenScores:
        probabilities, logs = super()._of_tokens(tokens, passage)
        bits = unknown_bits(self.tokenizer, tokens, passage.stream != self.vocabulary.unk)
        return TokenScores(probabilities * np.exp2(-bits), logs - bits * math.log10(2))

    def explain(self, query: ExplainQuery) -> Explanation:
        explanation = super().explain(query)
        bits = 0 if explanation.known else spelling_bits(explanation.token)
        if bits:
            explanation.probability = explanation.value * 2.0**-bits
            explanation.rank = None
            explanation.steps = [*(explanation.steps or ()), spelling_working(explanation.token)]
            for part in explanation.parts or ():
                part.probability *= 2.0**-bits
        return explanation

    def starts(self, context: str, typed: str, reply_to: str = "") -> list[Start]:
        return self.assembly.for_typing(reply_to).forecast(context, typed).starts

    def starts_to_generate(self, text: str, last: Path | None) -> tuple[list[Start], str]:
        context = self.recent(text).rstrip(" \t")
        gap = " " if text[-1:] in (" ", "\t") else ""
        return self.starts(context, gap), gap

    def ends_sentence(self, text: str, following: str) -> bool:
        if not following.strip():
            return True
        is_closing_mark = not following[0].isspace() and not is_word(following)
        return not is_closing_mark and self.reader.history(text, A_NAME).tokens[-1:] == (self.vocabulary.eos,)

    def offers(self, word: str, *in_view: str) -> bool:
        """Screen the words outside the vocabulary, which a transformer can write.

        It knows obscenities that the person never wrote. It has also read the messages that the person answered, and a
        word that only those have is not the person's to offer.
        """
        if GAP in word or "\ufffd" in word:
            return False
        vocabulary = self.vocabulary
        tokens = self.tokenizer.split_line(word)
        unknown = [token for token, at in zip(tokens, vocabulary.lookup(tokens), strict=True) if at == vocabulary.unk]
        if self.written.additions.is_closed:
            return not any(map(is_word, unknown))
        is_offensive = offensive.detector(self.written.words.language)
        for token in {token.casefold() for token in unknown} - self.assembly.learned_words:
            if is_offensive(token):
                return False
            if token in self.assembly.answered_words and not any(token in text.casefold() for text in in_view):
                return False
        return True

    def shown(self, word: Word, written: str) -> tuple[str, float]:
        return written, min(word.probability, 1.0)

    def arranged(self, words: list[Word], typed: str, k: int) -> list[Word]:
        words = [each for word in words for each in self._with_compound(word, typed)]
        words.sort(reverse=True, key=_probability)
        words[1:] = sorted(words[1:], reverse=True, key=_boosted_probability)
        if len(words) > k > 1:  # taking what is already typed saves no key, so another word gets its place
            words = [word for word in words if word.text != typed]
        return words

    def _with_compound(self, word: Word, typed: str) -> list[Word]:
        """`word`, and any compound that the person often writes with it. The two share its probability."""
        gap, written = split_gap(word.text)
        whole, share = self.assembly.trained.copy.compound(written) or ("", 0)
        begun = typed.lstrip()
        keeps_capitals = all(own == letter or letter.islower() for own, letter in zip(whole, begun, strict=False))
        if share < _USUAL_COMPOUND or word.path.start.pending or not keeps_capitals or not ends_in_word(written):
            return [word]
        compound = Word(word.probability * share, word.path._replace(text=gap + whole))
        return [compound, word._replace(probability=word.probability * (1 - share))]


def _probability(word: Word) -> float:
    return word.probability


def _boosted_probability(word: Word) -> float:
    return word.probability * (_PENDING_BOOST if is_unspaced(word.path.start.pending[:1]) else 1)
