"""Each hot route's rate, as a share of /encode's for the same text."""

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from benchmarks.harness import QUICK, interleaved, reference, table
from benchmarks.server import Server, answer, running_server
from benchmarks.serving.rates import BODIES, SERVER_CORE, WRK_SCRIPT, import_gpt2, load

KB, SECONDS, ROUNDS = 1_000, 1, 1 if QUICK else 3
MODEL = "gpt-4o"


class Case(NamedTuple):
    label: str
    size: int  # of the text
    goal: float | None  # None for /encode itself
    route: str
    body: Callable[[str, list[int]], dict[str, Any]]  # from the text and its ids


def with_text(**fields: Any) -> Callable[[str, list[int]], dict[str, Any]]:
    return lambda text, _: {"vocabulary": "gpt2", "text": text, **fields}


def chat(text: str) -> list[dict[str, str]]:
    half = len(text) // 2
    return [{"role": "system", "content": text[:half]}, {"role": "user", "content": text[half:]}]


def gemini_chat(text: str) -> dict[str, Any]:
    system, user = ({"parts": [{"text": message["content"]}]} for message in chat(text))
    return {"systemInstruction": system, "contents": [user]}


def claude_chat(text: str) -> dict[str, Any]:
    system, user = chat(text)
    request = {"model": "claude-sonnet-4-5", "system": system["content"], "messages": [user]}
    return {**request, "vocabulary": "o200k"}


CASES = (
    Case("`/encode`", KB, None, "/encode", with_text()),
    Case("`/decode`", KB, 0.6, "/decode", lambda _, ids: {"vocabulary": "gpt2", "ids": ids}),
    Case(
        "vLLM's `/tokenize`",
        KB,
        0.6,
        "/compat/vllm/gpt2/tokenize",
        lambda text, _: {"model": "gpt2", "prompt": text, "return_token_strs": None},
    ),
    Case(
        "vLLM's `/detokenize`",
        KB,
        0.6,
        "/compat/vllm/gpt2/detokenize",
        lambda _, ids: {"model": "gpt2", "tokens": ids},
    ),
    Case(
        "llama.cpp's `/tokenize`",
        KB,
        0.6,
        "/compat/llamacpp/gpt2/tokenize",
        lambda text, _: {"content": text},
    ),
    Case(
        "llama.cpp's `/detokenize`",
        KB,
        0.6,
        "/compat/llamacpp/gpt2/detokenize",
        lambda _, ids: {"tokens": ids},
    ),
    Case("`/truncate` to 100 tokens", KB, 0.4, "/truncate", with_text(max_tokens=100)),
    Case("`/encode` with `details`", KB, 0.3, "/encode", with_text(details=True)),
    Case(
        "TEI's `/tokenize`", KB, 0.3, "/compat/tei/gpt2/tokenize", lambda text, _: {"inputs": text}
    ),
    Case(
        "`/requests/count`",
        KB,
        0.2,
        "/requests/count",
        lambda text, _: {
            "format": "openai_chat",
            "request": {"model": MODEL, "messages": chat(text)},
        },
    ),
    Case(
        "OpenAI's `input_tokens`",
        KB,
        0.2,
        "/compat/openai/v1/responses/input_tokens",
        lambda text, _: {"model": MODEL, "input": chat(text)},
    ),
    Case(
        "Anthropic's `count_tokens`",
        KB,
        0.2,
        "/compat/anthropic/v1/messages/count_tokens",
        lambda text, _: claude_chat(text),
    ),
    Case(
        "Gemini's `countTokens`",
        KB,
        0.2,
        "/compat/gemini/v1beta/models/gemini-2.5-flash:countTokens",
        lambda text, _: {"generateContentRequest": gemini_chat(text)},
    ),
    Case("`/encode`", 100 * KB, None, "/encode", with_text()),
    Case("`/encode` with `details`", 100 * KB, 0.1, "/encode", with_text(details=True)),
    Case("`/chunk` to 512 tokens", 100 * KB, 0.2, "/chunk", with_text(max_tokens=512)),
)


def run(texts: Path) -> str:
    english = (texts / "english.txt").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as name, running_server(cores=[SERVER_CORE]) as server:
        folder = Path(name)
        (folder / "post.lua").write_text(WRK_SCRIPT)
        import_vocabularies(server)
        files = {case: folder / f"{number}.jsonl" for number, case in enumerate(CASES)}
        for case, file in files.items():
            file.write_bytes(b"\n".join(warm_bodies(server, case, english)))

        def measure(case: Case) -> float:
            return load(server.http, files[case], seconds=SECONDS, route=case.route).per_second

        runs = interleaved(CASES, measure, ROUNDS)
    rate = {case: statistics.median(rates) for case, rates in runs.items()}
    encode = {case.size: rate[case] for case in CASES if case.goal is None}
    rows = (
        (
            case.label,
            f"{case.size // KB} KB",
            f"{rate[case]:,.0f}",
            f"{rate[case] / encode[case.size]:.2f}",
            str(case.goal or ""),
        )
        for case in CASES
    )
    return (
        "## Hot routes\n\n"
        "Each route's rate, as a share of `/encode`'s for the same English text with GPT-2. wrk "
        "has one core and the server the other, as under [Serving](#serving). Each figure is the "
        f"median of {ROUNDS} interleaved runs of {SECONDS} s. A provider's request holds the text "
        "as two messages, and Claude's is counted with o200k as a stand-in.\n\n"
        + table(("Request", "Text", "A second", "Share", "Goal"), rows)
    )


def import_vocabularies(server: Server) -> None:
    import_gpt2(server)
    server.import_files("o200k", reference("vocabularies/tiktoken/o200k_base.tiktoken"))
    server.import_files("gemma3", reference("vocabularies/gemma3/tokenizer.json"))


def warm_bodies(server: Server, case: Case, english: str) -> list[bytes]:
    """Return the case's bodies, once the server has answered each."""
    bodies = []
    for number in range(BODIES):
        start = number * (len(english) - case.size) // BODIES
        text = english[start : start + case.size]
        ids = answer(server.http.post("/encode", json=with_text()(text, [])))["ids"]
        bodies.append(orjson.dumps(case.body(text, ids)))
        server.http.post(case.route, content=bodies[-1]).raise_for_status()
    return bodies
