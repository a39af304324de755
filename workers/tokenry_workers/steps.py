"""Which code runs which step, and the loop that runs whatever is queued."""

import ctypes
import sys
from collections.abc import Callable
from pkgutil import resolve_name

from tokenry.errors import TokenryError
from tokenry.registry import Registry
from tokenry_workers.jobs import datasets, linking, training
from tokenry_workers.work import Work

# A job's first step is named after its kind. A module is imported when its first task comes.
STEPS = {
    "training": "tokenry_workers.jobs.training:run",
    training.COUNT_STEP: "tokenry_workers.jobs.training:count_shard",
    training.MERGE_STEP: "tokenry_workers.jobs.training:train_from_shards",
    "evaluation": "tokenry_workers.jobs.evaluation:run",
    "bigram_model": "tokenry_workers.jobs.bigrams:run",
    "corpus_link": "tokenry_workers.jobs.linking:list_files",
    linking.READ_STEP: "tokenry_workers.jobs.linking:read_files",
    linking.PUBLISH_STEP: "tokenry_workers.jobs.linking:publish",
    "dataset": "tokenry_workers.jobs.datasets:plan",
    datasets.ENCODE_STEP: "tokenry_workers.jobs.datasets:encode_shards",
    datasets.PUBLISH_STEP: "tokenry_workers.jobs.datasets:publish",
    "dataset_removal": "tokenry_workers.jobs.datasets:remove",
}


def run_queued(
    registry: Registry,
    is_stopping: Callable[[], bool] = lambda: False,
    end_process: Callable[[], None] = lambda: None,
) -> None:
    """Runs tasks until none is queued."""
    while not is_stopping() and registry.tasks.queued(1):
        if claim := registry.tasks.claim():
            Work(registry, claim, is_stopping, end_process).run(step_named(claim.step))
            _return_freed_memory()


def step_named(name: str) -> Callable[[Work], None]:
    def step(work: Work) -> None:
        if name not in STEPS:
            raise TokenryError(
                "unknown_job_kind", "This worker is too old for the job. Upgrade it, and resubmit."
            )
        resolve_name(STEPS[name])(work)

    return step


def _return_freed_memory() -> None:
    """glibc keeps what a job freed, so an idle worker would stay as large as its largest job."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
