"""The `nextword` command."""

import gc
import os
import sys


def main() -> None:
    # Both must precede numpy's import. Only a network multiplies matrices, and idle BLAS threads spin.
    if not {"score", "evaluate", "nnlm", "mix", "--kind=nnlm", "--kind=mix", "serve", "worker"} & set(sys.argv):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gc.disable()
    from webapp.cli import cli

    gc.freeze()
    gc.enable()
    cli(prog_name="nextword")
    sys.stdout.flush()
    os._exit(0)  # every file is closed, and freeing a large model object by object takes a tenth of a second


if __name__ == "__main__":
    main()
