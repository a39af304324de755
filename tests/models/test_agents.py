"""What agents send: earlier reasoning, images, PDFs, summaries and fields that are not known."""

import base64

import pytest

from models.samples import count_characters, pdf, png
from tokenry.errors import InvalidInput
from tokenry.models import pdfs
from tokenry.models.counting import with_ctok
from tokenry.models.names import identify_model
from tokenry.models.readers import read_request
from tokenry.settings import Settings

HELLO = {"role": "user", "content": "Hello"}
MODELS = {
    "openai_chat": "gpt-4o",
    "openai_responses": "gpt-5",
    "anthropic": "claude-sonnet-4-5",
    "gemini": "gemini-2.5-flash",
}


def with_pdf(format, data):
    file = {"filename": "a.pdf", "file_data": f"data:application/pdf;base64,{data}"}
    source = {"type": "base64", "media_type": "application/pdf", "data": data}
    part = {
        "openai_chat": {"type": "file", "file": file},
        "openai_responses": {"type": "input_file", **file},
        "anthropic": {"type": "document", "source": source},
        "gemini": {"inlineData": {"mimeType": "application/pdf", "data": data}},
    }[format]
    if format == "gemini":
        return {"contents": [{"parts": [part]}]}
    return {"input" if "resp" in format else "messages": [{"role": "user", "content": [part]}]}


@pytest.mark.parametrize(
    ("format", "each_page", "text"),
    [
        ("openai_chat", 216, 40 * 101 - 1),
        ("openai_responses", 25, 40 * 101 - 1),
        ("anthropic", 1584, 40 * 101 - 1),
        ("gemini", 258, 0),
    ],
)
def test_a_pdf_costs_its_pages_and_its_text(format, each_page, text):
    counted = count_characters(format, MODELS[format], with_pdf(format, pdf(*["x" * 100] * 40)))
    assert (counted.parts.media, counted.uncounted) == (40 * each_page + text, [])


@pytest.mark.parametrize("data", ["", "é", base64.b64encode(b"%PDF-1.4 and no more").decode()])
def test_a_pdf_that_does_not_open_is_refused(data):
    with pytest.raises(InvalidInput) as caught:
        count_characters("gemini", "gemini-2.5-flash", with_pdf("gemini", data))
    assert (caught.value.code, caught.value.pointer) == ("invalid_pdf", "/contents/0/parts/0")


def test_a_pdf_of_more_pages_than_any_provider_takes_is_uncounted():
    request = with_pdf("gemini", pdf(*[""] * (pdfs.MAX_PAGES + 1)))
    assert count_characters("gemini", "gemini-3-pro", request).uncounted == ["/contents/0/parts/0"]


@pytest.mark.parametrize(
    "model", ["gpt-4o", "gpt-5-mini", "gpt-5.2", "gpt-5.5", "claude-opus-4-7", "gemini-2.0-flash"]
)
def test_the_range_for_an_image_by_url_holds_an_image_of_any_size(model):
    def count(url):
        part = {"type": "image_url", "image_url": {"url": url}}
        return count_characters(
            "openai_chat", model, {"messages": [{"role": "user", "content": [part]}]}
        )

    unknown = count("https://example.com/cat.png")
    assert unknown.uncounted == []
    for size in (1, 1), (2048, 768), (3072, 385), (4000, 3000), (2048, 2048), (50, 6000):
        assert unknown.low <= count(f"data:image/png;base64,{png(*size)}").count <= unknown.high


@pytest.mark.parametrize(
    ("model", "context", "is_billed"),
    [
        ("gpt-5", None, False),
        ("gpt-5", "all_turns", True),
        ("gpt-5.6", "auto", True),
        ("gpt-5.6", "current_turn", False),
    ],
)
def test_an_earlier_turns_reasoning_is_billed_as_the_request_says(model, context, is_billed):
    items = [HELLO, {"type": "reasoning", "encrypted_content": "A" * 9_000}, HELLO]
    request = {"input": items, "reasoning": {"context": context}}
    assert (count_characters("openai_responses", model, request).count > 1_000) == is_billed


