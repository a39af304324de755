"""The costliest known request to each route."""

import gzip
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from benchmarks.harness import reference
from benchmarks.serving.inputs import (
    LIMITS,
    ROOM,
    VALUES,
    chat,
    dense,
    english,
    largest_rank_file,
    largest_tool,
    lengthening,
    letters,
    longest_ids,
    many_documents,
    many_keys,
    most_ids,
    one_file,
    usage_log,
)
from tokenry.formats.common.files import max_json_values
from tokenry.settings import KIB

Make = Callable[[], Any]  # bodies are made one at a time, since together they take gigabytes

_PATH_VALUES = {
    "owner": "tokenry",
    "revision": "main",
    "filename": "tokenizer.json",
    "model": "gemini-2.5-flash",
}


class Case(NamedTuple):
    method: str
    route: str  # as the OpenAPI document spells it
    description: str
    path: str
    body: Callable[[], bytes | None]
    status: int | None  # None for any but a 5xx
    vocabulary: str = "gpt2"  # loaded beforehand
    media_type: str = "application/json"

    @property
    def label(self) -> str:
        return f"`{self.route}`, {self.description}"


def post(route: str, description: str, body: Make, status: int = 200, ref: str = "gpt2") -> Case:
    path = route.format(ref=ref, name=ref, **_PATH_VALUES)
    return Case("POST", route, description, path, lambda: orjson.dumps(body()), status, ref)


def post_with(ref: str, route: str, description: str, body: Make, status: int = 200) -> Case:
    """For a route that takes its vocabulary in the body."""
    return post(route, description, lambda: {"vocabulary": ref, **body()}, status, ref)


def upload(path: str, description: str, body: Make, status: int) -> Case:
    return Case(
        "POST",
        path.partition("?")[0],
        description,
        path,
        body,
        status,
        media_type="application/jsonl",
    )


def import_file(name: str, description: str, data: Make, status: int = 201) -> Case:
    route, query = "/vocabularies/{name}/import", "?split=gpt2" if name.endswith("tiktoken") else ""
    path, form = route.format(name=name) + query, "multipart/form-data; boundary=part"
    return Case(
        "POST", route, description, path, lambda: one_file(name, data()), status, media_type=form
    )


def get(route: str, description: str, query: str = "", ref: str = "o200k") -> Case:
    path = route.format(ref=ref, name=ref, **_PATH_VALUES) + query
    return Case("GET", route, description, path, lambda: None, 200, ref)


