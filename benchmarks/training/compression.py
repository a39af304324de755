"""Held-out tokens at one size, what superwords cost, and pruning and extending published models."""

import io
import json
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.encoding.rates import measure as measure_encoder
from benchmarks.harness import QUICK, in_fresh_process, interleaved, reference, table
from benchmarks.server import Server, answer, running_server
from benchmarks.training.scale import LETTER_SWAPS, varied

SIZE = 32_000
TEXTS = ("english", "code")
BLOCK_CHARACTERS = 2**16
OURS: dict[str, dict[str, Any]] = {
    "default": {},
    "superwords from 28,800": {"superwords_from": 28_800},
    "superwords from 25,600": {"superwords_from": 25_600},
}
TIMED = "superwords from 25,600"
ENCODERS = ("tokenry", "tokenizers", "gigatoken", "fastokens", "splintr", "tokie")
# With these it loses no text, just as tokenry loses none.
SENTENCEPIECE_OPTIONS = {
    "vocab_size": SIZE,
    "hard_vocab_limit": False,
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "allow_whitespace_only_pieces": True,
    "minloglevel": 2,
}

Count = Callable[[str], int]


def tokenizers(blocks: list[str]) -> Count:
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    library = Tokenizer(models.BPE())
    library.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=SIZE, initial_alphabet=alphabet, show_progress=False)
    library.train_from_iterator(blocks, trainer)
    return lambda text: len(library.encode(text))


def sentencepiece(blocks: list[str]) -> Count:
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(blocks),
        model_writer=model,
        model_type="bpe",
        max_sentence_length=4 * BLOCK_CHARACTERS,
        **SENTENCEPIECE_OPTIONS,
    )
    library = SentencePieceProcessor(model_proto=model.getvalue())
    return lambda text: len(library.encode(text))


PEERS = {"`tokenizers` 0.23": tokenizers, "`sentencepiece` 0.2": sentencepiece}


def divided(path: Path) -> tuple[list[str], list[str]]:
    """Return the blocks to train on, and every twentieth, which is held out."""
    text = path.read_bytes().decode()
    blocks = [text[at : at + BLOCK_CHARACTERS] for at in range(0, len(text), BLOCK_CHARACTERS)]
    return [block for n, block in enumerate(blocks) if n % 20 != 19], blocks[19::20]


def train(server: Server, **request: Any) -> tuple[str, float]:
    began = time.perf_counter()
    job = server.wait(server.http.post("/vocabularies", json={"name": "it", **request}))
    return job["result"]["vocabulary"], time.perf_counter() - began


def count(server: Server, vocabulary: str, texts: list[str]) -> int:
    request = {"vocabulary": vocabulary, "texts": texts}
    return int(answer(server.http.post("/token-count", json=request))["count"])


def run(texts: Path) -> str:
    held_out = {}
    with running_server() as server:
        for name in TEXTS:
            seen, held_out[name] = divided(texts / f"{name}.txt")
            answer(server.http.post(f"/corpora?name={name}", content="".join(seen).encode()))
        sections = [compression(server, texts, held_out), adapting(server, texts, held_out)]
    return "\n".join([sections[0], at_scale(texts), sections[1]])


