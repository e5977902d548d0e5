"""Asking for work, and calling it off."""

import secrets
import time
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from webapp.messages import Problem
from webapp.services import jobs, quotas, uploads
from webapp.services.installation import BUILTIN, Installation
from webapp.services.items import UNFINISHED, Item, missing, upload_blob
from webapp.services.workspaces import Caller
from webapp.store.schema import items, workspaces

KINDS = {"read": "corpus", "train": "model", "import": "model"}  # any other task makes a report
_FRESH = {"state": "queued", "crashes": 0, "finish_early": False, "result_bytes": 0}


def submit(
    home: Installation,
    caller: Caller,
    task: str,
    name: str,
    options: dict[str, Any],
    *,
    parent: Item | None = None,
    files: Iterable[uploads.Upload] | None = None,
    identity: str | None = None,
) -> Item:
    """Once this returns, the job and its files are on disk. A job waits for its `parent`."""
    if parent and not parent.unfinished:
        parent.require_ready()
    kind, identity, size = KINDS.get(task, "report"), identity or secrets.token_hex(8), 0
    lane = "report" if kind == "report" else "quick" if options.get("kind", "ngram") == "ngram" else "neural"
    if files is not None:
        with home.scratch.folder() as folder:
            uploads.pack(folder / "upload", files)
            size = (folder / "upload").stat().st_size
            home.blobs.put(upload_blob(identity), folder / "upload")
    insert = items.insert().values(
        id=identity,
        kind=kind,
        workspace=caller.workspace,
        parent=parent and parent.id,
        name=name[:200],
        created=time.time(),
        task=task,
        options=options,
        lane="builtin" if caller.workspace == BUILTIN else lane,
        attempt=0,
        upload_bytes=size,
        downloadable=False,
        **_FRESH,
    )
    try:
        return _enqueue(home, caller, insert)
    except (Problem, sa.exc.IntegrityError) as error:
        home.blobs.delete([upload_blob(identity)] * bool(size))
        raise error if isinstance(error, Problem) else missing(parent.kind if parent else kind) from None


def resubmit(home: Installation, caller: Caller, item: Item, options: dict[str, Any]) -> Item:
    """Make the item again from what it was made from. A worker that still has it is fenced off."""
    cleared = dict.fromkeys(("progress", "error", "summary"))
    changed = items.update().where(items.c.id == item.id)
    fresh = _enqueue(home, caller, changed.values(options=options, attempt=items.c.attempt + 1, **cleared, **_FRESH))
    home.blobs.delete([item.result])
    return fresh


def _enqueue(home: Installation, caller: Caller, statement: sa.Insert | sa.Update) -> Item:
    with home.engine.begin() as connection:
        quotas.take_turn(connection)
        connection.execute(
            workspaces.update().where(workspaces.c.id == caller.workspace).values(address=caller.address)
        )
        if not (row := connection.execute(statement.returning(items)).first()):
            raise missing("corpus")
        quotas.enforce(home, connection, caller.workspace, new_job=True)
    home.queue.wake(row.lane)
    return Item(**row._asdict())


def cancel(home: Installation, item: Item) -> None:
    home.write(
        items.update()
        .where(items.c.id == item.id, items.c.state.in_(UNFINISHED))
        .values(state="cancelled", progress=None)
    )
    jobs.fail_orphans(home)


def finish_early(home: Installation, item: Item) -> None:
    """Stop a neural run and keep its best checkpoint."""
    if item.unfinished and not (item.progress or {}).get("can_finish") and not item.finish_early:
        raise Problem(
            "not_ready", "There is no model to keep yet: only a network that has begun to train can stop early."
        )
    home.write(items.update().where(items.c.id == item.id, items.c.state == "running").values(finish_early=True))
