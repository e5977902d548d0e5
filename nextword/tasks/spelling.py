"""Spelling correction by a noisy channel: the text with the highest P(typed | text) × P(text)."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextword.decoding.lattice import Edge, Lattice, after, decode
from nextword.models.reader import History
from nextword.results import Change, Correction, Spelling
from nextword.scoring.general import GeneralPredictor
from nextword.scoring.predictor import Predictor
from nextword.scoring.pretrained import PretrainedPredictor
from nextword.tasks import homophones, weighing
from nextword.tasks.speller import fold, is_spelled, speller_of
from nextword.text.scripts import is_han, is_word
from nextword.text.spans import token_spans
from nextword.text.tokenizer import SPACE, Tokenizer

_WIDTH = 4  # paths
_WINDOW = 12  # words
_READ_ON = 2  # words after a doubtful one that its figure covers
_SHOWN = 4  # candidates, besides what was typed
_CONTEXT = 60  # tokens of earlier sentences
_INSIDE_A_NAME = re.compile(r"[\w][-./@_\\][\w]|[#@<]\w")  # as in an address, a file's name or a compound


class _Word(NamedTuple):
    """A token of the text as it was typed."""

    start: int
    end: int
    gap: str
    text: str


class _Corrector:
    def __init__(self, predictor: Predictor, text: str) -> None:
        self.predictor = predictor
        self.text = text
        self.speller = speller_of(predictor)
        self.learned = predictor.assembly.learned_words if isinstance(predictor, GeneralPredictor) else set()
        self.by_tokens = weighing.by_tokens(predictor.stand_in, self.speller.frequency)

    def sentences(self) -> Iterator[list[_Word]]:
        """The text's sentences as words, even if the model's own tokens are characters."""
        tokenizer = Tokenizer()
        for paragraph in re.finditer(r"[^\n]+", self.text):
            offset = paragraph.start()
            tokens = tokenizer.tokenize(paragraph[0])
            spans = token_spans(tokenizer, paragraph[0], tokens) + offset
            sentence: list[_Word] = []
            done = offset
            for token, (start, end) in zip(tokens.ids, spans.tolist(), strict=True):
                if token:
                    sentence.append(_Word(start, end, " " * (start > done > offset), self.text[start:end]))
                    done = end
                elif sentence:
                    yield sentence
                    sentence = []

    def edge(self, end: int, gap: str, text: str, chance: float = 1.0) -> Edge:
        tokenizer = self.predictor.tokenizer
        cleaned = tokenizer.clean(text)
        tokens = ([SPACE] if gap and tokenizer.mode == "char" else []) + tokenizer.split_line(cleaned)
        return Edge(end, gap + cleaned, tuple(self.predictor.vocabulary.lookup(tokens)), chance)

    def _may_be_a_slip(self, word: _Word) -> bool:
        typed = fold(word.text)
        is_own = self.speller.is_own_term(typed) or (typed in self.learned and not self.speller.is_word(typed))
        has_inner_capital = word.text[1:] != word.text[1:].lower()  # an abbreviation, or a product
        around = self.text[max(word.start - 2, 0) : word.start + 1], self.text[word.end - 1 : word.end + 2]
        return is_spelled(typed) and not (is_own or has_inner_capital or any(map(_INSIDE_A_NAME.search, around)))

    def _edges(self, words: list[_Word], at: int) -> list[Edge]:
        """The lattice's edges from word `at`. The first is the word as it was typed."""
        word = words[at]
        edges = [self.edge(at + 1, word.gap, word.text)]
        if is_han(word.text[0]):
            found = homophones.of(self.predictor, [each.text for each in words[at : at + homophones.MOST_WORDS]])
            return edges + [self.edge(at + count, word.gap, text, chance) for count, text, chance in found]
        if not self._may_be_a_slip(word):
            return edges
        is_capital = word.text[0].isupper()
        is_name = is_capital and at > 0 and is_word(words[at - 1].text) and word.text != "I"
        for form, slip in self.speller.candidates((fold(word.text), is_name)):
            form = form[0].upper() + form[1:] if is_capital else form
            edges.append(self.edge(at + 1, word.gap, form.replace("'", self._apostrophe), slip))
        return edges

    @cached_property
    def _apostrophe(self) -> str:
        return "’" if self.text.count("’") > self.text.count("'") else "'"

    def changes(self) -> Iterator[Change]:
        history = History((), "")
        for words in self.sentences():
            if history.text:
                words[0] = words[0]._replace(gap=" ")
            edges = [self._edges(words, at) for at in range(len(words))]
            score_edges = self._scorer_for(words)
            lattice = Lattice(edges.__getitem__, range(len(words) + 1))
            stretches = decode(lattice, score_edges, history, _WIDTH, _WINDOW)
            best = [edge for ranked in stretches for edge in ranked[0].edges]
            at = 0
            for index, edge in enumerate(best):
                typed = [each[0] for each in edges[at : edge.end]]
                if [edge] != typed:
                    replaced = words[at : edge.end]
                    alternatives = [each for each in edges[at][1:] if each.end == edge.end]
                    following = best[index + 1 : index + 1 + _READ_ON]
                    change = self._change(replaced, typed, alternatives, edge, history, following, score_edges)
                    if change:
                        yield change
                history = _recent(after(history, edge))
                at = edge.end
            history = history._replace(tokens=(*history.tokens, self.predictor.vocabulary.eos))

    def _scorer_for(self, words: list[_Word]) -> weighing.EdgeScorer:
        is_chinese = sum(is_han(word.text[0]) for word in words) > len(words) / 2
        if isinstance(self.predictor, PretrainedPredictor) and not is_chinese:
            return weighing.by_transformer(self.predictor)
        return self.by_tokens

    def _change(
        self,
        words: list[_Word],
        typed: list[Edge],
        alternatives: list[Edge],
        found: Edge,
        history: History,
        following: list[Edge],
        score_edges: weighing.EdgeScorer,
    ) -> Change | None:
        """Rescore the candidates exactly, which overrules the search. None if what was typed then wins."""
        others = [edge for edge in alternatives if edge != found][: _SHOWN - 1]
        texts = [typed, [found], *([edge] for edge in others)]
        models = _probabilities(score_edges, history, [each + following for each in texts])
        options = [
            Spelling("".join(edge.text for edge in edges).strip(), edges[0].chance, model, edges[0].chance * model)
            for edges, model in zip(texts, models, strict=True)
        ]
        ranked = sorted(options, key=lambda option: -option.product)
        if ranked[0] is options[0]:
            return None
        start, end = words[0].start, words[-1].end
        return Change(
            start, end, self.text[start:end], ranked[0].word, ranked, "".join(edge.text for edge in following)
        )


def _recent(history: History) -> History:
    """The end of `history`. It is cut seldom, since a transformer reads a text again when its start changes."""
    if len(history.tokens) <= 2 * _CONTEXT:
        return history
    return History(history.tokens[-_CONTEXT:], history.text[-5 * _CONTEXT :].partition(" ")[2])


def _probabilities(score_edges: weighing.EdgeScorer, history: History, texts: list[list[Edge]]) -> list[float]:
    found = []
    for edges in texts:
        probability, before = 1.0, history
        for edge in edges:
            probability *= float(score_edges([before], [edge], np.ones(1))[0, 0])
            before = after(before, edge)
        found.append(probability)
    return found


def correct(predictor: Predictor, text: str) -> Correction:
    changes = list(_Corrector(predictor, text).changes())
    pieces, done = [], 0
    for change in changes:
        pieces += [text[done : change.start], change.word]
        done = change.end
    return Correction("".join([*pieces, text[done:]]), changes)