def test_claudes_thinking_is_counted_by_its_signature_where_the_text_is_a_summary():
    def count(signature):
        block = {"type": "thinking", "thinking": "In short.", "signature": signature}
        messages = [HELLO, {"role": "assistant", "content": [block]}, HELLO]
        return count_characters("anthropic", "claude-opus-4-6", {"messages": messages}).count

    assert 1_500 < count("A" * 10_000) - count("A" * 300) < 2_500


def test_claude_reads_nothing_before_a_summary():
    summary = {"role": "assistant", "content": [{"type": "compaction", "content": "x" * 500}]}
    messages = [{"role": "user", "content": "y" * 9_000}, summary, HELLO]
    counted = count_characters("anthropic", "claude-opus-4-6", {"messages": messages})
    assert counted.uncounted == []
    assert 500 < counted.count < 700


def test_a_system_message_may_only_set_the_effort():
    effort = {"role": "system", "output_config": {"effort": "low"}}
    assert not count_characters(
        "anthropic", "claude-opus-5", {"messages": [HELLO, effort]}
    ).uncounted
    with pytest.raises(InvalidInput, match="content is required"):
        count_characters("anthropic", "claude-opus-5", {"messages": [HELLO, {"role": "system"}]})


@pytest.mark.parametrize(
    ("format", "request_", "uncounted"),
    [
        ("openai_chat", {"messages": [HELLO], "a/new~field": 1}, ["/a~1new~0field"]),
        ("openai_chat", {"messages": [HELLO | {"memo": "x"}], "min_p": 0}, ["/messages/0/memo"]),
        ("openai_responses", {"input": "a", "reasoning": {"mode": "pro"}}, ["/reasoning/mode"]),
        ("openai_responses", {"input": "a", "reasoning": {"mode": "standard"}}, []),
        ("anthropic", {"messages": [HELLO], "thread": {"type": "create"}}, []),
        (
            "anthropic",
            {"messages": [HELLO], "thread": {"type": "continue", "previous_message_id": "a"}},
            ["/thread"],
        ),
        (
            "gemini",
            {"contents": [{"parts": []}], "tools": [{"googleSearch": {}}]},
            ["/tools/0/googleSearch"],
        ),
    ],
)
def test_what_is_not_understood_is_listed(format, request_, uncounted):
    assert count_characters(format, MODELS[format], request_).uncounted == uncounted


@pytest.mark.parametrize("model", ["gemini-2.0-flash", "gemini-2.5-pro", "gemini-3-pro"])
def test_geminis_own_references_count_as_what_they_stand_for(model):
    def count(parameters):
        tools = [{"functionDeclarations": [{"name": "f", "parameters": parameters}]}]
        return count_characters("gemini", model, {"contents": {"parts": []}, "tools": tools}).count

    city = {"type": "STRING", "description": "x" * 300}
    by_reference = {"properties": {"to": {"ref": "#/defs/city"}}, "defs": {"city": city}}
    assert count(by_reference) == count({"properties": {"to": city}}) > 300


def test_a_request_past_a_limit_is_refused_with_the_limit(tmp_path):
    with pytest.raises(InvalidInput) as caught:
        read_request("openai_chat", {"messages": [HELLO], "a": 1, "b": 1}, max_parts=2)
    assert (caught.value.code, caught.value.parameters["limit"]) == ("too_many_parts", 2)

    settings = Settings(tmp_path, max_claude_bytes=5)
    with pytest.raises(InvalidInput) as caught:
        with_ctok(identify_model("claude-opus-5"), settings, check=lambda: None)(["雪", "雪"])
    assert (caught.value.code, caught.value.parameters["value"]) == ("too_much_text", 6)
