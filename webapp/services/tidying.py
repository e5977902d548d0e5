"""Tidying files that no item needs: a killed process left them, or the database is an older copy that lacks them."""

import logging
import time

import sqlalchemy as sa

from webapp.services import items
from webapp.services.installation import Installation
from webapp.store import database
from webapp.store.schema import deletions

GRACE_SECONDS = 15  # an upload is stored just before its row is
ASIDE_DAYS = 30
_DAY = 86_400  # seconds
_DELETION_KEPT = _DAY  # longer than any job that was running at the deletion can go on writing
_SCRUBBED_FOR = 120  # seconds after a deletion: more than one round of tidying
log = logging.getLogger(__name__)


def _needed(stored: list[items.Item]) -> set[str]:
    return {blob for item in stored for blob in item.blobs}


def _owner(blob: str) -> str:
    return blob.partition(".")[0]


def tidy_blobs(home: Installation) -> None:
    """Destroy only what is known to be unwanted. Set the rest aside, and bring it back if its row returns."""
    # Listed before the rows are read, so that a blob is never judged by rows older than itself.
    ages = home.blobs.ages()
    aside = home.blobs.ages(aside=True)
    stored = items.select(home)
    deleted_at = dict(home.read(sa.select(deletions)))
    needed = _needed(stored)
    running = {item.id for item in stored if item.state == "running"}
    deleted = deleted_at.keys() - {item.id for item in stored}

    def is_deleted(name: str) -> bool:
        return name in deleted or _owner(name) in deleted

    old = [name for name, age in ages.items() if age > GRACE_SECONDS or is_deleted(name)]
    unneeded = {name for name in old if name not in needed and (_owner(name) not in running or name in deleted)}
    unwanted = {name for name in unneeded if is_deleted(name) or ".samples" in name}
    home.blobs.delete(list(unwanted))
    if unknown := unneeded - unwanted:
        for name in unknown:
            home.blobs.set_aside(name)
        log.warning(
            "The database does not know %d stored files, so they are set aside for %d days. If it is an older copy, "
            "put the newer one back, and they return.",
            len(unknown),
            ASIDE_DAYS,
        )

    for name in (aside.keys() & needed) - ages.keys():
        home.blobs.bring_back(name)
    lapsed = [name for name, age in aside.items() if age > ASIDE_DAYS * _DAY or is_deleted(name)]
    home.blobs.delete([name for name in lapsed if name not in needed], aside=True)
    _tidy_deletions(home, list(deleted_at.values()))


def _tidy_deletions(home: Installation, times: list[float]) -> None:
    now = time.time()
    if any(now - at < _SCRUBBED_FOR for at in times):
        database.scrub(home.engine)
    if any(now - at > _DELETION_KEPT for at in times):
        home.write(deletions.delete().where(deletions.c.at < now - _DELETION_KEPT))


def tidy_machine(home: Installation) -> None:
    """Remove this machine's abandoned temporary files, and its copies of blobs that another machine deleted."""
    home.scratch.remove_abandoned()
    if home.settings.storage_url:
        home.blobs.trim_cache(_needed(items.select(home)))
