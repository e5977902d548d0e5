"""Settings, from environment variables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs

from webapp import memory
from webapp.messages import Problem
from webapp.options import convert, option, options_of


def _limit(default: float, high: float = 10**9) -> Any:
    return option(type(default), default, "", low=1 if type(default) is int else 0.0001, high=high)


@dataclass(frozen=True)
class Limits:
    """What one workspace may use. The defaults are a visitor's."""

    upload_mb: int = _limit(20)
    unpacked_mb: int = _limit(100)
    corpus_tokens: int = _limit(3_000_000)
    stored_mb: int = _limit(500)
    training_seconds: int = _limit(120)
    queued_jobs: int = _limit(5)
    job_seconds: int = _limit(300)
    job_memory_mb: int = _limit(2_000)
    query_characters: int = _limit(50_000)


_BYTES_A_TOKEN = 100  # to read a corpus, and to train any model up to order 7 on it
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


@dataclass(frozen=True)
class Settings:
    data: str = option(str, platformdirs.user_data_dir("nextword"), "")
    public: bool = option(bool, False, "")
    database_url: str | None = option(str, None, "")
    storage_url: str | None = option(str, None, "")
    redis_url: str | None = option(str, None, "")
    builtins: str = option(str, "all", "", choices=dict.fromkeys(("all", "ngram", "none"), ""))
    proxies: int = option(int, 0, "", low=0, high=10)
    web_processes: int | None = option(int, None, "", low=1, high=256)
    stall_seconds: int = _limit(30, 3600)
    cache_mb: int = _limit(2_000)
    total_mb: int = _limit(10_000)
    expiry_days: float = _limit(30.0, 36_500)
    requests_per_minute: int = _limit(1_500)
    workspaces_per_address: int = _limit(30)

    def __post_init__(self) -> None:
        for name in ("database_url", "storage_url", "redis_url"):
            if not _is_plain_url(getattr(self, name) or ""):
                raise Problem(
                    "bad_option",
                    "%(name)s is not a valid URL. In a password, write @ / ? # [ ] as percent codes.",
                    name=variable(name),
                )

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

    def given(cls: type) -> dict[str, Any]:
        specs = options_of(cls).items()
        return {
            name: convert(key, spec, environment[key]) for name, spec in specs if environment.get(key := variable(name))
        }

    limits = given(Limits)
    return Configuration(Settings(**given(Settings)), Limits(**limits), replace(PERSONAL_LIMITS, **limits))
