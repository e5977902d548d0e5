"""Training, importing, querying and exporting models."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec.structs import asdict

from nextword import LanguageModel, Problem, results
from nextword.api import options as queries
from nextword.api.corpora import statistics
from nextword.api.files import exports
from nextword.api.options import BASES, Cutting, TrainingOptions
from nextword.api.pretrained import source
from nextword.api.streaming import rows
from nextword.interface.messages import translatable as _
from nextword.interface.options import parse
from webapp.services import attachments, deletion, items, naming, opened, screening, submission, work
from webapp.services.installation import Installation
from webapp.services.items import Item, NextUpload, Role
from webapp.services.uploads import Upload
from webapp.services.workspaces import Caller
from webapp.store import schema

MOST_WIDGET_SUGGESTIONS = 10
_SLOW_DIVISOR = 10  # a slow model, such as a transformer, scores only a tenth of the usual limit in one request
_SOURCES = 8  # the most sentences of the corpus that an explanation quotes


def train(
    home: Installation,
    caller: Caller,
    corpus: Item | None,
    name: object,
    values: Mapping[str, Any],
    translate: Callable[[str], str] = str,
) -> Item:
    """`values` holds the options, and any of the attachments. `translate` is for a name that is made up here."""
    attached = {option: values[option] for option in attachments.OPTIONS if option in values}
    never = parse(queries.NeverList, values, strict=False).never
    values = {option: value for option, value in values.items() if option not in (*attached, "never")}
    options = parse(TrainingOptions, values)
    limit = home.limits(caller.workspace).training_seconds
    if not corpus and options.base not in BASES.keys() - {"none"}:
        raise Problem("bad_option", "Give the id of a corpus.")
    if (options.seconds or 0) > limit:
        raise Problem("quota", "Training can take at most %(limit)s seconds here.", limit=limit)
    chosen = {"kind": options.kind, **options.chosen()}
    if options.base == "pretrained":
        source.required()
    if (options.budget or 0) > limit:
        chosen["seconds"] = limit
    name = items.tidy_name(name) or naming.fresh_name(home, caller.workspace, corpus, options, translate)
    files = attachments.uploads_for(home, caller, options.base, attached)
    base = None if options.base in BASES else items.by_id(home, options.base)
    model = submission.submit(home, caller, "train", name, chosen, parent=corpus, files=files, never=never)
    base_now = items.by_id(home, base.id) if base else None
    if base and base_now and base_now.result_attempt != base.result_attempt:
        deletion.delete(home, [model])  # its copy of the base may hold a text that has just been removed
        raise items.changed_meanwhile()
    return model


def set_never(home: Installation, model: Item, change: Callable[[list[str]], list[str]]) -> None:
    """Change what the model never offers, from the next keystroke on. Simultaneous changes apply one after another."""
    own = schema.items.c.id == model.id
    from_file = never_of(home, model)
    with home.exclusively() as connection:
        before = connection.scalar(sa.select(schema.items.c.never).where(own))
        never = queries.never_list(change(from_file if before is None else before))
        connection.execute(schema.items.update().where(own).values(never=never))


def never_of(home: Installation, model: Item) -> list[str]:
    """The words and phrases that the model never offers. An imported file may bring its own."""
    if model.never is None and model.task == "import" and model.has_result:
        return opened.model(home, model).never
    return model.never or []


def train_again(home: Installation, caller: Caller, model: Item, waits_for: NextUpload | None = None) -> Item:
    """Queue the model on its corpus as that is now, with the same options. It keeps its keys, and serves meanwhile."""
    if not model.parent:
        raise Problem("not_available", "This model has no corpus to be trained on.")
    again = submission.resubmit(home, caller, model, model.options, next_upload=waits_for)
    if not again:
        raise items.missing("model")
    screening.renew(home, model, waits_for)
    return again


def train_on_addition(home: Installation, caller: Caller, corpus: Item, edition: int) -> None:
    """Queue the corpus's models to train once its new text is read. If that fails, ready ones stay as they are."""
    for model in items.visible(home, caller.workspace, "model", corpus.id):
        if model.has_result or model.unfinished:
            train_again(home, caller, model, None if model.unfinished else NextUpload(edition=edition, bytes=0))


def for_autocomplete(
    home: Installation, caller: Caller, corpus: Item, translate: Callable[[str], str], language: str | None = None
) -> Item:
    return train(home, caller, corpus, None, {"base": "best", "language": language}, translate)


def import_file(
    home: Installation, caller: Caller, files: list[Upload], name: object, values: Mapping[str, Any]
) -> Item:
    if len(files) != 1:
        raise Problem("bad_model", "Choose one ARPA or .nextword file.")
    options = parse(Cutting, values)
    name = items.tidy_name(name) or items.tidy_name(PurePosixPath(files[0].name.removesuffix(".gz")).stem)
    return submission.submit(home, caller, "import", name, options.chosen(), files=files)


def comparable_groups(models: list[Item]) -> list[tuple[bool, list[Item]]]:
    """Models with one vocabulary and one held-out text, best first; then, unranked, those without a perplexity."""
    groups: dict[str | None, list[Item]] = {}
    for model in filter(lambda model: model.has_result, models):
        figures = (model.summary or {}).get("held_out") or {}
        groups.setdefault(figures["basis"] if figures.get("perplexity_known") else None, []).append(model)
    unranked = groups.pop(None, [])
    ranked = [
        sorted(group, key=lambda model: model.summary["held_out"]["perplexity_known"]) for group in groups.values()
    ]
    return [(True, group) for group in ranked] + ([(False, unranked)] if unranked else [])


