"""The worker: it takes jobs from the database, which is the only queue, and recovers from faults."""

import logging
import signal
import threading
import time
from collections.abc import Callable

from nextword.api.options import WITH_WORD_LIST
from webapp.runtime import lifeline
from webapp.runtime.logs import start_logging
from webapp.runtime.settings import configure
from webapp.services import builtins, items, jobs, screening, tidying, workspaces
from webapp.services.installation import Installation
from webapp.store import database
from webapp.store.blobs import StorageError
from webapp.worker.forking import PLAIN, WITH_WORD_LISTS, ForkServer
from webapp.worker.run import Run

LANES = {"quick": 2, "report": 2, "neural": 1, "builtin": 1}
"""Jobs at a time in each lane of one worker. No job waits for one in another lane."""

_POLL = {"sqlite": 0.03, "postgresql": 0.1}  # seconds between polls for a job
_IDLE_AFTER = 5  # seconds without a job, after which the worker polls less often
_IDLE_POLL = 0.15  # seconds between polls from then on
_ROUND = 2  # seconds between rounds of `recover`
_TO_STOP = 5  # seconds that interrupted jobs get to go back in the queue
log = logging.getLogger(__name__)


class Worker:
    def __init__(self, home: Installation) -> None:
        self.home = home
        self.stopping = threading.Event()
        self.runs: list[Run] = []
        self._failing: set[Callable[[], None]] = set()
        self._forks = ForkServer()
        self._last_round = self._steady_since = 0.0

    def start_waiting(self) -> None:
        """Start as many queued jobs as their lanes have room for."""
        for lane in jobs.lanes_with_work(self.home):
            while self._has_room(lane) and not self.stopping.is_set():
                job = jobs.claim(self.home, lane)
                if not job:
                    break
                has_word_list = job.task == "screen" or job.job_options.get("base") in WITH_WORD_LIST
                process = self._forks.fork(WITH_WORD_LISTS if has_word_list else PLAIN)
                run = Run(self.home, job, process)
                self.runs.append(run)
                threading.Thread(target=self._execute, args=[run], daemon=True).start()

    def _has_room(self, lane: str) -> bool:
        return sum(run.job.lane == lane for run in list(self.runs)) < LANES[lane]

    def _execute(self, run: Run) -> None:
        try:
            run.execute()
        finally:
            self.runs.remove(run)

    def pause_builtin_training(self) -> None:
        """Keep built-in networks paused for as long as any person's job runs."""
        runs = list(self.runs)
        for run in runs:
            if run.job.builtin and items.takes_a_budget(run.job.options):
                run.pause(any(not other.job.builtin for other in runs))

    def recover(self) -> None:
        # After an outage or a sleep every heartbeat is old, so living workers get a moment to send theirs.
        now = time.time()
        if now - self._last_round > 2 * _ROUND:
            self._steady_since = now
        if now - self._steady_since > _ROUND:
            jobs.release_stale(self.home, {run.job.id for run in list(self.runs)})
        jobs.check_in(self.home)
        self._last_round = now
        jobs.fail_orphans(self.home)

    def tidy(self) -> None:
        tidying.tidy_machine(self.home)
        workspaces.expire(self.home)
        tidying.tidy_blobs(self.home)

    def attempt(self, chore: Callable[[], None]) -> bool:
        """Run a chore, and return whether it succeeded. An outage is logged only when it starts."""
        try:
            chore()
        except (*database.AWAY, OSError) as error:
            if not self._failing:
                cause = error if isinstance(error, StorageError) else type(error).__name__
                log.warning("The database or the storage is away or full (%s).", cause)
            self._failing.add(chore)
            return False
        except Exception:
            log.exception("A chore failed.")
            return False
        self._failing.discard(chore)
        return True

    def every(self, seconds: float, chore: Callable[[], None]) -> None:
        def repeat() -> None:
            while not self.stopping.wait(seconds):
                self.attempt(chore)

        threading.Thread(target=repeat, daemon=True).start()

    def stop(self) -> None:
        for run in list(self.runs):
            run.interrupt()
        deadline = time.monotonic() + _TO_STOP
        while self.runs and time.monotonic() < deadline:
            time.sleep(0.02)
        self._forks.stop()


def work() -> None:
    start_logging()
    home = Installation(configure())
    home.blobs.check()
    builtins.seed(home)
    screening.catch_up(home)
    worker = Worker(home)
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: worker.stopping.set())
    worker.every(0.2, worker.pause_builtin_training)
    worker.every(_ROUND, worker.recover)
    worker.every(1, builtins.DemoKeeper(home).follow_transformer)
    worker.every(60 if home.settings.storage_url else 5, worker.tidy)
    last_busy = time.monotonic()
    while not worker.stopping.is_set():
        has_polled = worker.attempt(worker.start_waiting)
        if worker.runs:
            last_busy = time.monotonic()
        is_idle = time.monotonic() - last_busy > _IDLE_AFTER
        pause = _IDLE_POLL if is_idle else _POLL[home.engine.name]
        time.sleep(pause if has_polled else 1)
    worker.stop()


if __name__ == "__main__":
    lifeline.stop_with_parent()
    work()
