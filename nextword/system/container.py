"""The file that holds a model or a corpus: named arrays and a JSON description, in the safetensors layout.

The safetensors library copies each array when it reads or writes one. Here arrays are views of the mapped
file, so opening takes no memory of its own, and processes share it.
"""

import json
import mmap
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import xxhash

from nextword.interface.messages import Problem
from nextword.system.files import atomic_write

Arrays = dict[str, np.ndarray]

VERSIONS = {"model": 3, "corpus": 2, "scores": 2, "rows": 1}
_DTYPES = {"I64": "<i8", "F64": "<f8", "I32": "<i4", "F32": "<f4", "U8": "|u1"}
_LARGEST_HEADER = 20_000_000
_BLOCK = 1 << 25  # bytes
_mapped: "list[weakref.ref[mmap.mmap]]" = []


def write(path: Path, holds: str, description: object, arrays: Arrays) -> None:
    names = sorted(arrays, key=lambda name: (-arrays[name].itemsize, name))  # widest first keeps each aligned
    codes = {dtype: code for code, dtype in _DTYPES.items()}
    header: dict[str, Any] = {}
    end = 0
    for name in names:
        array = arrays[name]
        header[name] = {
            "dtype": codes[array.dtype.str],
            "shape": array.shape,
            "data_offsets": [end, end + array.nbytes],
        }
        end += array.nbytes
    described = json.dumps(msgspec.to_builtins(description), allow_nan=False)

    def encoded(checksum: str) -> bytes:
        metadata = {"nextword": holds, "version": str(VERSIONS[holds]), "description": described, "checksum": checksum}
        text = json.dumps({"__metadata__": metadata, **header}).encode()
        text += b" " * (-len(text) % 8)
        return len(text).to_bytes(8, "little") + text

    ordered = [np.ascontiguousarray(arrays[name]) for name in names]
    with atomic_write(path) as stream:
        stream.write(encoded(_checksum(described, header, ordered)))
        for array in ordered:
            stream.write(array.data)


def is_container(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(24)[8:] == b'{"__metadata__":'


class Contents(NamedTuple):
    description: Any  # as JSON has it, for its reader to convert and so check
    arrays: Arrays
    version: int


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def within(prefix: str, arrays: Arrays) -> Arrays:
    """Those that `under` put there, by their own names."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def read(path: Path, holds: str, *, name: str) -> Contents:
    """Map the file, and compare it with its checksum: a changed byte would give wrong numbers without a sign."""
    with path.open("rb") as stream, damage(name):
        size = int.from_bytes(stream.read(8), "little")
        require(size <= _LARGEST_HEADER)
        header = json.loads(stream.read(size))
        metadata = header.pop("__metadata__")
        require(metadata["nextword"] == holds)
        if int(metadata["version"]) > VERSIONS[holds]:
            raise Problem(
                "newer_format",
                "%(name)s has format version %(found)s, but this Nextword reads up to %(known)s. Upgrade Nextword.",
                name=name,
                found=int(metadata["version"]),
                known=VERSIONS[holds],
            )
        mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        _mapped.append(weakref.ref(mapped, _mapped.remove))
        data = np.frombuffer(mapped, np.uint8)[8 + size :]
        arrays, end = {}, 0
        for key, entry in header.items():
            require(entry["data_offsets"][0] == end)
            start, end = entry["data_offsets"]
            arrays[key] = data[start:end].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        require(end == len(data))
        require(metadata["checksum"] == _checksum(metadata["description"], header, _in_blocks(mapped, data)))
        return Contents(json.loads(metadata["description"]), arrays, int(metadata["version"]))


def _in_blocks(mapped: mmap.mmap, data: np.ndarray) -> Iterator[np.ndarray]:
    """So that checking a large file does not leave all of it in the process."""
    for start in range(0, len(data), _BLOCK):
        yield data[start : start + _BLOCK]
        if len(data) > _BLOCK:
            mapped.madvise(mmap.MADV_DONTNEED)


def release_pages() -> None:
    """Of all mapped files. They stay in the system's cache, and each comes back when it is next read."""
    for reference in _mapped.copy():
        if (mapped := reference()) is not None:
            mapped.madvise(mmap.MADV_DONTNEED)


def _checksum(description: str, header: object, arrays: Iterable[np.ndarray]) -> str:
    digest = xxhash.xxh3_64((description + json.dumps(header)).encode())
    for array in arrays:
        digest.update(array.data)
    return digest.hexdigest()


def require(condition: object) -> None:
    """State what must be true of a sound file, inside `damage`."""
    if not condition:
        raise ValueError("inconsistent file")


@contextmanager
def damage(name: str) -> Iterator[None]:
    try:
        yield
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        msgspec.MsgspecError,
    ) as error:
        raise Problem(
            "damaged_file", "%(name)s is damaged or cut short. Copy it again, or make it again.", name=name
        ) from error
