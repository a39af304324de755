"""A long chat to ids, with and without its mask, beside an earlier release that had no masks.

TOKENRY_BENCH_RELEASE is the Python of an environment that has that release. Without it, the release
is left out.
"""

import http.client
import os
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.harness import QUICK, interleaved, reference, require_same, table
from benchmarks.requests.speed import chat_of, encode_with, milliseconds
from benchmarks.server import running_server

MESSAGES, LENGTHS, ROUNDS = 200, (100, 400, 2_000), 3 if QUICK else 60


def run(texts: Path) -> str:
    english = (texts / "english.txt").read_text(encoding="utf-8")
    release, rows = os.environ.get("TOKENRY_BENCH_RELEASE"), []
    with ExitStack() as stack:
        encoders = []
        for python in [release, None] if release else [None]:
            server = stack.enter_context(running_server(python=python))
            server.import_files("qwen3", *reference("vocabularies/qwen3").glob("tokenizer*.json"))
            connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
            encoders.append(partial(encode_with, stack.enter_context(closing(connection))))
        for length in LENGTHS:
            body = {"vocabulary": "qwen3", "messages": chat_of(english, MESSAGES, length)}
            calls = [partial(encode, body) for encode in encoders]
            calls.append(partial(encoders[-1], body | {"assistant_mask": True}))
            answers = [call() for call in calls]
            require_same((tuple(answer["ids"]) for answer in answers), "ids")
            times = [median(each) for each in interleaved(calls, milliseconds, ROUNDS).values()]
            tokens, ratio = f"{answers[0]['count']:,}", f"{times[-1] / times[0]:.1f}×"
            rows.append([tokens, *(f"{time:.2f}" for time in times), ratio])
    earlier = ["Release, without"] if release else []
    header = ("Tokens", *earlier, "Without", "With the mask", "Last ÷ first")
    return (
        f"## Masks\n\n`/encode` of a chat of {MESSAGES} messages with Qwen 3. Times are medians in "
        "milliseconds,\nfrom writing the body with `http.client` to having parsed the answer. "
        "All ids agree.\n\n" + table(header, rows)
    )
