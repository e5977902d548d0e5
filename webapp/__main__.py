"""The `nextword` command."""

import gc
import os
import sys

from webapp.runtime import tuning


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gc.disable()
    tuning.load_numpy()
    from webapp.cli.commands import cli

    gc.freeze()
    gc.enable()
    cli(prog_name="nextword")
    sys.stdout.flush()
    os._exit(0)  # every file is closed, and freeing a large model object by object takes a tenth of a second


if __name__ == "__main__":
    main()
