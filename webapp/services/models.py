"""Training, importing, querying and exporting models."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from webapp.lm import completion, generation, modelfile, statistics
from webapp.lm import options as lm
from webapp.lm.neural.vectors import Vectors
from webapp.lm.predictor import Predictor
from webapp.messages import Problem
from webapp.messages import translatable as _
from webapp.options import chosen, option, parse
from webapp.services import items, opened, screening, submission
from webapp.services.installation import Installation
from webapp.services.items import Item, Role
from webapp.services.uploads import Upload
from webapp.services.workspaces import Caller
from webapp.text.options import TOKENS

MOST_WIDGET_SUGGESTIONS = 10


def train(home: Installation, caller: Caller, corpus: Item, name: object, values: Mapping[str, Any]) -> Item:
    options, limit = parse(lm.TrainingOptions, values), home.limits(caller.workspace).training_seconds
    if (options.seconds or 0) > limit:
        raise Problem("quota", "Training can take at most %(limit)s seconds here.", limit=limit)
    if (options.budget or 0) > limit:
        options = replace(options, seconds=limit)
    name = items.tidy_name(name) or f"{corpus.name[:80]} · {_label(options)}"
    return submission.submit(home, caller, "train", name, {"kind": options.kind, **chosen(options)}, parent=corpus)


def _label(options: lm.TrainingOptions) -> str:
    if options.kind != "ngram":
        return "bengio" if options.kind == "nnlm" and options.architecture == "bengio" else options.kind
    return f"{options.effective_order}-gram {chosen(options).get('smoothing', '')}".strip()


@dataclass(frozen=True)
class ImportOptions:
    tokens: str | None = option(
        str,
        None,
        _("Tokens"),
        _("For an ARPA file from another toolkit, which does not say: by default, spaces."),
        choices=TOKENS,
    )
    keep_case: bool = option(bool, False, _("Keep case"), _("Count “The” and “the” as different words."))


def import_file(
    home: Installation, caller: Caller, files: list[Upload], name: object, values: Mapping[str, Any]
) -> Item:
    if len(files) != 1:
        raise Problem("bad_model", "Choose one ARPA or .nextword file.")
    options = parse(ImportOptions, values)
    name = items.tidy_name(name) or items.tidy_name(PurePosixPath(files[0].name.removesuffix(".gz")).stem)
    return submission.submit(home, caller, "import", name, asdict(options), files=files)


def comparable_groups(models: list[Item]) -> list[tuple[bool, list[Item]]]:
    """Models with one vocabulary and one held-out text, best first; then, unranked, those without a perplexity."""
    groups: dict[str | None, list[Item]] = {}
    for model in models:
        figures = (model.summary or {}).get("held_out") or {}
        groups.setdefault(figures["basis"] if figures.get("perplexity_known") else None, []).append(model)
    unranked = groups.pop(None, [])
    ranked = [
        sorted(group, key=lambda model: model.summary["held_out"]["perplexity_known"]) for group in groups.values()
    ]
    return [(True, group) for group in ranked] + [(False, unranked)] * bool(unranked)


def _neighbours(predictor: Predictor, query: lm.PredictQuery) -> dict[str, Any]:
    return {"neighbours": Vectors(predictor.model).neighbours(query.text, query.k)}


class Query(NamedTuple):
    options: type
    answer: Callable[[Predictor, Any], dict[str, Any]]
    summary: str
    cost: int = 1  # against the rate limit


QUERIES = {
    "predict": Query(lm.PredictQuery, Predictor.predict, _("Rank the tokens that could follow a text.")),
    "complete": Query(
        lm.CompleteQuery, completion.complete, _("Suggest words for a text that may end in a half-typed one.")
    ),
    "score": Query(lm.ScoreQuery, Predictor.score, _("Give the perplexity of a text and of each sentence."), 5),
    "evaluate": Query(
        lm.MeasureQuery, Predictor.evaluate, _("Measure perplexity, accuracy and keystroke savings."), 50
    ),
    "generate": Query(lm.GenerateQuery, generation.generate, _("Continue a text to the end of a sentence."), 10),
    "explain": Query(lm.ExplainQuery, Predictor.explain, _("Show where one probability comes from."), 3),
    "neighbours": Query(lm.PredictQuery, _neighbours, _("List the words whose vectors are nearest to a word’s."), 5),
}


def check_length(home: Installation, workspace: str | None, text: str) -> None:
    if len(text) > (limit := home.limits(workspace).query_characters):
        raise Problem(
            "too_large", "A query can have %(limit)s characters. Send a longer text as a report.", limit=limit
        )


def ask(home: Installation, workspace: str | None, model: Item, name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    query: Any = parse(QUERIES[name].options, values)
    check_length(home, workspace, query.text)
    if model.role == Role.WIDGET:
        query = replace(query, k=min(query.k or MOST_WIDGET_SUGGESTIONS, MOST_WIDGET_SUGGESTIONS))
    return QUERIES[name].answer(opened.predictor(home, model), query)


def as_seen(home: Installation, model: Item) -> Item:
    """With the sizes and figures of the model that answers its caller."""
    served = screening.served(home, model)
    return (
        model if served is model else replace(model, summary=served.summary["model"], result_bytes=served.result_bytes)
    )


def corpus_of(home: Installation, workspace: str | None, model: Item) -> Item | None:
    """None for an imported model, and for a guest: sharing a model does not share its corpus."""
    return (
        items.find(home, workspace, "corpus", model.parent, Role.READER)
        if model.parent and model.role > Role.GUEST
        else None
    )


def sources(home: Installation, corpus: Item, explanation: dict[str, Any]) -> dict[str, Any] | None:
    """The corpus's sentences with the longest n-gram that an explanation counted."""
    for step in reversed(explanation.get("ngram", {}).get("steps", ())):
        if step["seen"]:
            ngram = [*step["context"], explanation["token"]]
            return {"ngram": ngram, **statistics.search(opened.corpus(home, corpus)[0], ngram, 8)}
    return None


def download(home: Installation, model: Item, suffix: str) -> Path | Iterable[bytes]:
    if suffix not in modelfile.EXPORTS or not may_download(model):
        raise items.missing("model")
    whole = opened.predictor(home, model).model
    return opened.model_file(home, model) if suffix == ".nextword" else modelfile.exported(whole, suffix)


def may_download(model: Item) -> bool:
    return model.role > Role.GUEST or (model.role == Role.GUEST and model.downloadable)
