"""Python loads this at its start, in the processes that `tests.worker.traps` has set up."""

import os
import sys
import time
from pathlib import Path

POINTS = {  # an audit event, and how its first argument ends
    "starting": ("open", "/parent"),
    "reading": ("open", "/upload"),
    "saving": ("os.rename", ".partial"),  # the file is written, and does not have its name yet
}
TRAPS = Path(os.environ["TRAPS"])


def hold(point):
    try:
        sprung = (TRAPS / point).rename(TRAPS / f"{point}.{os.getpid()}")  # only one process can
    except FileNotFoundError:
        return
    while sprung.exists():
        time.sleep(0.05)


def audit(event, arguments):
    for point, (wanted, ending) in POINTS.items():
        if event == wanted and str(arguments[0]).endswith(ending):
            hold(point)
    if event == "import" and arguments[0] == "nextword.models.neural.optimiser" and (TRAPS / "training").exists():
        sys.setprofile(after_first_samples)


def after_first_samples(frame, event, _result):
    """The point "training" has no audit event: a network has just reported its first samples."""
    if event == "return" and frame.f_code.co_name == "send" and frame.f_locals["progress"].samples:
        sys.setprofile(None)
        hold("training")


if "webapp.worker.job" in sys.orig_argv:
    sys.addaudithook(audit)
