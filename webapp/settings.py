"""Settings, from environment variables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import platformdirs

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


PERSONAL_LIMITS = Limits(2_000, 4_000, 500_000_000, 10**9, 604_800, 1_000, 86_400, 10**9, 20_000_000)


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
