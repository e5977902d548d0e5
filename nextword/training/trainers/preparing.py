"""What the transformer is to know of a text: the examples that it reads, and a datastore of the rest."""

from itertools import accumulate, takewhile
from typing import NamedTuple

import numpy as np

from nextword.interface.messages import message
from nextword.models.progress import Monitor
from nextword.models.transformer.contract import Ids, Prompt
from nextword.models.transformer.datastore import Datastore
from nextword.models.transformer.subwords import Subwords
from nextword.models.written.examples import encoded, in_a_row, typical
from nextword.models.written.text import OwnText
from nextword.system import scope

_CONSIDERED = 200_000  # characters at the end of the text
_FILLED = 0.92  # of the longest prompt: the rest is for what is learned later
MOST_STORED = 36_000  # subwords that are read for the datastore, at about a thousand a second
_FEWEST_STORED = 1_000  # subwords: with fewer, the neighbours are too far off to help
_PRIMER = 300  # subwords of the examples that are read before each passage of the datastore


class Preparation(NamedTuple):
    examples: list[int]
    datastore: Datastore | None


def prepared(text: OwnText, subwords: Subwords, most_stored: int, monitor: Monitor) -> Preparation:
    first = int(text.starts.searchsorted(text.starts[-1] - _CONSIDERED)) if len(text.starts) else 0
    passages = range(first, len(text.starts))
    pairs = encoded(subwords, list(map(text.passage, passages)))
    longest = subwords.transformer.longest_prompt()
    chosen = typical(pairs, int(longest * _FILLED))
    primer = in_a_row(pairs[at] for at in chosen)[-min(_PRIMER, longest) :]

    lengths = accumulate(len(head) + len(body) for head, body in reversed(pairs))
    count = sum(1 for _ in takewhile(lambda length: length <= most_stored, lengths))
    latest = list(zip(passages, pairs, strict=True))[len(pairs) - count :]
    stored = {at: (head, body) for at, (head, body) in latest if body}
    is_enough = sum(len(body) for _, body in stored.values()) >= _FEWEST_STORED
    datastore = _datastore(stored, subwords, subwords.start + primer, monitor) if is_enough else None
    return Preparation([passages[at] for at in chosen], datastore)


def _datastore(passages: dict[int, tuple[Ids, Ids]], subwords: Subwords, before: Ids, monitor: Monitor) -> Datastore:
    prompt = Prompt.of(scope.current.get(), before[:-1])
    room = subwords.transformer.longest_prompt()
    states, following, owners = [], list[int](), list[int]()
    for done, (at, (head, body)) in enumerate(passages.items()):
        monitor.report(message("The pretrained model is reading your text"), done / len(passages))
        head = head[-room // 2 :]
        sequence = (before[-1:] + head + body)[:room]
        first = 1 + len(head)  # the index of the body's first subword
        states.append(subwords.transformer.states(sequence[:-1], prompt)[first - 1 :])
        following += sequence[first:]
        owners += [at] * len(sequence[first:])
    return Datastore.of(np.concatenate(states), np.array(following), np.array(owners))