def compression(server: Server, texts: Path, held_out: dict[str, list[str]]) -> str:
    def measure(key: tuple[str, str]) -> tuple[str, float]:
        return train(server, corpora=[key[1]], vocab_size=SIZE, **OURS[key[0]])

    timed = [(label, name) for name in TEXTS for label in ("default", TIMED)]
    others = [(label, name) for name in TEXTS for label in OURS if (label, name) not in timed]
    runs = interleaved(timed, measure, 1 if QUICK else 3) | interleaved(others, measure, 1)
    tokens = {key: count(server, runs[key][0][0], held_out[key[1]]) for key in runs}
    seconds = {key: median(each[1] for each in runs[key]) for key in runs}

    def of_peer(key: tuple[str, str]) -> Any:
        return in_fresh_process("training.compression", key[0], texts / f"{key[1]}.txt", cores=2)

    peers = [(label, name) for name in TEXTS for label in PEERS]
    with ThreadPoolExecutor(2) as pool:
        tokens.update(zip(peers, pool.map(of_peer, peers), strict=True))

    def cells(label: str, name: str) -> list[str]:
        change = tokens[label, name] / tokens["default", name] - 1
        took = seconds.get((label, name))
        shown = f"{took:.1f} s, {took / seconds['default', name]:.1f}x" if took else ""
        return [f"{tokens[label, name]:,}", f"{change:+.1%}", shown]

    rows = [
        [
            label if label in PEERS else f"tokenry, {label}",
            *cells(label, TEXTS[0]),
            *cells(label, TEXTS[1]),
        ]
        for label in (*PEERS, *OURS)
    ]
    header = ["", *(each for name in TEXTS for each in (name, "to default", "training"))]
    rates = {
        name: encoding(server, runs[TIMED, name][0][0], texts / f"{name}.txt") for name in TEXTS
    }
    speeds = [[each, *(rates[name][each] for name in TEXTS)] for each in ENCODERS]
    return f"""## Compression

Tokens for every twentieth block of {BLOCK_CHARACTERS:,} characters, after training
{SIZE:,} ids on the others.
`tokenizers` has GPT-2's split. `sentencepiece` is BPE with byte fallback and all white space.
Times are from POST to `succeeded` on two cores. They are medians of 3 for the default and for
{TIMED}, and single runs otherwise.
Fewer tokens do not by themselves prove a better model.

{table(header, rows)}
Encoding the whole text with {TIMED}, in MB/s on one core, in one run. Each peer
loads the exported `tokenizer.json`.

{table(["", *TEXTS], speeds)}"""


def encoding(server: Server, vocabulary: str, text: Path) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, kind in (("tokenry", "tokenry"), ("tokenizer.json", "tokenizer_json")):
            export = server.http.get(f"/vocabularies/{vocabulary}/export?format={kind}")
            Path(folder, name).write_bytes(export.raise_for_status().content)
        found = {name: measure_encoder(name, Path(folder), "check_all", text) for name in ENCODERS}
    results = {name: each[0] if each else None for name, each in found.items()}

    def shown(result: Any) -> str:
        if result is None:
            return "cannot load it"
        pairs = zip(result["checksums"], results["tokenry"]["checksums"], strict=False)
        return f"{result['encode']:.0f}" if all(a == b for a, b in pairs) else "other ids"

    return {name: shown(result) for name, result in results.items()}


def at_scale(texts: Path) -> str:
    with running_server() as server:
        content = varied(texts, len(LETTER_SWAPS))
        size = answer(server.http.post("/corpora?name=large", content=content))["bytes"]
        _, seconds = train(server, corpora=["large"], vocab_size=SIZE, **OURS[TIMED])
        peak = server.peak_memory()["worker"]
    return f"""On the {size / 1e6:,.0f} MB corpus of [Scale](#scale), {TIMED} take \
{seconds:.1f} s, and a worker
process peaks at {peak / 1e6:,.0f} MB.
"""


def adapting(server: Server, texts: Path, held_out: dict[str, list[str]]) -> str:
    for name in ("llama3", "mistral-v1"):
        paths = reference(f"vocabularies/{name}").glob("tokenizer*.json")
        files = [("files", (path.name, path.read_bytes())) for path in paths]
        answer(server.http.post(f"/vocabularies/{name}/import", files=files))
    server.upload("tamil", texts / "ntrex128/newstest2019-ref.tam.txt", document_per="line")
    tamil = (texts / "flores200/devtest/tam_Taml.devtest").read_text("utf-8").splitlines()

    def row(label: str, unseen: list[str], **request: Any) -> list[str]:
        made, seconds = train(server, **request)
        before, after = (count(server, each, unseen) for each in (request["base"], made))
        return [label, f"{before:,}", f"{after:,}", f"{after / before - 1:+.1%}", f"{seconds:.1f}"]

    unseen = [block for name in TEXTS for block in held_out[name]]
    rows = [
        row("Llama 3, pruned to 64,000", unseen, base="llama3", corpora=TEXTS, prune_to=64_000),
        row(
            "Mistral v1, plus 2,000", tamil, base="mistral-v1", corpora=["tamil"], vocab_size=34_000
        ),
    ]
    return f"""### Adapting

Llama 3 is pruned on english and code, and counted on their held-out blocks. Mistral is extended on
NTREX's Tamil, and counted on FLORES-200's `devtest`. One run each.

{table(["", "Tokens before", "After", "Change", "Seconds"], rows)}"""


if __name__ == "__main__":
    trained_on, unseen_blocks = divided(Path(sys.argv[2]))
    print(json.dumps(sum(map(PEERS[sys.argv[1]](trained_on), unseen_blocks))))
