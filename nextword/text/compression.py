"""gzip, bzip2 and xz, told by their first bytes."""

import re
from importlib import import_module
from typing import IO, Any

_MAGIC = {"gzip": rb"\x1f\x8b", "bzip2": rb"BZh[1-9](1AY|\x17rE)", "xz": rb"\xfd7zXZ\0"}
_MODULES = {"gzip": "gzip", "bzip2": "bz2", "xz": "lzma"}
_SUFFIX = re.compile(r"(?i)\.(gz|bz2|xz)$")


def compression_of(head: bytes) -> str | None:
    return next((name for name, magic in _MAGIC.items() if re.match(magic, head)), None)


def decompressing(stream: IO[bytes], compression: str) -> Any:
    return import_module(_MODULES[compression]).open(stream)


def inner_name(name: str) -> str:
    return _SUFFIX.sub("", name)
