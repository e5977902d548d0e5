"""Removing files that no item needs, such as a killed process leaves."""

import sqlalchemy as sa

from webapp.services.installation import Installation
from webapp.services.items import result_blob, upload_blob
from webapp.store.schema import items

GRACE_SECONDS = 15  # an upload is stored just before its row is


def _needed(home: Installation) -> tuple[set[str], set[str]]:
    """The blobs that items refer to, and the ids of running jobs, which may be writing more."""
    rows = home.read(sa.select(items.c.id, items.c.state, items.c.attempt, items.c.upload_bytes))
    uploads = {upload_blob(row.id) for row in rows if row.upload_bytes}
    results = {result_blob(row.id, row.attempt) for row in rows if row.state == "ready"}
    return uploads | results, {row.id for row in rows if row.state == "running"}


def tidy_blobs(home: Installation) -> None:
    ages = home.blobs.ages()  # before the rows, so that a blob is never judged by rows older than itself
    needed, running = _needed(home)
    old = (name for name, age in ages.items() if age > GRACE_SECONDS)
    home.blobs.delete([name for name in old if name not in needed and name.partition(".")[0] not in running])


def tidy_machine(home: Installation) -> None:
    """This machine's temporary files, and its copies of blobs that were deleted through another."""
    home.scratch.remove_abandoned()
    if home.settings.storage_url:
        home.blobs.trim_cache(_needed(home)[0])
