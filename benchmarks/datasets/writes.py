"""What a dataset job's tasks cost the database, when the job has as many tasks as a job may."""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from benchmarks.harness import QUICK, table
from tokenry.contract.datasets import DatasetRequest
from tokenry.contract.training import TrainingRequest
from tokenry.intake import read_inline
from tokenry.registry import Registry
from tokenry.registry.database.schema import migrate
from tokenry.registry.jobs.tasks import MAX_TASKS, Progress
from tokenry.settings import Settings
from tokenry_workers.jobs import datasets
from tokenry_workers.steps import run_queued
from tokenry_workers.work import Work

DATABASE_URL = os.environ.get("TOKENRY_BENCH_DATABASE_URL", "")
TASKS = 10 if QUICK else 200
DOCUMENT = "low lower " * 10
STEPS = {
    "claim": "Claiming a task",
    "write": "Recording a file",
    "finish_shard": "Finishing a task",
    "renew": "Renewing a lease, with the job's progress",
    "task": "A whole task, with its two files",
}


def measure(folder: Path) -> str:
    settings = Settings(
        data_dir=folder / "writes",
        database_url=DATABASE_URL,
        storage_prefixes=folder.as_uri(),
        dataset_shard_bytes=len(DOCUMENT) + 1,
    )
    migrate(settings)
    seconds: dict[str, list[float]] = defaultdict(list)

    def timed(name: str, call: Callable[..., Any]) -> Callable[..., Any]:
        def timed_call(*arguments: Any) -> Any:
            began = time.perf_counter()
            result = call(*arguments)
            seconds[name].append(time.perf_counter() - began)
            return result

        return timed_call

    def run_task(step: Callable[[Work], None]) -> None:
        claim = registry.tasks.claim()
        assert claim
        registry.tasks.renew(claim, Progress("encoding", 1, 0))
        Work(registry, claim).run(step)

    with closing(Registry(settings)) as registry:
        registry.corpora.store("writes", read_inline([DOCUMENT] * MAX_TASKS))
        registry.training.submit(TrainingRequest(name="writes", documents=[DOCUMENT]))
        run_queued(registry)
        request = DatasetRequest(
            name="writes",
            vocabulary="writes",
            corpora=["writes"],
            format="megatron",
            separator="",
            destination=(folder / "small-files").as_uri(),
        )
        job = registry.datasets.submit(request)
        run_task(datasets.plan)
        calls = {name: timed(name, getattr(registry.tasks, name)) for name in [*STEPS][:-1]}
        with patch.multiple(registry.tasks, **calls):
            for _ in range(TASKS):
                timed("task", run_task)(datasets.encode_shards)
        registry.jobs.cancel(job.id)
    if len(seconds["finish_shard"]) != TASKS:
        raise RuntimeError("A task failed.")

    rows = [(label, f"{median(seconds[name]) * 1e3:.1f}") for name, label in STEPS.items()]
    database = "PostgreSQL" if DATABASE_URL else "SQLite"
    return f"""What a task costs apart from its text, with {database} on the same machine
(`TOKENRY_BENCH_DATABASE_URL` names an empty database to use). These are medians
over {TASKS} tasks of 100 bytes each, in a job of {MAX_TASKS:,}:

{table(["", "ms"], rows)}"""
