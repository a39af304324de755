from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import registry
from tokenry.api.http.examples import EXAMPLE_PROVENANCE, example_page
from tokenry.api.resources.jobs.schemas import describe, example_job
from tokenry.contract.common import Page
from tokenry.contract.jobs import Job, JobQuery

blueprint = Blueprint("jobs", "Work that runs on a worker")

_QUEUED = example_job("training", {"name": "demo", "corpora": ["demo"], "vocab_size": 300})
EXAMPLE_SUCCEEDED = {
    **_QUEUED,
    "state": "succeeded",
    "progress": {"phase": "merging", "done": 2, "total": 2},
    "attempts": 1,
    "result": EXAMPLE_PROVENANCE,
    "started_at": "2026-01-15T09:30:01+00:00",
    "finished_at": "2026-01-15T09:30:02+00:00",
}
EXAMPLE_CANCELLED = {**_QUEUED, "state": "cancelled", "finished_at": "2026-01-15T09:30:01+00:00"}


@blueprint.get("/jobs", role="reader")
@blueprint.query(JobQuery)
@blueprint.response(200, Page[Job], example=example_page(EXAMPLE_SUCCEEDED))
def list_jobs(query: JobQuery) -> Page[Job]:
    """List jobs, newest first"""
    return registry().jobs.page(query).map(describe)


@blueprint.get("/jobs/<id>", role="reader")
@blueprint.response(200, Job, example=EXAMPLE_SUCCEEDED)
def get_job(id: str) -> Job:
    """Show a job's state, progress and result"""
    return describe(registry().jobs.get(id))


@blueprint.post("/jobs/<id>/cancel", role="writer")
@blueprint.response(200, Job, example=EXAMPLE_CANCELLED)
def cancel_job(id: str) -> Job:
    """Cancel a job

    It is a 409 once the job has succeeded or failed.
    """
    return describe(registry().jobs.cancel(id))
