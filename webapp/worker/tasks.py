"""What each kind of job does, inside its own process: files in, one file and a summary out."""

import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

import nextword
from nextword import LanguageModel, Problem, Writing
from nextword.api.corpora import fitting, statistics, sweep
from nextword.api.files import Corpus, Rowsheet, load_corpus, storage
from nextword.api.options import Cutting, FileOptions, Monitor, ReadingLimits, RowOptions, Wishes
from nextword.api.reading import File, Text, Tokenizer
from nextword.api.streaming import records as streamed
from nextword.api.streaming import rows_of
from nextword.interface.messages import message
from nextword.interface.options import Value, parse
from nextword.interface.tables import Result
from nextword.results import Row
from nextword.system import scope
from nextword.system.container import is_container
from nextword.system.files import atomic_write
from webapp.runtime.settings import Limits
from webapp.services import records
from webapp.services.uploads import Upload, unpack


class Parent(NamedTuple):
    name: str = ""
    workspace: str = ""


@dataclass
class Job:
    options: Any  # as the service that asked for it wrote them
    limits: Limits
    folder: Path  # holds what `inputs.gather` put there, and receives `result` and perhaps `notes`
    parent: Parent
    monitor: Monitor
    edition: int | None  # text that was added to the upload after this one is left out

    @property
    def reading_limits(self) -> ReadingLimits:
        return ReadingLimits(self.limits.unpacked_mb * 10**6)

    def has(self, name: str) -> bool:
        """Whether `inputs.gather` put a file of this name in the folder."""
        return (self.folder / name).exists()

    def read(self, source: str = "upload", more: Sequence[Writing] = (), /, **options: Value) -> Text:
        """Read the files of the upload named `source`, and the writings in `more`, into one text."""

        def files() -> Iterator[File]:
            for upload in unpack(self.folder / source):
                self.monitor.report(message("Reading the files"))
                if self.edition is None or upload.edition <= self.edition:
                    yield File(upload.name, upload.stream, in_folder="/" in upload.name, size=upload.size)

        return nextword.read(chain(files(), more), limits=self.reading_limits, monitor=self.monitor, **options)

    def copy(self, upload: Upload) -> Path:
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as copy:
            shutil.copyfileobj(upload.stream, copy, 1 << 20)
        return Path(copy.name)

    def learned(self) -> list[Writing]:
        return msgspec.json.decode((self.folder / "learned").read_bytes(), type=list[Writing])

    def corpus(self) -> Corpus:
        corpus = load_corpus(self.folder / "parent", self.parent.name)[0]
        if self.has("source"):  # a stored corpus of format 1 has only ids, so its files are read again
            text = self.read("source", **json.loads((self.folder / "reading").read_bytes()))
            corpus = corpus.with_text(text.prose, text.sources)
        return corpus.extended(self.learned())

    def trained_model(self) -> LanguageModel:
        with scope.within(scope.of_workspace(self.parent.workspace)):  # its prompt is its owner's
            return LanguageModel(*storage.load(self.folder / "parent", self.parent.name))

    def model(self) -> LanguageModel:
        return self.trained_model().with_learned(self.learned(), ())

    def check_tokens(self, count: int) -> None:
        if count > (limit := self.limits.corpus_tokens):
            raise Problem(
                "too_large", "The text has %(count)s tokens, and the limit is %(limit)s.", count=count, limit=limit
            )

    def write(self, content: object, name: str = "result") -> None:
        with atomic_write(self.folder / name) as stream:
            stream.write(msgspec.json.encode(content))

    def save(self, model: LanguageModel) -> records.ModelSummary:
        self.monitor.report(message("Saving the model"), 1.0)
        model.save(self.folder / "result")
        summary = records.ModelSummary(**asdict(model.describe()), notes=[], held_out=None)
        summary.classes = None  # which would quote the text
        if training := model.training:
            summary.notes = training.notes
            summary.seconds = training.seconds
            summary.token_count = training.token_count
            summary.held_out = training.held_out and replace(training.held_out, zero=None)  # which would quote the text
        return summary


def read(job: Job) -> records.CorpusSummary:
    text = job.read(**job.options)
    job.monitor.report(message("Finding sentences and tokens"), 0.4)
    corpus = fitting.corpus_of(text, text.options, statistics.ORDERS, with_text=True)
    text.prose = ""  # frees its memory
    figures = statistics.statistics(corpus)
    job.check_tokens(figures.token_count)
    job.monitor.report(message("Counting n-grams"), 0.7)
    account = records.CorpusAccount(**asdict(statistics.portrait(corpus)), files=text.files, skipped=text.skipped)
    corpus.save(job.folder / "result", account)
    return records.CorpusSummary(
        **asdict(figures), tokens=text.options.tokens, skipped_count=len(text.skipped), has_text=True
    )


