"""/encode through `tokenry serve`: its rate beside peers, and its latency beside heavy work."""

import json
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx
import orjson

from benchmarks.harness import PROJECT, QUICK, ROUNDS, all_texts, reference
from benchmarks.server import Server, answer, running_server
from benchmarks.serving.peers import gpt2_ranks

RATE_SECONDS, LATENCY_SECONDS = (1, 2) if QUICK else (2, 10)
SIZES = {"200 B": 200, "4 KB": 4_000, "100 KB": 100_000}
LARGE_CHARACTERS = 10_000_000
BODIES, CONNECTIONS = 64, 16
SERVER_CORE, CLIENT_CORE = 0, 1
JSON = {"Content-Type": "application/json"}

# `{fd}` is a socket that already listens, so a request simply waits until the peer is up.
WRAPPER = (
    "uvicorn --factory benchmarks.serving.peers:wrapper --fd {fd} --loop uvloop --http httptools "
    "--no-access-log --log-level error"
)
EMPTY_FLASK = (
    "gunicorn benchmarks.serving.peers:empty_flask() --bind fd://{fd} --threads 4 "
    "--no-control-socket --log-level error"
)
WRK_SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    table.insert(requests, wrk.format("POST", nil, nil, body))
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local errors = summary.errors
  print(errors.connect + errors.read + errors.write + errors.status + errors.timeout,
        summary.requests / summary.duration * 1e6,
        latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, latency.max / 1e3)
