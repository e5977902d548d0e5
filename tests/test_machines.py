"""Several processes that share no disk, on PostgreSQL, Redis and S3."""

import io
import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg
import pytest
import sqlalchemy as sa
from limits import RateLimitItemPerMinute
from obstore.store import S3Store

from nextword.interface.messages import Problem
from tests.backends import backends, certificate, program
from tests.running import Client, Process, Server, free_port, id_of, require, until
from tests.samples import A, english
from webapp.services import deletion, jobs, submission, tidying
from webapp.services.installation import PERSONAL
from webapp.services.uploads import Upload
from webapp.services.workspaces import Caller
from webapp.store import blobs, schema
from webapp.web.counters import Counters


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


def test_it_works_behind_pgbouncer_in_transaction_mode(services, tmp_path, installed):
    require(program("pgbouncer"), "PgBouncer")
    url = services.fresh("pooled")["database_url"].replace(str(services.postgres_port), str(services.start_pgbouncer()))
    with Server(tmp_path, database_url=url) as server, ThreadPoolExecutor(4) as pool:
        client = server.client()
        model = client.ready(client.train(client.add(A)))
        assert set(pool.map(lambda _: client.get(model).status_code, range(100))) == {200}
        assert client.delete(model).ok
    assert "Traceback" not in server.log.read_text()
    engine = installed(database_url=url).engine
    with engine.connect() as first, engine.connect() as second:
        for connection in (first, second) * 10:  # psycopg prepares a statement at its fifth use
            assert connection.scalar(sa.select(sa.func.count()).select_from(schema.items)) == 1
            connection.commit()
    engine.dispose()


def test_another_applications_postgresql_database_is_left_alone(services, installed):
    with psycopg.connect(url := services.fresh("shop")["database_url"], autocommit=True) as connection:
        connection.execute("CREATE TABLE customers (name text)")
        with pytest.raises(Problem, match="DATABASE_URL"):
            installed(database_url=url)
        assert connection.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone() == (1,)


def test_with_a_redis_that_is_not_trusted_jobs_run_limits_hold_and_one_line_says_why(tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate(tmp_path))

    def shake_hands():
        with suppress(OSError):
            while connection := listener.accept()[0]:
                with suppress(OSError):
                    context.wrap_socket(connection, server_side=True).close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=shake_hands, daemon=True).start()
        url = f"rediss://:sesame@127.0.0.1:{listener.getsockname()[1]}"
        with Server(tmp_path, public=1, web_processes=1, redis_url=url, requests_per_minute=3_000) as server:
            client = server.client()
            model = client.ready(client.train(client.add(A)))
            assert 429 in [client.get(f"{model}/export.arpa").status_code for _ in range(16)]
            assert client.get("/healthz").json() == {"ok": True, "without": ["redis"]}
    _started, only = server.log.read_text().splitlines()
    assert "Redis cannot be used" in only and "self-signed certificate" in only and "sesame" not in only


@pytest.mark.parametrize("scheme", ["unix", "redis+unix"])
def test_processes_share_their_counts_through_a_redis_socket(services, scheme):
    one, other = (Counters(f"{scheme}://{services.folder}/redis.sock") for _ in range(2))
    assert [each.hit(RateLimitItemPerMinute(1), scheme) for each in (one, other)] == [True, False]


