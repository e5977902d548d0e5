"""A trained model, and all that can be asked of it. The pages, the API and the command line ask here too."""

from __future__ import annotations

import io
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import msgspec

from nextword import results
from nextword.interface.messages import Problem
from nextword.interface.options import parse
from nextword.interface.tables import html_of
from nextword.models.base import Model, facts_of
from nextword.scoring import options
from nextword.scoring.predictor import predictor_for
from nextword.system import memory
from nextword.text.messages import Writing
from nextword.text.options import ReadingOptions, RowOptions

if TYPE_CHECKING:
    from nextword.models.progress import Monitor
    from nextword.scoring.scoresheet import Scoresheet
    from nextword.text.reading import Source, Text

_LISTING_BYTES = 100  # for each token in an answer
_learning = threading.Lock()  # so that two concurrent calls of `learn` both take effect


class LanguageModel:
    """What `train` and `load` return. Threads may share it. Only `learn` and setting `never` change it.

    Options have the names and defaults of the API's. A bad one raises `Problem`.
    """

    # Each method imports what only it needs, because start-up is most of the time of a script that asks once.

    def __init__(self, model: Model, training: results.Training | None = None, never: Iterable[str] = ()) -> None:
        self.predictor = predictor_for(model)
        self.training = training
        """How it was made; None if it was imported from ARPA."""
        self._never = list(never)

    @property
    def engine(self) -> Model:
        return self.predictor.model

    @property
    def never(self) -> list[str]:
        """Words and phrases that `complete` and `generate` do not offer. Set it to a new list to change it."""
        return list(self._never)

    @never.setter
    def never(self, entries: Iterable[str]) -> None:
        self._never = options.never_list(entries)

    def learn(self, text: str, reply_to: str = "") -> None:
        """On `words` or `pretrained`: the next completion knows `text`, a message of yours, and `save` keeps it."""
        query = options.LearnQuery(text, reply_to or "")
        with _learning:
            self.predictor = self.predictor.learning([Writing(query.text, query.reply_to)])

    def with_learned(self, writings: Sequence[Writing], never: Iterable[str]) -> LanguageModel:
        """A copy that has learned these too, and has this `never`. It shares all else, and so costs little."""
        other = copy(self)
        other.predictor = self.predictor.learning(writings) if writings else self.predictor
        other._never = list(never)
        return other

    def __copy__(self) -> LanguageModel:
        """Without this, a copy would go through `__reduce__` and a file."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def predict(self, text: str = "", k: int = 10) -> results.Predictions:
        """Rank the `k` tokens that are likeliest to follow `text`, or all if `k` is 0."""
        return self.predictor.predict(options.PredictQuery(text, k))

    def complete(
        self, text: str = "", k: int = 5, confidence: float | None = None, reply_to: str = ""
    ) -> results.Completion:
        """Suggest words for `text`, which may end in half a word; and a `phrase`, if one is `confidence` likely.

        `reply_to` is the message that `text` answers.
        """
        from nextword.completion.completing import complete
        from nextword.text.never import never_of

        query = options.CompleteQuery(text, k, confidence, reply_to or "")
        return complete(self.predictor, query, never_of(tuple(self._never)))

    def score(
        self, text: Source | Text = "", context: str = "sentence", lines: str = "auto", summary: bool = False
    ) -> results.Score:
        """The perplexity of a text or a file and, unless `summary`, of each of its sentences and tokens.

        With `context="document"` earlier sentences count. `lines` says whether wrapped lines are joined.
        """
        query = options.ScoreQuery(summary=summary)
        sheet = self.scoresheet(text, context, lines)
        memory.require(0 if query.summary else len(sheet.ids) * _LISTING_BYTES)
        return sheet.score(summary=query.summary)

    def scoresheet(self, text: Source | Text = "", context: str = "sentence", lines: str = "auto") -> Scoresheet:
        """What `score` finds, as numpy arrays: for a text too long to have an object for each token."""
        from nextword.scoring.texts import scored

        query = options.MeasureQuery(context=context, lines=lines)
        return scored(self.predictor, self.read(text, lines=query.lines), query.context)[0]

    def score_rows(
        self,
        texts: Iterable[str] | os.PathLike[str] | BinaryIO,
        context: str = "sentence",
        lines: str = "auto",
        **how: str | None,
    ) -> Iterator[results.Row]:
        """One result for each text, in order and lazily. No text is joined to another; its sentences are pooled.

        A path or a binary stream gives its lines, or the records of a table or of JSON; it may be compressed.
        Then `how` takes `column`, `id` and `encoding`. A record that cannot be read has an `error`; the rest go on.
        """
        from nextword.scoring import rows

        query = options.MeasureQuery(context=context, lines=lines)
        if isinstance(texts, os.PathLike | io.RawIOBase | io.BufferedIOBase):
            from nextword.text.records import records

            batches = records(texts, parse(RowOptions, how))  # type: ignore[arg-type]
        elif any(how.values()):
            raise Problem("bad_option", "column, id and encoding are for a file, not for texts.")
        else:
            batches = rows.in_batches([texts] if isinstance(texts, str) else texts)  # type: ignore[arg-type]
        return chain.from_iterable(rows.score_rows(self.predictor, batches, query.context, query.lines))

    def evaluate(
        self,
        text: Source | Text = "",
        context: str = "sentence",
        lines: str = "auto",
        confidence: float | None = None,
        monitor: Monitor | None = None,
    ) -> results.Evaluation:
        """Perplexity, bits per character, accuracy, and the keys that the list and the ghost text would save."""
        from nextword.completion.trial import evaluate

        query = options.EvaluateQuery(context=context, lines=lines, confidence=confidence)
        return evaluate(self.predictor, self.read(text, lines=query.lines), query, monitor)

    def generate(
        self,
        text: str = "",
        temperature: float = 1.0,
        top_k: int = 0,
        top_p: float = 1.0,
        max_tokens: int = 100,
        seed: int | None = None,
    ) -> results.Generation:
        """Continue `text` to the end of a sentence. A `temperature` of 0 always takes the likeliest token."""
        from nextword.completion.generating import generate
        from nextword.text.never import never_of

        query = options.GenerateQuery(text, temperature, top_k, top_p, max_tokens, seed)
        return generate(self.predictor, query, never_of(tuple(self._never)))

    def explain(
        self,
        text: str = "",
        token: str | None = None,
        position: int | None = None,
        context: str = "sentence",
        lines: str = "auto",
        k: int = 5,
    ) -> results.Explanation:
        """The arithmetic behind the probability of `token` after `text`, or of the token at `position` within it."""
        return self.predictor.explain(options.ExplainQuery(text, token, position, context, lines, k))

    def correct(self, text: str = "") -> results.Correction:
        """`text` with its spelling mended, and the `changes`, each with its candidates and their arithmetic."""
        from nextword.tasks.spelling import correct

        return correct(self.predictor, options.TextQuery(text).text)

    def pinyin(self, text: str = "", k: int = 5) -> results.Conversion:
        """`text` with its pinyin in characters, and the `k` best `candidates`. It needs neither tones nor spaces."""
        from nextword.tasks.pinyin import convert

        query = options.PinyinQuery(text, k)
        return convert(self.predictor, query.text, query.k)

    def neighbours(self, text: str = "", k: int = 10) -> results.Neighbours:
        """The words whose vectors are nearest to that of the word `text`. Only a network has vectors."""
        from nextword.models.vectors import Vectors

        query = options.PredictQuery(text, k)
        return results.Neighbours(Vectors(self.engine).neighbours(query.text, query.k))

    def bigrams(self, text: str = "") -> results.Bigrams:
        """A bigram model's counts, probabilities and reconstituted counts, for each pair of the words in `text`."""
        from nextword.scoring.bigrams import bigrams

        return bigrams(self.predictor, options.TextQuery(text).text)

    def describe(self) -> results.Facts:
        """The model's kind, its sizes and what it fitted."""
        return facts_of(self.engine)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model atomically: as `.arpa`, `.arpa.gz` or `.vec` by the suffix, and else as a model file.

        A file that is not a model is never replaced.
        """
        from nextword.models.exports import export

        export(self.engine, Path(path), self.training, self.never)

    def read(self, text: Source | Iterable[Source] | Text, **how: object) -> Text:
        """Texts or files, as this model cuts them. `how` takes `encoding`, `column` and `lines`."""
        from nextword.text.reading import Text, read

        if isinstance(text, Text):
            return text
        tokenizer = self.predictor.tokenizer
        source = tokenizer.clean(text) if isinstance(text, str) else text
        found = read(source, msgspec.structs.replace(ReadingOptions(**how), tokens=tokenizer.mode))  # type: ignore[arg-type]
        found.sent = text if isinstance(text, str) else None
        return found

    def __reduce__(self) -> tuple[Callable[[bytes], LanguageModel], tuple[bytes]]:
        """A model is pickled as its file, so `multiprocessing` and `joblib` can send it to another process."""
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.nextword")
            self.save(path)
            return _unpickled, (path.read_bytes(),)

    def __repr__(self) -> str:
        facts = self.describe()
        return f"<nextword {facts.kind} model, tokens={facts.tokens}, vocabulary of {facts.vocabulary_size:,}>"

    def _repr_html_(self) -> str:
        return html_of(self.describe())


def _unpickled(file: bytes) -> LanguageModel:
    import tempfile

    from nextword.models import storage

    with tempfile.NamedTemporaryFile() as written:  # the map stays valid once the file is deleted
        written.write(file)
        written.flush()
        return LanguageModel(*storage.load(Path(written.name), "The pickled model"))