class Query(NamedTuple):
    """A method of `LanguageModel`, by its name."""

    options: type[queries.TextQuery]
    answer: type
    summary: str
    cost: int = 1  # against the rate limit
    scores: bool = False  # whether it works on every token of the text


QUERIES = {
    "predict": Query(queries.PredictQuery, results.Predictions, _("Rank the tokens that could follow a text.")),
    "complete": Query(
        queries.CompleteQuery, results.Completion, _("Suggest words for a text that may end in a half-typed one.")
    ),
    "score": Query(
        queries.ScoreQuery, results.Score, _("Give the perplexity of a text and of each sentence."), 5, True
    ),
    "evaluate": Query(
        queries.EvaluateQuery, results.Evaluation, _("Measure perplexity, accuracy and keystroke savings."), 50, True
    ),
    "generate": Query(queries.GenerateQuery, results.Generation, _("Continue a text to the end of a sentence."), 10),
    "explain": Query(queries.ExplainQuery, results.Explanation, _("Show where one probability comes from."), 3),
    "correct": Query(queries.TextQuery, results.Correction, _("Mend the spelling of a text."), 5, True),
    "pinyin": Query(queries.PinyinQuery, results.Conversion, _("Turn pinyin into Chinese characters."), 2),
    "bigrams": Query(
        queries.TextQuery, results.Bigrams, _("Give a bigram model’s counts and probabilities for some words."), 5
    ),
    "neighbours": Query(
        queries.PredictQuery, results.Neighbours, _("List the words whose vectors are nearest to a word’s."), 5
    ),
}


def check_length(home: Installation, workspace: str | None, text: str, divisor: int = 1) -> None:
    limit = home.limits(workspace).query_characters // divisor
    if len(text) > limit:
        raise Problem(
            "too_large", "A query can have %(limit)s characters. Send a longer text as a report.", limit=limit
        )


def _open_for(home: Installation, workspace: str | None, model: Item, text: str, *, scores: bool) -> LanguageModel:
    """Open the model, unless `text` is too long for it in one request."""
    check_length(home, workspace, text)
    served = opened.model(home, model)
    if scores and work.is_slow(served):
        check_length(home, workspace, text, _SLOW_DIVISOR)
    return served


def to_score(home: Installation, workspace: str | None, model: Item, text: str) -> LanguageModel:
    """The model, once scoring `text` on it has been allowed and charged for."""
    served = _open_for(home, workspace, model, text, scores=True)
    work.charge.get()(work.to_score(served, text))
    return served


def ask(home: Installation, workspace: str | None, model: Item, name: str, values: Mapping[str, object]) -> Any:
    """Run the query `name` on the model. The answer is of the class that `QUERIES` names."""
    query = asdict(parse(QUERIES[name].options, values))
    check_length(home, workspace, query.get("reply_to", ""))
    served = _open_for(home, workspace, model, query["text"], scores=QUERIES[name].scores)
    most = MOST_WIDGET_SUGGESTIONS if model.role < Role.GUEST else home.limits(workspace).results
    if "k" in query and (query["k"] or len(served.engine.vocabulary)) > most:
        query["k"] = most
    work.charge.get()(work.to_answer(served, name, query))
    return getattr(served, name)(**query)


def score_texts(
    home: Installation, workspace: str | None, model: Item, texts: object, values: Mapping[str, object]
) -> results.Score:
    query = parse(queries.ScoreQuery, values)
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts) or query.text:
        raise Problem("bad_option", "texts must be a list of texts, and goes without text.")
    served = to_score(home, workspace, model, "\n".join(texts))
    return rows.together(list(served.score_rows(texts, query.context, query.lines)), served.engine.normalised)


def as_seen(home: Installation, model: Item) -> Item:
    """The model as its caller may see it: a guest gets the sizes and figures of the screened copy."""
    served = screening.served(home, model)
    if served is model:
        return model
    options = dict(model.options)
    if screening.has_private_base(home, model):
        del options["base"]
    return replace(
        model, summary=served.summary["model"], options=options, upload_bytes=0, result_bytes=served.result_bytes
    )


def corpus_of(home: Installation, workspace: str | None, model: Item) -> Item | None:
    """The model's corpus. None for an imported model, and for a guest: sharing a model does not share its corpus."""
    if not model.parent or model.role <= Role.GUEST:
        return None
    return items.find(home, workspace, "corpus", model.parent, Role.READER)


def sources(
    home: Installation, corpus: Item, explanation: results.Explanation
) -> tuple[list[str], statistics.Matches] | None:
    """The longest n-gram that an explanation counted, and the corpus's sentences that have it."""
    for step in reversed(explanation.ngram.steps if explanation.ngram else ()):
        if step.seen:
            ngram = [*step.context, explanation.token]
            return ngram, statistics.search(opened.corpus(home, corpus), ngram, _SOURCES)
    return None


def download(home: Installation, model: Item, suffix: str) -> Path | Iterable[bytes]:
    if suffix not in exports.SUFFIXES or not may_download(model):
        raise items.missing("model")
    whole = opened.model(home, model)
    if suffix != ".nextword":
        return exports.exported(whole.engine, suffix)
    return opened.model_file(home, model) if opened.is_as_stored(home, model) else _saved(home, whole)


def _saved(home: Installation, model: LanguageModel) -> Iterator[bytes]:
    with home.scratch.folder() as folder:
        model.save(folder / "model")
        with (folder / "model").open("rb") as stream:
            yield from iter(lambda: stream.read(1 << 20), b"")


def may_download(model: Item) -> bool:
    return model.role > Role.GUEST or (model.role == Role.GUEST and model.downloadable)
