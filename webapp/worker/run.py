"""One attempt at a job, from the worker's side: feed its process, watch it, and record how it ended."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import psutil

from nextword.api.pretrained import away
from nextword.interface.messages import Problem, excerpt, message
from nextword.results import Progress
from webapp.runtime.failures import problem_of
from webapp.services import items, jobs
from webapp.services.installation import Installation
from webapp.store import database
from webapp.worker import inputs
from webapp.worker.forking import JobProcess

T = TypeVar("T")
_TICK = 0.25  # seconds between heartbeats
_OVERRUN = 1.1  # a training run may take this many times its budget before it is told to finish
_LOADING_TORCH = 5  # seconds that it gets besides, to start
_LONGEST_WAIT = 3_600  # seconds in all, for the transformer: one that never answers must not hold a lane for ever


class Run:
    def __init__(self, home: Installation, job: items.Item, process: JobProcess) -> None:
        self.home = home
        self.job = job
        self.process = process
        self.limits = home.limits(job.workspace)
        self.progress: dict[str, Any] | None = None
        self.cause: Problem | None = None  # why the worker killed it
        self.interrupted = False
        self.paused = False
        self._is_waiting = False  # for the transformer
        self._parent: items.Item | None = None  # as it was when it was taken
        self._over = threading.Event()
        self._samples: list[str] = []  # names of blobs, oldest first
        self._stdin_lock = threading.Lock()
        self._has_sent_order = False

    def execute(self) -> None:
        threading.Thread(target=self._beat, daemon=True).start()
        self.process.await_start()
        if process := self.process.running:
            threading.Thread(target=self._enforce_caps, args=[process], daemon=True).start()
        home, job = self.home, self.job
        kept: bool | None = None  # whether the result that was stored became the item's, once that is known
        result = items.result_blob(job.id, job.attempt)
        notes = items.notes_blob(job.id, job.attempt)
        try:
            with home.scratch.folder() as folder:
                self._send_order(folder)
                outcome = self._await_outcome(folder)
                if "summary" in outcome:
                    size = self._store({result: folder / "result", notes: folder / "notes"})
            if "summary" in outcome:
                try:
                    kept = self._retrying(lambda: jobs.finish(home, job, outcome["summary"], size, self._parent))
                except Problem:  # it would pass a quota
                    kept = False
                    raise
            elif "error" in outcome or self.cause:
                raise self.cause or Problem.restore(outcome["error"])
            else:
                self._retrying(lambda: jobs.release(home, job, crashed=not self.interrupted))
        except database.AWAY:
            pass  # its heartbeats stop, and so it is taken up again
        except Exception as error:
            problem = problem_of(error)
            self._retrying(lambda: jobs.fail(home, job, problem))
        finally:
            self._end_process()
            unneeded = []  # while `kept` is None the result may have been recorded, so it is left to the tidying
            if kept is False:
                unneeded = [result, notes]
            elif kept and not job.keeps_upload and job.upload_bytes:
                unneeded = [job.upload]
            with suppress(OSError):
                home.blobs.delete([*self._samples, *unneeded])

    def _end_process(self) -> None:
        self._over.set()
        self.process.kill()
        with self._stdin_lock, suppress(OSError, ValueError):
            self.process.close()

    def _store(self, files: dict[str, Path]) -> int:
        """Store each of the files that the job wrote as the blob of its name. Returns their total size."""
        written = {name: path for name, path in files.items() if path.exists()}
        size = sum(path.stat().st_size for path in written.values())
        for name, path in written.items():
            self.home.blobs.put(name, path)
        return size

    def _send_order(self, folder: Path) -> None:
        """Put the job's inputs in its folder, and tell its process what to do with them."""
        job = self.job
        order: dict[str, Any] = {
            "task": job.task,
            "workspace": job.workspace,
            "options": job.job_options,
            "limits": self.limits.chosen(),
            "folder": str(folder),
        }
        self._parent = parent = self._retrying(lambda: inputs.gather(self.home, job, folder))
        order["parent"] = parent and {"name": excerpt(parent.name), "workspace": parent.workspace}
        order["edition"] = parent.edition if parent and job.task == "screen" else None
        self._tell(json.dumps(order), is_order=True)

    def _await_outcome(self, folder: Path) -> dict[str, Any]:
        """Follow the job's progress. Returns its last event, or an empty one if its process died."""
        shown = None
        for line in self.process.stdout:
            if not line.endswith("\n"):
                break
            event = json.loads(line)
            if "waiting" in event:
                self._is_waiting = event["waiting"]
                continue
            if "progress" not in event:
                return event
            samples = event["progress"].pop("samples", None)
            if samples and samples != shown:
                self._store_samples(folder, samples)
                shown = samples
            self.progress = {**event["progress"], "samples": self._samples[-1] if self._samples else None}
        return {}

    def _store_samples(self, folder: Path, samples: Any) -> None:
        """A network's sample predictions quote the corpus, so they go in a blob and not in the database."""
        name = items.samples_blob(self.job.id, self.job.attempt, len(self._samples))
        (folder / name).write_text(json.dumps(samples))
        self.home.blobs.put(name, folder / name)
        self._samples.append(name)

    def _tell(self, line: str, *, is_order: bool = False) -> bool:
        """Send a line to the process. The order must come first: any line before it is dropped, and returns False."""
        with self._stdin_lock, suppress(OSError, ValueError):
            if is_order or self._has_sent_order:
                self._has_sent_order = True
                self.process.stdin.write(line + "\n")
                self.process.stdin.flush()
        return self._has_sent_order

    def pause(self, paused: bool) -> None:
        if paused != self.paused and self._tell("pause" if paused else "resume"):
            self.paused = paused

    def interrupt(self) -> None:
        """The worker is stopping. The job goes back in the queue, and that is not held against it."""
        self.interrupted = True
        self.process.kill()

    def _beat(self) -> None:
        while not self._over.wait(_TICK):
            with suppress(*database.AWAY):
                finish_early = jobs.beat(self.home, self.job, self._shown_progress())
                if finish_early is None:  # cancelled, deleted or given to another worker
                    self.process.kill()
                elif finish_early:
                    self._tell("finish")

    def _shown_progress(self) -> dict[str, Any] | None:
        """The latest progress. While the job waits for the transformer, its stage says so."""
        if not self._is_waiting:
            return self.progress
        waiting = msgspec.to_builtins(Progress(message("Waiting for the pretrained model"), None))
        return {**waiting, **(self.progress or {}), "stage": waiting["stage"]}

    def _enforce_caps(self, process: psutil.Process) -> None:
        """Kill a job that passes its memory or its time. Waiting for the transformer has a separate limit."""
        limits = self.limits
        looked = time.monotonic()
        elapsed = waited = 0.0
        trains = items.takes_a_budget(self.job.options)
        allowed = limits.job_seconds + (limits.training_seconds if trains else 0)
        with suppress(psutil.Error):
            while not self._over.wait(_TICK / 5) and not self.cause:
                now = time.monotonic()
                if self._is_waiting:
                    waited += now - looked
                else:
                    elapsed += now - looked
                looked = now
                if process.memory_info().rss > limits.job_memory_mb * 10**6:
                    self.cause = Problem(
                        "out_of_memory",
                        "The job needed more than its %(limit)s MB of memory.",
                        limit=limits.job_memory_mb,
                    )
                elif waited > _LONGEST_WAIT:
                    self.cause = away()
                elif elapsed > allowed:
                    self.cause = Problem("timeout", "The job ran past its limit of %(limit)s seconds.", limit=allowed)
                elif trains and elapsed > _OVERRUN * limits.training_seconds + _LOADING_TORCH:
                    trains = not self._tell("finish")  # a run by epochs has had its time: keep what it has learned
            self.process.kill()

    def _retrying(self, query: Callable[[], T]) -> T:
        """Run a query, and retry it for as long as the database is away, unless the worker is stopping."""
        while True:
            try:
                return query()
            except database.AWAY:
                if self.interrupted:
                    raise
                time.sleep(1)
