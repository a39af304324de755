"""One large job with the machine to itself: beside its peer, and phase by phase."""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.datasets import RANKS, take_ids, timed_job, write_text_files
from benchmarks.harness import in_fresh_process, reference, require_same, table
from benchmarks.server import answer, running_server
from benchmarks.training.trainers import VOCAB_SIZE

PROJECTED_CORES = 16
PHASES = {
    "counting": "Reading, counting and storing the shards",
    "combining": "Adding them up, and laying out the pairs",
    "merging": "Merging and publishing",
    "encoding": "Megatron files",
}
TRAINING = {"name": "it", "corpora": ["text"], "split": "gpt2", "vocab_size": VOCAB_SIZE}


def dataset_request(folder: Path, name: str) -> dict[str, Any]:
    return {
        "name": name,
        "vocabulary": "o200k",
        "corpora": ["text"],
        "format": "megatron",
        "separator": "",  # gigatoken adds none
        "destination": (folder / name).as_uri(),
    }


def disk_seconds(folder: Path, size: int) -> float:
    """The time to write and sync so many bytes, with nothing to work out."""
    block, began = os.urandom(2**22), time.perf_counter()
    with tempfile.TemporaryFile(dir=folder) as file:
        for _ in range(size // len(block) + 1):
            file.write(block)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # starts the writing
        os.fsync(file.fileno())
        return time.perf_counter() - began


def phases(folder: Path, cores: int) -> dict[str, float]:
    dataset, seconds = dataset_request(folder, f"on-{cores}"), {}
    for route, body in (("/vocabularies", TRAINING), ("/datasets", dataset)):
        seconds |= in_fresh_process("cores.phases", folder, route, json.dumps(body), cores=cores)
    shutil.rmtree(folder / dataset["name"])
    return seconds


def projection(on_one: float, on_two: float) -> tuple[float, float]:
    """The serial part and the projected time, by Amdahl's law."""
    serial = min(max(2 * on_two - on_one, 0), on_one)
    return serial, serial + (on_one - serial) / PROJECTED_CORES


def run(texts: Path) -> str:
    cores = sorted(os.sched_getaffinity(0))[-2:]
    with tempfile.TemporaryDirectory() as name:
        folder, out = Path(name), Path(name, "out")
        write_text_files(texts, folder / "text")
        os.sync()
        settings: dict[str, Any] = {
            "data_dir": folder / "data",
            "storage_prefixes": folder.as_uri(),
        }
        with running_server(cores=cores, **settings) as server:
            server.import_files("o200k", reference(RANKS))
            timed_job(server, "/corpora", {"name": "text", "source": (folder / "text").as_uri()})
            size = answer(server.http.get("/corpora/text"))["bytes"]
            training = timed_job(server, "/vocabularies", TRAINING)
            peak = server.peak_memory()["worker"]
            dataset = timed_job(server, "/datasets", dataset_request(folder, out.name))
            written = answer(server.http.get(f"/datasets/{out.name}"))["bytes"]
        ids = take_ids(out)
        disk = disk_seconds(folder, written)
        one, two = phases(folder, 1), phases(folder, 2)
        out.mkdir()
        files = reference(RANKS), folder / "text", out
        gigatoken = in_fresh_process("datasets.peers", "gigatoken", *files, cores=2)
        require_same([ids, take_ids(out)], "the ids")
        gigabpe, its_peak, _ = in_fresh_process(
            "training.trainers", "gigabpe", folder / "text", cores=2
        )

    jobs = [
        (label, f"{ours:.1f}", f"{peer}, {theirs:.1f}", f"{theirs / ours:.1f}x")
        for label, ours, peer, theirs in (
            (f"Train {VOCAB_SIZE:,} ids with GPT-2's split", training, "gigabpe", gigabpe),
            ("Megatron files with o200k", dataset, "gigatoken", gigatoken),
        )
    ]
    rows = []
    for phase, label in PHASES.items():
        measured = one.get(phase, 0), two.get(phase, 0)  # a quick run has no shards to add up
        figures = *measured, *projection(*measured)
        rows.append([label, *(f"{seconds:.1f}" for seconds in figures)])
    header = ["Phase", "One core", "Two cores", "Serial", f"{PROJECTED_CORES} cores, projected"]
    return f"""## Whole machine

Seconds for one job with the default settings on two cores, from POST to `succeeded`, one run each.
The text is the {size / 1e9:.1f} GB of [Scale](#scale), linked as 30 files. tokenry checks what it
reads, and hashes and syncs what it writes. gigatoken loads the vocabulary, calls `encode_files`,
and writes and syncs the same ids.

{table(["Job", "tokenry", "Peer", "Ratio"], jobs)}
In training, a worker process peaked at {peak / 1e6:,.0f} MB, and gigabpe at {its_peak / 1e6:,.0f}.
Only writing and syncing the Megatron files' {written / 1e9:.1f} GB took this disk {disk:.1f} s.

**The last column is a projection**, and no such machine was measured. It takes as serial all that a
second core did not halve, and divides the rest by {PROJECTED_CORES}. It leaves out the limits of
memory and of the disk, which no dataset can outrun.

{table(header, rows)}"""
