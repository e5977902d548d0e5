"""The transformer's prompt: examples of a person's text that it reads before every draft, and how they are chosen."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from nextword.models.transformer.contract import Ids
from nextword.models.transformer.subwords import Subwords
from nextword.text.messages import Writing
from nextword.text.pieces import GAP

_GAPS = re.compile(rf"\s*{GAP}[{GAP}\s]*")
_LONGEST_PHRASE = 3  # subwords
_COVERED = 0.3  # a phrase is worth this much of what it was, each time that an example has it


def heading(reply_to: str) -> str:
    """The message that a text answers, as a Markdown heading: of the forms tried, the transformer's best."""
    return f"## {' '.join(reply_to.split())}\n\n" if reply_to.strip() else ""


def encoded(subwords: Subwords, examples: Sequence[Writing]) -> list[tuple[Ids, Ids]]:
    """The subwords of each example's heading and text. A gap becomes a line break, and a blank line ends the text."""
    texts = [_GAPS.sub("\n", each.text).strip() for each in examples]
    headings = [heading(each.reply_to) if text else "" for each, text in zip(examples, texts, strict=True)]
    bodies = [text + "\n\n" if text else "" for text in texts]
    return list(zip(subwords.encode(headings), subwords.encode(bodies), strict=True))


def in_a_row(examples: Iterable[tuple[Ids, Ids]]) -> Ids:
    return tuple(subword for head, text in examples for subword in head + text)


def typical(examples: Sequence[tuple[Ids, Ids]], room: int) -> list[int]:
    """The indices of the examples that fit in `room` subwords, and together cover most of the recurring phrases."""
    phrases = [_phrases(text) for _, text in examples]
    lengths = [len(head) + len(text) for head, text in examples]
    uses = Counter(phrase for own in phrases for phrase in own)
    worth = {phrase: (times - 1) ** 0.5 for phrase, times in uses.items()}

    def rank(at: int) -> tuple[float, int]:
        return -sum(map(worth.__getitem__, phrases[at])) / lengths[at], -at  # of equals, the newest

    # Lazy greedy selection: an example only ever loses worth, so it need be looked at again only when it comes first.
    queue = sorted(rank(at) for at, length in enumerate(lengths) if length)
    chosen = []
    while queue:
        at = -heapq.heappop(queue)[1]
        if lengths[at] > room:
            continue
        current = rank(at)
        if queue and current > queue[0]:
            heapq.heappush(queue, current)
            continue
        chosen.append(at)
        room -= lengths[at]
        for phrase in phrases[at]:
            worth[phrase] *= _COVERED
    return sorted(chosen)


def _phrases(text: Ids) -> set[Ids]:
    return {text[at : at + length] for length in range(1, _LONGEST_PHRASE + 1) for at in range(len(text))}
