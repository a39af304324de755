"""/requests/count and LiteLLM, against the providers' own counts of the same requests.

It needs Python 3.12 or later, and two variables. TOKENRY_BENCH_LITELLM is a Python that has
LiteLLM. TOKENRY_BENCH_CASSETTES is a folder of recordings that no rule was fitted to.
"""

import json
import lzma
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import product
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any, NamedTuple

from benchmarks.harness import in_fresh_process, reference, table
from benchmarks.requests.cassettes import recordings
from benchmarks.server import Server, answer, running_server
from tokenry.chat.conversation import Conversation, Message, texts_of
from tokenry.models.readers import FORMATS, read_request

VOCABULARIES = {
    "o200k": "tiktoken/o200k_base.tiktoken",
    "cl100k": "tiktoken/cl100k_base.tiktoken",
    "gemma3": "gemma3/tokenizer.json",
}
PROVIDERS = {"openai": "OpenAI", "anthropic": "Anthropic", "google": "Gemini"}
KINDS = ("text", "tools", "schema", "media")
HEADER = (
    *("Provider, kind", "Requests", "Equal", "Median error", "Range holds", "Range's width"),
    *("LiteLLM: equal", "LiteLLM: median error"),
)


class Case(NamedTuple):
    provider: str
    kind: str
    true: int
    counted: dict[str, Any]
    chat: dict[str, Any]  # the same request, as LiteLLM takes it


def run(texts: Path) -> str:
    cassettes = sorted(Path(os.environ["TOKENRY_BENCH_CASSETTES"]).rglob("*.yaml*"))
    lines = reference("requests/recorded.jsonl").read_text().splitlines()
    with running_server() as server:
        for name, path in VOCABULARIES.items():
            server.import_files(name, reference(f"vocabularies/{path}"))
        held_out = cases(server, distinct(each for path in cassettes for each in recordings(path)))
        fitted = cases(server, map(json.loads, lines))
        return (
            "## Accuracy of request counts\n\n"
            "[The reference](reference/requests.md#accuracy) describes the recordings.\n\n"
            f"Recordings that no rule was fitted to:\n\n{report([*held_out])}\n"
            f"Recordings that the rules were fitted to:\n\n{report([*fitted])}\n"
            f"Agents' requests:\n\n{agents_report(server)}"
        )


def agents_report(server: Server) -> str:
    """Here a request with an uncounted part stays in, as one whose range does not hold."""
    with lzma.open(reference("requests/agents.jsonl.xz"), "rt") as lines:
        recorded = [*map(json.loads, lines)]
    groups: dict[str, list[tuple[int, dict[str, Any]]]] = {}
    for each in recorded:
        names = ["Held out", f"Held out: {each['kind']}"] if is_held_out(each) else ["Fitted"]
        counted = count(server, each)
        for name in names:
            groups.setdefault(name, []).append((each["input_tokens"], counted))
    header = ("Half", "Requests", "Range holds", "Range's width", "Median error", "90th percentile")
    return table(header, [[name, *agents_row(groups[name])] for name in sorted(groups)])


def is_held_out(recording: dict[str, Any]) -> bool:
    sent = json.dumps([recording["model"], recording["request"]], sort_keys=True)
    return sha256(sent.encode()).digest()[0] % 2 == 1


def agents_row(group: Sequence[tuple[int, dict[str, Any]]]) -> list[str]:
    bounded = [(true, got["low"], got["high"]) for true, got in group if got["high"] is not None]
    shares = [abs(got["count"] / true - 1) for true, got in group]
    return [
        str(len(group)),
        f"{sum(low <= true <= high for true, low, high in bounded) / len(group):.0%}",
        f"{median((high - low) / true for true, low, high in bounded):.0%}",
        f"{median(shares):.1%}",
        f"{quantiles(shares, n=10, method='inclusive')[-1]:.1%}",
    ]


def count(server: Server, recording: dict[str, Any]) -> dict[str, Any]:
    body = {name: recording[name] for name in ("format", "model", "request")}
    counted: dict[str, Any] = answer(server.http.post("/requests/count", json=body))
    return counted


