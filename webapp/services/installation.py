"""One running Nextword: its settings and its stores."""

import secrets
from typing import Any

import sqlalchemy as sa

from webapp.messages import Problem
from webapp.settings import PERSONAL_LIMITS, Configuration, Limits
from webapp.store import database, schema
from webapp.store.blobs import FolderBlobs, S3Blobs
from webapp.store.queue import Queue
from webapp.store.scratch import Scratch

PERSONAL, BUILTIN = "personal", "builtin"  # the two workspaces that are not a visitor's


class Installation:
    def __init__(self, configuration: Configuration) -> None:
        self.configuration, self.settings = configuration, configuration.settings
        settings, folder = self.settings, self.settings.folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.engine, self.scratch = database.connect(settings), Scratch(folder / "scratch")
        try:
            with database.migrated(self.engine) as connection:
                identity, self.secret = map(
                    str, connection.execute(schema.installation.select()).first() or _found(connection)
                )
                self.queue = Queue(settings, self.engine.url, identity)
        except sa.exc.DatabaseError as error:
            cause = str(error.orig).partition("\n")[0]
            raise Problem("unavailable", "The database cannot be opened: %(cause)s", cause=cause) from error
        # Under the database's own id, so that starting with another database can never tidy these away as orphans.
        self.blobs = FolderBlobs(folder / ("cache" if settings.storage_url else "blobs") / identity)
        if settings.storage_url:
            url = f"{settings.storage_url.rstrip('/')}/{identity}"
            self.blobs = S3Blobs(self.blobs.root, url, self.scratch, settings.cache_mb * 10**6)

    def limits(self, workspace: str | None) -> Limits:
        return {BUILTIN: PERSONAL_LIMITS, PERSONAL: self.configuration.personal}.get(
            workspace or "", self.configuration.visitor
        )

    def read(self, query: sa.Executable, **parameters: Any) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(query, parameters))

    def write(self, statement: sa.Executable) -> int:
        """Returns the number of rows changed."""
        with self.engine.begin() as connection:
            return connection.execute(statement).rowcount

    def check_health(self) -> None:
        self.read(_PING)


_PING = sa.select(schema.installation.c.id)


def _found(connection: sa.Connection) -> tuple[str, str]:
    identity, secret = secrets.token_hex(6), secrets.token_hex(32)
    connection.execute(schema.installation.insert().values(id=identity, secret=secret))
    for name in (PERSONAL, BUILTIN):
        connection.execute(schema.workspaces.insert().values(id=name, address=name, seen=0, served=0))
    return identity, secret
