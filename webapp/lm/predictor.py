"""Raw text in, answers out, for every kind of model. Pages, the API and the command line all ask here."""

from functools import lru_cache
from typing import Any

import numpy as np

from webapp import memory
from webapp.lm import evaluation
from webapp.lm.model import Model, ahead_of, top
from webapp.lm.options import ExplainQuery, MeasureQuery, PredictQuery, ScoreQuery
from webapp.lm.progress import Monitor
from webapp.lm.scoresheet import Scoresheet
from webapp.messages import Problem, excerpt
from webapp.text.spacing import with_quotes
from webapp.text.tokenizer import BOS, EOS, SPACE, TokenizedText
from webapp.text.wrapping import Unwrapped, unwrap

A_NAME = " Xx"  # after it, “It rained.” is a finished sentence and “the U.S.” is not
_SCORING_BYTES, _LISTING_BYTES = 80, 200  # for each token: to score it, and to list it in an answer
_REMEMBERED_BYTES = 8_000_000  # of distributions: the keys of one word share a history, and so the work


class Predictor:
    def __init__(self, model: Model) -> None:
        self.model, self.vocabulary, self.tokenizer = model, model.vocabulary, model.vocabulary.tokenizer
        self.measure = "probability" if model.normalised else "score"
        vocabulary = model.vocabulary  # not through self: a cycle would keep a deleted model's file mapped
        self._line_ids = lru_cache(512)(lambda line: vocabulary.lookup(vocabulary.tokenizer.split_line(line)))
        self.remembers = min(max(_REMEMBERED_BYTES // (4 * len(vocabulary)), 16), 256)
        self._remembered = lru_cache(self.remembers)(lambda history: model.distribution(list(history)))

    def distribution(self, history: list[int]) -> np.ndarray:
        """Shared between callers: copy it before changing it."""
        return self._remembered(tuple(history[-self.model.reach :]))

    def tail(self, text: str) -> str:
        """As much of the end of `text` as can matter, so that a keystroke costs the same in a long draft."""
        keep = 200 + 8 * self.model.reach
        while len(text) > keep:
            tail = text[-keep:]
            if (
                keep > 64 * self.model.reach + 2000
                or len(tail.split()) > self.model.reach + 2
                or max(tail[:50]) > "\u2e80"
            ):
                return self.tokenizer.clean(tail)
            keep *= 2
        return self.tokenizer.clean(text)

    def _quoted(self, text: str) -> str:
        """With the corpus's own kind of quotation mark, if it has only the other kind."""
        if self.tokenizer.mode != "word" or not any(mark in text for mark in '"“”'):
            return text
        straight, curly = (self.vocabulary.find(mark) != self.vocabulary.unk for mark in '"“')
        return text if straight == curly else with_quotes(text, curly)

    def history(self, text: str, following: str | None = None) -> list[int]:
        """The ids before the cursor.

        Whether a full stop ends the sentence depends on what comes next: `following`, which starts with any space.
        Without it, a text that ends in a space is taken to go on with some name.
        """
        text = self.tail(text)
        if following is None:
            following = A_NAME if text[-1:].isspace() else ""
        *lines, last = self._quoted(self.tokenizer.lines(text + following)).split("\n")
        last = last[: max(len(last) - len(following), 0)]
        history: list[int] = []
        for line in lines:
            if ids := self._line_ids(line):
                history += [*ids, self.vocabulary.eos]
        history += self._line_ids(last)
        if self.tokenizer.mode == "char" and last.strip() and last[-1].isspace():
            history.append(self.vocabulary.find(SPACE))
        return history

    def ranked(self, scores: np.ndarray, k: int) -> list[dict[str, Any]]:
        ids, words, forms = top(scores, k), self.vocabulary.words, self.vocabulary.forms
        return [
            {"token": words[token], "word": forms[token], self.measure: value}
            for token, value in zip(ids, scores[ids].tolist(), strict=True)
        ]

    def predict(self, query: PredictQuery) -> dict[str, Any]:
        history = self.history(query.text)
        scores = self.distribution(history)
        predictions = self.ranked(scores, query.k)
        result: dict[str, Any] = {"predictions": predictions}
        if not predictions:
            context = evaluation.ngram_at(self.model, np.array([*history, 0]), len(history))[:-1]
            result["unseen_context"] = context
        elif self.model.normalised:
            result["rest"] = max(1 - sum(prediction["probability"] for prediction in predictions), 0.0)
        if hasattr(self.model, "contributions") and 0 < query.k <= 100:
            ids = [self.vocabulary.find(prediction["token"]) for prediction in predictions]
            for prediction, parts in zip(predictions, self.model.contributions(history, ids), strict=True):
                prediction["parts"] = parts
        return result

    def sentences(self, text: str) -> tuple[str, TokenizedText, np.ndarray]:
        """Text with one paragraph a line → one sentence a line, its tokens as written, and its stream."""
        lines = self.tokenizer.lines(text)
        tokens = self.tokenizer.tokenize_lines(self._quoted(lines))
        return lines, tokens, self.vocabulary.encode(tokens)

    def unwrap(self, text: str, how: str) -> Unwrapped:
        """Pasted text is unwrapped as a file's would be."""
        return unwrap(self.tokenizer.clean(text), how, self.tokenizer.mode)

    def scoresheet(self, query: MeasureQuery, joined: int = 0) -> Scoresheet:
        """`joined` counts the lines that reading the text from a file has joined already."""
        text, also_joined = self.unwrap(query.text, query.lines)
        joined += also_joined
        memory.require(self.tokenizer.expected_tokens(text) * _SCORING_BYTES)
        lines, tokens, stream = self.sentences(text)
        probabilities = self.model.probabilities(stream, query.context == "document")
        texts = list(filter(None, map(str.strip, lines.split("\n"))))
        if len(texts) != np.count_nonzero(tokens.ids == 0):
            texts = [text for text in texts if not set(text.split()) <= {BOS, EOS}]
        about: dict[str, Any] = {"measure": self.measure, "context_length": getattr(self.model, "order", 1) - 1}
        about["figures"] = evaluation.perplexity_of(self.model, stream, probabilities)
        types = list(map(self.tokenizer.normalise, tokens.types)) if self.tokenizer.mode == "word" else tokens.types
        sheet = Scoresheet(about, texts, types, tokens.ids, probabilities, stream != self.vocabulary.unk)
        about["figures"] |= sheet.zero(0, len(stream))  # which names the word as it was written
        about["figures"] |= {"joined_lines": joined} if joined else {}
        return sheet

    def score(self, query: ScoreQuery, joined: int = 0) -> dict[str, Any]:
        sheet = self.scoresheet(query, joined)
        memory.require(0 if query.summary else len(sheet.ids) * _LISTING_BYTES)
        return sheet.about["figures"] | ({} if query.summary else {"sentences": list(sheet.sentences())})

    def evaluate(self, query: MeasureQuery, monitor: Monitor | None = None, joined: int = 0) -> dict[str, Any]:
        sheet = self.scoresheet(query, joined)
        if not len(sheet.ids):
            raise Problem("empty_corpus", "The text is empty: it has no tokens.")
        result = {**sheet.about["figures"], "context": query.context, "bits_per_character": sheet.bits_per_character()}
        stream, written = self.vocabulary.encode(TokenizedText(sheet.types, sheet.ids)), np.array(sheet.types, object)
        document = query.context == "document"
        return result | evaluation.ranking_figures(self.model, stream, written[sheet.ids].tolist(), monitor, document)

    def explain(self, query: ExplainQuery) -> dict[str, Any]:
        history, token, written = self._case(query)
        scores = self.distribution(history)
        if token is None:
            token = next(iter(top(scores, 1)), self.vocabulary.eos)
        details = self.model.explain(history, token)
        return {
            "token": written or self.vocabulary.words[token],
            "known": token != self.vocabulary.unk,
            self.measure: float(scores[token]),
            "rank": int(ahead_of(scores, token).sum()) + 1 if scores[token] > 0 else None,
            "expected": self.ranked(scores, query.k),
            **(details if self.model.kind == "mix" else {self.model.kind: details}),
        }

    def _case(self, query: ExplainQuery) -> tuple[list[int], int | None, str | None]:
        if query.position is None:
            written = self.tokenizer.normalise(self.tokenizer.clean(query.token)) if query.token else None
            if written and (written == BOS or len(written.split()) > 1):
                raise Problem("bad_option", "“%(token)s” is not a token that can be predicted.", token=excerpt(written))
            return self.history(query.text), self.vocabulary.find(written) if written else None, written
        _, tokens, stream = self.sentences(self.unwrap(query.text, query.lines).text)
        if not -len(stream) <= query.position < len(stream):
            raise Problem("bad_option", "position is outside the text, which has %(count)s tokens.", count=len(stream))
        at = query.position % len(stream)
        start = 0 if query.context == "document" else int(np.flatnonzero(np.append(0, tokens.ids[:at]) == 0)[-1])
        return stream[start:at].tolist(), int(stream[at]), self.tokenizer.normalise(tokens.types[tokens.ids[at]])
