"""Asking for work, and calling it off."""

import secrets
import time
from collections.abc import Iterable, Mapping
from typing import Any, cast

import sqlalchemy as sa

from nextword.interface.messages import Problem
from webapp.services import jobs, quotas, uploads
from webapp.services.installation import BUILTIN, Installation
from webapp.services.items import UNFINISHED, Item, missing, takes_a_budget, upload_blob
from webapp.services.workspaces import Caller
from webapp.store.schema import items, workspaces

_MAKES = {"read": "corpus", "train": "model", "import": "model", "screen": "screened"}  # other tasks make a report
_QUEUED = {"state": "queued", "crashes": 0, "finish_early": False}
_NO_RESULT = {"summary": None, "result_attempt": None, "result_bytes": 0}


def submit(
    home: Installation,
    caller: Caller,
    task: str,
    name: str,
    options: Mapping[str, object],
    *,
    parent: Item | None = None,
    files: Iterable[uploads.Upload] | None = None,
    identity: str | None = None,
    edition: int = 0,
    never: list[str] | None = None,
) -> Item:
    """Store the files and queue a new item. Both are on disk once this returns. The job waits for its `parent`."""
    if parent and not parent.unfinished:
        parent.require_ready()
    kind = _MAKES.get(task, "report")
    identity = identity or secrets.token_hex(8)
    size = 0 if files is None else store_upload(home, upload_blob(identity), files)
    insert = items.insert().values(
        id=identity,
        kind=kind,
        workspace=caller.workspace,
        parent=parent and parent.id,
        name=name[:200],
        created=time.time(),
        task=task,
        options=options,
        lane=_lane(caller, kind, options),
        attempt=0,
        edition=edition,
        never=never,
        upload_bytes=size,
        downloadable=False,
        result_bytes=0,
        **_QUEUED,
    )
    try:
        return cast(Item, _enqueue(home, caller, insert))
    except (Problem, sa.exc.IntegrityError) as error:
        home.blobs.delete([upload_blob(identity)] if size else [])
        if isinstance(error, Problem):
            raise error from None
        raise missing(parent.kind if parent else kind) from None  # the parent or the workspace was just deleted


def _lane(caller: Caller, kind: str, options: Mapping[str, object]) -> str:
    """The queue that a new job waits in. Each lane has its own places in a worker."""
    if caller.workspace == BUILTIN:
        return "builtin"
    if kind == "report":
        return "report"
    return "neural" if takes_a_budget(options) else "quick"


def store_upload(home: Installation, blob: str, files: Iterable[uploads.Upload]) -> int:
    """Pack the files into one blob. Returns its size."""
    with home.scratch.folder() as folder:
        uploads.pack(folder / "upload", files)
        size = (folder / "upload").stat().st_size
        home.blobs.put(blob, folder / "upload")
    return size


def resubmit(
    home: Installation,
    caller: Caller,
    item: Item,
    options: Mapping[str, object],
    *conditions: Any,
    keep: bool = True,
    **columns: object,
) -> Item | None:
    """Make the item again, if its row meets `conditions`. A worker that still has it is fenced off.

    Its result stays in use until there is a new one, unless `keep` is false.
    """
    again = items.update().where(items.c.id == item.id, *conditions)
    again = again.values(next_options=options, **restarted())
    again = again.values({"next_upload": None, **columns})
    if not (keep and item.has_result):
        again = again.values(options=options)
    if not keep:
        again = again.values(**_NO_RESULT)
    fresh = _enqueue(home, caller, again)
    if fresh and item.has_result and not keep:
        home.blobs.delete([item.result, item.notes])
    return fresh


def restarted() -> dict[str, object]:
    """The columns of an item whose job starts again, whoever has it."""
    return {"attempt": items.c.attempt + 1, "progress": None, "error": None, **_QUEUED}


def started_over(options: Mapping[str, object]) -> dict[str, object]:
    """The columns of an item whose job starts again, and whose result must not be used any more."""
    return {**restarted(), **_NO_RESULT, "options": options, "next_options": None, "next_upload": None}


def start_over(home: Installation, item: Item, options: Mapping[str, object]) -> None:
    """Destroy a result that must not be used any more, and queue the item. No quota can refuse that."""
    again = items.update().where(items.c.id == item.id, items.c.result_attempt == item.result_attempt)
    with home.even_if_full():
        home.write(again.values(started_over(options)))
    home.blobs.delete([item.result, item.notes])


def _enqueue(home: Installation, caller: Caller, statement: sa.Insert | sa.Update) -> Item | None:
    """Run the statement, unless it would pass a quota. Returns the item, or None if no row matched."""
    with home.exclusively() as connection:
        if caller.address:
            connection.execute(
                workspaces.update().where(workspaces.c.id == caller.workspace).values(address=caller.address)
            )
        row = connection.execute(statement.returning(items)).first()
        if not row:
            return None
        # A model has one screened copy at most, and its guests cannot wait for the owner's other jobs to end.
        quotas.enforce(home, connection, caller.workspace, new_job=row.task != "screen")
    return Item(**row._asdict())


def cancel(home: Installation, item: Item) -> None:
    unfinished = items.update().where(items.c.id == item.id, items.c.state.in_(UNFINISHED))
    cause = Problem("cancelled", "This was cancelled.").stored() if item.has_result else None
    with home.even_if_full():
        if jobs.end(home, item, unfinished.values(error=cause, **jobs.ended_as("cancelled"))):
            jobs.drop_next_upload(home, item)
        jobs.fail_orphans(home)


def finish_early(home: Installation, item: Item) -> None:
    """Stop a neural run and keep its best checkpoint."""
    if item.unfinished and not (item.progress or {}).get("can_finish") and not item.finish_early:
        raise Problem(
            "not_ready", "There is no model to keep yet: only a network that has begun to train can stop early."
        )
    home.write(items.update().where(items.c.id == item.id, items.c.state == "running").values(finish_early=True))
