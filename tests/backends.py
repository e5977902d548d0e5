"""PostgreSQL, Redis and an S3 server (SeaweedFS), on loopback and in a temporary folder.

`python -m tests.backends` starts them and prints the settings that use them.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis
import requests

from tests.running import Process, free_port, require, settings_as_variables, until

FOLDERS = [
    os.environ["PATH"],
    "/usr/sbin",
    f"{sys.prefix}/seaweedfs/bin",
    *map(str, Path("/usr/lib/postgresql").glob("*/bin")),
]
S3_KEYS = {"AWS_ACCESS_KEY_ID": "nextword", "AWS_SECRET_ACCESS_KEY": "only-for-tests"}


def program(name):
    return shutil.which(name, path=os.pathsep.join(FOLDERS))


class Backends:
    def __init__(self, folder):
        self.folder, self.processes, self.has_bucket = folder, {}, False
        self.postgres_port, self.redis_port = free_port(), free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root

    def _spawn(self, name, *arguments, **options):
        with (self.folder / f"{name}.log").open("a") as log:
            command = [program(name), *map(str, arguments)]
            self.processes[name] = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **options)

    def database_url(self, name):
        return f"postgresql://nextword@127.0.0.1:{self.postgres_port}/{name}"

    def start_postgres(self):
        if not (data := self.folder / "postgres").exists():
            data.mkdir()
            if self.user:
                shutil.chown(data, self.user)
            self._spawn("initdb", "--no-sync", "-A", "trust", "-U", "nextword", "-E", "UTF8", data, user=self.user)
            assert self.processes.pop("initdb").wait() == 0
            rules = data / "pg_hba.conf"
            rules.write_text("host all guarded 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
        self._spawn("postgres", "-D", data, "-h", "127.0.0.1", "-p", self.postgres_port, "-k", "", user=self.user)

        def answers():
            with suppress(psycopg.OperationalError), psycopg.connect(self.database_url("postgres")):
                return True

        until(answers)

    def start_pgbouncer(self):
        """In transaction mode, with two connections for all clients. Returns its port."""
        port = free_port()
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.postgres_port} user=nextword\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 2\n"
        )
        self._spawn("pgbouncer", self.folder / "pgbouncer.ini", user=self.user)

        def answers():
            with (
                suppress(psycopg.OperationalError),
                psycopg.connect(f"postgresql://nextword@127.0.0.1:{port}/postgres"),
            ):
                return True

        until(answers)
        return port

    def start_redis(self):
        self._spawn(
            "redis-server",
            "--bind",
            "127.0.0.1",
            "--port",
            self.redis_port,
            "--save",
            "",
            "--unixsocket",
            self.folder / "redis.sock",
        )

        def answers():
            with suppress(redis.ConnectionError):
                return redis.Redis("127.0.0.1", self.redis_port).ping()

        until(answers)

    def start_s3(self):
        self.s3_port, self.filer = free_port(), f"http://127.0.0.1:{free_port()}"
        ports = [f"-{part}.port.grpc={free_port()}" for part in ("master", "volume", "filer", "s3")]
        ports += [f"-{part}.port={free_port()}" for part in ("master", "volume")]
        ports += [f"-filer.port={self.filer.rpartition(':')[2]}", f"-s3.port={self.s3_port}", "-s3.port.iceberg=0"]
        sockets = [f"-{part}.localSocket={self.folder / part}.sock" for part in ("filer", "s3")]
        sizes = ["-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=10MiB"]
        self._spawn(
            "weed", "server", "-s3", "-ip=127.0.0.1", "-dir=.", *ports, *sockets, *sizes, env=os.environ | S3_KEYS
        )

    def stop(self, name):
        (process := self.processes.pop(name)).send_signal(signal.SIGINT if name == "postgres" else signal.SIGKILL)
        process.wait()

    def fresh(self, name):
        """The settings of an empty installation. All share a bucket: a second would wait for SeaweedFS to warm up."""
        with psycopg.connect(self.database_url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")

        def bucket_exists():
            if self.processes["weed"].poll() is not None:  # another test may take one of its eight ports first
                self.start_s3()
            with suppress(requests.ConnectionError):
                requests.get(f"http://127.0.0.1:{self.s3_port}", timeout=30)
                return requests.post(f"{self.filer}/buckets/nextword/.keep", files={"file": b"x" * 5000}, timeout=30).ok

        self.has_bucket = self.has_bucket or until(bucket_exists, 90, 0.3)
        return {
            "database_url": self.database_url(name),
            "redis_url": f"redis://127.0.0.1:{self.redis_port}",
            "storage_url": f"s3://nextword/{name}",
            "AWS_ENDPOINT": f"http://127.0.0.1:{self.s3_port}",
            **S3_KEYS,
        }


def certificate(folder):
    """A self-signed one for 127.0.0.1, and its key."""
    files = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
    return files


def nginx(folder, server):
    """With the inside of one `server` block."""
    require(path := program("nginx"), "nginx")
    folder.mkdir(exist_ok=True)
    places = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in "client_body proxy fastcgi uwsgi scgi".split())
    http = f"http {{ access_log off; {places} server {{ {server} }} }}"
    (folder / "conf").write_text(f"daemon off; master_process off; pid {folder}/pid; events {{}} {http}")
    return Process(folder, "-e", "stderr", "-c", str(folder / "conf"), command=[path])


@contextmanager
def backends():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        running = Backends(Path(folder))
        try:
            running.start_s3()
            running.start_postgres()
            running.start_redis()
            yield running
        finally:
            for name in list(running.processes):
                running.stop(name)


if __name__ == "__main__":
    with backends() as started, suppress(KeyboardInterrupt):
        for variable, value in settings_as_variables({**started.fresh("nextword"), "builtins": "all"}).items():
            print(f"export {variable}={value}", flush=True)
        signal.pause()
