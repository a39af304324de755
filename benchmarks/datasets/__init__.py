"""Token files from ten times the benchmark text, beside datatrove."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow
import pyarrow.parquet

from benchmarks.datasets import writes
from benchmarks.harness import TEXTS, in_fresh_process, reference, require_same, table
from benchmarks.server import Server, answer, running_server
from benchmarks.training.scale import LETTER_SWAPS, another_worker, swapped

DOCUMENT_CHARACTERS = 4000
ROW_GROUP_DOCUMENTS = 1000  # as in FineWeb
RANKS = "vocabularies/tiktoken/o200k_base.tiktoken"


class Run(NamedTuple):
    seconds: float
    ids: str  # their hash
    peak_bytes: int = 0


class Bench:
    def __init__(self, texts: Path, folder: Path) -> None:
        self.folder, self.out = folder, folder / "out"
        self.cores = sorted(os.sched_getaffinity(0))[-2:]
        self.settings: dict[str, Any] = {"data_dir": folder / "data"}
        self.settings["storage_prefixes"] = folder.as_uri()
        write_files(texts, folder)
        self.sizes, self.link_seconds = {}, {}
        with running_server(cores=self.cores, **self.settings) as server:
            with reference(RANKS).open("rb") as file:
                answer(server.http.post("/vocabularies/o200k/import", files={"files": file}))
            exported = server.http.get("/vocabularies/o200k/export?format=tokenizer_json")
            (folder / "tokenizer.json").write_bytes(exported.raise_for_status().content)
            for name in ("text", "parquet", "text-tenth", "parquet-tenth"):
                request = {"name": name, "source": (folder / name).as_uri()}
                self.link_seconds[name] = timed_job(server, "/corpora", request)
                self.sizes[name] = answer(server.http.get(f"/corpora/{name}"))["bytes"]

    def tokenry(self, corpus: str, single_core_workers: int = 0) -> Run:
        """On a new server, so that loading the vocabulary counts and every cache is empty."""
        settings, cores = self.settings, self.cores
        if single_core_workers:
            settings, cores = settings | {"worker_concurrency": 1, "threads": 1}, cores[:1]
        request = {"name": "out", "vocabulary": "o200k", "corpora": [corpus], "format": "megatron"}
        request["destination"] = self.out.as_uri()
        with ExitStack() as running:
            server = running.enter_context(running_server(cores=cores, **settings))
            if single_core_workers == 2:
                running.enter_context(another_worker(self.cores[1], settings))
            seconds = timed_job(server, "/datasets", request)
            run = Run(seconds, take_ids(self.out), server.peak_memory()["worker"])
            server.http.delete("/datasets/out").raise_for_status()
            server.wait(answer(server.http.get("/jobs?kind=dataset_removal"))["items"][0])
        return run

    def datatrove(self, corpus: str) -> Run:
        self.out.mkdir(exist_ok=True)
        files = self.folder / "tokenizer.json", self.folder / corpus, self.out
        seconds = in_fresh_process("datasets.peers", "datatrove", *files, cores=2)
        return Run(seconds, take_ids(self.out))


def take_ids(folder: Path) -> str:
    """Hash the ids in a folder's files, and remove it."""
    ids = hashlib.sha256()
    for path in sorted(folder.glob("*.bin")):
        with path.open("rb") as file:
            while block := file.read(2**20):
                ids.update(block)
    shutil.rmtree(folder)
    return ids.hexdigest()


def write_text_files(texts: Path, folder: Path) -> None:
    folder.mkdir()
    for name in TEXTS:
        original = (texts / f"{name}.txt").read_bytes()
        for copy in range(len(LETTER_SWAPS)):
            (folder / f"{copy}-{name}.txt").write_bytes(swapped(original, copy))


def write_files(texts: Path, folder: Path) -> None:
    """Each copy of each text as a text file and as Parquet. The first copy is the tenth."""
    write_text_files(texts, folder / "text")
    for name in ("parquet", "text-tenth", "parquet-tenth"):
        (folder / name).mkdir()
    for source in (folder / "text").iterdir():
        text = source.read_bytes().decode()
        starts = range(0, len(text), DOCUMENT_CHARACTERS)
        rows = pyarrow.table({"text": [text[at : at + DOCUMENT_CHARACTERS] for at in starts]})
        path = folder / f"parquet/{source.stem}.parquet"
        pyarrow.parquet.write_table(rows, path, row_group_size=ROW_GROUP_DOCUMENTS)
    for path in [*folder.glob("*/0-*")]:
        Path(f"{path.parent}-tenth", path.name).hardlink_to(path)
    os.sync()


def timed_job(server: Server, route: str, request: dict[str, Any]) -> float:
    began = time.perf_counter()
    server.wait(server.http.post(route, json=request))
    return time.perf_counter() - began


def run(texts: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(texts, Path(folder))
        return f"{report(bench, measure(bench))}\n{writes.measure(Path(folder))}"


def measure(bench: Bench) -> dict[str, Run]:
    runs = {
        "text": bench.tokenry("text"),
        "one": bench.tokenry("text", single_core_workers=1),
        "two": bench.tokenry("text", single_core_workers=2),
        "parquet": bench.tokenry("parquet"),
        "datatrove": bench.datatrove("parquet-tenth"),
        "parquet-tenth": bench.tokenry("parquet-tenth"),
        "text-tenth": bench.tokenry("text-tenth"),
    }
    for alike in (("text", "one", "two"), ("parquet-tenth", "datatrove")):
        require_same((runs[name].ids for name in alike), f"the ids of {alike}")
    return runs


def report(bench: Bench, runs: dict[str, Run]) -> str:
    def rate(name: str, corpus: str) -> float:
        return bench.sizes[corpus] / runs[name].seconds / 1e6

    def row(label: str, corpus: str) -> Sequence[str]:
        linking = bench.sizes[corpus] / bench.link_seconds[corpus] / 1e6
        peaks = (runs[name].peak_bytes for name in (f"{corpus}-tenth", corpus))
        memory = "; ".join(f"{peak / 1e6:.0f}" for peak in peaks)
        return label, f"{rate(corpus, corpus):.0f}", f"{linking:.0f}", memory

    header = ["From", "tokenry", "Linking", "Peak MB: a tenth; all"]
    rows = [row("Text files", "text"), row("Parquet", "parquet")]
    datatrove = rate("datatrove", "parquet-tenth")
    lead = rate("parquet", "parquet") / datatrove
    one, two = rate("one", "text"), rate("two", "text")
    workers = [("1", f"{one:.0f}", "1.00x"), ("2", f"{two:.0f}", f"{two / one:.2f}x")]
    return f"""## Datasets

MB/s of text, for {bench.sizes["text"] / 1e9:.1f} GB into Megatron files with o200k, on two cores.
The text is that of [Scale](#scale), linked as 30 text files, or as 30 Parquet files with documents
of {DOCUMENT_CHARACTERS:,} characters. tokenry is timed from POST to `succeeded` on a new embedded
stack, so it loads the vocabulary, checks what it reads, and hashes and syncs what it writes.
Linking is a job of its own, done once. The peak is that of a worker process.

datatrove's `MegatronDocumentTokenizer` wrote the same ids from a tenth of the Parquet files, at
{datatrove:.1f} MB/s, so tokenry is {lead:.0f} times as fast. Each figure is from one run.
[Whole machine](#whole-machine) has the fastest peer.

{table(header, rows)}
From the text files, with each worker on one core and running one task at a time:

{table(["Workers", "MB/s", "Ratio"], workers)}"""
