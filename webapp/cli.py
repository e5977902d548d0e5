"""The command line. Each command imports what it needs when it runs, because start-up is most of a small job."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webapp.lm import options as lm_options
from webapp.lm.progress import Monitor
from webapp.messages import Problem, render
from webapp.options import options_of, parse
from webapp.text.options import ReadingOptions
from webapp.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from webapp.lm.predictor import Predictor
    from webapp.text.reading import Reading

Command = Callable[..., Any]


class Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        """Turn every kind of bad input into one line."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a partial file is removed
        try:
            return super().main(*args, **{**kwargs, "standalone_mode": False})
        except click.exceptions.NoArgsIsHelpError as error:
            sys.exit(error.format_message())
        except click.ClickException as error:
            cause = error.format_message()
        except Problem as problem:
            cause = str(problem)
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except MemoryError:
            cause = "There is not enough memory for this."
        except click.Abort:
            sys.exit(130)
        sys.exit("nextword: " + " ".join(cause.split()))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="nextword")
def cli() -> None:
    """Train language models on your own text, then predict, complete and score with them."""


def taking(cls: Any, *, without: tuple[str, ...] = ("text",)) -> Callable[[Command], Command]:
    """Give a command one option for each field of `cls`."""

    def decorate(command: Command) -> Command:
        for name, spec in reversed(options_of(cls).items()):
            if name not in without:
                flag = "-k" if name == "k" else "--" + name.replace("_", "-")
                told = spec.help + (f" One of: {', '.join(spec.choices)}." if spec.choices else "")
                told += f" [default: {spec.default}]" if spec.default else ""
                kind = "TEXT" if spec.type is str else "N"
                command = click.option(flag, name, is_flag=spec.type is bool, default=None, metavar=kind, help=told)(
                    command
                )
        return command

    return decorate


def querying(command: Command) -> Command:
    command = click.option("--json", "as_json", is_flag=True, help="Print JSON, as the API does.")(command)
    command = click.option("--keep-case", is_flag=True, help="For an ARPA file: do not fold case.")(command)
    command = click.option(
        "--tokens", help="For an ARPA file: word, char or space. By default as it says, or else space."
    )(command)
    return click.argument("model")(command)


def _read(paths: tuple[str, ...], options: ReadingOptions) -> "Reading":
    from webapp.text.reading import read

    files: Iterator[tuple[str, bytes | Path]] = (
        ("standard input", sys.stdin.buffer.read()) if path == "-" else (path, Path(path)) for path in paths
    )
    reading = read(files, options)
    for skipped in reading.skipped:
        click.echo(f"Left out: {render(skipped)}", err=True)
    for file in reading.files:
        if file["column"] and file["left_out"]:
            left_out = "; ".join(map(render, file["left_out"]))
            click.echo(f"{file['name']}: read column “{file['column']}”. Left out: {left_out}.", err=True)
        if file["joined_lines"] and options.lines == "auto":
            click.echo(
                f"{file['name']}: joined {file['joined_lines']:,} wrapped lines; --lines keep would not.", err=True
            )
    return reading


def _predictor(given: dict[str, Any]) -> "Predictor":
    from webapp.lm import modelfile
    from webapp.lm.predictor import Predictor

    path = Path(given["model"])
    reading = parse(ReadingOptions, {"tokens": given["tokens"], "keep_case": given["keep_case"]})
    model = modelfile.open_any(
        path, str(path), modelfile.Cutting(given["tokens"] and reading.tokens, reading.keep_case)
    )
    if given["tokens"] not in (None, mode := model.vocabulary.tokenizer.mode):
        raise click.UsageError(f"{path} was trained with tokens={mode}, so --tokens cannot change that.")
    return Predictor(model)


def _file_for(predictor: "Predictor", file: str, given: dict[str, Any]) -> tuple[str, int]:
    """Its text, and how many of its lines were joined."""
    reading = _read((file,), parse(ReadingOptions, {**given, "tokens": predictor.tokenizer.mode}, strict=False))
    return reading.text, sum(each["joined_lines"] for each in reading.files)


