"""Each provider's rule, against the provider's own counts and published examples."""

import base64
import io
import json
import lzma
import statistics
from functools import cache

import pytest
import tokenizers
from PIL import Image as Picture

from tokenry.chat.conversation import Image
from tokenry.errors import InvalidInput
from tokenry.models.counting import HostedCounter, with_ctok, with_tokenizer
from tokenry.models.names import identify_model
from tokenry.models.providers import media
from tokenry.models.readers import read_request
from tokenry.settings import Settings

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(scope="module")
def count(load, reference_data, tmp_path_factory):
    @cache
    def gemma():
        path = reference_data / "vocabularies/gemma3/tokenizer.json"
        return tokenizers.Tokenizer.from_file(str(path))

    def counter_for(model):
        if model.provider == "anthropic":
            return with_ctok(model, Settings(tmp_path_factory.getbasetemp()), lambda: None)
        if model.provider == "openai":
            return with_tokenizer(load(model.family.name.removesuffix("_base")))
        return lambda texts: [len(gemma().encode(t, add_special_tokens=False)) for t in texts]

    def count(format, name, request):
        model = identify_model(name)
        return HostedCounter(model, counter_for(model))(read_request(format, request, 1000))

    return count


@pytest.mark.parametrize(
    ("provider", "equal_texts", "tool_error"),
    [
        ("openai", 0.9, 0.02),
        pytest.param("anthropic", 0.8, 0.03, marks=pytest.mark.python313),
        ("gemini", 0.8, 0.08),
    ],
)
def test_the_recordings_are_met(count, reference_data, provider, equal_texts, tool_error):
    lines = (reference_data / "requests/recorded.jsonl").read_text().splitlines()
    results = [
        (each["kind"], each["input_tokens"], count(each["format"], each["model"], each["request"]))
        for each in map(json.loads, lines)
        if each["format"].startswith(provider)
    ]

    assert [true for _, true, got in results if got.is_exact and got.count != true] == []
    held = [got.low <= true <= got.high for _, true, got in results if not got.is_exact]
    assert statistics.mean(held) >= 0.9
    texts = [got.count == true for kind, true, got in results if kind == "text"]
    assert statistics.mean(texts) >= equal_texts
    errors = [abs(got.count / true - 1) for kind, true, got in results if kind == "tools"]
    assert statistics.median(errors) <= tool_error
    for _, _, got in results:
        parts = vars(got.parts)
        assert sum(parts.pop("messages")) + sum(parts.values()) == got.count


@pytest.mark.parametrize(
    "provider", ["openai", pytest.param("anthropic", marks=pytest.mark.python313), "gemini"]
)
def test_the_recordings_of_agents_are_met(count, reference_data, provider):
    with lzma.open(reference_data / "requests/agents.jsonl.xz", "rt") as lines:
        results = [
            (each["input_tokens"], count(each["format"], each["model"], each["request"]))
            for each in map(json.loads, lines)
            if each["format"].startswith(provider)
        ]

    held = [not got.uncounted and got.low <= true <= got.high for true, got in results]
    errors = [abs(got.count / true - 1) for true, got in results]
    assert statistics.mean(held) >= 0.85
    assert statistics.median(errors) <= 0.05
    assert statistics.quantiles(errors, n=10, method="inclusive")[-1] <= 0.25


def test_openais_counts_of_messages_tools_and_images_are_met(count, reference_data):
    cases = json.loads((reference_data / "requests/openai-counts.json").read_text())

    def tokens(model, message, **request):
        return count("openai_chat", model, {"messages": [message], **request}).count

    for name, case in cases["messages"].items():
        assert tokens("gpt-4o", case["message"]) == case["count_omni"], name
        assert tokens("gpt-4-turbo", case["message"]) == case["count"], name
    for name, case in cases["functions"].items():
        request = {"tools": case["tools"], "tool_choice": case["tool_choice"]}
        assert tokens("gpt-3.5-turbo", case["system_message"], **request) == case["count"], name
    for name, case in cases["image_messages"].items():
        assert tokens("gpt-4o", case["message"]) == case["count"], name
        assert tokens("gpt-4o-mini", case["message"]) == case["count_4o_mini"], name


