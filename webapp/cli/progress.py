"""A progress bar on standard error."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from nextword.api.options import Monitor
from nextword.interface.messages import render
from nextword.results import Progress

_LAYOUT = "{desc} {percentage:3.0f}% |{bar}| {elapsed}<{remaining}{postfix}"


@contextmanager
def progress_bar() -> Iterator[Monitor]:
    """The first Ctrl-C of a neural run stops it and keeps the model."""
    interrupted: list[bool] = []

    def interrupt(*_: object) -> None:
        interrupted.append(True)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def send(progress: Progress) -> None:
        if progress.can_finish and not interrupted:
            signal.signal(signal.SIGINT, interrupt)
        bar.set_description_str(render(progress.stage), refresh=False)
        if progress.curve:
            last = progress.curve[-1]
            told = f"perplexity {last.valid or last.train:.1f}, {progress.tokens_per_second:,} tokens/s"
            bar.set_postfix_str(told, refresh=False)
        bar.update((progress.fraction or 0) - bar.n)

    interval = 0.2 if sys.stderr.isatty() else 5
    with tqdm(total=1, bar_format=_LAYOUT, leave=False, mininterval=interval, delay=interval, miniters=0) as bar:
        yield Monitor(send, lambda: bool(interrupted))