def distinct(recorded: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Tests often send the same request again, streamed."""

    def key(each: dict[str, Any]) -> str:
        sent = {name: value for name, value in each["request"].items() if "stream" not in name}
        return json.dumps([each["model"], sent], sort_keys=True)

    return list({key(each): each for each in recorded}.values())


def cases(server: Server, recorded: Iterable[dict[str, Any]]) -> Iterator[Case]:
    for each in recorded:
        counted = count(server, each)
        if not counted["uncounted"]:
            conversation = read_request(each["format"], each["request"], max_parts=50_000)
            yield Case(
                FORMATS[each["format"]].provider,
                kind_of(conversation, counted),
                each["input_tokens"],
                counted,
                as_chat(conversation, each["model"]),
            )


def kind_of(conversation: Conversation, counted: dict[str, Any]) -> str:
    if counted["parts"]["media"]:
        return "media"
    if conversation.tools or any(message.calls for message in conversation.messages):
        return "tools"
    return "schema" if conversation.schema else "text"


def as_chat(conversation: Conversation, model: str) -> dict[str, Any]:
    """LiteLLM counts OpenAI's chat format, so every request is translated to it."""
    system = [Message("system", conversation.system)] if conversation.system else []
    functions = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        for tool in conversation.tools
    ]
    return {
        "model": model,
        "messages": [each for sent in [*system, *conversation.messages] for each in as_turns(sent)],
        "tools": [{"type": "function", "function": function} for function in functions] or None,
    }


def as_turns(message: Message) -> Iterator[dict[str, Any]]:
    for result in message.results:
        yield {"role": "tool", "content": "".join(texts_of(result.parts))}
    turn: dict[str, Any] = {"role": message.role, "content": "".join(texts_of(message.parts))}
    for call in message.calls:
        sent = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        function = {"name": call.name, "arguments": sent}
        turn.setdefault("tool_calls", []).append({"type": "function", "function": function})
    if turn["content"] or message.calls:
        yield turn


def report(cases: Sequence[Case]) -> str:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump([case.chat for case in cases], file)
        file.flush()
        python = os.environ["TOKENRY_BENCH_LITELLM"]
        peer = in_fresh_process("requests.litellm_counts", file.name, cores=1, python=python)
    rows = []
    for provider, kind in product(PROVIDERS, KINDS):
        pairs = zip(cases, peer["counts"], strict=True)
        if group := [pair for pair in pairs if pair[0][:2] == (provider, kind)]:
            rows.append([f"{PROVIDERS[provider]}, {kind}", *row(group)])
    exact = [case for case in cases if case.counted["basis"] == "exact"]
    estimated = [case for case in cases if case.counted["basis"] != "exact"]
    return (
        f"{table(HEADER, rows)}\n"
        f"Of {len(exact)} answers marked `exact`, {sum(map(holds, exact))} were right. "
        f"Of {len(estimated)} estimates, {mean(map(holds, estimated)):.0%} held the true count.\n"
        f"LiteLLM {peer['version']} failed on {peer['counts'].count(None)} requests, which its "
        "columns leave out.\n"
    )


def row(group: Sequence[tuple[Case, int | None]]) -> list[str]:
    cases = [case for case, _ in group]
    estimated = [case for case in cases if case.counted["basis"] != "exact"]
    widths = [(case.counted["high"] - case.counted["low"]) / case.true for case in estimated]
    ranges = [f"{mean(map(holds, estimated)):.0%}", f"{median(widths):.1%}"] if widths else ["", ""]
    # The translation leaves images and PDFs out.
    theirs = [(count, case.true) for case, count in group if count and case.kind != "media"]
    ours = [(case.counted["count"], case.true) for case in cases]
    return [str(len(cases)), *errors(ours), *ranges, *errors(theirs)]


def errors(pairs: Sequence[tuple[int, int]]) -> list[str]:
    if not (shares := [abs(count / true - 1) for count, true in pairs]):
        return ["", ""]
    return [f"{shares.count(0) / len(shares):.0%}", f"{median(shares):.1%}"]


def holds(case: Case) -> bool:
    return bool(case.counted["low"] <= case.true <= case.counted["high"])
