"""`nextword score`'s output, which is streamed."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, repeat

import msgspec

from nextword import LanguageModel
from nextword.api.files import Scoresheet, with_commas
from nextword.api.options import MeasureQuery, ScoreQuery
from nextword.api.reading import Text
from nextword.api.streaming import Records, in_parts, of_all, rows_of
from nextword.interface.messages import render
from nextword.results import Figures, Row
from nextword.system.parallel import cores, share_cores
from webapp.cli import plain

_MOST_THREADS = 3  # much of the work holds Python's lock, and each batch in hand takes memory
_AT_A_TIME = 20_000  # sentences


def _lines(rows: list[Row]) -> bytes:
    """The row, its id if one was asked for, its perplexity, and its bits per character."""
    named = rows[0].id is not msgspec.UNSET
    return "".join(
        f"{row.row}\t{plain.cell(row.id) + chr(9) if named else ''}{plain.number(row.perplexity)}\t"
        f"{plain.number(row.bits_per_character)}\t{row.unknown_count}/{row.token_count} unknown\n"
        for row in rows
    ).encode(errors="replace")


def write_rows(model: LanguageModel, batches: Iterable[Records], query: MeasureQuery, as_json: bool) -> None:
    """Batches are scored side by side, and each is written as soon as those before it are."""
    shown: Callable[[list[Row]], bytes] = msgspec.json.Encoder().encode_lines if as_json else _lines

    def work(batch: Records, before: int, previous: Future[None] | None) -> None:
        output = b"".join(map(shown, rows_of(model.predictor, batch, before, query.context, query.lines)))
        if previous:
            previous.result()
        for at, cause in sorted((batch.faults or {}).items()):
            sys.stderr.write(f"Row {before + at + 1}: {render(cause)}\n")
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()

    threads = min(cores(), _MOST_THREADS)
    done = 0
    started = deque[Future[None]]()
    with ThreadPoolExecutor(threads, initializer=share_cores) as pool:
        for batch in batches:
            started.append(pool.submit(work, batch, done, started[-1] if started else None))
            done += len(batch.texts)
            while len(started) > threads:
                started.popleft().result()
        for last in started:
            last.result()


def write_sentences(model: LanguageModel, text: Text, query: ScoreQuery, as_json: bool) -> None:
    """Each part is written once it is scored, and the figures of the whole come last."""
    figures: list[Figures] = []

    def written(shown: Callable[[Scoresheet], Iterable[bytes]]) -> Iterator[bytes]:
        for sheet in in_parts(model.predictor, text, query.context):
            figures.append(sheet.about.figures)
            yield from () if query.summary else shown(sheet)

    out = sys.stdout.buffer
    if not as_json:
        out.writelines(written(_sentence_lines))
        out.writelines(f"{line}\n".encode() for line in plain.figures(of_all(figures)))
        return
    opening, closing = (b"{", b"") if query.summary else (b'{"sentences":[', b"],")
    pieces = with_commas(written(Scoresheet.sentences_as_json))
    out.writelines(chain([opening + next(pieces, b"")], pieces))  # nothing is written before the first part is scored
    out.write(closing + msgspec.json.encode(of_all(figures)).removeprefix(b"{") + b"\n")


def _sentence_lines(sheet: Scoresheet) -> Iterator[bytes]:
    for start in range(0, len(sheet.texts), _AT_A_TIME):
        some = slice(start, start + _AT_A_TIME)
        perplexity, _known, _log10, tokens, unknown = sheet.sums.columns(some)
        numbers = map(plain.number, perplexity) if None in perplexity else map(format, perplexity, repeat(".7g"))
        yield "".join(map("{}\t{}/{} unknown\t{}\n".format, numbers, unknown, tokens, sheet.texts[some])).encode()
