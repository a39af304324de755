"""The costliest known request to each route: what it takes, and how long it delays small ones.

To send only some: python -m benchmarks.serving.worst TEXTS_FOLDER [REGEX]
"""

import re
import resource
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

import orjson
import psutil

from benchmarks.harness import table
from benchmarks.server import Server, answer, peak_bytes, running_server
from benchmarks.serving.inputs import stock_registry
from benchmarks.serving.worst_requests import Case, costly_cases, other_cases
from tokenry.settings import GIB, MIB

MEMORY_CAP = 2 * GIB
MEMORY_BOUND = 1 * GIB  # as docs/reference/operations.md states it
LONGEST_WAIT_MS = 250
PAUSE_SECONDS = 0.005
SMALL = orjson.dumps({"vocabulary": "gpt2", "text": "A small request beside a large one. " * 5})


class Cost(NamedTuple):
    status: int  # 0 if the process died
    answer_bytes: int
    processor_seconds: float
    memory_bytes: int
    wait_ms: float


def is_acceptable(case: Case, cost: Cost) -> bool:
    is_expected = cost.status == case.status if case.status else 0 < cost.status < 500
    return is_expected and cost.memory_bytes <= MEMORY_BOUND and cost.wait_ms < LONGEST_WAIT_MS


def run(texts: Path, only: str = "") -> str:
    with running_server() as server:
        stock_registry(server, texts)
        costly = costly_cases(texts)
        others = list(other_cases(answer(server.http.get("/openapi.json")), costly))
        chosen = (case for case in costly + others if re.search(only, case.label))
        costs = {case: measure(server, case) for case in chosen}
    rows = [cells(case, cost) for case, cost in costs.items() if case.status]
    if rest := [cost for case, cost in costs.items() if not case.status]:
        worst = figures(Cost(*map(max, zip(*rest, strict=True))))
        rows.append([f"The other {len(rest)}", "unknown names or fields", "", *worst])
    header = ["Route", "Request", "Status", "Answer, MB", "Processor, s", "Memory, MB", "Wait, ms"]
    failures = [case.label for case, cost in costs.items() if not is_acceptable(case, cost)]
    verdict = f"These fail: {'; '.join(failures)}." if failures else "Every row meets all three."
    return f"""## Worst requests

The costliest request that we know for each route, at the default limits, sent once to one HTTP
process whose data is capped at {MEMORY_CAP // GIB} GiB. Memory is how far that process and its \
children grew. The wait is
the longest that a small `/encode` took meanwhile, sent every {PAUSE_SECONDS * 1e3:.0f} ms. \
The process must live, grow by at most
[{MEMORY_BOUND // GIB} GiB](reference/operations.md#sizing), and keep the wait \
under {LONGEST_WAIT_MS} ms. \
{verdict}

{table(header, rows, text_columns=2)}"""


def cells(case: Case, cost: Cost) -> list[str]:
    return [f"`{case.route}`", case.description, str(cost.status or "died"), *figures(cost)]


def figures(cost: Cost) -> list[str]:
    return [
        f"{cost.answer_bytes / 1e6:,.0f}",
        f"{cost.processor_seconds:.1f}",
        f"{cost.memory_bytes / 1e6:,.0f}",
        f"{cost.wait_ms:,.0f}",
    ]


def measure(server: Server, case: Case) -> Cost:
    body, process = case.body(), ready_process(server, case)
    Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # resets the peak
    before, started = process.memory_info().rss, processor_seconds(process)
    try:
        with sampled(lambda: children_bytes(process), 0.05) as children, waits(server) as waited:
            status, size = send(server, case, body)
        grown = peak_bytes(process) - before + max(children)
        cost = Cost(status, size, processor_seconds(process) - started, grown, max(waited))
    except (OSError, psutil.Error):
        cost = Cost(0, 0, 0, MEMORY_CAP, 0)
    print(" | ".join(cells(case, cost)), file=sys.stderr)
    # Memory that the process has kept would hide the next request's growth.
    with suppress(psutil.NoSuchProcess):
        if process.children() or process.memory_info().rss > before + 32 * MIB:
            process.kill()
            process.wait()
    return cost


def ready_process(server: Server, case: Case) -> psutil.Process:
    """Return the HTTP process, capped, and with the vocabulary of the case loaded."""
    for name in ("gpt2", case.vocabulary):
        body = {"vocabulary": name, "ids": [0]}
        answer(server.http.post("/decode", json=body, headers={"Connection": "close"}))
    (process,) = server.processes("api")[0].children()
    process.rlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    return process


def send(server: Server, case: Case, body: bytes | None) -> tuple[int, int]:
    """Return the answer's status and size."""
    with closing(connect(server)) as connection:
        connection.request(case.method, case.path, body, {"Content-Type": case.media_type})
        response = connection.getresponse()
        if case.status and response.status != case.status:
            print(response.read(500), file=sys.stderr)
        return response.status, sum(map(len, iter(lambda: response.read(MIB), b"")))


@contextmanager
def waits(server: Server) -> Iterator[list[float]]:
    """Send small requests meanwhile, and list the milliseconds that each takes."""

    def timed() -> float:
        started = time.perf_counter()
        connection.request("POST", "/encode", SMALL)
        if b'"ids"' not in (reply := connection.getresponse().read()):
            raise RuntimeError(f"A small request failed: {reply!r}")
        return (time.perf_counter() - started) * 1e3

    with closing(connect(server)) as connection, sampled(timed, PAUSE_SECONDS) as samples:
        yield samples


@contextmanager
def sampled(sample: Callable[[], float], pause_seconds: float) -> Iterator[list[float]]:
    samples, enough = [sample()], threading.Event()

    def repeat() -> None:
        while not enough.wait(pause_seconds):
            samples.append(sample())

    with ThreadPoolExecutor(1) as pool:
        repeated = pool.submit(repeat)
        try:
            yield samples
        finally:
            enough.set()
        repeated.result()


def connect(server: Server) -> HTTPConnection:
    """httpx would spend so long in Python on a large answer that it would delay the small ones."""
    return HTTPConnection(server.url.removeprefix("http://"))


def children_bytes(process: psutil.Process) -> int:
    total = 0
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            if child.cmdline() != process.cmdline():  # until exec, it shares its parent's memory
                total += child.memory_info().rss
    return total


def processor_seconds(process: psutil.Process) -> float:
    """Of the process and its children, whether they have ended or not."""
    total = 0.0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


if __name__ == "__main__":
    print(run(Path(sys.argv[1]), *sys.argv[2:]))
