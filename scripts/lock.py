"""Writes requirements.txt from pyproject.toml, keeping the versions that still fit. It needs uv, on the path or in UV.

The one file serves everyone: pip skips the lines for `extra == "dev"`, unless scripts/install takes that marker off.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

LOCK = Path(__file__).parent.parent / "requirements.txt"
HEAD = """# Made by `make lock`, but for torch's CPU build, whose version and hashes come from the page below.
--find-links https://download.pytorch.org/whl/cpu/torch/
"""
ONLY_FOR_CUDA = ("nvidia-", "cuda-", "triton")


def entries(text: str) -> list[str]:
    return re.findall(r"^\w.*\n(?: +--hash.*\n)*", text, re.MULTILINE)


def resolved(earlier: list[str], *options: str) -> list[str]:
    with tempfile.NamedTemporaryFile("w+", suffix=".txt") as output:
        output.writelines(re.split(r"[ +]", entry.strip())[0] + "\n" for entry in earlier)
        output.flush()
        command = [os.environ.get("UV", "uv"), "pip", "compile", "--quiet", "--universal", "--generate-hashes"]
        command += ["--no-annotate", "--no-header", "--output-file", output.name, "pyproject.toml", *options]
        subprocess.run(command, cwd=LOCK.parent, check=True)
        return [entry for entry in entries(Path(output.name).read_text()) if not entry.startswith(ONLY_FOR_CUDA)]


def only_if(entry: str, marker: str) -> str:
    first, hashes = entry.split(" \\\n", 1)
    pin, _, own = first.partition(" ; ")
    if own:
        marker = f"({own}) and {marker}"
    return f"{pin} ; {marker} \\\n{hashes}"


def name_of(entry: str) -> str:
    return entry.partition("==")[0]


def main() -> None:
    earlier = entries(LOCK.read_text())
    [cpu] = (entry for entry in earlier if "+cpu" in entry)
    everything = resolved(earlier, "--extra", "dev")
    for_the_app = set(map(name_of, resolved(everything)))
    lines = [HEAD, cpu]
    for entry in everything:
        if name_of(entry) == "torch":
            assert entry.split()[0] == cpu.partition("+")[0], "Give torch's CPU build the same version first."
            lines.append(only_if(entry, "sys_platform != 'linux'"))
        else:
            lines.append(entry if name_of(entry) in for_the_app else only_if(entry, "extra == 'dev'"))
    LOCK.write_text("".join(lines))


if __name__ == "__main__":
    main()
