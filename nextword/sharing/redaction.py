"""Finding what is private in a text, and taking it out."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from nextword.sharing import names, patterns
from nextword.sharing.patterns import Span
from nextword.sharing.wishes import PRIVATE, Found, Wishes
from nextword.text.pieces import GAP
from nextword.text.spans import gaps_after
from nextword.text.tokenizer import UNK, TokenizedText, Tokenizer

MANY = 10  # different sentences: a name or a rare word that this many have is no secret
_SHOWN = 200
_NEARBY = 25  # letters on each side by which a place is recognised in a quotation
_NOT_LETTERS = re.compile(r"[\W_]+")
_QUOTED = re.compile(r"^\s*[>|]|\s>\s")  # also where joining lines has moved the mark into a sentence
_MARKERS = re.compile("</?s>|<unk>")


class Finding(NamedTuple):
    kind: str
    text: str
    times: int


def folded(text: str) -> str:
    return " ".join(text.replace("’", "'").casefold().split()).removesuffix("'s")


def private_spans(lines: str, wishes: Wishes, *, public: bool = False) -> tuple[list[Span], list[Span]]:
    """What is private in any case, and what is unless it is common. Of `public` text, only what the owner listed."""
    listed, allowed = list(patterns.by_list(lines, wishes.withhold)), frozenset(map(folded, wishes.allow))
    if public:
        return listed, []

    def not_allowed(spans: Iterable[Span]) -> list[Span]:
        return [span for span in spans if folded(lines[span.start : span.end]) not in allowed]

    lines = _MARKERS.sub(lambda marker: GAP * len(marker[0]), lines)
    shaped = merged(patterns.by_shape(lines))
    rest = _replaced(lines, shaped, same_length=True)  # so that the parts of an address are not also taken for words
    return listed + not_allowed(shaped), not_allowed(names.unless_common(rest, allowed))


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap made one."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if result and span.start < result[-1].end:
            result[-1] = result[-1]._replace(end=max(span.end, result[-1].end))
        else:
            result.append(span)
    return result


class Redacted(NamedTuple):
    tokens: TokenizedText  # with one `<unk>` for each private stretch
    prose: str  # with a gap for each
    findings: list[Finding]


def redact(prose: str, tokenizer: Tokenizer, wishes: Wishes, *, public: bool = False) -> Redacted:
    lines = tokenizer.lines(prose)
    always, doubtful = private_spans(lines, wishes, public=public)
    spans = merged(always + _uncommon(lines, doubtful))
    found = Counter((span.kind, " ".join(lines[span.start : span.end].split())) for span in spans)
    remaining = _replaced(lines, spans)
    text = tokenizer.tokenize_lines(remaining)
    types = [UNK if GAP in token else token for token in text.types]
    findings = [Finding(*what, times) for what, times in found.most_common()]
    return Redacted(TokenizedText(types, text.ids), _rejoined(remaining, lines, tokenizer.clean(prose)), findings)


def _rejoined(remaining: str, lines: str, prose: str) -> str:
    """The sentences of `remaining`, with the spaces or the line break that follow each of `lines` in `prose`."""
    if remaining.count("\n") != lines.count("\n"):  # a private stretch ran over a sentence's end
        return remaining
    return "".join(kept + gap for kept, gap in zip(remaining.split("\n"), gaps_after(lines, prose), strict=True))


def account(findings: list[Finding]) -> dict[str, Found]:
    by_kind = {kind: [each for each in findings if each.kind == kind] for kind in PRIVATE}
    return {
        kind: Found(len(found), [(each.text[:200], each.times) for each in found[:_SHOWN]])
        for kind, found in by_kind.items()
        if found
    }


def _uncommon(lines: str, spans: list[Span]) -> list[Span]:
    alike = defaultdict(list)
    for span in spans:
        alike[folded(lines[span.start : span.end])].append(span)
    starts = [0, *(match.end() for match in re.finditer("\n", lines)), len(lines) + 1]
    return [span for group in alike.values() if not _in_many_sentences(lines, starts, group) for span in group]


def _in_many_sentences(lines: str, starts: list[int], places: list[Span]) -> bool:
    """A quotation repeats its sentence or, if it was wrapped anew, the letters around the place. Neither counts."""
    if len(places) < MANY:
        return False
    sentences, surroundings = set(), set()
    for start, end, _kind in places:
        number = bisect_right(starts, start)
        sentence = lines[max(starts[number - 1], start - 1000) : min(starts[number] - 1, end + 1000)]
        if not _QUOTED.search(sentence):
            before, after = (
                _letters(lines[max(start - 4 * _NEARBY, 0) : start]),
                _letters(lines[end : end + 4 * _NEARBY]),
            )
            sentences.add(_letters(sentence))
            surroundings.add((before[-_NEARBY:], after[:_NEARBY]))
            if min(len(sentences), len(surroundings)) >= MANY:
                return True
    return False


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()


def _replaced(lines: str, spans: list[Span], *, same_length: bool = False) -> str:
    parts, done = [], 0
    for start, end, _kind in spans:
        parts += [lines[done:start], GAP * (end - start if same_length else 1)]
        done = end
    return "".join([*parts, lines[done:]])
