"""Times each phase of a job. The API shows a phase only at a heartbeat, so no server runs here."""

import json
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

from tokenry.contract.datasets import DatasetRequest
from tokenry.contract.json_form import from_json
from tokenry.contract.training import TrainingRequest
from tokenry.registry import Registry
from tokenry.settings import Settings
from tokenry_workers import steps
from tokenry_workers.work import Work

began_at: dict[str, float] = {}  # by phase, in this process


class TimedWork(Work):
    def progress(self, phase: str, done: int, total: int) -> None:
        began_at.setdefault(phase, time.monotonic())
        super().progress(phase, done, total)


def run_tasks(settings: Settings, only_first: bool = False) -> dict[str, float]:
    registry = Registry(settings)
    while claim := registry.tasks.claim():
        TimedWork(registry, claim).run(steps.step_named(claim.step))
        if only_first:
            break
    registry.database.close()
    return began_at


def seconds_by_phase(folder: str, route: str, body: str) -> dict[str, float]:
    """With a process for each core, as a worker has."""
    settings = Settings(data_dir=Path(folder, "data"), storage_prefixes=Path(folder).as_uri())
    registry, cores = Registry(settings), len(os.sched_getaffinity(0))
    if route == "/datasets":
        job = registry.datasets.submit(from_json(DatasetRequest, json.loads(body)))
    else:
        job = registry.training.submit(from_json(TrainingRequest, json.loads(body)))
    registry.database.close()  # no connection may cross a fork

    started = time.monotonic()
    run_tasks(settings, only_first=True)
    with ProcessPoolExecutor(cores) as pool:
        seen = [
            each for phases in pool.map(run_tasks, [settings] * cores) for each in phases.items()
        ]
        ended = time.monotonic()
    if (job := registry.jobs.get(job.id)).state != "succeeded":
        raise RuntimeError(f"The job did not succeed: {job.error}")
    starts: dict[str, float] = {}
    for phase, at in sorted(seen, key=lambda each: each[1]):
        starts.setdefault(phase, at)
    edges = pairwise([started, *list(starts.values())[1:], ended])
    return {phase: end - start for phase, (start, end) in zip(starts, edges, strict=True)}


if __name__ == "__main__":
    print(json.dumps(seconds_by_phase(*sys.argv[1:])))