def _show(result: dict[str, Any], given: dict[str, Any], plainly: Callable[[Any], Iterator[str]]) -> None:
    if given["as_json"]:
        click.echo(json.dumps(result, ensure_ascii=False, allow_nan=False))
    else:
        sys.stdout.writelines(line + "\n" for line in plainly(result))


@contextmanager
def _progress(wanted: bool) -> Iterator[Monitor]:
    """A progress bar. The first Ctrl-C of a neural run stops it and keeps the model."""
    if not wanted:
        yield Monitor()
        return
    from tqdm import tqdm

    interrupted: list[bool] = []

    def interrupt(*_: object) -> None:
        interrupted.append(True)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def send(progress: dict[str, Any]) -> None:
        if progress.get("can_finish") and not interrupted:
            signal.signal(signal.SIGINT, interrupt)
        bar.set_description_str(render(progress["stage"]), refresh=False)
        if progress.get("curve"):
            last = progress["curve"][-1]
            told = f"perplexity {last['valid'] or last['train']:.1f}, {progress['tokens_per_second']:,} tokens/s"
            bar.set_postfix_str(told, refresh=False)
        bar.update((progress["fraction"] or 0) - bar.n)

    layout, interval = (
        "{desc} {percentage:3.0f}% |{bar}| {elapsed}<{remaining}{postfix}",
        0.2 if sys.stderr.isatty() else 5,
    )
    with tqdm(total=1, bar_format=layout, leave=False, mininterval=interval, delay=interval, miniters=0) as bar:
        yield Monitor(send, lambda: bool(interrupted))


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
    from webapp.worker.consumer import work

    work()


@cli.command()
@click.argument("files", nargs=-1, required=True)
@taking(ReadingOptions)
def tokenize(files: tuple[str, ...], **given: Any) -> None:
    """Print one sentence a line, with spaces between its tokens."""
    import numpy as np

    options = parse(ReadingOptions, given)
    tokenizer = Tokenizer(options.tokens, options.keep_case)
    text = tokenizer.tokenize(_read(files, options).text)
    types = np.array(["\n", *(tokenizer.normalise(token) + " " for token in text.types[1:])], object)
    sys.stdout.write("".join(types[text.ids].tolist()).replace(" \n", "\n"))


