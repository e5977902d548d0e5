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
_TICK = 0.25  # seconds
_OVERRUN, _LOADING_TORCH = 1.1, 5  # a run that keeps its budget may take a tenth longer, and these seconds to start
_LONGEST_WAIT = 3_600  # seconds in all, for the transformer: one that never answers must not hold a lane for ever


class Run:
    def __init__(self, home: Installation, job: items.Item, process: JobProcess) -> None:
        self.home, self.job, self.process, self.limits = home, job, process, home.limits(job.workspace)
        self.progress: dict[str, Any] | None = None
        self.cause: Problem | None = None  # why the worker killed it
        self.interrupted = False
        self.paused = False
        self._is_waiting = False  # for the transformer
        self._parent: items.Item | None = None  # as it was when it was taken
        self._over = threading.Event()
        self._samples: list[str] = []
        self._telling, self._ordered = threading.Lock(), False

    def execute(self) -> None:
        threading.Thread(target=self._beat, daemon=True).start()
        self.process.await_start()
        if process := self.process.running:
            threading.Thread(target=self._enforce_caps, args=[process], daemon=True).start()
        home, job = self.home, self.job
        kept: bool | None = None  # whether the result that was stored became the item's, once that is known
        made = [items.result_blob(job.id, job.attempt), items.notes_blob(job.id, job.attempt)]
        try:
            with home.scratch.folder() as folder:
                outcome = self._converse(folder)
                if "summary" in outcome:
                    size = self._store(dict(zip(made, (folder / "result", folder / "notes"), strict=True)))
            if "summary" in outcome:
                try:
                    kept = self._insist(lambda: jobs.finish(home, job, outcome["summary"], size, self._parent))
                except Problem:  # it would pass a quota
                    kept = False
                    raise
            elif "error" in outcome or self.cause:
                raise self.cause or Problem.restore(outcome["error"])
            else:
                self._insist(lambda: jobs.release(home, job, crashed=not self.interrupted))
        except database.AWAY:
            pass  # its heartbeats stop, and so it is taken up again
        except Exception as error:
            problem = problem_of(error)
            self._insist(lambda: jobs.fail(home, job, problem))
        finally:
            self._over.set()
            self.process.kill()
            with self._telling, suppress(OSError, ValueError):
                self.process.close()
            spent = []  # while it is not known, a result that may have been recorded is left to the tidying
            if kept is False:
                spent = made
            elif kept and not job.keeps_upload:
                spent = [job.upload] if job.upload_bytes else []
            with suppress(OSError):
                home.blobs.delete([*self._samples, *spent])

    def _store(self, files: dict[str, Path]) -> int:
        """Those that the job wrote become blobs of these names. Returns their size."""
        written = {name: path for name, path in files.items() if path.exists()}
        size = sum(path.stat().st_size for path in written.values())
        for name, path in written.items():
            self.home.blobs.put(name, path)
        return size

    def _converse(self, folder: Path) -> dict[str, Any]:
        """The job's last event, or nothing if its process died."""
        job = self.job
        order: dict[str, Any] = {
            "task": job.task,
            "workspace": job.workspace,
            "options": job.job_options,
            "limits": self.limits.chosen(),
            "folder": str(folder),
        }
        self._parent = parent = self._insist(lambda: inputs.gather(self.home, job, folder))
        order["parent"] = parent and {"name": excerpt(parent.name), "workspace": parent.workspace}
        order["edition"] = parent.edition if parent and job.task == "screen" else None
        self._tell(json.dumps(order), first=True)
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
            if (samples := event["progress"].pop("samples", None)) and samples != shown:
                self._store_samples(folder, shown := samples)
            self.progress = {**event["progress"], "samples": self._samples[-1] if self._samples else None}
        return {}

    def _store_samples(self, folder: Path, samples: Any) -> None:
        """They quote the corpus, so they go in a blob and not in the database."""
        name = items.samples_blob(self.job.id, self.job.attempt, len(self._samples))
        (folder / name).write_text(json.dumps(samples))
        self.home.blobs.put(name, folder / name)
        self._samples.append(name)

    def _tell(self, line: str, *, first: bool = False) -> bool:
        with self._telling, suppress(OSError, ValueError):
            if first or self._ordered:
                self._ordered = True
                self.process.stdin.write(line + "\n")
                self.process.stdin.flush()
        return self._ordered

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
        """A wait takes the place of the stage, and leaves the rest as it was."""
        if not self._is_waiting:
            return self.progress
        waiting = msgspec.to_builtins(Progress(message("Waiting for the pretrained model"), None))
        return {**waiting, **(self.progress or {}), "stage": waiting["stage"]}

    def _enforce_caps(self, process: psutil.Process) -> None:
        """Time spent waiting for the transformer is not the job's own, and has a limit apart."""
        limits, looked = self.limits, time.monotonic()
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

    def _insist(self, query: Callable[[], T]) -> T:
        """Wait for a database that is away, unless the worker is stopping."""
        while True:
            try:
                return query()
            except database.AWAY:
                if self.interrupted:
                    raise
                time.sleep(1)
