"""gzip, bzip2 and xz, told by their first bytes."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import IO, Any

_MAGIC = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh[1-9](1AY|\x17rE)", "lzma": rb"\xfd7zXZ\0"}
_SUFFIX = re.compile(r"(?i)\.(gz|bz2|xz)$")


def opener_for(head: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((import_module(module).open for module, magic in _MAGIC.items() if re.match(magic, head)), None)


def inner_name(name: str) -> str:
    return _SUFFIX.sub("", name)
