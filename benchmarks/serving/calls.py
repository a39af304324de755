"""Everything else that users call, timed beside the plainest call of its kind."""

import http.client
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

import tokenry
from benchmarks.harness import QUICK, reference, table
from benchmarks.server import Server, running_server
from benchmarks.serving.rates import import_gpt2
from benchmarks.serving.shares import MODEL, chat

SIZES = (1_000, 100_000 if QUICK else 1_000_000)  # characters
ITEM = 100  # characters, in each text of a batch
SECONDS, LEAST_RUNS = 0.15, 1 if QUICK else 2

Call = Callable[[], object]
Calls = dict[str, Call]


class Sample(NamedTuple):
    text: str
    texts: list[str]
    ids: list[int]
    folder: Path  # with text.txt and ids.txt

    @property
    def is_small(self) -> bool:
        return len(self.text) == SIZES[0]


def run(texts: Path) -> str:
    english = (texts / "english.txt").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as name, running_server() as server:
        import_gpt2(server)
        server.import_files("o200k", reference("vocabularies/tiktoken/o200k_base.tiktoken"))
        with (
            tokenry.Client(server.url, "", cache_dir=Path(name, "cache")) as client,
            closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection,
        ):
            tokenizer = client.tokenizer("gpt2", threads=1)
            samples = [sample(english[:size], tokenizer, Path(name, str(size))) for size in SIZES]
            ways = {
                "HTTP": partial(over_http, connection),
                "Client": partial(by_client, client),
                "Command": partial(by_command, server),
                "In process": partial(in_process, tokenizer),
            }
            rows = [
                (way, *row) for way, calls_for in ways.items() for row in timed(calls_for, samples)
            ]
    small, large = (f"{size // 1_000:,} KB" for size in SIZES)
    return (
        "## Other calls\n\n"
        "Milliseconds for the best of several warm calls, with GPT-2 on English, and that time as "
        "a multiple of the first call of its kind. HTTP is `http.client` with the body already "
        f"written and the answer left unparsed. A batch holds texts of {ITEM} characters. A call "
        "with one figure takes no text, or only a short one.\n\n"
        + table(("Through", "Call", small, "Times", large, "Times"), rows, text_columns=2)
    )


def sample(text: str, tokenizer: tokenry.Tokenizer, folder: Path) -> Sample:
    ids = tokenizer.encode(text)
    folder.mkdir()
    (folder / "text.txt").write_text(text, encoding="utf-8")
    (folder / "ids.txt").write_text(" ".join(map(str, ids)))
    return Sample(text, [text[at : at + ITEM] for at in range(0, len(text), ITEM)], ids, folder)


def timed(calls_for: Callable[[Sample], Calls], samples: list[Sample]) -> Iterator[list[str]]:
    columns = [
        {label: best_seconds(call) for label, call in calls_for(each).items()} for each in samples
    ]
    for label in columns[0]:
        cells = [label]
        for seconds in columns:
            own, first = seconds.get(label), next(iter(seconds.values()))
            cells += (
                [f"{own * 1e3:,.{3 if own < 0.01 else 0}f}", f"{own / first:,.1f}"]
                if own
                else ["", ""]
            )
        yield cells


