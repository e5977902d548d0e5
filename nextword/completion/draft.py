"""The end of a draft, as the search takes it."""

from nextword.scoring.predictor import Predictor
from nextword.text.pieces import LONGEST_WORD


def code_points(predictor: Predictor, raw: str, end: str) -> int:
    """How many code points of `raw` were cleaned into `end`. Combining accents and invisible marks count."""
    if raw.endswith(end):
        return len(end)
    lengths = range(len(end), 4 * len(end) + 8)
    return next((length for length in lengths if predictor.tokenizer.clean(raw[-length:]) == end), len(end))


def settled(predictor: Predictor, text: str) -> str:
    """The end of `text`, without its last letters if they are no word yet but could become one."""
    vocabulary = predictor.vocabulary
    tail = predictor.recent(text)
    unfinished = "" if predictor.tokenizer.mode == "char" else _half_typed(predictor, tail)
    prefix = predictor.tokenizer.normalise(unfinished)
    start, end = vocabulary.starting_with(prefix)
    if not unfinished or start == end:
        return tail
    before = tail[: -len(unfinished)]
    history = predictor.reader.history(before, unfinished + "x")
    scores = predictor.reader.distribution(history.tokens)[start:end]
    is_whole = vocabulary.words[start] == prefix and scores[0] >= predictor.whole_word_share * scores.sum()
    return tail if is_whole else before


def _half_typed(predictor: Predictor, text: str) -> str:
    """The last token, if more letters could join it."""
    if not text or text[-1].isspace():
        return ""
    *others, last = predictor.tokenizer.split_chunk(text[-LONGEST_WORD:].split()[-1])
    if last in "'’" and others and others[-1][-1].isalnum():  # don’ is the start of don’t
        return others[-1] + last
    can_grow = predictor.tokenizer.mode == "space" or (last[0].isalnum() and last[-1] != ".")
    return last if can_grow else ""