def train(job: Job) -> records.ModelSummary:
    """Options that name files come with those files, so the library is never given a string to take for a path."""
    options = dict(job.options)
    given = defaultdict(list)  # for each option, the names and paths of its files
    corpus = job.corpus() if job.has("parent") else Corpus.empty(Tokenizer())
    for upload in unpack(job.folder / "upload") if job.has("upload") else ():
        option, _slash, name = upload.name.partition("/")
        given[option].append((name, job.copy(upload)))
    for name, path in given["base"]:
        options["base"] = LanguageModel(storage.load(path, name).model)
    for name, path in given["vocabulary"]:
        options["vocabulary"] = (
            LanguageModel(storage.load(path, name).model) if is_container(path) else File(name, path.read_bytes())
        )
    tokenizer = corpus.vocabulary.tokenizer
    for option in ("valid", "test"):
        if files := [File(name, path.read_bytes()) for name, path in given[option]]:
            text = nextword.read(files, limits=job.reading_limits, tokens=tokenizer.mode)
            job.check_tokens(tokenizer.expected_tokens(text.prose))
            options[option] = text
    return job.save(_warmed(nextword.train(corpus, held_out=True, monitor=job.monitor, **options)))


def _warmed(model: LanguageModel) -> LanguageModel:
    """Complete once, so that the transformer has the model's prompt in its cache before the first keystroke."""
    base = model.describe().base
    if base and base.weights:
        model.complete()
    return model


def screen(job: Job) -> records.CopySummary:
    """The copy of a model that guests get. The account of it goes into `notes`, which only the owner sees."""
    from nextword.api.screening import screened

    job.monitor.report(message("Looking for private text"))
    asked = msgspec.convert(job.options, records.Screening)
    text = None if asked.reading is None else job.read("upload", job.learned(), **asked.reading)
    wishes = Wishes(asked.withhold, asked.allow)
    copy = screened(
        job.trained_model(), text, wishes, job.monitor, public=asked.public_text, public_base=asked.public_base
    )
    job.write(copy.account, "notes")
    return records.CopySummary(job.save(_warmed(copy.model)), records.SCREENING_RULE)


def import_model(job: Job) -> records.ModelSummary:
    """Only the model is kept: what a stranger's file says of its training cannot be checked."""
    job.monitor.report(message("Checking the file"))
    [(name, path)] = ((upload.name, job.copy(upload)) for upload in unpack(job.folder / "upload"))
    found = storage.load(path, name, parse(Cutting, job.options), job.limits.unpacked_mb * 10**6)
    storage.check(found.model, name)
    model = LanguageModel(found.model)
    model.never = list(found.never)
    return job.save(model)


def _model_and_text(job: Job) -> tuple[LanguageModel, Text]:
    model = job.model()
    options = parse(FileOptions, job.options, strict=False)
    tokenizer = model.predictor.tokenizer
    text = job.read(**options.chosen(), tokens=tokenizer.mode)
    if len(text.prose) > job.limits.corpus_tokens:  # a text with fewer characters cannot have too many tokens
        job.check_tokens(int((tokenizer.tokenize(text.prose).ids != 0).sum()))
    job.monitor.report(message("Scoring the text"))
    return model, text


def score(job: Job) -> None:
    model, text = _model_and_text(job)
    model.scoresheet(text, job.options.get("context")).save(job.folder / "result")


def score_rows(job: Job) -> records.RowsSummary:
    """Score each line or record. Row numbers run on from one file to the next."""
    model = job.model()
    options = parse(RowOptions, job.options, strict=False)
    context = job.options.get("context", "sentence")
    summary = records.RowsSummary([])

    def scored() -> Iterator[tuple[list[Row], list[str]]]:
        done = tokens = 0
        for upload in unpack(job.folder / "upload"):
            for batch in streamed(upload.stream, options, upload.name):
                job.monitor.report(message("Scoring the text"))
                rows = list(chain.from_iterable(rows_of(model.predictor, batch, done, context, options.lines)))
                done += len(rows)
                tokens += sum(max(row.token_count, 1) for row in rows)
                job.check_tokens(tokens)
                if batch.column and batch.column not in summary.columns:
                    summary.columns.append(batch.column)
                yield rows, batch.texts

    Rowsheet.of(scored()).save(job.folder / "result")
    return summary


def evaluate(job: Job) -> None:
    model, text = _model_and_text(job)
    figures = model.evaluate(
        text, job.options.get("context"), confidence=job.options.get("confidence"), monitor=job.monitor
    )
    job.write(records.EvaluationReport(**asdict(figures), files=text.files, skipped=text.skipped))


def run_sweep(job: Job) -> None:
    job.write({"points": list(sweep.sweep(job.corpus(), job.options["over"], job.monitor))})


def lesson(job: Job) -> None:
    from nextword.lessons.running import figures_of

    [text] = (upload.stream.read().decode() for upload in unpack(job.folder / "upload"))
    corpus = job.corpus() if job.has("parent") else None
    options = job.options
    figures = figures_of(options["lesson"], corpus, text, options["language"], options["seed"], job.monitor)
    job.write({"text": text, "figures": figures})


TASKS: dict[str, Callable[[Job], Result | None]] = {
    "read": read,
    "train": train,
    "import": import_model,
    "screen": screen,
    "score": score,
    "rows": score_rows,
    "evaluate": evaluate,
    "sweep": run_sweep,
    "lesson": lesson,
}