end
"""


class Load(NamedTuple):
    per_second: float
    median_ms: float
    p99_ms: float
    worst_ms: float


def run(texts: Path) -> str:
    english = (texts / "english.txt").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "post.lua").write_text(WRK_SCRIPT)
        bodies = {label: folder / f"{size}.jsonl" for label, size in SIZES.items()}
        for label, path in bodies.items():
            starts = (n * (len(english) - SIZES[label]) // BODIES for n in range(BODIES))
            lines = (body_of(english[start : start + SIZES[label]]) for start in starts)
            path.write_text("\n".join(lines), encoding="utf-8")
        whole = all_texts(texts, folder)
        large = english[:LARGE_CHARACTERS]
        return f"## Serving\n\n{rates(bodies)}\n{beside_work(bodies['200 B'], whole, large)}"


def rates(bodies: dict[str, Path]) -> str:
    runs: dict[tuple[str, str], list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        with (
            running_server(cores=[SERVER_CORE]) as ours,
            peer(WRAPPER) as wrapper,
            peer(EMPTY_FLASK) as empty,
        ):
            import_gpt2(ours)
            for label, path in bodies.items():
                check_same_ids(path, ours.http, wrapper)
                for who, client in (("ours", ours.http), ("wrapper", wrapper)):
                    runs[who, label].append(load(client, path).per_second)
            empty.post("/encode").raise_for_status()
            runs["empty", "200 B"].append(load(empty, bodies["200 B"]).per_second)
    rate = {key: statistics.median(values) for key, values in runs.items()}
    rows = "".join(
        f"| {label} | {rate['ours', label]:,.0f} | {rate['wrapper', label]:,.0f} "
        f"| {rate['ours', label] / rate['wrapper', label]:.1f}x |\n"
        for label in SIZES
    )
    return (
        f"`POST /encode` with GPT-2, in requests a second. wrk keeps {CONNECTIONS} connections "
        f"alive and rotates {BODIES} English texts; it has one core, and the server the other. "
        f"Each figure is the median of {ROUNDS} interleaved runs of {RATE_SECONDS} s on fresh "
        "processes, with the ids checked equal. tokenry writes its access log and metrics; the "
        "wrapper, on uvloop and httptools, writes neither.\n\n"
        "| Text | tokenry | FastAPI with tiktoken | Ratio |\n|---|--:|--:|--:|\n"
        f"{rows}\nAn empty Flask route on gunicorn answers {rate['empty', '200 B']:,.0f} a second, "
        f"so tokenry at 200 B runs at {rate['ours', '200 B'] / rate['empty', '200 B']:.1f}x "
        "its rate.\n"
    )


def beside_work(small: Path, corpus: Path, large: str) -> str:
    with running_server() as server:
        import_gpt2(server)
        answer(server.http.post("/encode", content=body_of("warm")))
        before = sum(process.memory_info().rss for process in server.processes("api")[1:])
        server.upload("all", corpus)
        growth = server.peak_memory()["api"] - before
        bert = reference("vocabularies/bert-base-uncased/tokenizer.json").read_bytes()
        answer(server.http.post("/vocabularies/bert/import", files={"files": ("bert.json", bert)}))
        training = {"name": "trained", "corpora": ["all"], "vocab_size": 32_000}
        neighbours: dict[str, Callable[[], object]] = {
            "Nothing": lambda: time.sleep(0.1),
            "Training on both cores": lambda: server.wait(
                server.http.post("/vocabularies", json=training)
            ),
        }
        for label, (route, body) in large_requests(server, large).items():
            neighbours[label] = partial(post, server, route, body)
        rows = ""
        for label, work in neighbours.items():
            with repeating(work):
                found = load(server.http, small, connections=1, seconds=LATENCY_SECONDS)
            rows += f"| {label} | {found.median_ms:.2f} | {found.p99_ms:.2f} "
            rows += f"| {found.worst_ms:.1f} |\n"
    return (
        f"Milliseconds for a 200 B `/encode`, on one connection for {LATENCY_SECONDS} s. The "
        "work beside it is repeated without a pause, and one HTTP process answers both. The "
        "server, its worker and the clients share the two cores.\n\n"
        f"| Beside it | Median | p99 | Worst |\n|---|--:|--:|--:|\n{rows}\n"
        f"During an upload of {corpus.stat().st_size / 1e6:.0f} MB, the API process peaks "
        f"{growth / 1e6:.0f} MB above its size before.\n"
    )


def large_requests(server: Server, text: str) -> dict[str, tuple[str, bytes]]:
    ids = answer(server.http.post("/encode", content=body_of(text)))["ids"]
    batch = [text[at : at + SIZES["4 KB"]] for at in range(0, len(text), SIZES["4 KB"])]
    requests: dict[str, tuple[str, dict[str, object]]] = {
        "`/encode` of one text": ("/encode", {"text": text}),
        "`/encode` of a batch": ("/encode", {"texts": batch}),
        "`/encode` with `details`": ("/encode", {"text": text, "details": True}),
        "`/encode` with BERT": ("/encode", {"vocabulary": "bert", "text": text}),
        "`/chunk`": ("/chunk", {"text": text, "max_tokens": 512}),
        "`/decode`": ("/decode", {"ids": ids}),
    }
    return {
        f"{len(text) / 1e6:.0f} MB {label}": (route, orjson.dumps({"vocabulary": "gpt2", **body}))
        for label, (route, body) in requests.items()
    }


def post(server: Server, route: str, body: bytes) -> None:
    server.http.post(route, content=body).raise_for_status()


def body_of(text: str) -> str:
    return json.dumps({"vocabulary": "gpt2", "text": text}, ensure_ascii=False)


def import_gpt2(server: Server) -> None:
    files = {"files": (gpt2_ranks().name, gpt2_ranks().read_bytes())}
    answer(server.http.post("/vocabularies/gpt2/import", files=files))


def check_same_ids(bodies: Path, *clients: httpx.Client) -> None:
    for body in bodies.read_bytes().split(b"\n"):
        ours, theirs = (answer(c.post("/encode", content=body, headers=JSON)) for c in clients)
        if ours["ids"] != theirs["ids"]:
            raise RuntimeError(f"The ids differ from tiktoken's for {body[:80]!r}")


def load(
    server: httpx.Client,
    bodies: Path,
    connections: int = CONNECTIONS,
    seconds: int = RATE_SECONDS,
    route: str = "/encode",
) -> Load:
    key = server.headers.get("Authorization")
    command = [
        *pinned(CLIENT_CORE),
        *f"wrk --threads 1 --connections {connections} --duration {seconds} --timeout 30".split(),
        *("--header", "Content-Type: application/json"),
        *(("--header", f"Authorization: {key}") if key else ()),
        *("--script", str(bodies.with_name("post.lua"))),
        *(str(server.base_url.join(route)), "--", str(bodies)),
    ]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    errors, *figures = map(float, report.splitlines()[-1].split())
    if errors:
        raise RuntimeError(f"Requests failed:\n{report}")
    return Load(*figures)


def pinned(core: int) -> list[str]:
    return ["taskset", "--cpu-list", str(core)]


@contextmanager
def peer(module_command: str) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # uvicorn takes an inherited socket for a Unix one, and would leave Nagle's delay on.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        words = module_command.format(fd=listener.fileno()).split()
        command = [*pinned(SERVER_CORE), sys.executable, "-m", *words]
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        process = subprocess.Popen(command, pass_fds=[listener.fileno()], cwd=PROJECT)
    with process, httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        try:
            yield client
        finally:
            process.terminate()


@contextmanager
def repeating(work: Callable[[], object]) -> Iterator[None]:
    enough = threading.Event()

    def repeat() -> None:
        while not enough.is_set():
            work()

    with ThreadPoolExecutor(1) as pool:
        repeated = pool.submit(repeat)
        try:
            yield
        finally:
            enough.set()
        repeated.result()
