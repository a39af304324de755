import threading

import pytest

from tokenry.settings import GIB, Settings
from tokenry_workers import sizing
from tokenry_workers.reading import map_ahead


@pytest.mark.parametrize(
    ("cores", "container_limit", "expected"),
    [(1, "max", 2), (12, "max", 12), (96, "max", 16), (12, 20 * GIB, 5), (12, 1 * GIB, 2)],
)
def test_a_worker_runs_a_task_on_each_core_that_it_has_memory_for(
    cores, container_limit, expected, tmp_path, monkeypatch
):
    (tmp_path / "memory.max").write_text(f"{container_limit}\n")
    monkeypatch.setattr(sizing, "_CONTAINER_LIMITS", [tmp_path / "memory.max", tmp_path / "none"])
    monkeypatch.setattr("os.sysconf", {"SC_PHYS_PAGES": 2**26, "SC_PAGE_SIZE": 4096}.get)
    assert sizing.concurrency(Settings(threads=cores)) == expected
    assert sizing.concurrency(Settings(threads=cores, worker_concurrency=1)) == 1


@pytest.mark.parametrize(("tasks", "expected"), [(1, 16), (6, 3), (500, 2)])
def test_the_shards_that_run_at_once_share_all_the_cores(tasks, expected):
    assert sizing.threads_per_task(Settings(threads=16, worker_concurrency=8), tasks) == expected


def test_calls_run_side_by_side_and_their_results_keep_their_order():
    together, items = threading.Barrier(3, timeout=30), iter(range(9))

    def square(number):
        together.wait()
        return number**2

    results = map_ahead(square, items, threads=3)
    assert (next(results), items.__length_hint__()) == (0, 5)
    assert list(results) == [number**2 for number in range(1, 9)]
