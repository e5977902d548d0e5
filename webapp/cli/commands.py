"""The commands. Each imports what only it needs when it runs, because start-up is most of a small job."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import nextword
from nextword import LanguageModel
from nextword.api import options as queries
from nextword.api.options import BASES, Cutting, FileOptions, Monitor, ReadingOptions, RowOptions, TrainingOptions
from nextword.interface.options import parse
from nextword.interface.tables import Result
from nextword.results import Conversion, Correction
from webapp.cli import plain
from webapp.cli.framework import Command, Commands, picked, taking
from webapp.runtime.tuning import multiply_on_all_cores

if TYPE_CHECKING:
    from nextword.api.reading import Source, Text

_LARGE = 50_000_000  # bytes of a file whose reading shows its progress


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(nextword.__version__)
def cli() -> None:
    """Train language models on your own text, then predict, complete and score with them."""


def querying(command: Command) -> Command:
    command = click.option("--json", "as_json", is_flag=True, help="Print JSON, as the API does.")(command)
    return click.argument("model")(taking(Cutting)(command))


def _sources(paths: Iterable[str]) -> "Iterator[Source]":
    from nextword.api.reading import File

    return (File("standard input", sys.stdin.buffer.read()) if path == "-" else Path(path) for path in paths)


def _with_notes_printed(text: "Text") -> "Text":
    for line in plain.reading(text):
        click.echo(line, err=True)
    return text


def _read(paths: Sequence[str], options: dict[str, Any]) -> "Text":
    is_large = any(os.path.isfile(path) and os.path.getsize(path) > _LARGE for path in paths)
    with _progress(is_large) as monitor:
        text = nextword.read(_sources(paths), monitor=monitor, **options)
    return _with_notes_printed(text)


def _model(given: dict[str, Any]) -> LanguageModel:
    return nextword.load(given["model"], **picked(Cutting, given))


def _show(result: Result, given: dict[str, Any], plainly: Callable[[Any], Iterable[str]]) -> None:
    lines = [result.to_json()] if given["as_json"] else plainly(result)
    sys.stdout.writelines(line + "\n" for line in lines)


def _progress(wanted: bool) -> AbstractContextManager[Monitor | None]:
    if not wanted:
        return nullcontext()
    from webapp.cli.progress import progress_bar

    return progress_bar()


def _check_not_input(output: str, *inputs: str | None) -> None:
    path = Path(output)
    if path.exists() and any(name and os.path.exists(name) and path.samefile(name) for name in inputs):
        raise click.UsageError(f"{output} is also an input, and would be overwritten.")


@cli.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback turns public mode on.")
@click.option("--port", type=click.IntRange(1, 65535), envvar="PORT", default=8000, show_default=True)
@click.option("--no-worker", is_flag=True, help="Leave the jobs to `nextword worker` elsewhere.")
def serve(host: str, port: int, no_worker: bool) -> None:
    """Run the web server and a worker."""
    from webapp.worker.supervisor import supervise

    sys.exit(supervise(host, port, with_worker=not no_worker))


@cli.command()
def worker() -> None:
    """Run a worker alone."""
    from webapp.worker.children import transformer_running
    from webapp.worker.consumer import work

    with transformer_running():
        work()


@cli.command()
def fetch() -> None:
    """Download the pretrained models that NEXTWORD_PRETRAINED names."""
    from nextword.api.pretrained import source

    for name in source.names() or [source.required()]:
        with _progress(True) as monitor:
            folder = source.fetch_told(name, monitor or Monitor())
        click.echo(folder)


@cli.command()
@click.argument("files", nargs=-1, required=True)
@taking(ReadingOptions)
def tokenize(files: tuple[str, ...], **given: Any) -> None:
    """Print one sentence a line, with spaces between its tokens."""
    sys.stdout.write(_read(files, given).tokenised())


@cli.command()
@click.argument("files", nargs=-1)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--valid", metavar="FILE", help="Held-out text, for the methods that need some.")
@click.option("--test", metavar="FILE", help="Text to measure the model on.")
@click.option("--vocabulary", type=Path, metavar="FILE", help="A word list or a model. All other words are <unk>.")
@click.option("--never", multiple=True, metavar="PHRASE", help="A word or phrase not to offer. It can be repeated.")
@taking(ReadingOptions)
@taking(TrainingOptions)
def train(
    files: tuple[str, ...], output: str, valid: str | None, test: str | None, vocabulary: Path | None, **given: Any
) -> None:
    """Train a model on FILES, which may be folders. With a base and no FILES, the model is the bare base."""
    from nextword.api.corpora import corpus_of
    from nextword.api.files import check_exportable, no_end_in_arpa, suffix_of

    reading, training = picked(ReadingOptions, given), picked(TrainingOptions, given)
    options = parse(TrainingOptions, training)
    if not files and not options.has_base:
        raise click.UsageError("Give FILES to train on, or --base for a bare base.")
    _check_not_input(output, *files, valid, test)
    check_exportable(Path(output), options.kind, options.has_base and options.base in BASES)
    if options.no_end and ".arpa" in (suffix_of(output) or ""):
        raise no_end_in_arpa()
    if options.is_timed:
        multiply_on_all_cores()

    with _progress(options.is_timed or options.base in ("pretrained", "best")) as monitor:
        corpus = None
        reading_options = parse(ReadingOptions, reading)
        if files:  # the text is freed, unless a base needs it
            corpus = corpus_of(
                _read(files, reading), reading_options, options.effective_order, with_text=options.has_base
            )
        valid_text = _read([valid], reading) if valid else None
        test_text = _read([test], reading) if test else None
        model = nextword.train(
            corpus, valid=valid_text, test=test_text, vocabulary=vocabulary, monitor=monitor, **reading, **training
        )
    model.never = given["never"]
    model.save(output)
    for line in plain.trained(model):
        click.echo(line, err=True)


@cli.command()
@click.argument("model")
@click.argument("text")
@taking(queries.LearnQuery)
def learn(model: str, **given: Any) -> None:
    """Add TEXT, a message of yours, to the file MODEL."""
    learner = nextword.load(model)
    learner.learn(**given)
    learner.save(model)


@cli.command()
@querying
@click.argument("text")
@taking(queries.PredictQuery)
def predict(**given: Any) -> None:
    """Rank the tokens that could follow TEXT."""
    _show(_model(given).predict(**picked(queries.PredictQuery, given)), given, plain.predictions)


@cli.command()
@querying
@click.argument("text")
@taking(queries.CompleteQuery)
def complete(**given: Any) -> None:
    """Suggest words for TEXT, which may end in a half-typed one."""
    _show(_model(given).complete(**picked(queries.CompleteQuery, given)), given, plain.suggestions)


@cli.command()
@querying
@click.argument("file", default="-")
@click.option("--rows", is_flag=True, help="One result for each line, or each record of a table or of JSON.")
@taking(queries.ScoreQuery, without=("text", "lines"))
@taking(RowOptions)
def score(file: str, rows: bool, **given: Any) -> None:
    """Give the perplexity of each sentence of FILE, or of standard input."""
    from webapp.cli import scoring

    if (rows and given["summary"]) or (not rows and given["id"]):
        raise click.UsageError("--id goes with --rows, and --summary without it.")
    model = _model(given)
    query = parse(queries.ScoreQuery, picked(queries.ScoreQuery, given))
    if rows:
        from nextword.api.streaming import records

        options = parse(RowOptions, picked(RowOptions, given))
        batches = records(sys.stdin.buffer, options, "standard input") if file == "-" else records(Path(file), options)
        scoring.write_rows(model, batches, query, given["as_json"])
        return
    multiply_on_all_cores()
    text = _with_notes_printed(model.read(_sources([file]), **picked(FileOptions, given)))
    scoring.write_sentences(model, text, query, given["as_json"])


@cli.command()
@querying
@click.argument("file")
@taking(queries.EvaluateQuery, without=("text", "lines"))
@taking(FileOptions)
def evaluate(file: str, **given: Any) -> None:
    """Measure perplexity, accuracy and keystroke savings on FILE."""
    model = _model(given)
    multiply_on_all_cores()
    text = _with_notes_printed(model.read(_sources([file]), **picked(FileOptions, given)))
    with _progress(sys.stderr.isatty()) as monitor:
        result = model.evaluate(text, **picked(queries.EvaluateQuery, given), monitor=monitor)
    _show(result, given, plain.figures)


@cli.command()
@querying
@click.argument("text", default="")
@taking(queries.GenerateQuery)
def generate(**given: Any) -> None:
    """Continue TEXT to the end of a sentence."""
    _show(_model(given).generate(**picked(queries.GenerateQuery, given)), given, plain.generated)


@cli.command()
@querying
@click.argument("text")
@click.argument("token", required=False)
@taking(queries.ExplainQuery, without=("text", "token"))
def explain(**given: Any) -> None:
    """Show where the probability of TOKEN after TEXT comes from."""
    _show(_model(given).explain(**picked(queries.ExplainQuery, given)), given, plain.explanation)


def _each_line(given: dict[str, Any], task: Callable[[str], Correction | Conversion]) -> None:
    """Print the result of `task` for TEXT, or else for each line of standard input as it comes."""
    from nextword.api.streaming import lines_of

    encoding = parse(FileOptions, picked(FileOptions, given)).encoding
    texts = lines_of(sys.stdin.buffer, "standard input", encoding) if given["text"] is None else [given["text"]]
    for text in texts:
        _show(task(text), given, lambda result: [result.text])
        sys.stdout.flush()


@cli.command()
@querying
@click.argument("text", required=False)
@taking(FileOptions, without=("column", "lines"))
def correct(**given: Any) -> None:
    """Mend the spelling of TEXT, or of each line of standard input."""
    _each_line(given, _model(given).correct)


@cli.command()
@querying
@click.argument("text", required=False)
@taking(FileOptions, without=("column", "lines"))
@taking(queries.PinyinQuery)
def pinyin(**given: Any) -> None:
    """Turn the pinyin of TEXT, or of each line of standard input, into characters."""
    options = parse(queries.PinyinQuery, picked(queries.PinyinQuery, given))
    _each_line(given, partial(_model(given).pinyin, k=options.k))


@cli.command()
@querying
@click.argument("text", metavar="WORD")
@taking(queries.PredictQuery)
def neighbours(**given: Any) -> None:
    """List the words whose vectors are nearest to WORD's."""
    _show(_model(given).neighbours(**picked(queries.PredictQuery, given)), given, plain.neighbours)


@cli.command()
@querying
@click.argument("text", metavar="WORDS")
def bigrams(**given: Any) -> None:
    """Print a bigram model's counts, probabilities and reconstituted counts for WORDS."""
    _show(_model(given).bigrams(given["text"]), given, plain.bigrams)


@cli.command()
@querying
def info(**given: Any) -> None:
    """Check a model whole, and show its sizes and what it fitted."""
    from nextword.api.files import check

    model = _model(given)
    check(model.engine, given["model"])
    _show(model.describe(), given, plain.description)


@cli.command()
@click.argument("model")
@click.option("-o", "--output", required=True, metavar="OUT", help="Ends in .arpa, .arpa.gz, .vec or .nextword.")
@taking(Cutting)
def export(output: str, **given: Any) -> None:
    """Write a model as ARPA, as word vectors or as a Nextword model file."""
    from nextword.api.files import exports

    if not exports.suffix_of(output):
        raise click.UsageError(f"{output} must end in one of: {', '.join(exports.SUFFIXES)}.")
    _check_not_input(output, given["model"])
    exports.check_destination(Path(output))
    _model(given).save(output)
