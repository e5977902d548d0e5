"""Settings, from environment variables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
import platformdirs

from nextword.interface.messages import Problem
from nextword.interface.options import Options, about, checked, options_of
from nextword.system import memory

Count = Annotated[int, about(low=1, high=10**9)]
Text = Annotated[str, about()]


class Limits(Options, frozen=True):
    """What one workspace may use. The defaults are a visitor's."""

    upload_mb: Count = 20
    unpacked_mb: Count = 100
    corpus_tokens: Count = 3_000_000
    stored_mb: Count = 500
    training_seconds: Count = 120
    queued_jobs: Count = 5
    job_seconds: Count = 300
    job_memory_mb: Count = 2_000
    query_characters: Count = 50_000
    results: Count = 10_000


_BYTES_A_TOKEN = 100  # to read a corpus, and to train any model up to order 7 on it
_OPEN_IN_PUBLIC = 160_000_000  # bytes, with which a web process stays under 500 MB
PERSONAL_LIMITS = Limits(
    upload_mb=2_000,
    unpacked_mb=4_000,
    corpus_tokens=min(round(memory.total() // _BYTES_A_TOKEN, -6), 10**9),
    stored_mb=10**9,
    training_seconds=604_800,
    queued_jobs=1_000,
    job_seconds=86_400,
    job_memory_mb=10**9,
    query_characters=20_000_000,
    results=10**9,
)


def _is_plain_url(url: str) -> bool:
    """Otherwise part of a password is taken for a host or a port, and a library's error would show it."""
    try:
        parts = urlsplit(url)
        for host in parts.netloc.rpartition("@")[2].split(","):
            urlsplit(f"//{host}").port  # noqa: B018  (it raises unless it is a number)
    except ValueError:
        return False
    return not parts.netloc or (parts.netloc.count("@") <= 1 and "@" not in parts.path + parts.fragment)


class Settings(Options, frozen=True):
    data: Text = platformdirs.user_data_dir("nextword")
    public: Annotated[bool, about()] = False
    database_url: Text | None = None
    storage_url: Text | None = None
    redis_url: Text | None = None
    builtins: Annotated[str, about(choices=dict.fromkeys(("all", "ngram", "none"), ""))] = "all"
    proxies: Annotated[int, about(low=0, high=10)] = 0
    web_processes: Annotated[int, about(low=1, high=256)] | None = None
    stall_seconds: Annotated[int, about(low=1, high=3600)] = 15
    database_connections: Annotated[int, about(low=2, high=100)] = 4
    open_mb: Count | None = None
    cache_mb: Count = 2_000
    total_mb: Count = 10_000
    expiry_days: Annotated[float, about(low=0.0001, high=36_500)] = 30.0
    requests_per_minute: Count = 1_500
    workspaces_per_address: Count = 30

    def check(self) -> None:
        for name in ("database_url", "storage_url", "redis_url"):
            if not _is_plain_url(getattr(self, name) or ""):
                raise Problem(
                    "bad_option",
                    "%(name)s is not a valid URL. In a password, write @ / ? # [ ] as percent codes.",
                    name=variable(name),
                )

        if self.redis_url and urlsplit(self.redis_url).scheme not in ("redis", "rediss", "unix", "redis+unix"):
            raise Problem("bad_option", "NEXTWORD_REDIS_URL must start with redis://, rediss:// or unix://.")

    @property
    def open_bytes(self) -> int:
        """What one web process may hold of models, corpora and reports."""
        return self.open_mb * 10**6 if self.open_mb else _OPEN_IN_PUBLIC if self.public else memory.total() // 8

    @property
    def folder(self) -> Path:
        return Path(self.data).expanduser().resolve()


@dataclass(frozen=True)
class Configuration:
    settings: Settings
    visitor: Limits
    personal: Limits


def variable(name: str) -> str:
    return name.upper() if name == "database_url" else f"NEXTWORD_{name.upper()}"


def configure(environment: Mapping[str, str] = os.environ) -> Configuration:
    """A limit that is set applies in both modes."""

    def given(cls: type[Options]) -> dict[str, Any]:
        specs = options_of(cls).items()
        return {
            name: checked(key, spec, environment[key]) for name, spec in specs if environment.get(key := variable(name))
        }

    limits = given(Limits)
    return Configuration(
        Settings(**given(Settings)), Limits(**limits), msgspec.structs.replace(PERSONAL_LIMITS, **limits)
    )
