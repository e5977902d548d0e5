"""A job's life, as workers see it. Every write after the claim is fenced by the attempt's number."""

import time
from collections import Counter
from collections.abc import Container, Mapping
from contextlib import suppress

import sqlalchemy as sa

from nextword.api.options import BASES
from nextword.interface.messages import Problem
from webapp.services import deletion, learned, quotas
from webapp.services.installation import BUILTIN, Installation
from webapp.services.items import UNFINISHED, WHICH_SENDER, Item, select
from webapp.store.schema import items, workspaces

STALE_SECONDS = 7  # without a heartbeat, after which a job's worker is taken to be dead
_parents = items.alias("parents")
_AWAITS_PARENT = sa.exists().where(_parents.c.id == items.c.parent, _parents.c.state != "ready")
_QUEUED_LANES = sa.select(items.c.lane).where(items.c.state == "queued").distinct()


def lanes_with_work(home: Installation) -> list[str]:
    """The lanes that have a queued job. The query is cheap enough to run many times a second."""
    return [lane for (lane,) in home.read(_QUEUED_LANES)]


def waiting(home: Installation, lane: str) -> list[str]:
    """The jobs that could start, in the order that they will: addresses take turns, and workspaces within each."""
    others = workspaces.alias()
    address_served = sa.select(sa.func.max(others.c.served)).where(others.c.address == workspaces.c.address)
    rows = home.read(
        sa.select(items.c.id, items.c.state, items.c.workspace, workspaces.c.address, workspaces.c.served)
        .add_columns(items.c.options, address_served.scalar_subquery().label("address_served"))
        .select_from(items.join(workspaces).outerjoin(_parents, _parents.c.id == items.c.parent))
        .where(
            items.c.lane == lane, items.c.state.in_(UNFINISHED), sa.func.coalesce(_parents.c.state, "ready") == "ready"
        )
        .order_by(items.c.created)
    )
    rows = _round_robin(rows, "workspace", "served")
    rows = _round_robin(rows, "address", "address_served")
    # A base that has lost a text is trained again before the models that stand on it.
    unmade = sa.select(items.c.id).where(items.c.state.in_(UNFINISHED), items.c.result_attempt.is_(None))
    bases = {row.options.get("base") for row in rows} - {None, *BASES}
    awaited = {identity for (identity,) in home.read(unmade.where(items.c.id.in_(bases)))} if bases else set()
    return [row.id for row in rows if row.state == "queued" and row.options.get("base") not in awaited]


def _round_robin(rows: list[sa.Row], group_column: str, served_column: str) -> list[sa.Row]:
    """Order jobs in rounds: each group's first job, then each group's second. Running jobs count first.

    Within a round, the group that was served longest ago leads.
    """
    rounds = Counter[str]()
    ranked: list[tuple[int, float, int, sa.Row]] = []
    for position, row in enumerate(sorted(rows, key=lambda row: row.state != "running")):
        group = getattr(row, group_column)
        rounds[group] += 1
        ranked.append((rounds[group], getattr(row, served_column), position, row))
    return [row for *_, row in sorted(ranked)]


def place(home: Installation, item: Item) -> int | None:
    """The item's place in the queue, from 1. None if it is not queued, or waits for another item."""
    order = waiting(home, item.lane) if item.state == "queued" else []
    return order.index(item.id) + 1 if item.id in order else None


def claim(home: Installation, lane: str) -> Item | None:
    """Take the lane's next job, and raise its attempt number. Of two workers, only one gets the row."""
    for identity in waiting(home, lane):
        claimed = items.update().where(items.c.id == identity, items.c.state == "queued", ~_AWAITS_PARENT)
        claimed = claimed.values(state="running", attempt=items.c.attempt + 1, heartbeat=time.time())
        with home.exclusively() as connection:
            if row := connection.execute(claimed.returning(items)).first():
                connection.execute(
                    workspaces.update().where(workspaces.c.id == row.workspace).values(served=time.time())
                )
                return Item(**row._asdict())
    return None


def _held(job: Item) -> sa.Update:
    """An update of the job's row that does nothing once this attempt has been cancelled or replaced."""
    return items.update().where(items.c.id == job.id, items.c.attempt == job.attempt, items.c.state == "running")


def beat(home: Installation, job: Item, progress: Mapping[str, object] | None) -> bool | None:
    """Record a heartbeat. Returns whether to finish early, or None if the job is no longer this worker's."""
    with home.engine.begin() as connection:
        return connection.scalar(
            _held(job).values(heartbeat=time.time(), progress=progress).returning(items.c.finish_early)
        )


