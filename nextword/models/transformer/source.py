"""Where the transformer's files are: in a folder, or in the Hugging Face hub's cache."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash

from nextword.interface.messages import Problem, excerpt, message
from nextword.models.progress import Monitor
from nextword.results import Weights

SETTING = "NEXTWORD_PRETRAINED"
DEFAULT = "HuggingFaceTB/SmolLM2-135M"
DECLINED = "none"
# A model file records a digest of the weights, so another upload to the hub must not change what is fetched.
_PINNED = {DEFAULT: "93efa2f097d58c2a74874c7e644dbc9b0cee75a2"}
_INDEX = "model.safetensors.index.json"
_NEXT = re.compile(r",\s*([a-z]{2,3}(?:-[A-Za-z]{4})?)\s*=")
_FILES = ["config.json", "tokenizer.json", "model*.safetensors", _INDEX]  # no pickle, no code


def configured() -> dict[str, str]:
    """The model's name for each language, from a setting such as “NAME,zh=NAME”. The key "" is for all others."""
    first, *others = _NEXT.split("," + (os.environ.get(SETTING) or ""))
    names = dict(zip(others[::2], map(str.strip, others[1::2]), strict=True))
    return {"": first[1:].strip() or DEFAULT, **names}


def names() -> list[str]:
    """The configured models' names, each once, with the general one first."""
    return [name for name in dict.fromkeys(configured().values()) if name != DECLINED]


def name_for(language: str) -> str | None:
    """The name of the model for `language`, if it has one. That of `zh` serves `zh-Hant` too."""
    by_language = configured()
    name = next(by_language[key] for key in (language, language.partition("-")[0], "") if key in by_language)
    return None if name == DECLINED else name


def required(language: str | None = None) -> str:
    """The name of the model for `language` or, without one, of any model. Raises if there is none."""
    name = next(iter(names()), None) if language is None else name_for(language)
    if not name:
        raise Problem("no_base", "The pretrained model is switched off here, by NEXTWORD_PRETRAINED=none.")
    return name


def shown_name(name: str) -> str:
    """A folder is known by its last part only, so that a model file holds no path."""
    return Path(name).expanduser().resolve().name if _is_folder(name) else _on_the_hub(name)[0]


def _on_the_hub(name: str) -> tuple[str, str | None]:
    """The repository, and the revision: that of NAME@REVISION, or the pinned one."""
    repository, _, revision = name.partition("@")
    return repository, revision or _PINNED.get(repository)


def _is_folder(name: str) -> bool:
    return name.startswith(("/", ".", "~")) or Path(name).is_dir()


def weight_files(folder: Path) -> list[Path]:
    """The folder's safetensors files, or an empty list if any shard is missing."""
    files = sorted(folder.glob("model*.safetensors"))
    if (folder / "model.safetensors").is_file():
        return files
    try:
        shards = set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values())
    except (OSError, ValueError, KeyError):
        return []
    files = [path for path in sorted(folder.glob("*.safetensors")) if path.name in shards]
    return files if len(files) == len(shards) else []


def _is_whole(folder: Path) -> bool:
    return bool(weight_files(folder)) and (folder / "config.json").is_file() and (folder / "tokenizer.json").is_file()


def at_hand(name: str) -> Path | None:
    """The model's folder, if all its files are here. This never uses the network."""
    if _is_folder(name):
        folder = Path(name).expanduser()
        return folder if _is_whole(folder) else None
    from huggingface_hub import try_to_load_from_cache

    repository, revision = _on_the_hub(name)
    try:
        config = try_to_load_from_cache(repository, "config.json", revision=revision)
    except ValueError:  # no name that the hub allows
        return None
    return Path(config).parent if isinstance(config, str) and _is_whole(Path(config).parent) else None


def fetch(name: str, report: Callable[[int, int], None] = lambda _done, _total: None) -> Path:
    """Download what is not at hand. `report` is told the bytes that have come, and their total."""
    if not at_hand(name) and not _is_folder(name):
        try:
            with _without_telemetry():
                _download(*_on_the_hub(name), report)
        except Exception as error:  # the hub's client lets those of its HTTP library through
            raise _not_fetched(name, error) from None
    if not (folder := at_hand(name)):
        raise Problem(
            "no_base", "%(name)s lacks config.json, tokenizer.json or weights in the safetensors format.", name=name
        )
    return folder


def _not_fetched(name: str, error: BaseException) -> Problem:
    while error.__cause__:  # the outer one has the same words for every cause
        error = error.__cause__
        if hasattr(error, "response"):  # the hub answered
            break
    cause = excerpt(str(error).strip().partition("\n")[0] or type(error).__name__, 160)
    if hasattr(error, "response") or isinstance(error, ValueError) or getattr(error, "filename", None):
        return Problem(
            "no_base", "The pretrained model %(name)s could not be fetched: %(cause)s", name=name, cause=cause
        )
    return Problem(
        "no_base",
        "The Hugging Face hub cannot be reached, so %(name)s was not fetched "
        "(%(cause)s). Connect and try again, or set "
        "NEXTWORD_PRETRAINED to a folder that holds the model.",
        name=name,
        cause=cause,
    )


@contextmanager
def _without_telemetry() -> Iterator[None]:
    """Turn the hub's telemetry off only for a while, so that a program that imports Nextword keeps its own setting."""
    from huggingface_hub import constants

    before = constants.HF_HUB_DISABLE_TELEMETRY
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = before


def fetch_told(name: str, monitor: Monitor) -> Path:
    def report(done: int, total: int) -> None:
        monitor.report(message("Fetching %(name)s, %(size)s MB", name=name, size=total // 10**6), done / total)

    return fetch(name, report)


def _download(name: str, revision: str | None, report: Callable[[int, int], None]) -> None:
    from huggingface_hub import hf_hub_download, snapshot_download
    from tqdm import tqdm

    class Unseen(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **{**options, "disable": True})

    class Reporting(Unseen):
        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(min(done + int(self.n), total), total)

    files = snapshot_download(name, revision=revision, allow_patterns=_FILES, dry_run=True, tqdm_class=Unseen)
    done, total = 0, sum(file.file_size for file in files)
    report(done, total)  # the files come in any order, and a large one says nothing until its first block has come
    for file in files:
        hf_hub_download(name, file.filename, revision=revision, tqdm_class=Reporting)
        done += file.file_size
        report(done, total)


def weights_in(folder: Path, name: str) -> Weights:
    digest = xxhash.xxh3_128()
    for path in [folder / "tokenizer.json", *weight_files(folder)]:
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return Weights(shown_name(name), digest.hexdigest())
