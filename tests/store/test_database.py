import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pytest import approx

from nextword.interface.messages import Problem
from tests.running import Server
from webapp.store import schema

FIXTURES = Path(__file__).parent.parent / "fixtures"


def test_the_migrations_make_the_schema(installed):
    with installed().engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_newer_database_is_refused(installed):
    installed().write(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Problem, match="newer Nextword"):
        installed()


@pytest.mark.parametrize("table", ["customers", "alembic_version", "items"])
def test_another_applications_database_is_refused_untouched(installed, tmp_path, table):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as database:
        database.execute(f"CREATE TABLE {table} (version_num)")
    before = path.read_bytes()
    with pytest.raises(Problem, match=f"DATABASE_URL.*another application’s tables, such as {table}"):
        installed(database_url=f"sqlite:///{path}")
    assert path.read_bytes() == before and len(list(tmp_path.glob("shop*"))) == 1


@pytest.mark.parametrize(
    ("setting", "told"),
    [
        ({"database_url": "mysql://a/b"}, "DATABASE_URL must"),
        ({"database_url": "postgresql://me:p@ss@127.0.0.1/db"}, "^DATABASE_URL is not a valid URL"),
        ({"redis_url": "redis://:pa/ss@127.0.0.1"}, "^NEXTWORD_REDIS_URL is not a valid URL"),
        ({"storage_url": "ftp://a"}, "s3://bucket"),
        ({"upload_mb": "lots"}, "NEXTWORD_UPLOAD_MB must be a whole number"),
    ],
)
def test_a_bad_setting_is_named(installed, setting, told):
    with pytest.raises(Problem, match=told):
        installed(**setting)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("stored-*")), ids=lambda folder: folder.name)
def test_what_a_release_stored_opens_with_the_same_predictions(folder, tmp_path):
    shutil.copytree(folder / "data", tmp_path / "data")
    expected = json.loads((folder / "expected.json").read_text())
    with Server(tmp_path) as server:
        client = server.client()
        for model, predictions in expected["models"].items():
            answered = client.ask(model, "predict", expected["prompt"])["predictions"]
            assert {each["token"]: each["probability"] for each in answered} == approx(predictions, rel=1e-4)
        for url in (*expected["models"], *expected["others"]):
            assert client.get(url.removeprefix("/api")).ok
        corpus = expected["others"][0]
        client.ready(client.train(client.ready(client.accepted(f"{corpus}/read", json={"tokens": "char"}))))


def test_an_old_sqlite_is_refused_at_the_start(installed, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 31, 1))
    with pytest.raises(Problem, match="SQLite 3.35"):
        installed()
