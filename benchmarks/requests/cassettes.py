"""Reads requests and the providers' counts from the VCR cassettes of other projects' tests."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from tokenry.models.readers.guessing import guess_format

# Only the providers' own servers. Gateways count in their own ways.
ROUTES = {
    "openai_chat": r"https://api\.openai\.com/v1/chat/completions",
    "openai_responses": r"https://api\.openai\.com/v1/responses$",
    "anthropic": r"https://api\.anthropic\.com/v1/messages(?:\?|$)",
    "gemini": r"https://[\w-]+\.googleapis\.com/.*/models/[^/]+:(?:streamG|g)enerateContent",
}


def exchanges(path: Path) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    try:
        cassette = yaml.load(unzipped(path.read_bytes()), yaml.CSafeLoader)
    except yaml.constructor.ConstructorError:  # it holds pickled Python objects
        return
    if "interactions" in cassette:
        yield from ((each["request"], each["response"]) for each in cassette["interactions"])
    else:  # as LangChain writes them
        yield from zip(cassette["requests"], cassette["responses"], strict=True)


def unzipped(data: bytes | str) -> str:
    if isinstance(data, str):
        return data
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode(
        errors="replace"
    )


def last_number(name: str, answer: str) -> int:
    """A stream may repeat its usage, and the last is the one that is billed."""
    return int([0, *re.findall(rf'"{name}":\s*(\d+)', answer)][-1])


def input_tokens(format: str, answer: str) -> int:
    names = {
        "openai_chat": ["prompt_tokens"],
        "openai_responses": ["input_tokens"],
        "anthropic": ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"],
        "gemini": ["promptTokenCount"],
    }[format]
    return sum(last_number(name, answer) for name in names)


def format_of(uri: str, request: Any) -> str | None:
    if uri == "**REDACTED**":  # by LangChain, whose packages test against their own provider
        return guess_format(request)
    return next((format for format, route in ROUTES.items() if re.match(route, uri)), None)


def recordings(path: Path) -> Iterator[dict[str, Any]]:
    for sent, received in exchanges(path):
        body, answer = sent["body"], unzipped(received["body"]["string"] or "")
        body = json.dumps(body) if isinstance(body, dict) else body
        # An answer without an id was typed in, and not recorded.
        if not (body and unzipped(body).startswith("{") and re.search('"(id|responseId)"', answer)):
            continue
        request = json.loads(body)
        if (format := format_of(sent["uri"], request)) and (tokens := input_tokens(format, answer)):
            named = re.search(r'"(?:model|modelVersion)":\s*"([^"]+)"', answer)
            model = named[1] if named else request["model"]
            yield {"format": format, "model": model, "request": request, "input_tokens": tokens}