def finish(home: Installation, job: Item, summary: Mapping[str, object], size: int, parent: Item | None = None) -> bool:
    """Record a job's result. Returns whether it became the item's. Safe to repeat if the database's answer was lost.

    `parent` is as it was when the job took it.
    """
    if job.kind == "report" and parent:
        summary = {**(summary or {}), "made_from": version_of(home, parent)}
    done = _held(job).values(state="ready", summary=summary, result_bytes=size, result_attempt=job.attempt)
    done = done.values(options=job.job_options, next_options=None, next_upload=None, progress=None)
    outdated = []
    if job.kind != "corpus":
        done = done.values(upload_bytes=job.upload_bytes if job.keeps_upload else 0)
        if parent:
            done = done.values(edition=parent.edition, revision=parent.revision)
    elif job.next_upload:
        edition = job.next_upload["edition"]
        done = done.values(upload_bytes=job.next_upload["bytes"], edition=edition, upload_edition=edition)
    else:
        outdated = outdated_by_reading(home, job)
    with home.exclusively() as connection:
        if connection.execute(done).rowcount:
            quotas.enforce(home, connection, job.workspace, new_job=False)
    if not select(home, items.c.id == job.id, items.c.result_attempt == job.attempt):
        return False
    if job.has_result:
        with suppress(OSError):  # the new result stands, whatever becomes of the old
            replaced = [job.result, job.notes]
            if job.next_upload:
                replaced.append(job.upload)
            home.blobs.delete(replaced)
            deletion.delete(home, outdated)
    return True


def version_of(home: Installation, item: Item) -> list[int | None]:
    """A value that changes when a corpus or a model is made again, or learns a text."""
    return [item.result_attempt, learned.revision_for(home, item) if item.kind == "model" else item.revision]


def outdated_by_reading(home: Installation, corpus: Item) -> list[Item]:
    """The reports that describe the corpus's present reading. One that is still queued will describe the next."""
    return select(home, items.c.parent == corpus.id, items.c.kind == "report", items.c.state != "queued")


def ended_as(state: str) -> dict[str, object]:
    """The columns of a job that gave no result. An item that has an earlier one is ready again, with that."""
    kept = sa.case((items.c.result_attempt.is_(None), state), else_="ready")
    return {"state": kept, "next_options": None, "next_upload": None, "progress": None}


def drop_next_upload(home: Installation, job: Item) -> None:
    """Delete the new upload of a job that has ended without a result."""
    if job.next_upload and job.job_upload:
        with suppress(OSError):
            home.blobs.delete([job.job_upload])


def end(home: Installation, job: Item, change: sa.Update) -> bool:
    """End a job without a result, by the update `change`. Returns whether that changed its row.

    Models that were queued only for a corpus's new text stay as they are, and so do their screened copies.
    """
    waiting = sa.select(items.c.id).where(
        items.c.parent == job.id, items.c.kind == "model", items.c.state == "queued", items.c.next_upload.is_not(None)
    )
    with home.exclusively() as connection:
        if not connection.execute(change).rowcount:
            return False
        models = connection.scalars(waiting).all() if job.kind == "corpus" else []
        if models:
            copies = items.c.parent.in_(models) & (items.c.task == "screen") & items.c.next_upload.is_not(None)
            spared = items.update().where(items.c.id.in_(models) | copies, items.c.state == "queued")
            connection.execute(spared.values(**ended_as("cancelled")))
    return True


def fail(home: Installation, job: Item, problem: Problem) -> None:
    columns = ended_as("failed")
    is_question = problem.code == WHICH_SENDER and job.kind == "corpus"
    if is_question:  # the files are read again with the answer
        del columns["next_upload"]
    if end(home, job, _held(job).values(error=problem.stored(), **columns)) and not is_question:
        drop_next_upload(home, job)
    fail_orphans(home)


def fail_orphans(home: Installation) -> None:
    """Fail the jobs that wait for a corpus or model that will never be ready."""
    waits = items.join(_parents, _parents.c.id == items.c.parent)
    hopeless = items.c.state == "queued", _parents.c.state.in_(["failed", "cancelled"])
    is_guests = (items.c.workspace != _parents.c.workspace) & (_parents.c.workspace != BUILTIN)
    orphans = sa.select(items.c.id, _parents.c.error, is_guests).select_from(waits).where(*hopeless)
    for identity, error, for_guest in home.read(orphans):
        if for_guest:  # the cause may name the owner's files
            error = Problem("not_ready", "The shared model could not be prepared. Its owner’s page says why.").stored()
        error = error or Problem("not_ready", "What this was to be made from was cancelled.").stored()
        home.write(
            items.update().where(items.c.id == identity, items.c.state == "queued").values(state="failed", error=error)
        )


def release(home: Installation, job: Item, *, crashed: bool) -> None:
    """Put a job back. One that dies twice may be what kills its worker, so it fails."""
    if crashed and job.crashes:
        fail(home, job, Problem("crashed", "The job was killed twice, perhaps for lack of memory. Try a smaller one."))
    else:
        home.write(_held(job).values(state="queued", crashes=job.crashes + crashed, progress=None, finish_early=False))


def check_in(home: Installation) -> None:
    """Returns once the database takes writes, as a heartbeat needs it to."""
    with home.exclusively():
        pass


def release_stale(home: Installation, alive: Container[str] = ()) -> None:
    """Put back the jobs whose heartbeats have stopped, except `alive`, which the caller knows it is running."""
    for job in select(home, items.c.state == "running", items.c.heartbeat < time.time() - STALE_SECONDS):
        if job.id not in alive:
            release(home, job, crashed=True)
