"""Connecting to SQLite or PostgreSQL, and bringing the schema up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from nextword.interface.messages import Problem, excerpt
from webapp.runtime.settings import Settings

AWAY = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
"""What a query raises when the database is down, locked for too long or out of space."""

_MIGRATIONS = Path(__file__).with_name("migrations")  # each file's name starts with its revision
_OLDEST_SQLITE = (3, 35)  # the first with RETURNING
_MIGRATION_LOCK = 0x6E657874  # the id of PostgreSQL's advisory lock: "next" in ASCII
_FIRST_TABLES = {"alembic_version", "installation", "workspaces", "keys", "items"}  # every version has these
_TABLES_OF_EXTENSIONS = sa.text("SELECT relname FROM pg_class JOIN pg_depend ON objid = pg_class.oid AND deptype = 'e'")


def connect(settings: Settings) -> sa.Engine:
    try:
        url = sa.make_url(
            settings.database_url or sa.URL.create("sqlite", database=str(settings.folder / "nextword.db"))
        )
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return _connect_postgresql(url, settings)
    if url.get_backend_name() != "sqlite" or not url.database:
        raise Problem("bad_option", "DATABASE_URL must start with postgresql:// or sqlite:///.")
    return _connect_sqlite(url)


def _connect_postgresql(url: sa.URL, settings: Settings) -> sa.Engine:
    return sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        # No statement is prepared: behind PgBouncer the next transaction may run on another connection.
        connect_args={"connect_timeout": 3, "prepare_threshold": None},
        pool_size=settings.database_connections,
        max_overflow=0,
        pool_timeout=10,
        pool_pre_ping=True,  # a pooled connection dies with its server; pinging finds that out before a request does
        hide_parameters=True,
    )


def _connect_sqlite(url: sa.URL) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise Problem(
            "bad_option",
            "Nextword needs SQLite 3.35 or later, and this Python has %(version)s. Use a newer Python, or set "
            "DATABASE_URL to PostgreSQL.",
            version=sqlite3.sqlite_version,
        )
    engine = sa.create_engine(
        url, connect_args={"timeout": 10}, pool_size=10, max_overflow=-1, pool_use_lifo=True, hide_parameters=True
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


@contextmanager
def migrated(engine: sa.Engine) -> Iterator[sa.Connection]:
    """Migrate, and hold the transaction open. Of processes that start together, one at a time is inside."""
    with engine.connect() as connection:
        _refuse_foreign_database(connection)
    with _migration_lock(engine) as connection:
        latest = max(_MIGRATIONS.glob("versions/*.py")).name.partition("_")[0]
        exists = sa.inspect(connection).has_table("alembic_version")
        if not exists or connection.scalar(sa.text("SELECT version_num FROM alembic_version")) != latest:
            _upgrade(connection)
        yield connection


def _refuse_foreign_database(connection: sa.Connection) -> None:
    """A shell's DATABASE_URL is often another application's. Nothing may be written there, not even a setting."""
    tables = set(sa.inspect(connection).get_table_names())
    if connection.engine.name == "postgresql":
        tables -= set(connection.scalars(_TABLES_OF_EXTENSIONS))
    if tables and not tables >= _FIRST_TABLES:
        raise Problem(
            "bad_option",
            "DATABASE_URL names a database that holds another application’s tables, such as %(table)s. "
            "Unset it, or give it an empty database.",
            table=excerpt(min(tables - _FIRST_TABLES or tables)),
        )


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command, config, util  # a third of a second, which most starts can skip

    alembic = config.Config(attributes={"connection": connection})
    alembic.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(alembic, "head")
    except util.CommandError as error:
        raise Problem("newer_format", "The database was made by a newer Nextword. Upgrade Nextword.") from error


@contextmanager
def _migration_lock(engine: sa.Engine) -> Iterator[sa.Connection]:
    if engine.name == "sqlite":
        with FileLock(f"{engine.url.database}.lock"), engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")  # which the file remembers
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver would commit each CREATE by itself
            yield connection
    else:
        with engine.begin() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection


def scrub(engine: sa.Engine) -> None:
    """Get deleted rows out of the database's files. If the database is busy, tidying does it later."""
    with suppress(*AWAY), engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if engine.name == "sqlite":  # it zeroes them in its main file, but its log keeps their old pages
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        else:  # the table is small, so writing it anew holds up other queries for milliseconds
            connection.exec_driver_sql("VACUUM (FULL, SKIP_LOCKED) items")
