"""Generating: the search with no constraint, and with each step drawn at random."""

import numpy as np

from nextword.completion.draft import settled
from nextword.decoding.constraints import as_typed
from nextword.decoding.search import Path, search
from nextword.decoding.strategies import Sampler
from nextword.models.scorers.contract import Start
from nextword.results import Generation
from nextword.scoring.options import GenerateQuery
from nextword.scoring.predictor import Predictor
from nextword.text.never import Never
from nextword.text.pieces import split_typed

_MOST_CHARACTERS = 50_000  # a token may be of any length
_TRIES = 5  # to draw a word that may be offered


def generate(predictor: Predictor, query: GenerateQuery, never: Never) -> Generation:
    """Finish the current word and sentence or, after a finished one, write the next."""
    paths, stopped = drawn(predictor, query, np.random.default_rng(query.seed), never)
    continuation = "".join(path.added for path in paths)
    return Generation(query.text + continuation, continuation, stopped)


def drawn(
    predictor: Predictor, query: GenerateQuery, random: np.random.Generator, never: Never | None = None
) -> tuple[list[Path], str]:
    """Sample a continuation: a path for each token, and the reason for stopping, which is "end" or "length"."""
    sampler = Sampler(random, query.temperature, query.top_k, query.top_p)
    text = predictor.recent(query.text)
    added = ""
    paths = []

    def draw(before: str, starts: list[Start], typed: str) -> Path | None:
        for _ in range(_TRIES):
            for word in search(starts, as_typed(typed), sampler).words:
                is_forbidden = never and never.forbids(before, word.path.added)
                if not is_forbidden and predictor.offers(word.text, before):
                    return word.path
        return None

    if settled(predictor, query.text) != text:  # the text ends in half a word, which is finished first
        context, typed = split_typed(text)
        starts = [start for start in predictor.starts(context, typed) if typed or start.pending]
        if path := draw(text, starts, typed):
            added = path.added
            paths.append(path)
    while len(paths) < query.max_tokens and len(added) < _MOST_CHARACTERS:
        so_far = text + added
        starts, typed = predictor.starts_to_generate(so_far, paths[-1] if paths else None)
        path = draw(so_far, starts, typed)
        if not path or not path.text or (added.strip() and predictor.ends_sentence(so_far, path.text)):
            return paths, "end"
        added += path.added
        paths.append(path)
    return paths, "length"
