"""Training a Unigram beside `sentencepiece`, and a WordPiece beside `tokenizers`."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.harness import QUICK, in_fresh_process, memory_bytes, require_same, table
from benchmarks.server import answer, running_server
from benchmarks.training.compression import SENTENCEPIECE_OPTIONS, SIZE, count, train
from benchmarks.training.scale import LETTER_SWAPS, varied

TEXTS = ("english", "multi")
RUNS = 1 if QUICK else 3
_LINES_AT_ONCE = 1000

Count = Callable[[str], int]


class Measured(NamedTuple):
    seconds: float
    peak_bytes: int
    held_out_tokens: int


def sentencepiece(path: Path) -> tuple[float, Count]:
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    began = time.perf_counter()
    SentencePieceTrainer.train(
        input=path,
        model_prefix=path,
        model_type="unigram",
        max_sentence_length=2**20,
        num_threads=2,
        **SENTENCEPIECE_OPTIONS,
    )
    seconds, library = time.perf_counter() - began, SentencePieceProcessor(f"{path}.model")
    return seconds, lambda text: len(library.encode(text))


def tokenizers(path: Path) -> tuple[float, Count]:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    library = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    library.normalizer = normalizers.BertNormalizer(lowercase=False)
    library.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordPieceTrainer(
        vocab_size=SIZE, special_tokens=["[UNK]"], show_progress=False
    )
    began = time.perf_counter()
    library.train([str(path)], trainer)
    return time.perf_counter() - began, lambda text: len(library.encode(text))


PEERS = {"unigram": sentencepiece, "wordpiece": tokenizers}


def divided(path: Path, folder: Path) -> tuple[Path, list[str]]:
    """Return a file of the lines to train on, and every twentieth line, which is held out."""
    lines, seen = path.read_bytes().splitlines(), folder / path.name
    seen.write_bytes(b"\n".join(line for n, line in enumerate(lines) if n % 20 != 19))
    return seen, [line.decode() for line in lines[19::20] if line]


def ours(mode: str, path: Path) -> Measured:
    with tempfile.TemporaryDirectory() as folder, running_server() as server:
        seen, unseen = divided(path, Path(folder))
        server.upload("text", seen, document_per="line")
        runs = [train(server, corpora=["text"], mode=mode, vocab_size=SIZE) for _ in range(RUNS)]
        versions = [answer(server.http.get(f"/vocabularies/{name}")) for name, _ in runs]
        require_same((version["digest"] for version in versions), "the digest")
        starts = range(0, len(unseen), _LINES_AT_ONCE)
        tokens = sum(count(server, "it", unseen[at : at + _LINES_AT_ONCE]) for at in starts)
        return Measured(median(took for _, took in runs), server.peak_memory()["worker"], tokens)


def peers(mode: str, path: Path) -> Measured:
    return Measured(*in_fresh_process("training.modes", mode, path, cores=2))


def run(texts: Path) -> str:
    return f"{beside_peers(texts)}\n{at_scale(texts)}"


def beside_peers(texts: Path) -> str:
    rows = []
    for mode, peer in PEERS.items():
        for name in TEXTS:
            own, other = (measure(mode, texts / f"{name}.txt") for measure in (ours, peers))
            speed = other.seconds / own.seconds
            change = own.held_out_tokens / other.held_out_tokens - 1
            rows.append(
                [
                    f"`{mode}` to `{peer.__name__}`",
                    name,
                    f"**{speed:.1f}x**: {own.seconds:.2f} to {other.seconds:.1f}",
                    f"{own.peak_bytes / 1e6:,.0f} to {other.peak_bytes / 1e6:,.0f}",
                    f"**{change:+.2%}**: {own.held_out_tokens:,} to {other.held_out_tokens:,}",
                ]
            )
    return f"""## Unigram and WordPiece

{SIZE:,} ids on two cores, with a line as a document and every twentieth line held out. Each cell
has tokenry's figure and then the peer's. `sentencepiece` has byte fallback and no normalization,
and `tokenizers` has BERT's cased normalizer and split. A peer's time is one training call in a
fresh process. tokenry's is the median of {RUNS} from POST to `succeeded`, and its memory is the
worker's.

{table(["", "Text", "Seconds", "Peak MB", "Held-out tokens"], rows, text_columns=2)}"""


def at_scale(texts: Path) -> str:
    """Repeating a text adds bytes and no piece, and swapping its letters adds both."""
    copies = len(LETTER_SWAPS)
    corpora = {
        "All": lambda: varied(texts, 1),
        "All, ten times over": lambda: (b for _ in range(copies) for b in varied(texts, 1)),
        "That of [Scale](#scale), with new words in each copy": lambda: varied(texts, copies),
    }
    rows = []
    for label, blocks in corpora.items():
        with tempfile.TemporaryDirectory() as folder:
            with running_server(data_dir=folder) as server:
                size = answer(server.http.post("/corpora?name=text", content=blocks()))["bytes"]
            peaks = [f"{peak_bytes(mode, folder) / 1e6:,.0f}" for mode in PEERS]
        rows.append([label, f"{size / 1e6:,.0f}", *peaks])
    return f"""Memory follows the distinct pieces. These are a worker process's peaks, in MB:

{table(["Corpus", "MB", *(f"`{mode}`" for mode in PEERS)], rows)}"""


def peak_bytes(mode: str, data_dir: str) -> int:
    with running_server(data_dir=data_dir) as server:
        train(server, corpora=["text"], mode=mode, vocab_size=SIZE)
        return server.peak_memory()["worker"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        trained_on, held_out = divided(Path(sys.argv[2]), Path(scratch))
        took, count_tokens = PEERS[sys.argv[1]](trained_on)
        print(json.dumps([took, memory_bytes("VmHWM"), sum(map(count_tokens, held_out))]))