def tokenizing_cases() -> Iterator[Case]:
    gpt2, bert, mistral, qwen, nfkc, unusual = (
        partial(post_with, name)
        for name in ("gpt2", "bert", "mistral", "qwen", "trained", "unusual")
    )
    shown, fallback_text = {"details": True}, partial(dense, LIMITS.max_fallback_bytes - 4)
    yield gpt2("/encode", "`details`, a token a byte", lambda: {"text": dense(), **shown})
    yield gpt2("/encode", "`heal`, one piece", lambda: {"text": letters(ROOM), "heal": True})
    yield gpt2("/encode", "empty lists as `texts`", lambda: {"texts": [[]] * (ROOM // 3)}, 413)
    yield mistral("/encode", "Mistral, one piece", lambda: {"text": letters(ROOM)})
    yield bert("/encode", "BERT, a token a byte", lambda: {"text": "!" * ROOM})
    yield nfkc("/encode", "`details`, NFKC's most growth", lambda: {"text": lengthening(), **shown})
    yield unusual(
        "/encode", "`details` on `tokenizers`", lambda: {"text": fallback_text(), **shown}
    )
    yield qwen("/token-count", "the most messages", lambda: {"messages": chat()})
    yield gpt2("/decode", "the longest answer", lambda: {"ids": longest_ids()})
    yield gpt2("/decode", "five times that", lambda: {"ids": longest_ids() * 5}, 422)
    yield mistral("/decode", "a stream of the most ids", lambda: {"ids": most_ids(), "start": 1})
    yield unusual("/decode", "the most ids on `tokenizers`", lambda: {"ids": most_ids()})


def cutting_cases(prose: Callable[[], str]) -> Iterator[Case]:
    gpt2, bert, mistral = (partial(post_with, name) for name in ("gpt2", "bert", "mistral"))
    overlapping = {"max_tokens": 256, "overlap": 255}
    code = {"structure": "code", "language": "python", "max_tokens": 512}
    code["text"] = "def f(x):\n    return [x, 1]\n" * (LIMITS.max_structured_bytes // 28)
    yield mistral("/truncate", "512 tokens kept", lambda: {"text": prose(), "max_tokens": 512})
    yield gpt2("/truncate", "nearly all kept", lambda: {"text": dense(), "max_tokens": ROOM - 9})
    yield bert(
        "/chunk", "`overlap` 255 of 256", lambda: {"text": prose()[:200_000], **overlapping}, 422
    )
    yield gpt2("/chunk", "the most chunks", lambda: {"text": prose(), "max_tokens": 24})
    yield gpt2("/chunk", "the most code", lambda: code)


def analysis_cases(prose: Callable[[], str]) -> Iterator[Case]:
    def comparing(description: str, names: list[Any], text: Make, status: int = 200) -> Case:
        body = {"vocabularies": names, "details": True}
        ref = names[0] if status == 200 else "gpt2"
        return post("/compare", description, lambda: body | {"text": text()}, status, ref)

    short = letters(LIMITS.max_explain_bytes)
    preview = {"documents": [short], "probe": short, "max_token_bytes": 1024, "min_pair_count": 1}
    extending = preview | {"base": "o200k", "max_merges": 10**5}
    yield post_with("o200k", "/explain", "one piece", lambda: {"text": short})
    yield post("/preview", "the longest tokens, on o200k", lambda: extending, ref="o200k")
    yield comparing("32 vocabularies", ["gpt2"] * 32, prose)
    yield comparing("BERT, unknown words", ["bert"], lambda: "😀 " * (ROOM // 5))
    yield comparing("500,000 vocabularies", [1] * 500_000, str, 422)
    predict = "/bigram-models/{name}/predict"
    yield post(predict, "every token", lambda: {"prefix": dense(), "top": 10**6}, ref="o200k")


def cost_cases() -> Iterator[Case]:
    priced = {"price": {"input_per_million": "1"}}
    models = {"models": ["gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-4.1-mini", "o3", "o4-mini"]}
    yield post_with("gpt2", "/cost-estimate", "a token a byte", lambda: priced | {"text": dense()})
    yield post("/cost-comparison", "six models", lambda: models | {"text": dense()}, ref="o200k")
    yield upload("/cost-reports?group_by=team", "the most groups", usage_log, 200)


def provider_cases(prose: Callable[[], str]) -> Iterator[Case]:
    def openai() -> dict[str, Any]:
        return {"format": "openai_chat", "request": {"model": "gpt-4o", "messages": chat()}}

    def claude() -> dict[str, Any]:
        return {"model": "claude-sonnet-4-5", "messages": [{"role": "user", "content": prose()}]}

    qwen, gpt = {"model": "qwen", "max_tokens": 10**6}, {"model": "gpt-4o", "input": "a"}
    yield post_with("o200k", "/requests/count", "the most messages", openai)
    yield post("/requests/fit", "the same, for Qwen", lambda: openai() | qwen, ref="qwen")
    route = "/compat/openai/v1/responses/input_tokens"
    yield post(route, "the largest tool", lambda: gpt | {"tools": [largest_tool()]}, ref="o200k")
    yield post("/compat/anthropic/v1/messages/count_tokens", "too much text", claude, 400)
    route = "/compat/gemini/v1beta/models/{model}:countTokens"
    yield post(
        route,
        "a token a byte",
        lambda: {"contents": [{"parts": [{"text": dense()}]}]},
        ref="gemma.json",
    )


def compatibility_cases() -> Iterator[Case]:
    for route, body in {
        "/compat/tei/{ref}/tokenize": lambda: {"inputs": dense()},
        "/compat/llamacpp/{ref}/tokenize": lambda: {"content": dense(), "with_pieces": True},
        "/compat/vllm/{ref}/tokenize": lambda: {"prompt": dense(), "return_token_strs": True},
    }.items():
        yield post(route, "every token shown", body)
    for route, body in {
        "/compat/tei/{ref}/decode": lambda: {"ids": most_ids()},
        "/compat/llamacpp/{ref}/detokenize": lambda: {"tokens": most_ids()},
        "/compat/vllm/{ref}/detokenize": lambda: {"tokens": most_ids()},
    }.items():
        yield post(route, "the most ids", body)
    route = "/hub/api/models/tokenry/{name}/paths-info/{revision}"
    yield post(route, "the most paths", lambda: {"paths": ["a" * 1600] * LIMITS.max_batch_texts})
    yield get("/hub/{owner}/{name}/resolve/{revision}/{filename}", "o200k, the first time")


def registry_cases() -> Iterator[Case]:
    def inline() -> dict[str, Any]:
        return {"name": "many", "documents": many_documents()}

    def empty_lists() -> bytes:
        return b'{"model":[%b[]]}' % (b"[]," * (LIMITS.max_import_bytes // 3 - KIB))

    def nested_objects() -> bytes:
        item = b'{"":' * 100 + b"0" + b"}" * 100 + b","
        return b'{"model":[%b0]}' % (item * (max_json_values(LIMITS.max_import_bytes) // 202))

    def special_tokens() -> dict[str, Any]:
        tokens = [f"<{n}>" for n in range(VALUES)]
        return {"name": "special", "corpora": ["trained"], "special_tokens": tokens}

    records = partial(gzip.compress, b'{"text": "a"}\n' * 10**6)
    yield post("/corpora", "the most inline documents", inline, 201)
    yield upload("/corpora?name=records", "a million records, gzipped", records, 201)
    yield get("/corpora/{name}/documents", "the largest page", "?limit=10000", "trained")
    yield import_file("largest.tiktoken", "a million ranks", largest_rank_file)
    yield post(
        "/encode", "loading those ranks", lambda: {"vocabulary": "largest.tiktoken", "text": "a"}
    )
    yield import_file(
        "gemma.json", "Gemma 3", reference("vocabularies/gemma3/tokenizer.json").read_bytes
    )
    yield import_file("lists.json", "64 MiB of empty lists", empty_lists, 413)
    yield import_file("objects.json", "the most JSON objects", nested_objects, 422)
    yield get("/vocabularies/{ref}/export", "o200k for transformers", "?format=huggingface")
    yield get("/vocabularies/{ref}/merges", "o200k as CSV", "?format=csv")
    yield get("/vocabularies/{ref}/curve", "the most points", "?points=10000", "trained")
    yield get("/vocabularies/{ref}/tokens", "a search that finds nothing", "?contains=zzzzzz")
    yield get("/vocabularies/{ref}/diff", "o200k from 1,000 ids", "?from=small")
    yield post("/vocabularies", "the most special tokens", special_tokens, 422)
    yield post(
        "/vocabularies", "the most inline documents", lambda: inline() | {"max_merges": 0}, 202
    )


def costly_cases(texts: Path) -> list[Case]:
    prose = partial(english, texts, ROOM)
    return [
        *tokenizing_cases(),
        *cutting_cases(prose),
        *analysis_cases(prose),
        *cost_cases(),
        *compatibility_cases(),
        *registry_cases(),
        *provider_cases(prose),  # Gemini needs Gemma 3, which is imported above
    ]


def other_cases(document: Any, covered: Sequence[Case]) -> Iterator[Case]:
    """For each other operation of the OpenAPI document: long unknown names, and the most keys."""
    known = {(case.method, case.route) for case in covered}
    for route, operations in document["paths"].items():
        path = re.sub(r"{\w+}", "a" * 2_000, route)
        for method in map(str.upper, sorted(operations.keys() - {"parameters"})):
            has_body = "requestBody" in operations[method.lower()]
            body: Make = (lambda: orjson.dumps(many_keys())) if has_body else lambda: None
            if (method, route) not in known:
                yield Case(method, route, method, path, body, None)
