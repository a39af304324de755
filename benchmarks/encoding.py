"""Encoding in process on one core, beside the fastest libraries."""

import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.chart import bar_charts
from benchmarks.encoders import CALL_CHARACTERS, ENCODERS
from benchmarks.harness import (
    PROJECT,
    QUICK,
    ROUNDS,
    TEXTS,
    in_fresh_process,
    interleaved,
    reference,
    require_same,
    table,
)
from tokenry.tokenizer.formats.exporting import export
from tokenry.tokenizer.formats.importing import read_vocabulary

RANKS = {"GPT-2": "r50k_base", "o200k": "o200k_base"}
SAMPLE_BYTES = 2_000_000 if QUICK else 20_000_000
LABELS = {name: name for name in ENCODERS} | {"tokenizers": "tokenizers 1.0"}
TOKENIZERS_PYTHON = PROJECT / ".bench/tokenizers-1/bin/python"
CASES = list(product(RANKS, TEXTS))


class Run(NamedTuple):
    vocabulary: str
    text: str
    output: str
    encoder: str


def ranks_of(vocabulary: str) -> Path:
    return reference(f"vocabularies/tiktoken/{RANKS[vocabulary]}.tiktoken")


def prepare(texts: Path, folder: Path) -> None:
    for vocabulary in RANKS:
        ranks = ranks_of(vocabulary)
        tokenizer = read_vocabulary({ranks.name: ranks.read_bytes()}).tokenizer
        (folder / vocabulary).mkdir()
        for format in ("tokenry", "tokenizer_json"):
            (folder / vocabulary / format).write_bytes(export(tokenizer, format).data)
    for text in TEXTS:
        sample = (texts / f"{text}.txt").read_bytes()[:SAMPLE_BYTES]
        (folder / text).write_bytes(sample[: sample.rindex(b"\n")])


def measure(folder: Path, run: Run) -> Any:
    python = TOKENIZERS_PYTHON if run.encoder == "tokenizers" else sys.executable
    files = (ranks_of(run.vocabulary), folder / run.vocabulary, folder / run.text)
    return in_fresh_process("encoders", run.encoder, run.output, *files, cores=1, python=python)


def run(texts: Path) -> str:
    runs = [Run(*each) for each in product(RANKS, TEXTS, ("cheapest", "to_list"), ENCODERS)]
    with tempfile.TemporaryDirectory() as folder:
        prepare(texts, Path(folder))
        close = [run for run in runs if run.encoder != "tiktoken"]
        results = interleaved(close, partial(measure, Path(folder)))
        others = [run for run in runs if run not in close]
        results |= interleaved(others, partial(measure, Path(folder)), rounds=1)
    for case in CASES:
        digests = (each["ids"] for run in runs if run[:2] == case for each in results[run])
        require_same(digests, f"the ids of {case}")

    def figures(name: str, vocabulary: str, text: str, output: str) -> dict[str, float]:
        return {
            label: median(each[name] for each in results[Run(vocabulary, text, output, encoder)])
            for encoder, label in LABELS.items()
        }

    def rates(output: str) -> dict[str, dict[str, float]]:
        return {", ".join(case): figures("rate", *case, output) for case in CASES}

    if not QUICK:
        chart = bar_charts("Encoding on one core, MB/s", rates("cheapest"), "tokenry")
        (PROJECT / "docs/images/encoding.svg").write_text(chart)
    costs = [
        [title.format(vocabulary), *(f"{value / unit:,.0f}" for value in found.values())]
        for title, name, unit in (("Load {}, ms", "load", 1e-3), ("Hold {}, MB", "memory", 1e6))
        for vocabulary in RANKS
        for found in [figures(name, vocabulary, "multi", "cheapest")]
    ]
    return f"""## Encoding

![Bars of the first table](images/encoding.svg)

MB/s on one core, over the first {SAMPLE_BYTES / 1e6:.0f} MB of each text in calls of \
{CALL_CHARACTERS:,} characters. Each
figure is the median of {ROUNDS} fresh processes, which start with empty caches and read the text \
once.
tiktoken, which is far behind, ran once. All five libraries gave the same ids. Each is timed to its
own cheapest output, which for tokenry is `encode_array`:

{rate_table(rates("cheapest"))}
To a Python list:

{rate_table(rates("to_list"))}
A cold load includes importing the library. Memory is how much the process has grown after loading
and encoding multi, so caches count.

{table(["", *LABELS.values()], costs)}"""


def rate_table(rates: dict[str, dict[str, float]]) -> str:
    rows = []
    for case, by_encoder in rates.items():
        *peers, ours = by_encoder.values()
        ratio = f"{ours / max(peers):.2f}x"
        rows.append([case, *(f"{rate:,.0f}" for rate in (*peers, ours)), ratio])
    return table(["", *LABELS.values(), "To the best peer"], rows)
