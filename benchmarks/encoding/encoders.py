"""Times one library on one text. It imports only that library, so any environment can run it."""

import base64
import json
import math
import os
import sys
import time
import zlib
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

CALL_CHARACTERS = 4000
DECODED_CALLS = 200
TRIAL_SECONDS = 0.1
_CORES = len(os.sched_getaffinity(0))


class Encoder(NamedTuple):
    """None of these adds special tokens."""

    cheapest: Callable[[str], Any]
    to_list: Callable[[str], list[int]]
    decode: Callable[[list[int]], str]
    flat: Callable[[list[str]], Any] | None = None  # all the ids of many texts, in one buffer


def tokenry(folder: Path) -> Encoder:
    from tokenry.tokenizer.engines.loading import load_stored

    tokenizer = load_stored((folder / "tokenry").read_bytes())
    return Encoder(
        tokenizer.encode_array,
        tokenizer.encode,
        lambda ids: tokenizer.decode(ids).decode(errors="replace"),
        lambda texts: tokenizer.encode_flat(texts).ids,
    )


def tiktoken(folder: Path) -> Encoder:
    from tiktoken import Encoding
    from tiktoken_ext import openai_public

    (ranks,) = folder.glob("*.tiktoken")
    lines = map(bytes.split, ranks.read_bytes().splitlines())
    table = {base64.b64decode(token): int(rank) for token, rank in lines}
    with patch.object(openai_public, "load_tiktoken_bpe", return_value=table):
        encoding = Encoding(**getattr(openai_public, ranks.stem)())
    to_array = partial(encoding.encode_to_numpy, disallowed_special=())
    return Encoder(to_array, encoding.encode_ordinary, encoding.decode)


def sentencepiece(folder: Path) -> Encoder:
    from sentencepiece import SentencePieceProcessor

    model = SentencePieceProcessor(str(folder / "tokenizer.model"))
    return Encoder(model.encode, model.encode, model.decode)


def tokenizers(folder: Path) -> Encoder:
    from tokenizers import Tokenizer

    file: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
    compiled = file.compile()
    encode = partial(compiled.encode, add_special_tokens=False, encode_special_tokens=True)
    decode = partial(compiled.decode, skip_special_tokens=False)
    return Encoder(encode, lambda text: encode(text).ids, decode)


def gigatoken(folder: Path) -> Encoder:
    from gigatoken import Tokenizer

    if ranks := next(folder.glob("*.tiktoken"), None):
        backend = Tokenizer.from_tiktoken(ranks).backend
    else:
        backend = Tokenizer.from_json((folder / "tokenizer.json").read_bytes()).backend
    return Encoder(
        backend.encode,
        lambda text: backend.encode(text).tolist(),
        lambda ids: backend.decode(ids).decode(errors="replace"),
        lambda texts: backend.encode_batch(texts, parallel=_CORES > 1).layout.content.data,
    )


def fastokens(folder: Path) -> Encoder:
    from fastokens import Tokenizer

    if (ranks := folder / "o200k_base.tiktoken").exists():  # it refuses gaps in a tokenizer.json
        library = Tokenizer.from_tiktoken(str(ranks), encoding=ranks.stem)
    else:
        library = Tokenizer.from_file(str(folder / "tokenizer.json"))
    encode = library.encode_ordinary
    return Encoder(
        encode,
        lambda text: encode(text).ids,
        library.decode,
        lambda texts: library.encode_batch_flat(texts, split_special_tokens=True)[0],
    )


def splintr(folder: Path) -> Encoder:
    from splintr import from_json

    library = from_json(str(folder / "tokenizer.json"))
    adds_nothing = not library.encode("")  # `encode_flat` applies the template
    cheapest = library.encode_flat if adds_nothing else library.encode_raw
    flat = (lambda texts: library.encode_batch_flat(texts)[0]) if adds_nothing else None
    return Encoder(cheapest, library.encode_raw, library.decode_with_special, flat)


def tokie(folder: Path) -> Encoder:
    from tokie import Tokenizer

    library = Tokenizer.from_json(str(folder / "tokenizer.json"))
    encode = partial(library.encode, add_special_tokens=False)
    return Encoder(
        encode,
        lambda text: encode(text).ids,
        library.decode,
        lambda texts: library.encode_batch_flat(texts, add_special_tokens=False)[0],
    )


