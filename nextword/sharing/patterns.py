"""Numbers and addresses that are made of ordinary words, and the owner's own phrases."""

from collections.abc import Iterator

import regex

from nextword.text.scripts import HAN, OTHER_UNSPACED

Span = tuple[int, int]

_LETTER = rf"[\p{{L}}--[{HAN}{OTHER_UNSPACED}]]"
_PLAIN = rf"[{_LETTER}\p{{M}}\d]"
_NUMBER = (
    r"(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:twen|thir|for|fif|six|seven|eigh|nine)"
    r"ty|(?:thir|four|fif|six|seven|eigh|nine)teen|hundred|thousand|million|double|triple)\b"
)
_STREET = "street|st|road|rd|avenue|ave|lane|ln|drive|close|way|boulevard|blvd|court|terrace|crescent|square|gardens"
_SHAPES = [
    r"(?a:(?<![\w.@+-])[\w+-]{1,64}+(?:(?:[.@]|://)[\w+-]{2,64}+)++(?:/[!-~]{0,2000}\w)?)",  # family-photos.ie
    rf"(?<!{_PLAIN})\d{{1,5}}[a-z]?,?(?:\ {_LETTER}++){{1,3}}?\ (?:{_STREET})\b(?:,\ {_LETTER}++)?",
    rf"[{HAN}]{{2,6}}[路街巷道弄村区苑园厦]\ ?(?=\d)",
    r"(?<!\d)\d++(?:[\ ,./()-]{1,3}\d++)++",  # so that it is one number, to see and to allow
    rf"\b{_NUMBER}(?:[\ ,-]{{1,2}}{_NUMBER}){{2,}}+",
    r"[〇零幺一二两三四五六七八九十百千万](?:[\ ，、-]?[〇零幺一二两三四五六七八九十百千万]){2,}+",
]
_COMPILED = [regex.compile(shape, regex.V1 | regex.IGNORECASE) for shape in _SHAPES]


def by_shape(text: str) -> Iterator[Span]:
    """The spans of `text` that look like an address or a number. They may overlap."""
    return (match.span() for shape in _COMPILED for match in shape.finditer(text))


def by_list(text: str, entries: list[str]) -> Iterator[Span]:
    """The spans of `text` that are one of `entries`, as whole words and in any case."""

    def pattern(entry: str) -> str:
        letters = regex.findall(rf"{_PLAIN}+|\S", entry, regex.V1)
        return regex.sub("['’]", "['’]", r"\s*".join(map(regex.escape, letters)))

    if entries:
        whole = "|".join(map(pattern, sorted(entries, key=len, reverse=True)))
        edge = rf"(?:(?<!{_PLAIN})|(?!{_PLAIN}))"
        for match in regex.finditer(rf"{edge}(?:{whole})(?:['’]s)?{edge}", text, regex.V1 | regex.IGNORECASE):
            yield match.span()
