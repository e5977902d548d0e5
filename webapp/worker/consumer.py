"""The worker: consumers for each lane, and the rounds that recover from faults."""

import logging
import signal
import subprocess
import threading
import time
from collections.abc import Callable

from webapp.runtime import lifeline
from webapp.runtime.logs import start_logging
from webapp.runtime.settings import configure
from webapp.services import builtins, items, jobs, screening, tidying, workspaces
from webapp.services.installation import Installation
from webapp.store import database
from webapp.store.queue import LANES
from webapp.worker.run import Run

_ROUND = 2  # seconds between looks for jobs that need help
log = logging.getLogger(__name__)


class Worker:
    def __init__(self, home: Installation) -> None:
        self.home, self.stopping = home, threading.Event()
        self.runs: list[Run] = []
        self._lock = threading.Lock()
        self._spare = _job_process()
        self._last_round = self._steady_since = 0.0

    def drain(self, lane: str) -> None:
        """Run the lane's jobs until none is waiting."""
        while not self.stopping.is_set():
            try:
                job = jobs.claim(self.home, lane)
            except database.AWAY:
                return
            if not job:
                return
            with self._lock:
                process = self._spare if self._spare.poll() is None else _job_process()
                self._spare = _job_process()
                self.runs.append(run := Run(self.home, job, process))
            if self.stopping.is_set():
                run.interrupt()
            try:
                run.execute()
            finally:
                self.runs.remove(run)

    def give_people_the_machine(self) -> None:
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
        for lane in LANES:
            if jobs.waiting(self.home, lane):
                self.home.queue.wake(lane, unless_pending=True)

    def tidy(self) -> None:
        tidying.tidy_machine(self.home)
        workspaces.expire(self.home)
        tidying.tidy_blobs(self.home)

    def every(self, seconds: float, chore: Callable[[], None]) -> None:
        def repeat() -> None:
            while not self.stopping.wait(seconds):
                try:
                    chore()
                except (*database.AWAY, OSError) as error:
                    log.warning("The database or the storage is away or full (%s).", type(error).__name__)
                except Exception:
                    log.exception("A chore failed.")

        threading.Thread(target=repeat, daemon=True).start()

    def stop(self) -> None:
        for run in list(self.runs):
            run.interrupt()
        deadline = time.monotonic() + 5
        while self.runs and time.monotonic() < deadline:
            time.sleep(0.02)
        self._spare.kill()
        self._spare.wait()


def _job_process() -> "subprocess.Popen[str]":
    return lifeline.spawn("webapp.worker.job", stdout=subprocess.PIPE)


def work() -> None:
    start_logging()
    home = Installation(configure())
    builtins.seed(home)
    screening.catch_up(home)
    worker = Worker(home)
    home.queue.on_wake = worker.drain
    consumers = []
    for lane, slots in LANES.items():
        delay = 0.04 if lane == "quick" else 0.15  # between looks at a queue that cannot push
        options = {"periodic": False, "initial_delay": delay, "max_delay": delay, "scheduler_interval": 60}
        consumers.append(home.queue.lanes[lane].create_consumer(workers=slots, **options))
        consumers[-1].start()
        home.queue.wake(lane)
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # after the consumers, which set their own
        signal.signal(stop, lambda *_: worker.stopping.set())
    worker.every(0.2, worker.give_people_the_machine)
    worker.every(_ROUND, worker.recover)
    worker.every(1, builtins.DemoKeeper(home).follow_transformer)
    worker.every(60 if home.settings.storage_url else 5, worker.tidy)
    while not worker.stopping.is_set():
        time.sleep(0.1)
    for consumer in consumers:
        consumer.stop()
    worker.stop()


if __name__ == "__main__":
    lifeline.stop_with_parent()
    work()
