"""Mixed load with processes killed throughout: no job lost, no id wrong, memory flat."""

import os
import random
import statistics
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock
from typing import Any

import httpx
import psutil
from tokenizers import Tokenizer

from benchmarks.harness import QUICK
from benchmarks.server import Server, answer, running_server

SECONDS = 30 if QUICK else 600
KILL_EVERY_SECONDS = 6
SAMPLE_CHARACTERS = 2_000_000
CORPUS_CHARACTERS = 1_000_000
VOCAB_SIZES = (1000, 4000, 8000)
MAX_GROWTH = 0.10
SETTINGS = {
    "job_lease_seconds": 2,
    "corpus_row_bytes": 2**18,
    "shard_bytes": 2**20,  # so that most trainings are sharded
    "vocabulary_cache_bytes": 2**25,  # so that it fills early, and then evicts
    # Empty unless given, which means the embedded stack.
    "database_url": os.environ.get("TOKENRY_SOAK_DATABASE_URL", ""),
    "broker_url": os.environ.get("TOKENRY_SOAK_BROKER_URL", ""),
}


class Soak:
    def __init__(self, server: Server, texts: Path) -> None:
        self.server = server
        self.samples = []
        for name in ("english", "code", "multi"):
            with (texts / f"{name}.txt").open(encoding="utf-8") as file:
                self.samples.append(file.read(SAMPLE_CHARACTERS))
        self.documents = [sample[:CORPUS_CHARACTERS] for sample in self.samples]
        self.call("POST", "/corpora", json={"name": "soak", "documents": self.documents})
        self.digests: dict[int, str] = {}
        self.oracles: dict[str, Tokenizer] = {}
        for size in VOCAB_SIZES:
            result = server.wait(self.submit(size))["result"]
            self.digests[size] = result["digest"]
            exported = server.http.get("/vocabularies/soak/export?format=tokenizer_json")
            self.oracles[result["digest"]] = Tokenizer.from_str(exported.raise_for_status().text)

        self.counts: Counter[str] = Counter()
        self.counting = Lock()
        self.memory: dict[str, list[int]] = defaultdict(list)
        # The eldest process of each kind is spared, since a new one could hide a leak.
        self.spared = {
            "HTTP process": self.children("api")[0],
            "Worker, main process": server.processes("worker")[0],
            "Worker, job process": self.children("worker")[0],
        }

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Send again when the connection dies with its process, as any client must."""
        for _ in range(5):
            with suppress(httpx.NetworkError, httpx.RemoteProtocolError):
                return answer(self.server.http.request(method, path, **options))
        raise RuntimeError(f"{path} stopped answering.")

    def count(self, **amounts: int) -> None:
        with self.counting:
            self.counts.update(amounts)

    def children(self, role: str) -> list[psutil.Process]:
        return sorted(self.server.processes(role)[1:], key=psutil.Process.create_time)

    def submit(self, size: int) -> Any:
        request = {"name": "soak", "corpora": ["soak"], "vocab_size": size}
        return self.call("POST", "/vocabularies", json=request, headers=new_idempotency_key())

    def finished(self, job: Any) -> Any:
        self.count(accepted=1)
        deadline = time.monotonic() + 120
        while job["state"] in ("queued", "running") and time.monotonic() < deadline:
            time.sleep(0.1)
            job = self.call("GET", f"/jobs/{job['id']}")
        self.count(lost=job["state"] != "succeeded", retried=job["attempts"] > 1)
        return job["result"]

    def encode(self, chance: random.Random) -> None:
        sample = chance.choice(self.samples)
        start = chance.randrange(len(sample))
        # The random word is new to every cache.
        text = f"{sample[start : start + chance.choice((200, 4000))]} {chance.randbytes(12).hex()}"
        encoded = self.call("POST", "/encode", json={"vocabulary": "soak", "text": text})
        request = {"vocabulary": encoded["vocabulary"], "ids": encoded["ids"]}
        is_right = encoded["ids"] == self.oracles[encoded["digest"]].encode(text).ids
        is_whole = self.call("POST", "/decode", json=request)["text"] == text
        self.count(encoded=1, ids=encoded["count"], wrong=not (is_right and is_whole))

    def train(self, chance: random.Random) -> None:
        size = chance.choice(VOCAB_SIZES)
        if result := self.finished(self.submit(size)):
            self.count(trained=1, wrong=result["digest"] != self.digests[size])

    def upload_and_evaluate(self, chance: random.Random) -> None:
        name = f"soak-{chance.randbytes(6).hex()}"
        text = name + chance.choice(self.documents)
        self.call("POST", "/corpora", params={"name": name}, content=text)
        request = {"vocabularies": ["soak"], "corpus": name}
        job = self.call("POST", "/evaluations", json=request, headers=new_idempotency_key())
        if result := self.finished(job):
            [figures] = result["results"]
            expected = len(self.oracles[figures["digest"]].encode(text))
            self.count(wrong=figures["token_count"] != expected)
        with suppress(httpx.TransportError):
            self.server.http.delete(f"/corpora/{name}")

    def kill(self, chance: random.Random) -> None:
        time.sleep(KILL_EVERY_SECONDS)
        role = chance.choice(("worker", "worker", "worker", "api"))
        for process in self.children(role):
            if process not in self.spared.values():
                process.kill()
                self.count(**{f"killed_{role}": 1})

    def sample_memory(self, _chance: random.Random) -> None:
        time.sleep(1)
        for name, process in self.spared.items():
            self.memory[name].append(process.memory_info().rss)

    def run(self) -> None:
        ended = Event()

        def repeat(seed: int, action: Callable[[random.Random], None]) -> None:
            chance = random.Random(seed)
            try:
                while not ended.is_set():
                    action(chance)
            finally:
                ended.set()

        load = [self.encode, self.encode, self.train, self.train, self.upload_and_evaluate]
        actions = [*load, self.kill, self.sample_memory]
        with ThreadPoolExecutor(len(actions)) as pool:
            running = [pool.submit(repeat, *numbered) for numbered in enumerate(actions)]
            ended.wait(SECONDS)
            ended.set()
        for future in running:
            future.result()


def new_idempotency_key() -> dict[str, str]:
    return {"Idempotency-Key": uuid.uuid4().hex}


def memory_row(name: str, sizes: list[int]) -> str:
    fifth = len(sizes) // 5
    early, late = statistics.median(sizes[fifth : 2 * fifth]), statistics.median(sizes[-fifth:])
    verdict = "flat" if late <= early * (1 + MAX_GROWTH) else "**grew**"
    return f"| {name}: memory | {early / 1e6:.0f} MB, then {late / 1e6:.0f} MB: {verdict} |"


def run(texts: Path) -> str:
    with running_server(workers=2, cores=(), **SETTINGS) as server:
        soak = Soak(server, texts)
        soak.run()
        versions = soak.call("GET", "/vocabularies/soak")["version"] - len(VOCAB_SIZES)
    counts = soak.counts
    if counts["lost"] or counts["wrong"] or versions != counts["trained"]:
        raise RuntimeError(f"The soak failed, with {versions} new versions: {dict(counts)}")

    stack = "PostgreSQL" if SETTINGS["database_url"] else "SQLite"
    memory = "\n".join(memory_row(name, sizes) for name, sizes in soak.memory.items())
    return f"""## Soak

For {SECONDS} seconds on {stack}, five clients encode, decode, upload, train, evaluate and delete,
while a job process or an HTTP process gets SIGKILL every {KILL_EVERY_SECONDS} seconds. Ids and
counts are checked against `tokenizers`, and digests against undisturbed runs. The eldest process
of each kind is spared: its median resident size in the second fifth of the run and in the last
counts as flat within {MAX_GROWTH:.0%}.

| Measure | Result |
|---|---|
| Job processes killed; HTTP processes killed | {counts["killed_worker"]}; {counts["killed_api"]} |
| Jobs accepted; run again; lost | {counts["accepted"]:,}; {counts["retried"]}; {counts["lost"]} |
| Trainings that succeeded; new versions | {counts["trained"]:,}; {versions:,} |
| Texts encoded; ids checked | {counts["encoded"]:,}; {counts["ids"]:,} |
| Wrong answers | {counts["wrong"]} |
{memory}
"""
