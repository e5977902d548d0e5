"""What a workspace, an address and all visitors together have used, against their limits."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from nextword.interface.messages import Problem
from webapp.services.installation import BUILTIN, PERSONAL, Installation
from webapp.services.items import UNFINISHED
from webapp.store.schema import items, workspaces

MB = 10**6
_ROW_BYTES = 10_000  # what an item counts for besides its files, so that their number is bounded too


class Usage(NamedTuple):
    stored: int
    jobs: int


def _usage(connection: sa.Connection, condition: Any) -> Usage:
    stored = sa.func.sum(items.c.upload_bytes + items.c.result_bytes + _ROW_BYTES)
    jobs = sa.func.count().filter(items.c.state.in_(UNFINISHED))
    row = connection.execute(sa.select(stored, jobs).select_from(items.join(workspaces)).where(condition)).one()
    return Usage(int(row[0] or 0), row[1])


def usage(home: Installation, workspace: str | None) -> Usage:
    with home.engine.connect() as connection:
        return _usage(connection, workspaces.c.id == workspace)


def enforce(home: Installation, connection: sa.Connection, workspace: str, *, new_job: bool) -> None:
    """Raise if what the transaction has written passes a limit."""
    limits = home.limits(workspace)
    settings = home.settings
    own = _usage(connection, workspaces.c.id == workspace)
    if own.stored > limits.stored_mb * MB:
        raise Problem(
            "quota",
            "This would pass the %(limit)s MB that a workspace can store. Delete something first.",
            limit=limits.stored_mb,
        )
    if new_job and own.jobs > limits.queued_jobs:
        raise Problem(
            "quota",
            "A workspace can have %(limit)s unfinished jobs. Wait for one, or cancel one.",
            limit=limits.queued_jobs,
        )
    if workspace in (PERSONAL, BUILTIN):
        return
    address = connection.scalar(sa.select(workspaces.c.address).where(workspaces.c.id == workspace))
    nearby = _usage(connection, workspaces.c.address == address)
    if _usage(connection, workspaces.c.id.not_in([PERSONAL, BUILTIN])).stored > settings.total_mb * MB:
        raise Problem("disk_full", "The server’s storage is full. Delete something, or try again later.")
    if nearby.stored > settings.total_mb * MB / 2:
        raise Problem("quota", "Your network address has used its share of this server’s storage.")
    if new_job and nearby.jobs > limits.queued_jobs * settings.workspaces_per_address:
        raise Problem("quota", "Your network address has too many unfinished jobs. Try again in a moment.")