class OtherRegion(BaseHTTPRequestHandler):
    def do_GET(self):
        body = b"<Error><Code>AuthorizationHeaderMalformed</Code></Error>"
        self.send_response(400)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_what_is_wrong_with_the_storage_is_named_at_the_start(services, installed, monkeypatch, tmp_path):
    settings = services.fresh("checked")
    refused = Process(tmp_path, "serve", "--port", str(free_port()), **settings | {"AWS_SECRET_ACCESS_KEY": "sesame"})
    assert refused.start().process.wait(60) == 1
    assert "The keys were refused" in (log := refused.log.read_text()) and "sesame" not in log
    monkeypatch.setattr(blobs, "_SILENCE", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadingHTTPServer(("127.0.0.1", 0), OtherRegion) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        for changed, told in [
            ({"storage_url": "s3://absent/nextword"}, "The bucket does not exist"),
            ({"AWS_ENDPOINT": f"http://127.0.0.1:{mock.server_port}"}, "another region"),
            ({"AWS_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}"}, "did not answer"),
        ]:
            for name in (name for name in settings if name.startswith("AWS_")):
                monkeypatch.setenv(name, (settings | changed)[name])
            with pytest.raises(Problem, match=told):
                installed(**settings | changed).blobs.check()
        mock.shutdown()


# The tests that store blobs come last: until 15 seconds after its start, SeaweedFS keeps them waiting.


def cancel_revoke_and_erase(webs, settings, folder):
    """What is done through one machine holds at once on the other."""
    one = webs[0].client()
    other = Client(webs[1].url, one.key)
    corpus = one.add(english(20_000))
    running, model = one.train(corpus, kind="nnlm", epochs=10_000), one.ready(one.train(corpus))
    until(lambda: one.item(running).get("progress"))
    assert other.post(f"{running}/cancel").json()["state"] == one.item(running)["state"] == "cancelled"
    until(lambda: not list(folder.glob("worker*/data/scratch/*/parent")))

    link = "/api/models/" + one.patch(model, json={"link": True}).json()["share_key"]
    one.screened(model)
    guest = Client(webs[1].url)
    assert guest.ask(link, "predict", "We")["predictions"]
    one.patch(model, json={"link": False})
    assert guest.post(f"{link}/predict", json={}).status_code == 404

    browser = Client(webs[0].url)
    browser.cookies["nextword"] = one.key
    fresh = browser.post("/workspace/revoke", allow_redirects=False).cookies["nextword"]
    assert other.get(model).status_code == 401
    other = Client(webs[1].url, fresh)
    assert other.ask(model, "predict", "We")["predictions"]
    assert Client(webs[0].url, fresh).post("/workspace/erase", data={"sure": 1}, allow_redirects=False).ok
    ids = [id_of(url) for url in (corpus, running, model)]
    assert other.get(model).status_code == 401 and not any(each in name for name in stored(settings) for each in ids)
    until(lambda: not any(list(web.data.rglob(f"{each}*")) for web in webs for each in ids))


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

        cancel_revoke_and_erase(webs, settings, tmp_path)
        with ThreadPoolExecutor(30) as pool:
            assert all(
                pool.map(
                    lambda at: Client(webs[at % 2].url, one.key).get("/api/models").status_code in (200, 429),
                    range(200),
                )
            )
        with psycopg.connect(settings["database_url"]) as connection:
            counted = connection.execute("SELECT count(*) FROM pg_stat_activity WHERE datname = 'first'").fetchone()
        assert counted[0] <= 4 * 4 + 1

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


def test_the_database_and_redis_go_away_for_a_while(services, tmp_path, traps):
    settings = services.fresh("away") | traps.settings
    with Server(tmp_path, **settings) as server:
        client = server.client()
        corpus = client.ready(client.add(english(5_000)))
        traps.set("saving")
        running, waiting = (client.train(corpus, kind="nnlm", epochs=1) for _ in range(2))
        traps.caught("saving")
        assert [client.item(model)["state"] for model in (running, waiting)] == ["running", "queued"]
        for name in ("postgres", "redis-server"):
            services.stop(name)
        try:
            traps.release()  # it ends with no database to tell
            for reply in (client.get("/healthz"), client.post("/api/models", json={"corpus": "x"})):
                assert (reply.status_code, reply.json()["error"]["code"]) == (503, "unavailable")
            assert "did not answer" in client.get("/").text
            time.sleep(jobs.STALE_SECONDS + 1)  # for longer than a heartbeat may be missing
        finally:
            services.start_postgres()
            services.start_redis()
        for model in (running, waiting, client.train(corpus)):
            assert client.ask(client.ready(model), "predict", "We")["predictions"]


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
