"""What every route that starts or shows a job shares."""

from functools import wraps
from typing import Any

from flask import request

from tokenry.api.http.blueprint import Blueprint, Decorator, View
from tokenry.api.http.context import caller
from tokenry.api.http.examples import EXAMPLE_AUTHORSHIP
from tokenry.api.http.withholding import as_shown, may_read_corpora
from tokenry.contract.jobs import Job, JobError, Progress
from tokenry.contract.json_form import from_json
from tokenry.errors import InvalidInput
from tokenry.registry.database import models

_MAX_KEY_LENGTH = 255
_IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "With the same key, the same body gives the same job, and another body a 422.",
    "schema": {"type": "string", "maxLength": _MAX_KEY_LENGTH},
}
_LOCATION = {"Location": {"description": "Where to poll the job", "schema": {"type": "string"}}}


def describe(job: models.Job) -> Job:
    """Return a job as this request's caller may see it."""
    is_withheld = job.kind == "evaluation" and not may_read_corpora()
    return Job.of(
        job,
        progress=Progress.of(job),
        result=None if is_withheld else job.result,
        error=from_json(JobError, as_shown(job.error)) if job.error else None,
    )


def accepted(job: models.Job) -> tuple[Job, int, dict[str, str]]:
    """Return the answer, status and headers for a job that was just submitted."""
    return describe(job), 202, {"Location": f"{request.script_root}/jobs/{job.id}"}


def example_job(kind: str, body: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": "0f8c1d6e52b94a37a1c0d4e7b2f96358",
        "kind": kind,
        "name": body.get("name"),
        "request": body,
        "state": "queued",
        "progress": {"phase": "queued", "done": 0, "total": 0},
        "attempts": 0,
        **dict.fromkeys(("result", "error", "started_at", "finished_at")),
        **EXAMPLE_AUTHORSHIP,
    }


def starts_job(blueprint: Blueprint, kind: str, example_body: dict[str, Any]) -> Decorator:
    """In place of `blueprint.response`, for a view that returns the job that it submitted."""

    def decorate(view: View) -> View:
        @wraps(view)
        def accept(*args: Any, **kwargs: Any) -> Any:
            return accepted(view(*args, **kwargs))

        example = example_job(kind, example_body)
        answered = blueprint.response(202, Job, example=example, headers=_LOCATION)(accept)
        return blueprint.doc(parameters=[_IDEMPOTENCY_KEY])(answered)

    return decorate


def may_start_job(blueprint: Blueprint, kind: str, example_body: dict[str, Any]) -> Decorator:
    """Documents a 202 beside a view's other answers."""
    example = example_job(kind, example_body)
    documented = blueprint.alt_response(
        202, schema=Job, description="A job has started", example=example, headers=_LOCATION
    )
    return lambda view: blueprint.doc(parameters=[_IDEMPOTENCY_KEY])(documented(view))


def submitter() -> dict[str, Any]:
    """The keywords with which the registry submits a job on this request's behalf."""
    key = request.headers.get("Idempotency-Key") or None
    if key and len(key) > _MAX_KEY_LENGTH:
        raise InvalidInput(
            "bad_idempotency_key",
            f"An Idempotency-Key has at most {_MAX_KEY_LENGTH} characters.",
            limit=_MAX_KEY_LENGTH,
            value=len(key),
        )
    return {"idempotency_key": key, "by": caller().name}
