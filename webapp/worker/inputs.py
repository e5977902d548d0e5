"""What a job needs from the stores, put in its folder: its process has no database."""

import io
import os
from pathlib import Path

import msgspec

from nextword import Problem, Writing
from webapp.services import attachments, builtins, items, learned, uploads
from webapp.services.installation import Installation
from webapp.services.items import Item


def gather(home: Installation, job: Item, folder: Path) -> Item | None:
    """Fill the folder, and return the job's parent. Blobs are hard-linked, so trimming the cache cannot take them."""
    parent = items.by_id(home, job.parent) if job.parent else None
    if parent:
        parent.require_ready()  # it may just have lost a text
    source = job  # the item whose upload the job reads
    if job.task == "screen" and parent and parent.parent:
        source = items.find(home, job.workspace, "corpus", parent.parent, items.Role.READER)
    attachments.renew_base(home, job)
    writings = _learned(home, job, parent) if parent else []

    blobs = {"parent": parent and parent.result, "upload": source.job_upload}
    needs_text = job.task == "train" and "base" in job.job_options
    if needs_text and parent and parent.upload_bytes and not (parent.summary or {}).get("has_text"):
        blobs["source"] = parent.upload
        (folder / "reading").write_bytes(msgspec.json.encode(parent.options))
    (folder / "learned").write_bytes(msgspec.json.encode(writings))
    try:
        for name, blob in blobs.items():
            if blob:
                os.link(home.blobs.path(blob), folder / name)
    except FileNotFoundError:
        raise Problem("damaged_file", "The file that this job needs is missing from storage.") from None
    if source.builtin and source.kind == "corpus":
        text = "\n\n".join(builtins.CORPORA[source.id].lines()).encode("utf-8-sig")
        uploads.pack(folder / "upload", [uploads.Upload(f"{source.id}.txt", io.BytesIO(text))])
    return parent


def _learned(home: Installation, job: Item, parent: Item) -> list[Writing]:
    """The learned texts that the job needs.

    A job on a corpus gets all of them. Screening gets those that the model was trained on. Any other job on a model
    gets those that the model has learned since.
    """
    if parent.kind == "corpus":
        return learned.writings(home, parent.id, 0, parent.revision)
    if job.task == "screen":
        return learned.writings(home, str(parent.parent), 0, parent.revision)
    if parent.kind == "model":
        return learned.writings(home, str(parent.parent), parent.revision, learned.revision_for(home, parent))
    return []
