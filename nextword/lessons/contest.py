"""Four kinds of model on one text."""

from collections.abc import Iterator
from dataclasses import replace

from nextword.api import functions
from nextword.api.language_model import LanguageModel
from nextword.corpus.corpus import Corpus
from nextword.corpus.split import head, sample, split
from nextword.interface.messages import Message, message
from nextword.lessons.experiment import as_text
from nextword.lessons.figures import Figure, chart, remark, table
from nextword.models.progress import Monitor
from nextword.models.transformer import finding, source

_LEARNED = 40_000  # tokens: as many as a network learns well in its time
_TESTED = 500  # tokens: as many as a transformer scores in that time
SECONDS = 4  # for each network


def _contestants(corpus: Corpus, text: str, seed: int, monitor: Monitor) -> Iterator[tuple[Message, LanguageModel]]:
    tokenizer = corpus.vocabulary.tokenizer
    read = functions.read(text, tokens=tokenizer.mode, keep_case=tokenizer.keep_case, lines="keep")
    yield message("Trigram"), functions.train(read)
    for name, architecture in ((message("NNLM"), "bengio"), (message("LSTM"), "lstm")):
        yield (
            name,
            functions.train(read, kind="nnlm", architecture=architecture, seconds=SECONDS, seed=seed, monitor=monitor),
        )
    if tokenizer.mode != "char" and any(map(finding.is_at_hand, source.names())):
        yield message("Transformer"), functions.train(base="pretrained", tokens=tokenizer.mode, monitor=monitor)


def contest(corpus: Corpus, text: str, seed: int, monitor: Monitor) -> list[Figure]:
    eos = corpus.vocabulary.eos
    parts = split(replace(corpus, stream=head(corpus.stream, eos, _LEARNED)), forget=False)
    if not text.strip() and not len(parts.test):
        return [
            remark(message("This corpus is too small or too repetitive to hold text out. Type a text to measure on."))
        ]
    tested = text if text.strip() else as_text(corpus, sample(parts.test, eos, _TESTED))
    rows = []
    for name, model in _contestants(corpus, as_text(corpus, parts.train), seed, monitor):
        monitor.report(message("Scoring the text"))
        sheet = model.scoresheet(tested, "document", "keep")
        figures = sheet.about.figures
        unknown = f"{1 - sheet.known.mean():.1%}"
        rows.append((name, sheet.bits_per_character(), figures.perplexity_known, unknown))
    bits = message("Bits per character")
    ranked = sorted((row for row in rows if row[1] is not None), key=lambda row: row[1] or 0)
    remarks = [
        message(
            "The first three learned from the same %(count)s tokens, each network for at most %(seconds)s seconds.",
            count=len(parts.train),
            seconds=SECONDS,
        ),
    ]
    if ranked:
        remarks.append(message("Fewest bits: %(first)s. Most: %(last)s.", first=ranked[0][0], last=ranked[-1][0]))
    if len(rows) < 4:
        remarks.append(message("The transformer is left out: none is at hand, or the corpus is read as characters."))
    return [
        chart(
            "bar",
            message("Bits per character: lower is better"),
            message("Model"),
            bits,
            [("", [row[:2] for row in rows])],
        ),
        table(
            message("On one text"),
            [message("Model"), bits, message("Perplexity of known words"), message("Unknown words")],
            rows,
        ),
        *map(remark, remarks),
    ]
