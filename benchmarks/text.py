"""Reading and tokenising: against gold boundaries, across formats, and beside nltk."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import nextword
from benchmarks.corpora import text_of
from benchmarks.harness import run_parts, show, side_by_side
from nextword.text import usage
from nextword.text.scripts import is_word
from nextword.text.tokenizer import Tokenizer

_LEGACY = [
    *(("zh", "gbk"), ("ja", "shift_jis"), ("ko", "euc_kr"), ("ru", "cp1251"), ("ru", "koi8_r")),
    *(("fr", "cp1252"), ("de", "cp1252"), ("pl", "cp1250"), ("el", "cp1253"), ("tr", "cp1254")),
]
_MARKUP = re.compile(r"</\w+>|&\w+;|=[0-9A-F]{2}=|\\\w+\{|[A-Za-z0-9+/]{60}|Ã.|\ufffd")


def _paragraphs(path: Path) -> Iterator[list[tuple[str, list[str]]]]:
    """Each sentence's text, and its tokens as written: a contraction that the treebank splits is one."""
    blocks = [block.splitlines() for block in path.read_text().strip().split("\n\n")]
    marked, paragraph = "# newpar" in path.read_text(), []
    for at, block in enumerate(blocks):
        starts = any(line.startswith(("# newpar", "# newdoc")) for line in block) if marked else at % 10 == 0
        if starts and paragraph:
            yield paragraph
            paragraph = []
        tokens, covered = [], 0
        for number, form, *_ in (line.split("\t") for line in block if line[0] != "#"):
            if "." not in number and int(number.split("-")[0]) > covered:
                tokens.append(form)
                covered = int(number.split("-")[-1])
        paragraph.append((next(line[9:] for line in block if line.startswith("# text = ")), tokens))
    yield paragraph


def _spans(pieces: Iterable[str]) -> set[tuple[int, int]]:
    spans, at = set(), 0
    for piece in pieces:
        spans.add((at, at := at + len("".join(piece.split()))))
    return {span for span in spans if span[0] < span[1]}


def _f1(pairs: list[tuple[set[Any], set[Any]]]) -> float:
    return 200 * sum(len(gold & found) for gold, found in pairs) / sum(len(gold) + len(found) for gold, found in pairs)


def boundaries(data: Path) -> None:
    tokenizer = Tokenizer(keep_case=True)

    def row(name: str, joint: str) -> tuple[Any, ...]:
        words, sentences = [], []
        for paragraph in _paragraphs(data / "ud" / name):
            lines = tokenizer.lines(joint.join(text for text, _ in paragraph)).split("\n")
            sentences.append((_spans(text for text, _ in paragraph), _spans(lines)))
            words += [
                (_spans(tokens), _spans(tokenizer.split_line(tokenizer.clean(text)))) for text, tokens in paragraph
            ]
        return name, _f1(words), _f1(sentences)

    rows = [row("en_ewt-ud-dev.conllu", " "), row("zh_gsdsimp-ud-dev.conllu", "")]
    show("F1 of exact spans", ["treebank", "words", "sentences"], rows)


def formats(data: Path) -> None:
    def trigrams(name: str) -> set[tuple[str, ...]]:
        text = text_of(data / name)
        assert "gutenberg" not in text.lower(), f"{name} keeps licence text"
        tokens = Tokenizer().tokenize(text)
        words = [Tokenizer().normalise(tokens.types[at]) for at in tokens.ids if at and is_word(tokens.types[at])]
        return set(zip(words, words[1:], words[2:], strict=False))

    def row(name: str) -> tuple[Any, ...]:
        other, plain = trigrams(f"files/{name}"), trigrams(f"books/{Path(name).stem}.txt")
        return name, f"{len(other & plain) / len(other):.1%}", f"{len(other & plain) / len(plain):.1%}"

    head = ["file", "of its own", "of the plain text’s"]
    show(
        "Word trigrams shared with the plain text",
        head,
        map(row, ("tale-of-two-cities.pdf", "frankenstein.html")),
    )


def speed(data: Path) -> None:
    """nltk's trained Punkt tables are a download, so its splitter runs with default parameters: the same algorithm."""
    from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer

    def row(name: str) -> tuple[Any, ...]:
        text, sentences, words = text_of(data / "books" / name), PunktSentenceTokenizer(), NLTKWordTokenizer()
        peer, ours = side_by_side(
            lambda: [words.tokenize(sentence) for sentence in sentences.tokenize(text)],
            lambda: Tokenizer().tokenize(text),
            rounds=3,
        )
        return name, peer, ours, peer / ours

    head = ["text", "nltk, s", "ours, s", "× as fast"]
    show("Raw text to tokens", head, map(row, ("frankenstein.txt", "moby-dick.txt", "war-and-peace.txt")))


def public_files(data: Path) -> None:
    """Ordinary files of other projects. Each must give its prose, or a refusal that names the cause."""

    def outcome(path: Path) -> tuple[str, str]:
        try:
            prose = nextword.read(path).prose
        except nextword.Problem as problem:
            return problem.code, str(problem).replace(str(path.parent), "")
        return "markup" if len(_MARKUP.findall(prose)) > 2 + len(prose) / 2000 else "prose", " ".join(prose.split())[
            :70
        ]

    outcomes = {path.name: outcome(path) for path in sorted((data / "public").iterdir())}
    show("Public files", ["file", "outcome", "start"], ((name, *told) for name, told in outcomes.items()))
    show("In all", ["outcome", "files"], Counter(kind for kind, _ in outcomes.values()).most_common())


def encodings(_data: Path) -> None:
    """It needs `pip install charset-normalizer chardetng-py`."""
    import chardet
    import chardetng_py
    import charset_normalizer

    detectors = {
        "chardet": lambda data: chardet.detect(data, prefer_superset=True)["encoding"],
        "charset-normalizer": lambda data: charset_normalizer.detect(data)["encoding"],
        "chardetng-py": chardetng_py.detect,
    }
    draw = random.Random(0)

    def samples(length: int) -> Iterator[tuple[bytes, str]]:
        for language, encoding in _LEGACY:
            words, weights = zip(*list(usage.frequencies(language).items())[:5000], strict=True)
            for _ in range(30):
                text = ("" if language in ("zh", "ja") else " ").join(draw.choices(words, weights, k=length))
                if not (data := text.encode(encoding, "ignore")).isascii():
                    yield data, data.decode(encoding)

    def row(length: int) -> tuple[int, ...]:
        cases = list(samples(length))
        right = (
            sum(data.decode(detect(data) or "ascii", "replace") == text for data, text in cases)
            for detect in detectors.values()
        )
        return length, len(cases), *right

    show("Texts that are decoded right", ["words", "texts", *detectors], map(row, (10, 100)))


if __name__ == "__main__":
    run_parts(__doc__, boundaries, formats, speed, public_files, encodings)
