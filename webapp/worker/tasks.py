"""What each kind of job does, inside its own process: files in, one file and a summary out."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from webapp.files import atomic_write
from webapp.lm import modelfile, statistics, sweep, training
from webapp.lm.corpus import Corpus, load_corpus
from webapp.lm.ngram.counts import require_memory
from webapp.lm.options import MeasureQuery, TrainingOptions
from webapp.lm.predictor import Predictor
from webapp.lm.privacy.wishes import Wishes
from webapp.lm.progress import Monitor
from webapp.messages import Problem, message
from webapp.options import parse
from webapp.services.uploads import unpack
from webapp.settings import Limits
from webapp.text import reading
from webapp.text.options import ReadingLimits, ReadingOptions
from webapp.text.tokenizer import Tokenizer

Summary = dict[str, Any]
"""Kept in the database, so it quotes no text."""


@dataclass
class Job:
    options: dict[str, Any]
    limits: Limits
    folder: Path  # holds `upload` and `parent` if the job has them, and receives `result`
    parent_name: str
    monitor: Monitor

    def read(self, options: ReadingOptions) -> reading.Reading:
        def files() -> Any:
            for upload in unpack(self.folder / "upload"):
                self.monitor.report(message("Reading the files"))
                yield upload.name, upload.stream.read()

        return reading.read(files(), options, ReadingLimits(self.limits.unpacked_mb * 10**6))

    def corpus(self) -> Corpus:
        return load_corpus(self.folder / "parent", self.parent_name)[0]

    def check_tokens(self, count: int) -> None:
        if count > self.limits.corpus_tokens:
            raise Problem(
                "too_large",
                "The text has %(count)s tokens, and the limit is %(limit)s.",
                count=count,
                limit=self.limits.corpus_tokens,
            )

    def report(self, result: dict[str, Any], name: str = "result") -> Summary:
        with atomic_write(self.folder / name) as stream:
            stream.write(json.dumps(result, ensure_ascii=False, allow_nan=False).encode())
        return {}


def read(job: Job) -> Summary:
    options = ReadingOptions(**job.options)
    tokenizer, files = Tokenizer(options.tokens, options.keep_case), job.read(options)
    require_memory(sum(map(tokenizer.expected_tokens, files.texts)), statistics.ORDERS, options.tokens == "char")
    job.monitor.report(message("Finding sentences and tokens"), 0.4)
    text = tokenizer.tokenize(files.text)
    files.texts.clear()
    job.check_tokens(int((text.ids != 0).sum()))
    corpus = Corpus.of(tokenizer, text)
    job.monitor.report(message("Counting n-grams"), 0.7)
    corpus.save(job.folder / "result", {"files": files.files, "skipped": files.skipped, **statistics.portrait(corpus)})
    return {"tokens": options.tokens, **statistics.statistics(corpus), "skipped_count": len(files.skipped)}


def train(job: Job) -> Summary:
    return _saved(job, training.train(job.corpus(), TrainingOptions(**job.options), job.monitor, measure=True))


def _saved(job: Job, trained: training.Trained) -> Summary:
    job.monitor.report(message("Saving the model"), 1.0)
    about = trained.about
    modelfile.save(job.folder / "result", trained.model, about)
    held_out = {name: value for name, value in about.get("held_out", {}).items() if name != "zero"}
    told: Summary = {name: about[name] for name in ("notes", "seconds", "token_count") if name in about}
    return {**modelfile.describe(trained.model), "notes": [], **told, "held_out": held_out or None}


def screen(job: Job) -> Summary:
    """The copy of a model that guests get. What it lacks goes into `notes`, which only the owner sees."""
    from webapp.lm.privacy import imported, redaction

    job.monitor.report(message("Looking for private text"))
    wishes = Wishes(job.options["withhold"], job.options["allow"])
    screened = training.Trained(*modelfile.load(job.folder / "parent", job.parent_name))
    if (how_read := job.options["reading"]) is None:
        total = screened.model.vocabulary.size
        screened.model, findings = imported.screen(screened.model, wishes)
    else:
        tokenizer = screened.model.vocabulary.tokenizer
        lines = tokenizer.lines(job.read(ReadingOptions(**how_read)).text)
        text, findings = redaction.redact(lines, tokenizer, wishes, public=job.options["public_text"])
        total = int((text.ids != 0).sum())
        if findings:
            options = TrainingOptions(**screened.about["options"])
            if screened.about.get("run", {}).get("stopped_early"):
                options = replace(options, epochs=None, seconds=max(screened.about["seconds"], 1))
            screened = training.train(Corpus.of(tokenizer, text), options, job.monitor, measure=True)
    job.report(redaction.account(findings), "notes")
    withheld = {"different": len(findings), "count": sum(finding.times for finding in findings), "of": total}
    return {"model": _saved(job, screened), "withheld": withheld}


def import_model(job: Job) -> Summary:
    """Only the model is kept: what a stranger's file says of its training cannot be checked."""
    job.monitor.report(message("Checking the file"))
    cutting = modelfile.Cutting(job.options["tokens"], job.options["keep_case"])
    for name, stream in unpack(job.folder / "upload"):
        with (job.folder / "file").open("wb") as copy:
            shutil.copyfileobj(stream, copy, 1 << 20)
        model = modelfile.open_any(job.folder / "file", name, cutting, largest=job.limits.unpacked_mb * 10**6)
        modelfile.check(model, name)
    return _saved(job, training.Trained(model))


def _text_for_model(job: Job) -> tuple[Predictor, MeasureQuery, dict[str, Any]]:
    predictor = Predictor(modelfile.load(job.folder / "parent", job.parent_name)[0])
    files = job.read(parse(ReadingOptions, {**job.options, "tokens": predictor.tokenizer.mode}, strict=False))
    job.check_tokens(int((predictor.tokenizer.tokenize(files.text).ids != 0).sum()))
    job.monitor.report(message("Scoring the text"))
    query = MeasureQuery(files.text, job.options.get("context", "sentence"), lines="keep")
    return predictor, query, {"files": files.files, "skipped": files.skipped}


def _joined(told: dict[str, Any]) -> int:
    return sum(file["joined_lines"] for file in told["files"])


def score(job: Job) -> Summary:
    predictor, query, told = _text_for_model(job)
    sheet = predictor.scoresheet(query, _joined(told))
    sheet.about |= told
    sheet.save(job.folder / "result")
    return {}


def evaluate(job: Job) -> Summary:
    predictor, query, told = _text_for_model(job)
    return job.report({**predictor.evaluate(query, job.monitor, _joined(told)), **told})


def run_sweep(job: Job) -> Summary:
    return job.report({"points": list(sweep.sweep(job.corpus(), job.options["over"], job.monitor))})


def lesson(job: Job) -> Summary:
    name, seed = job.options["lesson"], job.options["seed"]
    [text] = (stream.read().decode() for _name, stream in unpack(job.folder / "upload"))
    if (job.folder / "parent").exists():
        from webapp.lm.lessons.counting import Experiment

        job.monitor.report(message("Counting n-grams"))
        figures = getattr(Experiment(job.corpus(), text, seed), name)()
    else:
        from webapp.lm.lessons import networks

        figures = getattr(networks, name)(text, job.options["language"], seed, job.monitor)
    return job.report({"text": text, "figures": figures})


TASKS: dict[str, Callable[[Job], Summary]] = {
    "read": read,
    "train": train,
    "import": import_model,
    "screen": screen,
    "score": score,
    "evaluate": evaluate,
    "sweep": run_sweep,
    "lesson": lesson,
}
