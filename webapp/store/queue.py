"""The queue. A message only wakes a worker: the database says which job is next, so none can be lost or doubled."""

import logging
from collections.abc import Callable

import huey
import sqlalchemy as sa

from webapp.runtime.settings import Settings

LANES = {"quick": 2, "report": 2, "neural": 1, "builtin": 1}
"""Jobs at a time in each lane of one worker. No job waits for one in another lane."""


class Queue:
    def __init__(self, settings: Settings, database: sa.URL, installation: str) -> None:
        self.on_wake: Callable[[str], None] = lambda _lane: None
        self.lanes = {lane: _huey(f"nextword{installation}{lane}", settings, database) for lane in LANES}

        def wake(lane: str) -> None:
            self.on_wake(lane)

        self._wakers = {lane: queue.task()(wake) for lane, queue in self.lanes.items()}

    def wake(self, lane: str, *, unless_pending: bool = False) -> None:
        """A failure loses nothing: workers also look for waiting jobs every few seconds."""
        try:
            if not (unless_pending and self.lanes[lane].pending_count()):
                self._wakers[lane](lane)
        except Exception as error:
            logging.getLogger(__name__).warning("The queue is away (%s).", type(error).__name__)


def _huey(name: str, settings: Settings, database: sa.URL) -> huey.Huey:
    if settings.redis_url:
        return huey.RedisHuey(name, results=False, url=settings.redis_url)
    if database.get_backend_name() == "postgresql":
        from psycopg.conninfo import make_conninfo

        # As SQLAlchemy read them: libpq would read the same URL by other rules.
        dsn = make_conninfo(**database.translate_connect_args(username="user", database="dbname"), **database.query)  # type: ignore[arg-type]
        return huey.PostgresHuey(name, results=False, dsn=dsn, connect_timeout=3)
    return huey.SqliteHuey(name, results=False, filename=f"{database.database}.queue", fsync=False)
