"""What jobs record: summaries, which are in the database and so quote no text, and accounts, in blobs."""

from nextword.api.corpora import Portrait, Statistics
from nextword.interface.messages import Message
from nextword.interface.options import Value
from nextword.interface.tables import Result
from nextword.results import Evaluation, Facts, FileRead, HeldOut


class CorpusSummary(Statistics):
    tokens: str
    skipped_count: int
    has_text: bool = False  # as it was written; a corpus of format 1 has only its tokens


class CorpusAccount(Portrait):
    files: list[FileRead]
    skipped: list[Message]


class EvaluationReport(Evaluation, kw_only=True):
    files: list[FileRead]
    skipped: list[Message]


class RowsSummary(Result):
    columns: list[str]  # that were scored


class ModelSummary(Facts, kw_only=True):
    notes: list[Message]
    held_out: HeldOut | None
    seconds: float | None = None
    token_count: int | None = None


SCREENING_RULE = 1  # raise it when screening gets stricter, and installations make their copies again


class CopySummary(Result):
    """The summary of a model's screened copy."""

    model: ModelSummary
    rule: int  # the `SCREENING_RULE` by which it was made


class Screening(Result):
    """The options of the job that makes a screened copy."""

    withhold: list[str]
    allow: list[str]
    kind: str  # of the model that is trained, if one is: it says how long the job may take
    reading: dict[str, Value] | None  # how the corpus is read; None if there is none
    public_text: bool
    public_base: bool = False  # whether the model that it stands on is a built-in one
