"""Batches of short texts to one array of ids, beside every library that has such a call."""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.encoding.encoders import ENCODERS, checksum
from benchmarks.harness import QUICK, in_fresh_process, interleaved, table

VOCABULARIES = ("GPT-2", "o200k", "Qwen 3", "Gemma 3", "BERT")
CASES = ((100, 1), (200, 1), (200, 2))  # characters in a text, and cores
TEXTS_PER_BATCH = 10_000
ROUNDS = 1 if QUICK else 3
TRIAL_BATCHES = 3


def measure(name: str, folder: str, source: str, length: str, most_batches: str) -> dict[str, Any]:
    """Return nothing if the library cannot load the vocabulary, or has no flat batch."""
    try:
        flat = ENCODERS[name](Path(folder)).flat
    except Exception:  # each library has its own
        flat = None
    if flat is None:
        return {}
    flat(["The first request."])
    text, step = Path(source).read_bytes().decode(), int(length)
    starts = range(0, len(text), step)[: int(most_batches) * TEXTS_PER_BATCH]
    seconds, size, checksums = 0.0, 0, []
    for first in range(0, len(starts), TEXTS_PER_BATCH):
        texts = [text[at : at + step] for at in starts[first : first + TEXTS_PER_BATCH]]
        began = time.perf_counter()
        ids = flat(texts)
        seconds += time.perf_counter() - began
        size += len("".join(texts).encode())
        checksums.append(checksum(ids))
    return {"rate": size / seconds / 1e6, "checksums": checksums}


def row_of(folder: Path, source: Path) -> list[str]:
    from benchmarks.encoding.rates import OURS, cell, contenders

    def in_process(name: str, length: int, cores: int, batches: int = sys.maxsize) -> Any:
        arguments = (name, folder, source, length, batches)
        return in_fresh_process("encoding.batches", *arguments, cores=cores)

    trials = {name: in_process(name, 200, 1, TRIAL_BATCHES) for name in ENCODERS}
    ours = trials.pop(OURS)["checksums"]
    right = {name: each["rate"] for name, each in trials.items() if each.get("checksums") == ours}
    cells = []
    for length, cores in CASES:
        run_once = partial(in_process, length=length, cores=cores)
        runs = interleaved([*contenders(right), OURS], run_once, ROUNDS)
        rates = {
            name: max(each["rate"] for each in own)
            for name, own in runs.items()
            if own[0]["checksums"] == runs[OURS][0]["checksums"]
        }
        cells.append(cell(rates))
    return cells


def run(texts: Path) -> str:
    # A process that measures imports only its own library.
    from benchmarks.encoding.rates import SAMPLE_BYTES, write_sample
    from benchmarks.encoding.vocabularies import write_vocabulary

    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        write_sample(texts, "english", Path(scratch))
        for name in VOCABULARIES:
            write_vocabulary(name, Path(scratch, name))
            rows.append([name, *row_of(Path(scratch, name), Path(scratch, "english"))])
    header = [f"{length} bytes, {'one core' if n == 1 else 'two cores'}" for length, n in CASES]
    return f"""## Batches

`encode_flat` beside the fastest peer's flat batch, in MB/s by the clock. The first \
{SAMPLE_BYTES / 1e6:.0f} MB of English is
cut into short texts, {TEXTS_PER_BATCH:,} to a call. Each figure is the best of {ROUNDS} fresh \
processes, from empty
caches, and a peer counts only if all its ids are tokenry's.

{table(["", *header], rows)}"""


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
