import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from tokenry.client.results.common import Authorship, Notice
from tokenry.client.results.registry import Progress
from tokenry.client.transport import Transport, path_of
from tokenry.errors import TokenryError

_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.02, 0.5


class JobFailed(TokenryError):
    """Its `code` is that of the job's error, or `job_cancelled`."""


@dataclass(frozen=True, kw_only=True)
class Job(Authorship):
    """A job as it stood when it was fetched."""

    id: str
    kind: str
    name: str | None
    request: dict[str, Any]
    state: str
    progress: Progress
    attempts: int
    result: dict[str, Any] | None
    error: Notice | None
    started_at: datetime | None
    finished_at: datetime | None
    _jobs: "Jobs" = field(default=None, repr=False, compare=False)  # type: ignore[assignment]

    def wait(
        self, timeout: float | None = None, *, on_progress: Callable[["Job"], object] | None = None
    ) -> "Job":
        """Return the job once it has succeeded. After a `TimeoutError` it goes on running."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        job, pause = self, _FIRST_POLL_SECONDS
        while job.state in ("queued", "running"):
            time.sleep(max(0, min(pause, deadline - time.monotonic())))
            job, pause = self._jobs.get(self.id), min(pause * 1.2, _LONGEST_POLL_SECONDS)
            if on_progress:
                on_progress(job)
            if job.finished_at is None and time.monotonic() >= deadline:
                raise TimeoutError(f"The job {job.id} is still {job.state} after {timeout:g} s.")
        if job.state == "succeeded":
            return job
        if job.state == "failed" and job.error:
            raise JobFailed(job.error.code, job.error.detail)
        raise JobFailed("job_cancelled", f"The job {job.id} was cancelled.")

    def cancel(self) -> "Job":
        return self._jobs.cancel(self.id)


class Jobs:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def get(self, id: str) -> Job:
        return replace(self._transport.get(Job, path_of("/jobs/{}", id)), _jobs=self)

    def list(
        self, *, state: str | None = None, name: str | None = None, kind: str | None = None
    ) -> Iterator[Job]:
        """Newest first."""
        jobs = self._transport.items(Job, "/jobs", state=state, name=name, kind=kind)
        return (replace(job, _jobs=self) for job in jobs)

    def cancel(self, id: str) -> Job:
        return replace(self._transport.post(Job, path_of("/jobs/{}/cancel", id)), _jobs=self)


def submit(transport: Transport, path: str, body: Mapping[str, object], key: str | None) -> Job:
    """Every attempt carries the same key, so a retry never starts a second job."""
    headers = {"Idempotency-Key": key or uuid.uuid4().hex}
    job = transport.read(Job, transport.send("POST", path, body=body, headers=headers))
    return replace(job, _jobs=Jobs(transport))
