"""Runs a claimed task, renewing its lease."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic, sleep
from typing import TypeVar

from tokenry.access import Author, acting_as
from tokenry.errors import OutOfSpace, TokenryError, Unavailable
from tokenry.registry import Registry
from tokenry.registry.database.connection import Transaction
from tokenry.registry.jobs.tasks import Claim, Details, LeaseLost, Progress, Publish, heartbeat
from tokenry_workers.sizing import concurrency

Result = TypeVar("Result")

_BEAT_SECONDS = 0.25
_BEATS_TO_STOP = 8  # that a step has to notice that its task is lost
# If a task's outcome cannot be written, its lease expires and the sweeper requeues it.
_TOO_LATE = (LeaseLost, Unavailable, OutOfSpace)

log = logging.getLogger(__name__)


class Work:
    """A claimed task, as the step that runs it sees it.

    A step either raises, or ends with `finish`, `fan_out`, `finish_shard` or `postpone`.
    """

    def __init__(
        self,
        registry: Registry,
        claim: Claim,
        is_stopping: Callable[[], bool] = lambda: False,
        end_process: Callable[[], None] = lambda: None,
    ) -> None:
        """`end_process` is called, on another thread, if a step runs on after its task is lost."""
        self.registry = registry
        self.job = claim.job
        self.details = claim.details
        self._claim = claim
        self._tasks = registry.tasks
        self._lease_seconds = registry.settings.job_lease_seconds
        self._is_stopping = is_stopping
        self._end_process = end_process
        self._progress: Progress | None = None
        self._is_lost = False
        # Each renewal updates the job's one row, so the more tasks run, the less often each renews.
        self._beat_seconds = min(_BEAT_SECONDS, self._lease_seconds / 4)
        most_beats = int(self._lease_seconds / 4 / self._beat_seconds)
        self._beats_per_renewal = min(claim.running_tasks, most_beats)
        self._beats = 0  # since the last renewal
        self._beats_since_lost = 0

    def progress(self, phase: str, done: int, total: int) -> None:
        """Runs no SQL. Raises `LeaseLost` once the task is no longer this worker's."""
        self._check_lease()
        self._progress = Progress(phase, done, total)

    def write(self, change: Callable[[Transaction], Result]) -> Result:
        """Commit a change under the lease. It may run twice, so it must be safe to repeat."""
        return self._persist(lambda: self._tasks.write(self._claim, change))

    def postpone(self) -> None:
        """Queue the task again, behind the other jobs."""
        sleep(_BEAT_SECONDS)
        self._persist(lambda: self._tasks.hand_back(self._claim))

    def store(self, data: bytes) -> int:
        return self._tasks.store(self._claim, data)

    def finish(self, publish: Publish) -> None:
        self._persist(lambda: self._tasks.succeed(self._claim, publish, self._progress))
        self._log(logging.INFO, "The job succeeded.")

    def fan_out(self, step: str, shards: Sequence[Details], then: str, progress: Progress) -> None:
        self._persist(lambda: self._tasks.fan_out(self._claim, step, shards, then, progress))
        # Idle processes would otherwise wait for the next sweep.
        for _ in shards[1 : concurrency(self.registry.settings)]:
            self.registry.broker.wake()

    def finish_shard(self, output: Details, done: int) -> None:
        self._persist(lambda: self._tasks.finish_shard(self._claim, output, done))

    def shard_outputs(self) -> Sequence[Details]:
        return self._tasks.shard_outputs(self._claim)

    def run(self, step: Callable[["Work"], None]) -> None:
        self._log(logging.INFO, "A task started.")
        with (
            acting_as(Author(self.job.created_by, self.job.scope)),
            heartbeat(self._beat, self._beat_seconds),
            self.registry.storage.waiting_out_outages(self._check_lease),
        ):
            try:
                step(self)
            except LeaseLost:
                self._log(logging.INFO, "The task was cancelled, handed back or taken over.")
            except Unavailable:
                self._log(
                    logging.WARNING, "The database is unreachable, so the task will run again."
                )
                with suppress(*_TOO_LATE):
                    self._persist(lambda: self._tasks.hand_back(self._claim))
            except TokenryError as error:
                self._fail(error)
            except MemoryError:
                detail = "The worker ran out of memory. Lower TOKENRY_TRAINING_MEMORY_BYTES."
                self._fail(TokenryError("out_of_memory", detail))
            except (SystemExit, KeyboardInterrupt):
                with suppress(*_TOO_LATE):
                    self._tasks.hand_back(self._claim)
                raise
            except BaseException:  # a panic in a Rust library is no Exception
                log.exception("The job raised an unexpected error.", extra={"job": self.job.id})
                detail = "The job hit a bug in tokenry. The worker's log shows where."
                self._fail(TokenryError("internal_error", detail))

    def _check_lease(self) -> None:
        if self._is_lost:
            raise LeaseLost

    def _beat(self) -> None:
        if self._is_lost:
            self._beats_since_lost += 1
            if self._beats_since_lost == _BEATS_TO_STOP:
                self._log(logging.INFO, "The task is lost but runs on, so its process is replaced.")
                self._end_process()
            return
        self._beats += 1
        try:
            if self._is_stopping():
                self._is_lost = True
                self._tasks.hand_back(self._claim)
            elif self._beats >= self._beats_per_renewal:
                self._tasks.renew(self._claim, self._progress)
                self._beats = 0
        except LeaseLost:
            self._is_lost = True

    def _fail(self, error: TokenryError) -> None:
        self._log(logging.WARNING, "The job failed.", code=error.code)
        with suppress(*_TOO_LATE):
            self._persist(lambda: self._tasks.fail(self._claim, error))

    def _persist(self, write: Callable[[], Result]) -> Result:
        """Retry through a short outage. Repeating a task's last commit only raises `LeaseLost`."""
        deadline = monotonic() + self._lease_seconds
        while True:
            try:
                return write()
            except Unavailable:
                if monotonic() > deadline or self._is_stopping():
                    raise LeaseLost from None
            sleep(_BEAT_SECONDS)

    def _log(self, level: int, message: str, **fields: str) -> None:
        task = {"job": self.job.id, "step": self._claim.step, "attempt": self._claim.attempt}
        log.log(level, message, extra=task | fields)
