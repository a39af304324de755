"""What every route that starts or shows a job shares."""

from functools import wraps
from typing import Any

from flask import request
from marshmallow import fields, post_dump

from tokenry.api.http.blueprint import Blueprint, Decorator, View
from tokenry.api.http.context import caller
from tokenry.api.http.fields import Choice, Integer, Json, Text
from tokenry.api.http.schemas import EXAMPLE_AUTHORSHIP, Answer, Authorship, Notice
from tokenry.api.http.withholding import as_shown, may_read_corpora
from tokenry.errors import InvalidInput
from tokenry.registry.jobs.store import STATES

_MAX_KEY_LENGTH = 255
_IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "With the same key, the same body gives the same job, and another body a 422.",
    "schema": {"type": "string", "maxLength": _MAX_KEY_LENGTH},
}
_LOCATION = {"Location": {"description": "Where to poll the job", "schema": {"type": "string"}}}


class Progress(Answer):
    phase = Text(allow_none=True)
    done = Integer()
    total = Integer(allow_none=True)


class Job(Authorship):
    id = Text()
    kind = Text()
    name = Text("Of what the job makes.", allow_none=True)
    request = Json("As sent, with inline documents as their corpus's name.", {"type": "object"})
    state = Choice(STATES)
    progress = fields.Nested(Progress)
    attempts = Integer("How often a worker has claimed it.")
    result = Json(
        "Once it has succeeded. A training's holds `vocabulary` and `digest`. An evaluation's "
        "quotes its corpus, so it is null for a reader.",
        {"type": ["object", "null"]},
    )
    error = fields.Nested(Notice, allow_none=True)
    started_at = fields.DateTime(allow_none=True)
    finished_at = fields.DateTime(allow_none=True)

    @post_dump
    def _keep_corpora_from_readers(self, job: dict[str, Any], **_: Any) -> dict[str, Any]:
        if job["kind"] == "evaluation" and not may_read_corpora():
            job["result"] = None
        return job | {"error": job["error"] and as_shown(job["error"])}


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
            job = view(*args, **kwargs)
            return job, location_of(job)

        example = example_job(kind, example_body)
        answered = blueprint.response(202, Job, example=example, headers=_LOCATION)(accept)
        return blueprint.doc(parameters=[_IDEMPOTENCY_KEY])(answered)

    return decorate


def may_start_job(blueprint: Blueprint, kind: str, example_body: dict[str, Any]) -> Decorator:
    """Documents a 202 beside a view's other answers."""
    example = example_job(kind, example_body)
    accepted = blueprint.alt_response(
        202, schema=Job, description="A job has started", example=example, headers=_LOCATION
    )
    return lambda view: blueprint.doc(parameters=[_IDEMPOTENCY_KEY])(accepted(view))


def location_of(job: Any) -> dict[str, str]:
    return {"Location": f"{request.script_root}/jobs/{job.id}"}


def submitter() -> dict[str, Any]:
    """The keywords with which the registry submits a job on this request's behalf."""
    key = request.headers.get("Idempotency-Key") or None
    if key and len(key) > _MAX_KEY_LENGTH:
        raise InvalidInput(
            "bad_idempotency_key", f"An Idempotency-Key has at most {_MAX_KEY_LENGTH} characters."
        )
    return {"idempotency_key": key, "by": caller().name}
