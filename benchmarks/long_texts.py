"""What a second core gives, and what one endless piece costs."""

import hashlib
import json
import random
import string
import sys
import tempfile
import time
from array import array
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median

import tokenizers

from benchmarks.encoders import CALL_CHARACTERS
from benchmarks.encoding import SAMPLE_BYTES, prepare
from benchmarks.harness import (
    ROUNDS,
    TEXTS,
    in_fresh_process,
    interleaved,
    reference,
    require_same,
    table,
)
from tokenry.tokenizer.document import load_document
from tokenry.tokenizer.engine import Tokenizer
from tokenry.tokenizer.formats.importing import read_vocabulary
from tokenry.tokenizer.loading import load_tokenizer

SHAPES = ("one text", "a batch")
CORE_ROUNDS = 2 * ROUNDS + 1  # a call takes a fraction of a second, and so is easily disturbed
SIZES = (1_000_000, 10_000_000)
OTHER_ENGINE = {"BERT": "bert-base-uncased", "Mistral v1": "mistral-v1", "SmolLM2": "smollm2"}
ALPHABETS = {
    "`a`": "a",
    "Spaces": " ",
    "Digits": string.digits,
    "Random letters": string.ascii_lowercase,
    "Random Chinese": "".join(map(chr, range(0x4E00, 0x5A00))),
}


def load(folder: Path) -> Tokenizer:
    return load_tokenizer(load_document((folder / "o200k/tokenry").read_bytes()))


def timed(encode: Callable[[], list[memoryview]]) -> tuple[float, str]:
    began = time.perf_counter()
    arrays = encode()
    return time.perf_counter() - began, hashlib.sha256(b"".join(arrays)).hexdigest()


def measure(folder: Path, name: str, shape: str) -> tuple[float, str]:
    tokenizer, text = load(folder), (folder / name).read_text(encoding="utf-8")
    if shape == "one text":
        return timed(lambda: [tokenizer.encode_array(text)])
    batch = [text[at : at + CALL_CHARACTERS] for at in range(0, len(text), CALL_CHARACTERS)]
    return timed(lambda: tokenizer.encode_arrays(batch))


def second_core(folder: Path) -> list[list[str]]:
    results = interleaved(
        list(product(TEXTS, SHAPES, (1, 2))),
        lambda run: in_fresh_process("long_texts", folder, *run[:2], cores=run[2]),
        CORE_ROUNDS,
    )
    rows = []
    for case in product(TEXTS, SHAPES):
        runs = [results[*case, cores] for cores in (1, 2)]
        require_same((ids for each in runs for _, ids in each), f"the ids of {case}")
        size = (folder / case[0]).stat().st_size / 1e6
        one, two = (size / median(seconds for seconds, _ in each) for each in runs)
        rows.append([", ".join(case), f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}x"])
    return rows


def one_piece(tokenizer: Tokenizer, label: str) -> list[str]:
    alphabet = ALPHABETS[label]
    width = len(alphabet[0].encode())
    texts = [("".join(random.Random(0).choices(alphabet, k=size // width))) for size in SIZES]
    results = interleaved(texts, lambda text: timed(lambda: [tokenizer.encode_array(text)])[0])
    short, long = (median(results[text]) for text in texts)
    return [label, f"{short * 1e3:,.0f}", f"{long * 1e3:,.0f}", f"{long / short:.1f}x"]


def on_the_other_engine(label: str) -> list[str]:
    path = reference(f"vocabularies/{OTHER_ENGINE[label]}/tokenizer.json")
    ours = read_vocabulary({path.name: path.read_bytes()}).tokenizer
    library = tokenizers.Tokenizer.from_file(str(path))

    def by_library(text: str) -> memoryview:
        (encoding,) = library.encode_batch_fast([text], add_special_tokens=False)
        return memoryview(array("I", encoding.ids))

    def cell(text: str) -> str:
        results = interleaved(
            (ours.encode_array, by_library), lambda encode: timed(lambda: [encode(text)])
        )
        require_same((ids for each in results.values() for _, ids in each), f"the ids of {label}")
        through, alone = (median(seconds for seconds, _ in each) for each in results.values())
        return f"{through * 1e3:,.0f} ({through / alone:.1f}x)"

    return [label, *(cell(character * SIZES[0]) for character in "a 1")]


def run(texts: Path) -> str:
    with tempfile.TemporaryDirectory() as name:
        prepare(texts, folder := Path(name))
        by_cores, tokenizer = second_core(folder), load(folder)
    by_size = [one_piece(tokenizer, label) for label in ALPHABETS]
    return f"""## Long texts

MB/s with o200k on {SAMPLE_BYTES / 1e6:.0f} MB in one call, as one text or as a batch of \
{CALL_CHARACTERS:,}-character texts. Each figure
is the median of {CORE_ROUNDS} fresh processes, and the ids on two cores equalled those on one.

{table(["", "One core", "Two cores", "Ratio"], by_cores)}
Milliseconds with o200k for a text that offers no place to cut, as the median of {ROUNDS} calls. \
Each is
a single piece, apart from the digits, which this split takes three at a time.

{table(["", "1 MB", "10 MB", "Ratio"], by_size)}
Milliseconds for a million of one character on the [`tokenizers` engine](formats.md#engines), and
their ratio to the time of that library alone, as the median of {ROUNDS} calls.

{table(["", "`a`", "Spaces", "Digits"], map(on_the_other_engine, OTHER_ENGINE))}"""


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), *sys.argv[2:])))