@cli.command()
@click.argument("files", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--valid", metavar="FILE", help="Held-out text, for the methods that need some.")
@taking(ReadingOptions)
@taking(lm_options.TrainingOptions)
def train(files: tuple[str, ...], output: str, valid: str | None, **given: Any) -> None:
    """Train a model on FILES."""
    from webapp.lm import modelfile, training
    from webapp.lm.corpus import Corpus
    from webapp.lm.ngram.counts import require_memory

    reading, options = (
        parse(ReadingOptions, given, strict=False),
        parse(lm_options.TrainingOptions, given, strict=False),
    )
    suffix = modelfile.suffix_of(output) or ".nextword"
    _check_not_input(output, *files, valid)
    modelfile.check_destination(Path(output), suffix, options.kind)
    tokenizer = Tokenizer(reading.tokens, reading.keep_case)
    text = _read(files, reading).text
    require_memory(tokenizer.expected_tokens(text), options.effective_order, reading.tokens == "char")
    corpus = Corpus.of(tokenizer, tokenizer.tokenize(text))
    del text
    held_out = tokenizer.tokenize(_read((valid,), reading).text) if valid else None
    with _progress(options.kind != "ngram") as monitor:
        trained = training.train(corpus, options, monitor, valid=held_out)
    modelfile.export(trained.model, suffix, Path(output), trained.about)
    from webapp import plain

    for line in plain.trained(modelfile.describe(trained.model), trained.about):
        click.echo(line, err=True)


def _check_not_input(output: str, *inputs: str | None) -> None:
    path = Path(output)
    if path.exists() and any(name and os.path.exists(name) and path.samefile(name) for name in inputs):
        raise click.UsageError(f"{output} is also an input, and would be overwritten.")


@cli.command()
@querying
@click.argument("text")
@taking(lm_options.PredictQuery)
def predict(**given: Any) -> None:
    """Rank the tokens that could follow TEXT."""
    from webapp import plain

    _show(_predictor(given).predict(parse(lm_options.PredictQuery, given, strict=False)), given, plain.predictions)


@cli.command()
@querying
@click.argument("text")
@taking(lm_options.CompleteQuery)
def complete(**given: Any) -> None:
    """Suggest words for TEXT, which may end in a half-typed one."""
    from webapp import plain
    from webapp.lm import completion

    result = completion.complete(_predictor(given), parse(lm_options.CompleteQuery, given, strict=False))
    _show(result, given, plain.suggestions)


@cli.command()
@querying
@click.argument("file", default="-")
@taking(lm_options.ScoreQuery, without=("text", "lines"))
@taking(ReadingOptions, without=("tokens", "keep_case"))
def score(file: str, **given: Any) -> None:
    """Give the perplexity of each sentence of FILE, or of standard input."""
    from dataclasses import replace

    from webapp import plain

    query, predictor = parse(lm_options.ScoreQuery, given, strict=False), _predictor(given)
    text, joined = _file_for(predictor, file, given)
    _show(predictor.score(replace(query, text=text, lines="keep"), joined), given, plain.scores)


@cli.command()
@querying
@click.argument("file")
@taking(lm_options.MeasureQuery, without=("text", "lines"))
@taking(ReadingOptions, without=("tokens", "keep_case"))
def evaluate(file: str, **given: Any) -> None:
    """Measure perplexity, accuracy and keystroke savings on FILE."""
    from webapp import plain

    context, predictor = parse(lm_options.MeasureQuery, given, strict=False).context, _predictor(given)
    text, joined = _file_for(predictor, file, given)
    with _progress(sys.stderr.isatty()) as monitor:
        result = predictor.evaluate(lm_options.MeasureQuery(text, context, "keep"), monitor, joined)
    _show(result, given, plain.figures)


@cli.command()
@querying
@click.argument("text", default="")
@taking(lm_options.GenerateQuery)
def generate(**given: Any) -> None:
    """Continue TEXT to the end of a sentence."""
    from webapp import plain
    from webapp.lm import generation

    result = generation.generate(_predictor(given), parse(lm_options.GenerateQuery, given, strict=False))
    _show(result, given, plain.generated)


@cli.command()
@querying
@click.argument("text")
@click.argument("token", required=False)
@taking(lm_options.ExplainQuery, without=("text", "token"))
def explain(**given: Any) -> None:
    """Show where the probability of TOKEN after TEXT comes from."""
    from webapp import plain

    _show(_predictor(given).explain(parse(lm_options.ExplainQuery, given, strict=False)), given, plain.explanation)


@cli.command()
@querying
@click.argument("word")
@click.option("-k", type=click.IntRange(0), default=10, show_default=True, help="How many; 0 gives all.")
def neighbours(word: str, k: int, **given: Any) -> None:
    """List the words whose vectors are nearest to WORD's."""
    from webapp import plain
    from webapp.lm.neural.vectors import Vectors

    _show({"neighbours": Vectors(_predictor(given).model).neighbours(word, k)}, given, plain.neighbours)


@cli.command()
@querying
def info(**given: Any) -> None:
    """Check a model whole, and show its sizes and what it fitted."""
    from webapp import plain
    from webapp.lm import modelfile

    model = _predictor(given).model
    modelfile.check(model, given["model"])
    _show(modelfile.describe(model), given, plain.description)


@cli.command()
@click.argument("model")
@click.option("-o", "--output", required=True, metavar="OUT", help="Ends in .arpa, .arpa.gz, .vec or .nextword.")
@taking(ReadingOptions, without=("tokens", "encoding", "column", "lines"))
@click.option("--tokens", help="For an ARPA file: word, char or space. By default as it says, or else space.")
def export(output: str, **given: Any) -> None:
    """Write a model as ARPA, as word vectors or as a Nextword model file."""
    from webapp.lm import modelfile

    if not (suffix := modelfile.suffix_of(output)):
        raise click.UsageError(f"{output} must end in one of: {', '.join(modelfile.EXPORTS)}.")
    _check_not_input(output, given["model"])
    modelfile.export(_predictor(given).model, suffix, Path(output), {})
