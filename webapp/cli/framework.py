"""What the commands share: one-line errors, and flags made from the library's options."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from nextword import Problem
from nextword.interface.options import Options, options_of

Command = Callable[..., Any]


class Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        """Turn every kind of bad input into one line."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a partial file is removed
        try:
            super().main(*args, **{**kwargs, "standalone_mode": False})
            return sys.stdout.flush()
        except BrokenPipeError:  # the reader has had enough, as `head` does
            os._exit(1)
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
            sys.exit(128 + signal.SIGINT)  # the shell's status for an interrupt
        for stream, last in ((sys.stdout, ""), (sys.stderr, f"nextword: {' '.join(cause.split())}\n")):
            with suppress(OSError):  # it may be the cause, and Python would try it again on its way out
                print(last, end="", file=stream, flush=True)
        os._exit(1)


def taking(cls: type[Options], *, without: tuple[str, ...] = ("text",)) -> Callable[[Command], Command]:
    """Give a command one flag for each field of `cls`."""

    def decorate(command: Command) -> Command:
        for name, spec in reversed(options_of(cls).items()):
            if name not in without:
                flag = "-k" if name == "k" else "--" + name.replace("_", "-")
                help_text = spec.help
                if spec.choices:
                    help_text += f" One of: {', '.join(spec.choices)}."
                if spec.default:
                    help_text += f" [default: {spec.default}]"
                kind = "TEXT" if spec.type is str else "N"
                add = click.option(flag, name, is_flag=spec.type is bool, default=None, metavar=kind, help=help_text)
                command = add(command)
        return command

    return decorate


def picked(cls: type[Options], given: dict[str, str | None]) -> dict[str, Any]:
    """The flags of `cls` that were given, as keyword arguments for the library."""
    return {name: given[name] for name in options_of(cls) if given.get(name) is not None}