def best_seconds(call: Call) -> float:
    times: list[float] = []
    while len(times) < LEAST_RUNS or sum(times[1:]) < SECONDS:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def over_http(connection: http.client.HTTPConnection, given: Sample) -> Calls:
    def exchange(path: str, body: bytes | None = None) -> None:
        connection.request("POST" if body else "GET", path, body)
        response = connection.getresponse()
        if (answer := response.read()) and response.status != 200:
            raise RuntimeError(f"{path}: {answer!r}")

    def post(path: str, **body: Any) -> Call:
        return partial(exchange, path, orjson.dumps(body))

    text, gpt2 = given.text, partial(post, vocabulary="gpt2")
    request = {"format": "openai_chat", "request": {"model": MODEL, "messages": chat(text)}}
    calls = {
        "`/encode`": gpt2("/encode", text=text),
        "`/encode` of a batch": gpt2("/encode", texts=given.texts),
        "The same with `details`": gpt2("/encode", texts=given.texts, details=True),
        "`/encode` with `heal`": gpt2("/encode", text=text, heal=True),
        "`/token-count`": gpt2("/token-count", text=text),
        "`/decode`": gpt2("/decode", ids=given.ids),
        "`/decode` of a batch": gpt2("/decode", batch=id_lists(given.ids)),
        "`/decode` with `start`": gpt2("/decode", ids=given.ids, start=1),
        "`/chunk` of a batch": gpt2("/chunk", texts=given.texts, max_tokens=512),
        "`/chunk` of Markdown": gpt2("/chunk", text=text, max_tokens=512, structure="markdown"),
        "`/requests/fit`": post("/requests/fit", **request, max_tokens=len(text)),
        "`/compare`": post("/compare", vocabularies=["gpt2", "o200k"], text=text),
    }
    if not given.is_small:
        return calls
    paths = (
        *("/healthz", "/metrics", "/openapi.json", "/models", "/jobs", "/vocabularies"),
        *(f"/vocabularies/gpt2{part}" for part in ("", "/tokens", "/merges", "/diff?from=o200k")),
        *("/vocabularies/gpt2/tokens?contains=zz", "/vocabularies/gpt2/export"),
    )
    return calls | {
        "`/explain`": gpt2("/explain", text=text),
        "`/preview`": post("/preview", documents=[text]),
        "`/cost-estimate`": post("/cost-estimate", model=MODEL, text=text),
        **{f"`{path}`": partial(exchange, path) for path in paths},
    }


def by_client(client: tokenry.Client, given: Sample) -> Calls:
    text = given.text
    return {
        "`encode`": partial(client.encode, "gpt2", text),
        "`encode` with `details`": partial(client.encode, "gpt2", text, details=True),
        "`encode_batch`": partial(client.encode_batch, "gpt2", given.texts),
        "`count`": partial(client.count, "gpt2", text),
        "`decode`": partial(client.decode, "gpt2", given.ids),
        "`chunk`": partial(client.chunk, "gpt2", text, 512),
    }


def by_command(server: Server, given: Sample) -> Calls:
    environment = os.environ | {"TOKENRY_URL": server.url, "TOKENRY_CACHE_DIR": str(given.folder)}

    def command(line: str, reading: str = "text.txt") -> None:
        with (given.folder / reading).open("rb") as source:
            words = [sys.executable, "-m", "tokenry", *line.split()]
            subprocess.run(words, stdin=source, capture_output=True, env=environment, check=True)

    return {
        "`count`": partial(command, "count gpt2"),
        "`encode`": partial(command, "encode gpt2"),
        "`encode --json`": partial(command, "encode gpt2 --json"),
        "`decode`": partial(command, "decode gpt2", "ids.txt"),
        "`chunk`": partial(command, "chunk gpt2"),
    }


def in_process(tokenizer: tokenry.Tokenizer, given: Sample) -> Calls:
    text = given.text
    return {
        "`encode`": partial(tokenizer.encode, text),
        "`encode_batch`": partial(tokenizer.encode_batch, given.texts),
        "`encode_flat`": partial(tokenizer.encode_flat, given.texts),
        "`tokens`": partial(tokenizer.tokens, text),
        "`heal`": partial(tokenizer.heal, text),
        "`decode`": partial(tokenizer.decode, given.ids),
        "`stream_decoder`": lambda: [*map(tokenizer.stream_decoder().step, given.ids)],
        "`truncate`": partial(tokenizer.truncate, text, 100),
        "`chunk`": partial(tokenizer.chunk, text, 512),
    }


def id_lists(ids: list[int]) -> list[list[int]]:
    """About as many as a batch has texts."""
    size = ITEM // 3
    return [ids[at : at + size] for at in range(0, len(ids), size)]