def snaptokens(folder: Path) -> Encoder:
    from snaptokens import Tokenizer

    bare = folder / "bare.json"
    library = Tokenizer.from_file(str(bare if bare.exists() else folder / "tokenizer.json"))
    return Encoder(
        library.encode,
        lambda text: library.encode(text).ids,
        library.decode,
        lambda texts: library.encode_batch_flat(texts)[0],
    )


def nanotoken(folder: Path) -> Encoder:
    from nanotoken import WordPieceTokenizer

    library = WordPieceTokenizer.from_json((folder / "tokenizer.json").read_bytes())
    return Encoder(
        lambda text: library.encode(text, False),
        lambda text: library.encode(text, False).tolist(),
        library.decode,
        lambda texts: library.encode_batch(texts, add_special_tokens=False)[0],
    )


def tuetoken(folder: Path) -> Encoder:
    from tuetoken import Tokenizer

    library = Tokenizer(str(folder / "tokenizer.json"))
    return Encoder(
        library.encode_to_bytes,
        library.encode_ordinary,
        library.decode,
        lambda texts: library.encode_ordinary_to_buffer(texts)["data"],
    )


LIBRARIES = (
    tiktoken,
    sentencepiece,
    tokenizers,
    gigatoken,
    fastokens,
    splintr,
    tokie,
    snaptokens,
    nanotoken,
    tuetoken,
    tokenry,
)
ENCODERS = {each.__name__: each for each in LIBRARIES}


def calls_of(source: Path) -> list[str]:
    text = source.read_bytes().decode()
    return [text[at : at + CALL_CHARACTERS] for at in range(0, len(text), CALL_CHARACTERS)]


def checksum(ids: Any) -> int:
    is_buffer = hasattr(ids, "nbytes") or isinstance(ids, bytes)
    return zlib.crc32(ids if is_buffer else array("I", getattr(ids, "ids", ids)))


def timed(work: Callable[[Any], Any], inputs: Sequence[Any], limit: float) -> tuple[int, float]:
    """Return how many of the inputs were done within about `limit` seconds, and the time taken."""
    began, done = time.process_time(), 0
    while done < len(inputs) and time.process_time() - began < limit:
        for each in inputs[done : (done := min(done + 20, len(inputs)))]:
            work(each)
    return done, time.process_time() - began


def measure(name: str, folder: str, task: str, *sources: str) -> list[dict[str, Any]]:
    """Figures for each source, or none if the library cannot load the vocabulary."""
    import_module("tokenry.tokenizer.engines.loading" if name == "tokenry" else name)
    began = time.process_time()
    try:
        encoder = ENCODERS[name](Path(folder))
        encoder.cheapest("The first request.")
    except Exception:  # each library has its own
        return []
    load = {"load": time.process_time() - began}
    return [load | TASKS[task](encoder, calls_of(Path(each))) for each in sources]


def rate(calls: list[str], done: int, seconds: float) -> float:
    return len("".join(calls[:done]).encode()) / seconds / 1e6


def trial(encoder: Encoder, calls: list[str]) -> dict[str, Any]:
    """Encode for a moment, and then decode for a moment."""
    done, seconds = timed(encoder.cheapest, calls, TRIAL_SECONDS)
    ids = list(map(encoder.to_list, calls[: min(done, DECODED_CALLS)]))
    return {
        "encode": rate(calls, done, seconds),
        "decode": rate(calls, *timed(encoder.decode, ids, TRIAL_SECONDS)),
        "checksums": [*map(checksum, ids)],
        "decoded": zlib.crc32(str(encoder.decode(ids[0])).encode()),
    }


def time_all(encoder: Encoder, calls: list[str]) -> dict[str, Any]:
    return {"encode": rate(calls, *timed(encoder.cheapest, calls, math.inf))}


def check_all(encoder: Encoder, calls: list[str]) -> dict[str, Any]:
    figures = time_all(encoder, calls)
    return figures | {"checksums": [checksum(encoder.cheapest(call)) for call in calls]}


TASKS = {task.__name__: task for task in (trial, time_all, check_all)}

if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
