"""What the API says of corpora, models and reports. The answers to queries are the library's own results."""

from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from nextword.api.corpora import SplitSizes
from nextword.interface.options import Value
from nextword.interface.tables import Result
from nextword.results import FileRead
from webapp.services import jobs, models, opened, records, reports, screening, sharing
from webapp.services.items import Item, Role
from webapp.web.context import home
from webapp.web.language import name_of, say


class Health(Result):
    ok: bool
    without: list[str] | None = None  # services that are away, and that it does without


class Key(Result):
    key: str


class Cause(Result):
    code: str
    message: str


class Error(Result):
    error: Cause


class Stage(Result):
    stage: str
    fraction: float | None


class Job(Result):
    """What corpora, models and reports have in common."""

    id: str
    name: str
    state: str
    builtin: bool
    options: dict[str, Value]
    bytes: int
    place: int | None = None
    progress: Stage | None = None
    error: Cause | None = None


class Report(Job):
    outdated: bool | None = None  # its corpus or model has changed since
    columns: list[str] | None = None  # of a table whose rows were scored


class ScreeningState(Result):
    state: str
    withhold: list[str]
    allow: list[str]
    kept: sharing.Kept | None  # its first page
    error: Cause | None = None


def _job_with(name: str, summary: type, **more: Any) -> Any:
    """A `Job` that may also have each field of `summary` and of `more`: it has them once it is ready."""
    types = {field.name: field.type for field in msgspec.structs.fields(summary)} | more
    return msgspec.defstruct(name, [(each, kind | UnsetType, UNSET) for each, kind in types.items()], bases=(Job,))


class File(FileRead):
    left_out: list[str]  # type: ignore[assignment]  # in the caller's language


Corpus = _job_with(
    "Corpus", records.CorpusSummary, files=list[File], skipped=list[str], preview=list[list[str]], split=SplitSizes
)
Model = _job_with(
    "Model",
    records.ModelSummary,
    notes=list[str],
    corpus=str | None,
    share_key=str | None,
    widget_key=str | None,
    typing_key=str | None,
    downloadable=bool,
    exact=bool,
    screened=bool,
    never=list[str],
    screening=ScreeningState,
)
Corpora = msgspec.defstruct("Corpora", [("items", list[Corpus])])  # type: ignore[valid-type]
Models = msgspec.defstruct("Models", [("items", list[Model])])  # type: ignore[valid-type]


def _cause(item: Item) -> Cause | None:
    return Cause(item.error["code"], say(item.error)) if item.error else None


def brief(item: Item) -> Any:
    """The answer about an item as a list gives it, made from its row alone."""
    fields: dict[str, Any] = {"id": item.ref, "name": name_of(item), "state": item.state, "builtin": item.builtin}
    fields |= item.summary or {}
    fields |= {"options": item.options, "bytes": item.upload_bytes + item.result_bytes}
    if "notes" in fields:
        fields["notes"] = list(map(say, fields["notes"]))
    if item.kind == "model" and item.role > Role.GUEST:
        fields |= {
            "corpus": item.parent,
            "share_key": item.share_key,
            "widget_key": item.widget_key,
            "typing_key": item.typing_key,
            "downloadable": item.downloadable,
            "exact": item.exact_link,
        }
    answer = msgspec.convert(fields, {"corpus": Corpus, "model": Model}.get(item.kind, Report))
    answer.progress = Stage(say(item.progress["stage"]), item.progress["fraction"]) if item.progress else None
    answer.error = _cause(item)
    return answer


def whole(item: Item) -> Any:
    """The answer about one item, with what takes further queries or opening its file."""
    answer = brief(item)
    answer.place = jobs.place(home(), item)
    if item.kind == "report":
        answer.outdated = reports.is_outdated(home(), item)
    if item.kind == "model" and item.role == Role.OWNER:
        answer.never = models.never_of(home(), item)
    if item.kind == "corpus" and item.has_result:
        account = opened.corpus_account(home(), item)
        answer.files = [msgspec.structs.replace(each, left_out=list(map(say, each.left_out))) for each in account.files]
        answer.skipped = list(map(say, account.skipped))
        answer.preview = account.preview
        answer.split = account.split
    elif item.kind == "model" and item.role != Role.OWNER:
        answer.screened = screening.is_screened(item)
    elif item.kind == "model" and (copy := screening.copy_of(home(), item)):
        card = sharing.card(home(), item)
        copy = card.copy or copy
        answer.screening = ScreeningState(copy.state, card.wishes.withhold, card.wishes.allow, card.kept, _cause(copy))
    return answer
