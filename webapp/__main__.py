"""The `nextword` command."""

import gc
import os
import sys

from webapp.runtime import tuning

_NEW_OBJECTS = 100_000  # between collections: with fewer, each batch of results is walked again and again


def _open_closed_streams() -> None:
    """Otherwise the next file that is opened would take a closed one's place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, stream := open(os.devnull, mode))  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)


def main() -> None:
    _open_closed_streams()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gc.disable()
    tuning.load_numpy()
    from nextword.system import memory
    from webapp.cli.commands import cli

    memory.keep_freed()
    gc.freeze()
    gc.set_threshold(_NEW_OBJECTS)
    gc.enable()
    cli(prog_name="nextword")
    os._exit(0)  # every file is closed, and freeing a large model object by object takes a tenth of a second


if __name__ == "__main__":
    main()
