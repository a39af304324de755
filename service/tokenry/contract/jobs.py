"""Work that runs on a worker, and the health of the server."""

from datetime import datetime
from typing import Literal

from tokenry.contract.common import Authorship, JsonObject, PageQuery
from tokenry.contract.declaring import Answer, field

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class JobQuery(PageQuery):
    state: JobState | None = field("Keep only jobs in this state.", default=None)
    name: str | None = field("Keep only jobs that make something with this name.", default=None)
    kind: str | None = field(
        "Such as `training`, `evaluation`, `bigram_model`, `corpus_link` or `dataset`.",
        default=None,
    )


class Progress(Answer):
    phase: str | None
    done: int
    total: int | None


class JobError(Answer):
    code: str
    detail: str
    parameters: JsonObject | None = field("The facts that `detail` states.", default=None)


class Job(Authorship):
    id: str
    kind: str
    name: str | None = field("Of what the job makes.")
    request: JsonObject = field("As sent, with inline documents as their corpus's name.")
    state: JobState
    progress: Progress
    attempts: int = field("How often a worker has claimed it.")
    result: JsonObject | None = field(
        "Once it has succeeded. A training's holds `vocabulary`, `digest` and any `warnings`. "
        "An evaluation's quotes its corpus, so it is null for a reader."
    )
    error: JobError | None
    started_at: datetime | None
    finished_at: datetime | None


class Health(Answer):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    broker: Literal["up", "down"] = field("While it is down, jobs are accepted and wait.")
