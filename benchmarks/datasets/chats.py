"""A fine-tuning dataset from 100,000 chats, beside `datasets.map` with `apply_chat_template`."""

import hashlib
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet

from benchmarks.harness import QUICK, in_fresh_process, reference, require_same, table
from benchmarks.server import answer, peak_bytes, running_server

CHATS = 2_000 if QUICK else 100_000
CORES = 2
PACK_TO = 4096
VOCABULARY = "vocabularies/qwen3"


class Run(NamedTuple):
    seconds: float
    ids: str  # their hash
    peak_bytes: int = 0
    filled: float = 0  # of the room in packed rows


def write_chats(text: str, path: Path, count: int) -> None:
    """One to three exchanges cut from the text, after a system message in half of the chats."""
    chance = random.Random(0)

    def message(role: str, longest: int) -> dict[str, str]:
        start = chance.randrange(len(text) - longest)
        return {"role": role, "content": text[start : start + chance.randrange(20, longest)]}

    with path.open("w") as file:
        for _ in range(count):
            messages = [message("system", 200)] if chance.random() < 0.5 else []
            for _ in range(chance.randint(1, 3)):
                messages += message("user", 400), message("assistant", 1200)
            print(json.dumps({"messages": messages}), file=file)


def hash_of(columns: Iterable[Any]) -> str:
    ids = hashlib.sha256()
    for column in columns:
        for chunk in column.chunks:
            ids.update(chunk.flatten().to_numpy().astype("<i4").data)
    return ids.hexdigest()


def tokenry(chats: Path, **options: int) -> Run:
    """On a new server, whose workers have yet to load the vocabulary."""
    cores = sorted(os.sched_getaffinity(0))[-CORES:]
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server(cores=cores, storage_prefixes=Path(folder).as_uri()) as server,
    ):
        server.import_files("qwen3", *reference(VOCABULARY).glob("tokenizer*.json"))
        server.upload("chats", chats, format="jsonl")
        request = {"name": "out", "vocabulary": "qwen3", "corpora": ["chats"], **options}
        request["destination"] = Path(folder).as_uri()
        began = time.perf_counter()
        server.wait(server.http.post("/datasets", json=request))
        seconds = time.perf_counter() - began
        peak = max(map(peak_bytes, server.processes("worker")[0].children(recursive=True)))
        manifest = answer(server.http.get("/datasets/out"))
        filled = manifest["tokens"] / (manifest["rows"] * PACK_TO) if options else 0
        files = sorted(Path(folder).glob("*.parquet"))
        ids = hash_of(pyarrow.parquet.read_table(file)["input_ids"] for file in files)
        return Run(seconds, ids, peak, filled)


def datasets_map(chats: str, cache: str) -> Run:
    from transformers import AutoTokenizer

    import datasets

    def encode(batch: dict[str, Any]) -> dict[str, Any]:
        return {"input_ids": tokenizer.apply_chat_template(batch["messages"], return_dict=False)}

    loaded = datasets.load_dataset("json", data_files=chats, split="train", cache_dir=cache)
    began = time.perf_counter()
    tokenizer: Any = AutoTokenizer.from_pretrained(reference(VOCABULARY))
    encoded = loaded.map(encode, batched=True, num_proc=CORES, remove_columns=["messages"])
    return Run(time.perf_counter() - began, hash_of([encoded.data["input_ids"]]))


def run(texts: Path) -> str:
    text = (texts / "english.txt").read_text()
    with tempfile.TemporaryDirectory() as folder:
        chats, fewer = Path(folder, "chats.jsonl"), Path(folder, "fewer.jsonl")
        write_chats(text, chats, CHATS)
        write_chats(text, fewer, CHATS // 4)
        ours, packed, quarter = tokenry(chats), tokenry(chats, pack_to=PACK_TO), tokenry(fewer)
        theirs = Run(*in_fresh_process("datasets.chats", chats, folder, cores=CORES))
        megabytes = chats.stat().st_size / 1e6
    require_same([ours.ids, theirs.ids], "the chats' ids")
    runs = {"tokenry": ours, f"tokenry, packed to {PACK_TO:,}": packed, "`datasets.map`": theirs}
    rows = [
        (name, f"{CHATS / each.seconds:,.0f}", f"{theirs.seconds / each.seconds:.1f}x")
        for name, each in runs.items()
    ]
    return f"""## Fine-tuning data

{CHATS:,} chats of one to three exchanges, {megabytes:.0f} MB cut from the English text, with
Qwen 3 on two cores. Each side starts from the chats as it stores them, and loads the vocabulary.
tokenry is timed from POST to `succeeded`, and also writes `labels`. `datasets.map` calls
`apply_chat_template` on batches, in two processes, and gives no mask. Each figure is from one run,
and the ids were the same.

{table(["", "Chats a second", "Ratio"], rows)}
The packed rows are {packed.filled:.2%} full. The largest worker process peaked at
{ours.peak_bytes / 1e6:.0f} MB, and on a quarter of the chats at {quarter.peak_bytes / 1e6:.0f}."""


if __name__ == "__main__":
    print(json.dumps(datasets_map(*sys.argv[1:])))
