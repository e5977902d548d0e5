"""Corpora, models and reports as stored things: finding, listing and renaming them."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NotRequired, TypedDict

import sqlalchemy as sa

from nextword.api.options import BASES, KINDS
from nextword.interface.messages import Problem, StoredProblem, excerpt
from webapp.services.installation import BUILTIN, Installation
from webapp.store.schema import items

SHARE, WIDGET, TYPING = "s_", "w_", "t_"  # how the kinds of key start; an id never does
UNFINISHED = ("queued", "running")
WHICH_SENDER = "which_sender"  # the code of a reading that waits for an answer
_LONGEST_NAME = 120  # characters of a name that a person gives


class NextUpload(TypedDict):
    """An upload that replaces the present one once it has been read."""

    edition: int
    bytes: int  # 0 in a model that waits to be trained on that edition
    train: NotRequired[bool]  # whether the corpus's models are to be trained on it


def upload_blob(identity: str, edition: int = 0) -> str:
    return f"{identity}.upload{edition or ''}"


def result_blob(identity: str, attempt: int | None) -> str:
    return f"{identity}.result{attempt}"


def notes_blob(identity: str, attempt: int | None) -> str:
    """What a job has to tell its owner beside the result, which others may get to see."""
    return f"{identity}.notes{attempt}"


def samples_blob(identity: str, attempt: int, number: int) -> str:
    """What a network predicts while it trains."""
    return f"{identity}.samples{attempt}-{number}"


def takes_a_budget(options: Mapping[str, object]) -> bool:
    """Whether a job with these options trains for a set time, and not for a moment."""
    return "kind" in options and KINDS[str(options["kind"])].is_timed


class Role(IntEnum):
    """Each role may do all that the lower ones may, except that only a typist and the owner may add text."""

    WIDGET = 1  # holds the widget's key
    TYPIST = 2  # holds the typing key
    GUEST = 3  # holds the share link
    READER = 4  # anyone, of what is built in
    OWNER = 5

    def may(self, needs: "Role") -> bool:
        if needs == Role.TYPIST:
            return self in (Role.TYPIST, Role.OWNER)
        return self >= needs


ROLE_OF_KEY = {SHARE: Role.GUEST, WIDGET: Role.WIDGET, TYPING: Role.TYPIST}
_KEY_COLUMNS = {Role.GUEST: "share_key", Role.WIDGET: "widget_key", Role.TYPIST: "typing_key"}


@dataclass
class Item:
    """A row of the table `items`, whose columns store/schema.py explains, and the caller's role over it."""

    id: str
    kind: str
    workspace: str
    parent: str | None
    name: str
    created: float
    task: str
    options: dict[str, Any]
    lane: str
    state: str
    attempt: int
    crashes: int
    heartbeat: float | None
    finish_early: bool
    progress: dict[str, Any] | None
    error: StoredProblem | None
    summary: Any
    upload_bytes: int
    result_bytes: int
    share_key: str | None
    widget_key: str | None
    downloadable: bool
    exact_link: bool
    result_attempt: int | None
    next_options: dict[str, Any] | None
    edition: int
    next_upload: NextUpload | None
    resting_widget_key: str | None
    revision: int
    never: list[str] | None
    upload_edition: int
    typing_key: str | None
    role: Role = Role.OWNER

    @property
    def ref(self) -> str:
        """What stands for the item in a URL: its id, or the key by which it was reached."""
        return getattr(self, _KEY_COLUMNS.get(self.role, "id"))

    @property
    def builtin(self) -> bool:
        return self.workspace == BUILTIN

    @property
    def unfinished(self) -> bool:
        return self.state in UNFINISHED

    @property
    def asks_for_sender(self) -> bool:
        return self.kind == "corpus" and bool(self.error and self.error["code"] == WHICH_SENDER)

    @property
    def base_model(self) -> str | None:
        """The id of the model that this one stands on. It holds a copy of that, which may since have been deleted."""
        base = self.options.get("base", "none")
        return None if base in BASES else base

    @property
    def upload(self) -> str:
        return upload_blob(self.id, self.upload_edition)

    @property
    def keeps_upload(self) -> bool:
        """Whether the upload is kept after the job, so that the item can be made again."""
        return self.task in ("read", "train")

    @property
    def job_upload(self) -> str | None:
        """The blob that the item's job reads: the next upload if there is one, or else the present one."""
        if self.next_upload and self.next_upload["bytes"]:
            return upload_blob(self.id, self.next_upload["edition"])
        return self.upload if self.upload_bytes else None

    @property
    def has_result(self) -> bool:
        """Whether a result is stored. That stays true while the item is being made again."""
        return self.result_attempt is not None

    @property
    def result(self) -> str:
        return result_blob(self.id, self.result_attempt)

    @property
    def notes(self) -> str:
        return notes_blob(self.id, self.result_attempt)

    @property
    def blobs(self) -> list[str]:
        """The names of all blobs that the item may have, except those that its job is writing."""
        names = [self.upload] if self.upload_bytes else []
        if self.job_upload and self.job_upload not in names:
            names.append(self.job_upload)
        if self.has_result:
            names += [self.result, self.notes]
        return names

    @property
    def job_options(self) -> Any:
        return self.options if self.next_options is None else self.next_options

    def require_ready(self) -> None:
        if self.has_result:
            return
        if self.error:
            cause = self.error if self.role > Role.GUEST else ""
            raise Problem("not_ready", "“%(name)s” failed. %(cause)s", name=excerpt(self.name), cause=cause)
        if self.state == "cancelled":
            raise Problem("not_ready", "“%(name)s” was cancelled.", name=excerpt(self.name))
        if self.unfinished:
            raise Problem("not_ready", "“%(name)s” is not ready yet.", name=excerpt(self.name))


