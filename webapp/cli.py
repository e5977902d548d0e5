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

Command = Callable[..., Any]
_VERIFIED_UP_TO = 64_000_000  # bytes: a larger model's checksum is compared only by commands that read a whole file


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
    command = click.option("--tokens", help="For an ARPA file: word, char or space. [default: space]")(command)
    return click.argument("model")(command)


def _read(paths: tuple[str, ...], options: ReadingOptions) -> str:
    from webapp.text.reading import read

    files = (
        ("standard input", sys.stdin.buffer.read()) if path == "-" else (path, Path(path).read_bytes())
        for path in paths
    )
    reading = read(files, options)
    for skipped in reading.skipped:
        click.echo(f"Left out: {render(skipped)}", err=True)
    for file in reading.files:
        if file["column"] and file["left_out"]:
            left_out = "; ".join(map(render, file["left_out"]))
            click.echo(f"{file['name']}: read column “{file['column']}”. Left out: {left_out}.", err=True)
    return reading.text


def _predictor(given: dict[str, Any], *, verify: bool = False) -> "Predictor":
    from webapp.lm import modelfile
    from webapp.lm.predictor import Predictor

    path = Path(given["model"])
    reading = parse(ReadingOptions, {"tokens": given["tokens"] or "space", "keep_case": given["keep_case"]})
    verify = verify or path.stat().st_size <= _VERIFIED_UP_TO
    model = modelfile.open_any(path, str(path), Tokenizer(reading.tokens, reading.keep_case), verify=verify)
    if given["tokens"] not in (None, mode := model.vocabulary.tokenizer.mode):
        raise click.UsageError(f"{path} was trained with tokens={mode}, so --tokens cannot change that.")
    return Predictor(model)


def _file_for(predictor: "Predictor", file: str, given: dict[str, Any]) -> str:
    return _read((file,), parse(ReadingOptions, {**given, "tokens": predictor.tokenizer.mode}, strict=False))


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
    text = tokenizer.tokenize(_read(files, options))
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

    reading, options = (
        parse(ReadingOptions, given, strict=False),
        parse(lm_options.TrainingOptions, given, strict=False),
    )
    _check_output(output, *files, valid)
    tokenizer = Tokenizer(reading.tokens, reading.keep_case)
    corpus = Corpus.of(tokenizer, tokenizer.tokenize(_read(files, reading)))
    held_out = tokenizer.tokenize(_read((valid,), reading)) if valid else None
    with _progress(options.kind != "ngram") as monitor:
        trained = training.train(corpus, options, monitor, valid=held_out)
    modelfile.export(trained.model, modelfile.suffix_of(output) or ".nextword", Path(output), trained.about)
    from webapp import plain

    for line in plain.trained(modelfile.describe(trained.model), trained.about):
        click.echo(line, err=True)


def _check_output(output: str, *inputs: str | None) -> None:
    """Before the work, not after it."""
    path = Path(output)
    if path.is_dir() or not path.parent.is_dir():
        raise click.UsageError(f"{output} cannot be written: it is a folder, or its folder does not exist.")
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
@taking(lm_options.ScoreQuery)
@taking(ReadingOptions, without=("tokens", "keep_case"))
def score(file: str, **given: Any) -> None:
    """Give the perplexity of each sentence of FILE, or of standard input."""
    from dataclasses import replace

    from webapp import plain

    query, predictor = parse(lm_options.ScoreQuery, given, strict=False), _predictor(given, verify=True)
    _show(predictor.score(replace(query, text=_file_for(predictor, file, given)), read=True), given, plain.scores)


@cli.command()
@querying
@click.argument("file")
@taking(ReadingOptions, without=("tokens", "keep_case"))
def evaluate(file: str, **given: Any) -> None:
    """Measure perplexity, accuracy and keystroke savings on FILE."""
    from webapp import plain

    predictor = _predictor(given, verify=True)
    query = lm_options.TextQuery(_file_for(predictor, file, given))
    with _progress(sys.stderr.isatty()) as monitor:
        result = predictor.evaluate(query, monitor, read=True)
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

    model = _predictor(given, verify=True).model
    modelfile.check(model, given["model"])
    _show(modelfile.describe(model), given, plain.description)


@cli.command()
@click.argument("model")
@click.option("-o", "--output", required=True, metavar="OUT", help="Ends in .arpa, .arpa.gz, .vec or .nextword.")
@taking(ReadingOptions, without=("tokens", "encoding", "column"))
@click.option("--tokens", help="For an ARPA file: word, char or space. [default: space]")
def export(output: str, **given: Any) -> None:
    """Write a model as ARPA, as word vectors or as a Nextword model file."""
    from webapp.lm import modelfile

    if not (suffix := modelfile.suffix_of(output)):
        raise click.UsageError(f"{output} must end in one of: {', '.join(modelfile.EXPORTS)}.")
    _check_output(output, given["model"])
    modelfile.export(_predictor(given, verify=True).model, suffix, Path(output), {})
