"""Several processes that share no disk, on PostgreSQL, Redis and S3."""

import io
import subprocess
import time
from contextlib import ExitStack

import psycopg
import pytest
import sqlalchemy as sa
from obstore.store import S3Store

from nextword.interface.messages import Problem
from tests.backends import backends, program
from tests.running import Client, Process, Server, require, until
from tests.samples import A, english
from webapp.services import deletion, submission, tidying
from webapp.services.installation import PERSONAL
from webapp.services.uploads import Upload
from webapp.services.workspaces import Caller
from webapp.store import schema


@pytest.fixture(scope="module")
def services():
    require(all(map(program, ("postgres", "redis-server", "weed"))), "PostgreSQL, Redis and SeaweedFS")
    with backends() as running:
        yield running


def bucket(settings):
    keys = {name: value for name, value in settings.items() if name.startswith("AWS_")}
    return S3Store.from_url(settings["storage_url"], config=keys, client_options={"allow_http": True})


def stored(settings):
    return [entry["path"] for entry in bucket(settings).list().collect()]


def test_two_web_processes_and_two_workers_then_a_backup_restored(services, tmp_path):
    settings = services.fresh("first") | {"public": 1, "web_processes": 1, "cache_mb": 1, "requests_per_minute": 10**6}
    with ExitStack() as stack:
        for name in ("worker1", "worker2"):
            stack.enter_context(Process(tmp_path / name, "worker", **settings))
        webs = [stack.enter_context(Server(tmp_path / name, "--no-worker", **settings)) for name in ("web1", "web2")]
        one = webs[0].client()
        other = Client(webs[1].url, one.key)
        corpus, doomed = one.add(english()), other.add(A)
        models = [other.train(corpus, kind="mix", epochs=1), one.train(corpus), one.train(corpus, order=4)]
        answers = [one.ask(other.ready(model), "predict", "We must") for model in models]
        assert answers == [other.ask(model, "predict", "We must") for model in models]

        assert one.get(one.ready(doomed)).json()["preview"][0] == ["i", "like", "dog"]
        assert other.delete(doomed).status_code == 204
        assert not any(doomed[-16:] in name for name in stored(settings))
        until(lambda: not list(webs[0].data.rglob(f"{doomed[-16:]}*")))
        until(lambda: sum(path.stat().st_size for path in webs[0].data.glob("cache/*/*")) <= 10**6)

        dump = subprocess.run([program("pg_dump"), settings["database_url"]], capture_output=True, check=True).stdout
        copies = {name: bucket(settings).get(name).bytes() for name in stored(settings)}

    restored = services.fresh("second") | {"public": 1}
    subprocess.run(
        [program("psql"), "-v", "ON_ERROR_STOP=1", restored["database_url"]],
        input=dump,
        capture_output=True,
        check=True,
    )
    for name, content in copies.items():
        bucket(restored).put(name, content)
    with Server(tmp_path / "restored", **restored) as server:
        client = server.client(one.key)
        assert [client.ask(model, "predict", "We must") for model in models] == answers
        client.ready(client.train(corpus, order=2))


@pytest.mark.parametrize("queue", ["redis", "postgres"])
def test_the_database_and_the_queue_go_away_for_a_while(services, tmp_path, queue):
    settings = services.fresh(f"away{queue}") | ({} if queue == "redis" else {"redis_url": ""})
    with Server(tmp_path, **settings) as server:
        client = server.client()
        corpus = client.ready(client.add(english()))
        running, waiting = (client.train(corpus, kind="nnlm", seconds=seconds) for seconds in (2, 0.5))
        until(lambda: client.item(running).get("progress"))
        for name in ("postgres", "redis-server"):
            services.stop(name)
        try:
            for reply in (client.get("/healthz"), client.post("/api/models", json={"corpus": "x"})):
                assert (reply.status_code, reply.json()["error"]["code"]) == (503, "unavailable")
            assert "did not answer" in client.get("/").text
            time.sleep(8 if queue == "redis" else 3)  # once for longer than a heartbeat may be missing
        finally:
            services.start_postgres()
            services.start_redis()
        for model in (running, waiting, client.train(corpus)):
            assert client.ask(client.ready(model), "predict", "We")["predictions"]


def test_a_password_with_a_space_connects_and_no_message_shows_one(services, tmp_path):
    url = services.fresh("password")["database_url"]
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE ROLE guarded SUPERUSER LOGIN PASSWORD 'open sesame'")
    with Server(tmp_path, database_url=url.replace("nextword@", "guarded:open%20sesame@")) as server:
        server.client().ready(server.client().add(A))
    for wrong in ("guarded:wrong%20sesame@", "guarded:a@sesame@", "guarded:a/sesame@"):
        refused = Process(tmp_path, "worker", database_url=url.replace("nextword@", wrong)).start()
        assert refused.process.wait(30) == 1
    assert "password authentication failed" in server.log.read_text() and "sesame" not in server.log.read_text()


def test_another_applications_postgresql_database_is_left_alone(services, installed):
    with psycopg.connect(url := services.fresh("shop")["database_url"], autocommit=True) as connection:
        connection.execute("CREATE TABLE customers (name text)")
        with pytest.raises(Problem, match="DATABASE_URL"):
            installed(database_url=url)
        assert connection.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone() == (1,)


def test_unknown_blobs_in_s3_are_set_aside_and_a_deleted_name_leaves_postgresqls_files(
    services, installed, monkeypatch
):
    settings = services.fresh("aside")
    for name in (name for name in settings if name.startswith("AWS_")):
        monkeypatch.setenv(name, settings[name])
    monkeypatch.setattr(tidying, "GRACE_SECONDS", -60)
    home = installed(**settings)
    item = submission.submit(home, Caller(PERSONAL), "read", "Quokka", {}, files=[Upload("a", io.BytesIO(b"a"))])
    row = home.read(schema.items.select())[0]._asdict()
    home.write(schema.items.delete())
    tidying.tidy_blobs(home)
    assert (home.blobs.ages(), list(home.blobs.ages(aside=True))) == ({}, [item.upload])
    home.write(schema.items.insert().values(row))
    tidying.tidy_blobs(home)
    assert (list(home.blobs.ages()), home.blobs.ages(aside=True)) == ([item.upload], {})

    def on_disk():
        home.write(sa.text("CHECKPOINT"))
        return (
            services.folder / "postgres" / home.read(sa.text("SELECT pg_relation_filepath('items')"))[0][0]
        ).read_bytes()

    assert b"Quokka" in on_disk()
    deletion.delete(home, [item])
    assert b"Quokka" not in on_disk() and not stored(settings)
