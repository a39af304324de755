"""Background jobs, and waiting for them."""

import time
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import field
from typing import Any, Self, cast

from tokenry.client.transport import Resource, Transport, path_of
from tokenry.client.waiting import Blocking, finish
from tokenry.contract import jobs
from tokenry.contract.jobs import JobQuery
from tokenry.contract.keywords import takes
from tokenry.errors import TokenryError

_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.02, 0.5


class JobFailed(TokenryError):
    """A job failed or was cancelled. `code` is that of its error, or `job_cancelled`."""


class _ConnectedJob(jobs.Job):
    _transport: Transport = field(repr=False, compare=False)

    async def _wait(
        self, timeout: float | None, on_progress: Callable[[Self], object] | None
    ) -> Self:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        job: Any = self
        pause = _FIRST_POLL_SECONDS
        while job.state in ("queued", "running"):
            await self._transport.waiting.sleep(max(0, min(pause, deadline - time.monotonic())))
            job = await Jobs(self._transport).get(self.id)
            pause = min(pause * 1.2, _LONGEST_POLL_SECONDS)
            if on_progress:
                on_progress(job)
            if job.finished_at is None and time.monotonic() >= deadline:
                raise TimeoutError(f"The job {job.id} is still {job.state} after {timeout:g} s.")
        if job.state == "succeeded":
            return cast(Self, job)
        if job.state == "failed" and job.error:
            raise JobFailed(job.error.code, job.error.detail, **job.error.parameters or {})
        raise JobFailed("job_cancelled", f"The job {job.id} was cancelled.")


class Job(_ConnectedJob):
    """The state of a job at the time it was fetched. It does not update itself."""

    def wait(
        self, timeout: float | None = None, *, on_progress: Callable[[Self], object] | None = None
    ) -> Self:
        """Wait until the job succeeds, and return it with its `result`.

        Raises `TokenryError` if it fails or is cancelled. After `timeout` seconds it raises
        `TimeoutError`, and the job keeps running. `on_progress` gets the job after each poll.

        >>> job = client.train("waited", documents=["red apples, red pears"]).wait(timeout=600)
        >>> job.state, job.result["vocabulary"]
        ('succeeded', 'waited@1')
        """
        return finish(self._wait(timeout, on_progress))

    def cancel(self) -> Self:
        """Cancel this job, and return its new state."""
        return cast(Self, finish(Jobs(self._transport).cancel(self.id)))


class AsyncJob(_ConnectedJob):
    """A `Job` whose methods are awaited."""

    async def wait(
        self, timeout: float | None = None, *, on_progress: Callable[[Self], object] | None = None
    ) -> Self:
        """Wait until the job succeeds, and return it with its `result`, as `Job.wait` does."""
        return await self._wait(timeout, on_progress)

    async def cancel(self) -> "AsyncJob":
        """Cancel this job, and return its new state."""
        return await Jobs(self._transport).cancel(self.id)


class Jobs(Resource):
    """The jobs on the server, as `client.jobs`."""

    async def get(self, id: str) -> AsyncJob:
        """Fetch the current state of a job."""
        job = await self._transport.get(jobs.Job, path_of("/jobs/{}", id))
        return _connected(job, self._transport)

    @takes(JobQuery)
    async def list(self, **filters: Any) -> AsyncIterator[AsyncJob]:
        """Iterate over the jobs that match the filters, newest first.

        >>> [job.state for job in client.jobs.list(name="demo", kind="training")][-1]
        'succeeded'
        """
        async for job in self._transport.items(jobs.Job, "/jobs", **filters):
            yield _connected(job, self._transport)

    async def cancel(self, id: str) -> AsyncJob:
        """Cancel a queued or running job, and return its new state."""
        job = await self._transport.post(jobs.Job, path_of("/jobs/{}/cancel", id))
        return _connected(job, self._transport)


async def submit(
    transport: Transport, path: str, body: Mapping[str, object], key: str | None
) -> AsyncJob:
    """Start a job. Every retry sends the same idempotency key, so only one job is started."""
    headers = {"Idempotency-Key": key or uuid.uuid4().hex}
    response = await transport.send("POST", path, body=body, headers=headers)
    return _connected(transport.read(jobs.Job, response), transport)


def _connected(job: jobs.Job, transport: Transport) -> AsyncJob:
    """Give a job its methods. For `Client`, as its stub says, the result is a `Job`."""
    kind = Job if isinstance(transport.waiting, Blocking) else AsyncJob
    return cast(AsyncJob, kind.of(job, _transport=transport))