def next_edition(item: Item) -> int:
    """The edition of a new upload: the time in microseconds, so that no two requests share one, or a blob."""
    return max(time.time_ns() // 1000, item.edition + 1)


def select(home: Installation, *conditions: Any) -> list[Item]:
    return [Item(*row) for row in home.read(items.select().where(*conditions).order_by(items.c.created.desc()))]


_BY = {name: items.select().where(items.c[name] == sa.bindparam("ref")) for name in ("id", *_KEY_COLUMNS.values())}


def by_id(home: Installation, identity: str) -> Item | None:
    """The item with this id, in any workspace. Nothing is checked: `find` does that for a caller."""
    return next((Item(*row) for row in home.read(_BY["id"], ref=identity)), None)


def could_be_ref(text: str) -> bool:
    """Ids and keys are printable ASCII, so no other text need be sent to the database."""
    return text.isascii() and text.isprintable()


def find(home: Installation, workspace: str | None, kind: str, ref: str, needs: Role = Role.OWNER) -> Item:
    """The one gate to every item. What the caller may not see does not exist."""
    if not could_be_ref(ref):
        raise missing(kind)
    by_key = ROLE_OF_KEY.get(ref[:2])
    column = _KEY_COLUMNS[by_key] if by_key else "id"
    for row in home.read(_BY[column], ref=ref):
        item = Item(*row)
        if item.kind == kind and (by_key or item.workspace in (workspace, BUILTIN)):
            item.role = by_key or (Role.READER if item.builtin else Role.OWNER)
            if item.role.may(needs):
                return _without_its_job(item) if by_key else item
            if item.role == Role.READER:
                raise Problem("forbidden", "What is built in cannot be changed.")
    raise missing(kind)


def _without_its_job(model: Item) -> Item:
    """A model as a key's holder sees it. The progress and the errors of training it again quote the owner's text."""
    return replace(model, state="ready", progress=None, error=None) if model.has_result else model


def missing(kind: str) -> Problem:
    if kind == "model":
        return Problem("not_found", "There is no such model. It or its corpus was deleted, or its link was revoked.")
    if kind == "corpus":
        return Problem("not_found", "There is no such corpus. It may have been deleted.")
    return Problem("not_found", "There is no such report. It, its model or its corpus may have been deleted.")


def changed_meanwhile() -> Problem:
    return Problem("changed", "The corpus or its models changed meanwhile. Try again.")


def visible(home: Installation, workspace: str | None, kind: str, parent: str | None = None) -> list[Item]:
    """The workspace's own, newest first, then the built-in ones."""
    conditions = [items.c.kind == kind, items.c.workspace.in_([workspace or BUILTIN, BUILTIN])]
    if parent:
        conditions.append(items.c.parent == parent)
    found = select(home, *conditions)
    for item in found:
        item.role = Role.READER if item.builtin else Role.OWNER
    return [item for item in found if not item.builtin] + [item for item in reversed(found) if item.builtin]


def update(home: Installation, item: Item, **values: Any) -> None:
    home.write(items.update().where(items.c.id == item.id).values(**values))


def tidy_name(name: object) -> str:
    if not isinstance(name, str | None):
        raise Problem("bad_option", "%(name)s must be text.", name="name")
    return " ".join(excerpt(name or "", _LONGEST_NAME).split())


def rename(home: Installation, item: Item, name: object) -> None:
    tidy = tidy_name(name)
    if not tidy:
        raise Problem("bad_option", "The name is empty.")
    update(home, item, name=tidy)
