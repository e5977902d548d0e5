"""One running Nextword: its settings and its stores."""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import sqlalchemy as sa

from nextword.interface.messages import Problem
from webapp.runtime.settings import PERSONAL_LIMITS, Configuration, Limits
from webapp.store import database, schema
from webapp.store.blobs import FolderBlobs, S3Blobs
from webapp.store.reserve import reserve_released
from webapp.store.scratch import Scratch

PERSONAL, BUILTIN = "personal", "builtin"  # the two workspaces that are not a visitor's


class Installation:
    """The settings, the database, the blobs and the scratch space. The services take it as `home`."""

    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self.settings = settings = configuration.settings
        folder = settings.folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.engine = database.connect(settings)
        self.scratch = Scratch(folder / "scratch")
        try:
            with reserve_released(folder), database.migrated(self.engine) as connection:
                row = connection.execute(_IDENTITY).first() or _initialise(connection)
                identity, self.secret = map(str, row)
        except sa.exc.DatabaseError as error:
            cause = str(error.orig).partition("\n")[0]
            raise Problem("unavailable", "The database cannot be opened: %(cause)s", cause=cause) from None
        # Blobs lie under the database's own id, so that another database never takes them for its own.
        if settings.storage_url:
            url = f"{settings.storage_url.rstrip('/')}/{identity}"
            cache = folder / "cache" / identity
            self.blobs: FolderBlobs = S3Blobs(cache, url, self.scratch, settings.cache_mb * 10**6)
        else:
            self.blobs = FolderBlobs(folder / "blobs" / identity, folder / "aside" / identity)

    def limits(self, workspace: str | None) -> Limits:
        if workspace == BUILTIN:
            return PERSONAL_LIMITS
        if workspace == PERSONAL:
            return self.configuration.personal
        return self.configuration.visitor

    def read(self, query: sa.Executable, **parameters: Any) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(query, parameters))

    def write(self, statement: sa.Executable) -> int:
        """Returns the number of rows changed."""
        with self.engine.begin() as connection:
            return connection.execute(statement).rowcount

    @contextmanager
    def exclusively(self) -> Iterator[sa.Connection]:
        """A transaction that waits for any other such one, so that what it checks still holds when it writes."""
        with self.engine.begin() as connection:
            # The write changes nothing. It takes the lock on one row, which every such transaction needs.
            connection.execute(schema.workspaces.update().where(schema.workspaces.c.id == BUILTIN).values(seen=0))
            yield connection

    def even_if_full(self) -> AbstractContextManager[None]:
        """For writes that must go through on a full disk: deleting, cancelling and revoking."""
        return reserve_released(self.settings.folder)

    def check_health(self) -> None:
        self.read(_IDENTITY)


_IDENTITY = sa.select(schema.installation.c.id, schema.installation.c.secret)


def _initialise(connection: sa.Connection) -> tuple[str, str]:
    """Write a new database's first rows. Returns its id and its secret."""
    identity = secrets.token_hex(6)
    secret = secrets.token_hex(32)
    connection.execute(schema.installation.insert().values(id=identity, secret=secret))
    for name in (PERSONAL, BUILTIN):
        connection.execute(schema.workspaces.insert().values(id=name, address=name, seen=0, served=0))
    return identity, secret
