"""The record of every change."""

from datetime import datetime
from typing import Literal

from tokenry.contract.common import Authorship, PageQuery
from tokenry.contract.declaring import field

Action = Literal[
    "corpus.create",
    "corpus.delete",
    "vocabulary.create",
    "vocabulary.delete",
    "alias.move",
    "alias.delete",
    "dataset.create",
    "dataset.delete",
    "bigram_model.create",
    "bigram_model.delete",
    "job.create",
    "job.cancel",
    "model.put",
    "model.delete",
    "key.create",
    "key.update",
    "key.revoke",
]


class AuditQuery(PageQuery):
    action: Action | None = field("Keep only this kind of change.", default=None)
    object: str | None = field("Keep only this object's. A final `*` covers many.", default=None)
    created_by: str | None = field("Keep only the changes made by this key.", default=None)
    since: datetime | None = field(
        "From this time on. In UTC, unless it has an offset.", default=None
    )
    until: datetime | None = field("Before this time.", default=None)


class AuditEntry(Authorship):
    action: Action
    object: str = field("A name, `name@3`, `name@alias` or a job's id.")