@pytest.mark.parametrize(
    ("model", "more", "is_exact"),
    [
        ("gpt-4o", {"temperature": 0}, True),
        ("gpt-5-mini", {}, False),
        ("gpt-4o", {"a_new_field": 1}, False),
        ("gpt-4o", {"response_format": {"type": "json_object"}}, False),
        ("gpt-4o", {"tools": [{"type": "function", "function": {"name": "f"}}]}, False),
        ("gpt-4o-search-preview", {}, False),
        ("gpt-5", {"messages": [*HELLO, {"role": "assistant", "content": "Hi"}, *HELLO]}, False),
        ("gpt-9", {}, False),
    ],
)
def test_only_a_known_model_and_kind_is_exact(count, model, more, is_exact):
    counted = count("openai_chat", model, {"messages": HELLO, **more})
    assert (counted.is_exact, counted.low == counted.certainty().high) == (is_exact, is_exact)


@pytest.mark.parametrize(
    ("rule", "model", "size", "detail", "tokens"),
    [
        (media.openai_image, "gpt-4o", (1024, 1024), "high", 765),
        (media.openai_image, "gpt-4o", (2048, 4096), "high", 1105),
        (media.openai_image, "gpt-4o", None, "low", 85),
        (media.openai_image, "gpt-5", (1024, 1024), "", 70 + 4 * 140),
        (media.openai_image, "o4-mini", (1800, 2400), "", 2498),  # 1,452 patches
        (media.openai_image, "gpt-6-astra", (1024, 1024), "high", 1229),
        (media.openai_image, "gpt-6-astra", (2048, 2048), "high", 3000),
        (media.openai_image, "gpt-6-astra", (4096, 512), "high", 2458),
        (media.claude_image, "claude-sonnet-4-5", (1000, 1000), "", 1296),
        (media.claude_image, "claude-sonnet-4-5", (1075, 1520), "", 33 * 47),  # 924 by 1307
        (media.claude_image, "claude-opus-4-7", (1075, 1520), "", 39 * 55),
        (media.claude_image, "claude-opus-4-7", (2**31, 1), "", 92),
        (media.gemini_image, "gemini-2.5-flash", (384, 384), "", 258),
        (media.gemini_image, "gemini-2.0-flash", (540, 360), "", 7 * 258),
        (media.gemini_image, "gemini-2.5-flash", (597, 566), "", 258),
        (media.gemini_image, "gemini-3-flash-preview", (400, 301), "", 1102),
        (media.gemini_image, "gemini-3-pro-preview", (1400, 2000), "low", 280),
    ],
)
def test_an_image_costs_what_the_provider_publishes_or_billed(rule, model, size, detail, tokens):
    assert rule(Image("", size, detail), identify_model(model)).tokens == tokens


@pytest.mark.parametrize(
    "options",
    [
        {"format": "PNG"},
        {"format": "GIF"},
        {"format": "WEBP"},
        {"format": "WEBP", "lossless": True},
        {"format": "JPEG", "progressive": True},
        {"format": "JPEG", "icc_profile": bytes(400_000)},
    ],
)
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_an_images_size_is_read_from_its_header(options, encode):
    Picture.new("RGB", (321, 45), "red").save(file := io.BytesIO(), **options)

    def size_of(data):
        part = {"inline_data": {"mime_type": "image/png", "data": encode(data).decode()}}
        return (
            read_request("gemini", {"contents": [{"parts": [part]}]}, 9).messages[0].parts[0].size
        )

    assert size_of(file.getvalue()) == (321, 45)
    for length in range(9):
        with pytest.raises(InvalidInput, match="not a PNG"):
            size_of(file.getvalue()[:length])


@pytest.mark.parametrize("model", ["gpt-4o", "gemini-2.5-pro", "gemini-3-pro-preview"])
def test_a_schema_of_any_shape_is_counted_or_refused_at_once(count, model):
    def tool(parameters):
        tools = [{"function": {"name": "f", "parameters": parameters}}]
        return count("openai_chat", model, {"messages": HELLO, "tools": tools})

    odd = [None, 1, "a", [], [[]], {}, {"$ref": "#"}, {"$ref": "#/properties/x/y"}]
    for value in odd:
        names = ("type", "items", "enum", "anyOf", "required", "description", "properties", "$ref")
        assert tool({"properties": {"x": dict.fromkeys(names, value), "y": value}}).parts.tools

    doubling = {
        str(level): {"properties": {name: {"$ref": f"#/$defs/{level + 1}"} for name in "abcd"}}
        for level in range(30)
    }
    doubling["29"]["description"] = "long " * 10_000
    with pytest.raises(InvalidInput, match="expand to over"):
        tool({"$defs": doubling, "$ref": "#/$defs/0"})
