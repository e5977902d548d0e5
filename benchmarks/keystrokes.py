"""Keystroke savings beside Debian's presage, trained on the same text and driven by the same simulator."""

import ctypes
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import nextword
from benchmarks.corpora import text_of
from benchmarks.harness import run_parts, show
from nextword.text.tokenizer import Tokenizer

Suggest = Callable[[str], list[str]]
TYPED_WORDS = 4000


def simulate(suggest: Suggest, text: str) -> float:
    """Five suggestions before each key of a word; taking one costs one key and types the space."""
    saved = 0
    for word in re.finditer(r"[^\W\d_]+(?:'[^\W\d_]+)?", text):
        for at in range(word.start(), word.end()):
            if word[0].lower() in (each.lower() for each in suggest(text[:at])[:5]):
                saved += word.end() - at - 1 + (text[word.end() : word.end() + 1] in " \n")
                break
    return saved / len(text)


def presage(training: str, folder: Path, *, learns: bool) -> Suggest:
    """Its trigram and recency predictors. With `learns`, also the model that it builds of what is typed."""
    folder.mkdir()
    (folder / "text").write_text(training)
    for order in "123":
        command = ["text2ngram", "-n", order, "-l", "-f", "sqlite", "-o", folder / "model.db", folder / "text"]
        subprocess.run(command, check=True, capture_output=True)
    config = Path("/etc/presage.xml").read_text().replace("/usr/share/presage/database_en.db", str(folder / "model.db"))
    config = config.replace("${HOME}/.presage", str(folder)).replace(
        "<REPEAT_SUGGESTIONS>no", "<REPEAT_SUGGESTIONS>yes"
    )
    config = config.replace(">DefaultAbbreviationExpansionPredictor ", ">")
    (folder / "config").write_text(config if learns else config.replace(" UserSmoothedNgramPredictor ", " "))
    library, handle = ctypes.CDLL("libpresage.so.1"), ctypes.c_void_p()
    past, future = ctypes.create_string_buffer(4000), ctypes.create_string_buffer(1)
    reader = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
    readers = reader(lambda _: ctypes.addressof(past)), reader(lambda _: ctypes.addressof(future))
    failed = library.presage_new_with_config(
        readers[0], None, readers[1], None, bytes(folder / "config"), ctypes.byref(handle)
    )
    assert not failed

    def suggest(text: str, _kept_alive: object = readers) -> list[str]:
        past.value, words = text[-800:].encode(), ctypes.POINTER(ctypes.c_char_p)()
        assert not library.presage_predict(handle, ctypes.byref(words))
        found: list[str] = []
        while word := words[len(found)]:
            found.append(word.decode(errors="replace"))
        library.presage_free_string_array(words)
        return found

    return suggest


def ours(training: str, **options: Any) -> Suggest:
    model = nextword.train(training, lines="keep", **options)
    return lambda text: [each.word for each in model.complete(text).suggestions]


def savings(data: Path) -> None:
    def rows() -> Iterator[tuple[Any, ...]]:
        for name in ("books/great-expectations.txt", "files/hamlet.md", "files/banking77-test.csv"):
            # presage splits words at bytes outside ASCII, so both get plain punctuation.
            text = text_of(data / name).translate(str.maketrans("“”‘’—", "\"\"''-")).encode("ascii", "ignore").decode()
            lines = [line.strip() for line in Tokenizer().lines(text).split("\n") if line.strip()]
            blocks = (
                [lines[at : at + 15] for at in range(0, len(lines), 15)]
                if "csv" in name
                else [lines[: len(lines) * 9 // 10], lines[len(lines) * 9 // 10 :]]
            )
            held = range(1, len(blocks), 10)
            training = "\n".join(line for at, block in enumerate(blocks) if at not in held for line in block)
            typed = " ".join("\n".join(line for at in held for line in blocks[at]).split(" ")[:TYPED_WORDS])
            with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
                peers = [
                    simulate(presage(training, Path(folder, str(learns)), learns=learns), typed)
                    for learns in (False, True)
                ]
            own = [simulate(ours(training, kind=kind), typed) for kind in ("ngram", "mix")]
            yield (
                name,
                *(f"{share:.1%}" for share in (*peers, *own)),
                *(f"{100 * (share - peer):+.1f}" for share, peer in zip(own, peers, strict=True)),
            )

    head = [
        "text",
        "presage",
        "presage, learning as it goes",
        "n-gram",
        "mix",
        "n-gram’s lead",
        "mix’s lead over the learning one",
    ]
    show("Keystroke savings", head, rows())


if __name__ == "__main__":
    run_parts(__doc__, savings)
