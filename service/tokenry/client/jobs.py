"""Background jobs, and waiting for them."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from typing import Any

from tokenry.client.transport import Transport, path_of
from tokenry.contract import jobs
from tokenry.errors import TokenryError

_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.02, 0.5


class JobFailed(TokenryError):
    """A job failed or was cancelled. `code` is that of its error, or `job_cancelled`."""


class Job(jobs.Job):
    """The state of a job at the time it was fetched. It does not update itself."""

    _jobs: "Jobs" = field(default=None, repr=False, compare=False)  # type: ignore[assignment]

    def wait(
        self, timeout: float | None = None, *, on_progress: Callable[["Job"], object] | None = None
    ) -> "Job":
        """Wait until the job succeeds, and return it with its `result`.

        Raises `TokenryError` if it fails or is cancelled. After `timeout` seconds it raises
        `TimeoutError`, and the job keeps running. `on_progress` gets the job after each poll.

        >>> job = client.train("waited", documents=["red apples, red pears"]).wait(timeout=600)
        >>> job.state, job.result["vocabulary"]
        ('succeeded', 'waited@1')
        """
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
            raise JobFailed(job.error.code, job.error.detail, **job.error.parameters or {})
        raise JobFailed("job_cancelled", f"The job {job.id} was cancelled.")

    def cancel(self) -> "Job":
        """Cancel this job, and return its new state."""
        return self._jobs.cancel(self.id)


class Jobs:
    """The jobs on the server, as `client.jobs`."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def get(self, id: str) -> Job:
        """Fetch the current state of a job."""
        return replace(self._transport.get(Job, path_of("/jobs/{}", id)), _jobs=self)

    def list(self, **filters: Any) -> Iterator[Job]:
        """Iterate over the jobs that match the filters, newest first.

        >>> [job.state for job in client.jobs.list(name="demo", kind="training")][-1]
        'succeeded'
        """
        return (replace(job, _jobs=self) for job in self._transport.items(Job, "/jobs", **filters))

    def cancel(self, id: str) -> Job:
        """Cancel a queued or running job, and return its new state."""
        return replace(self._transport.post(Job, path_of("/jobs/{}/cancel", id)), _jobs=self)


def submit(transport: Transport, path: str, body: Mapping[str, object], key: str | None) -> Job:
    """Start a job. Every retry sends the same idempotency key, so only one job is started."""
    headers = {"Idempotency-Key": key or uuid.uuid4().hex}
    job = transport.read(Job, transport.send("POST", path, body=body, headers=headers))
    return replace(job, _jobs=Jobs(transport))
