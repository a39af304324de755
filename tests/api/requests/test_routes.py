"""/requests/count, /requests/fit and chats in /encode, on a running server."""

import json
import sys
from decimal import Decimal

import pytest
import tiktoken
from transformers.utils.chat_template_utils import render_jinja_template

from support.problems import faults, problem
from tokenry import Client

HELLO = [{"role": "user", "content": "Hello"}]
TEMPLATE = "{% for m in messages %}{{ bos_token }}{{ m.content }}{% endfor %}"
PICTURE = {"type": "image_url", "image_url": {"url": "https://example.com/cat.png"}}


@pytest.fixture(scope="module")
def client(server):
    server.reference("o200k")
    with Client(server.url) as connected:
        yield connected


@pytest.fixture(scope="module")
def tiny(server):
    """An open model whose tokens are bytes, with <s> as id 256."""
    return server.train("requests-tiny", ["x"], bos_token="<s>", chat_template=TEMPLATE)


def chat(*texts):
    roles = ("user", "assistant")
    return [{"role": roles[at % 2], "content": text} for at, text in enumerate(texts)]


def test_a_chat_is_counted_by_openais_published_rule(client, tiktoken_cache):
    messages = chat("Is it 雪? <|endoftext|>", "It is.", "Thank you.")
    encoding = tiktoken.get_encoding("o200k_base")
    each = [4 + len(encoding.encode_ordinary(message["content"])) for message in messages]

    counted = client.requests.count("openai_chat", {"model": "openai/gpt-4o", "messages": messages})

    assert (counted.count, counted.low, counted.high) == (sum(each) + 3,) * 3
    assert (counted.basis, counted.parts.messages, counted.warnings) == ("exact", each, [])
    assert counted.context_window == 128_000
    assert counted.cost == counted.count * Decimal("2.50") / 10**6


def test_what_only_the_provider_can_count_leaves_no_upper_bound(client):
    request = {"model": "gpt-4o", "messages": [{"role": "user", "content": [PICTURE]}]}
    counted = client.requests.count("openai_chat", request)
    assert (counted.basis, counted.high) == ("estimated", None)
    assert counted.uncounted == ["/request/messages/0/content/0"]


def test_a_missing_vocabulary_is_refused_with_the_command_that_imports_it(start_server):
    server, secret = start_server(), "words that no log may hold"
    body = {"format": "openai_chat", "request": {"model": "gpt-4", "messages": chat(secret)}}

    refusal = problem(server.http.post("/requests/count", json=body), 422, "vocabulary_missing")
    assert "`tokenry import cl100k_base cl100k_base`" in refusal["detail"]

    stand_in = server.train("bytes", ["x"])
    assert server.post("/requests/fit", **body, vocabulary=stand_in)["basis"] == "estimated"
    server.stop()
    assert secret not in server.log()
    stored = (file.read_bytes() for file in server.data_dir.rglob("*") if file.is_file())
    assert not any(secret.encode() in content for content in stored)


@pytest.mark.parametrize("python", ["any", pytest.param("3.13", marks=pytest.mark.python313)])
def test_claude_is_counted_by_ctok_or_refused_with_the_way_out(server, tiny, python):
    body = {"format": "anthropic", "request": {"model": "claude-sonnet-4-5", "messages": HELLO}}
    response = server.http.post("/requests/count", json=body)
    if sys.version_info < (3, 12):
        assert "Python 3.12" in problem(response, 422, "counter_missing")["detail"]
    else:
        counted = response.json()
        assert (counted["count"], counted["vocabulary"]) == (8, None)
        assert counted["counter"].startswith("ctok 1.")

    rough = server.post("/requests/count", **body, vocabulary=tiny)
    assert (rough["basis"], rough["warnings"][0]["code"]) == ("estimated", "stand_in_vocabulary")


@pytest.mark.parametrize(
    ("format", "request_", "pointer"),
    [
        ("openai_chat", {}, "/messages"),
        ("openai_chat", {"messages": [{"role": "robot", "content": "a"}]}, "/messages/0/role"),
        ("openai_chat", {"messages": [{"role": "user", "content": 1}]}, "/messages/0/content"),
        ("openai_chat", {"messages": HELLO, "tools": [{}]}, "/tools/0/function"),
        ("openai_chat", {"messages": HELLO, "model": "nobody's"}, "/model"),
        ("openai_responses", {"input": [{"type": "function_call"}]}, "/input/0/name"),
        ("anthropic", {"messages": HELLO, "tools": [{"name": "f"}]}, "/tools/0/input_schema"),
        ("gemini", {"contents": [{"parts": [{"text": 1}]}]}, "/contents/0/parts/0/text"),
        (
            "gemini",
            {"contents": [{"parts": [{"inlineData": {"mimeType": "image/png", "data": "AA"}}]}]},
            "/contents/0/parts/0/inlineData/data",
        ),
    ],
)
def test_a_refusal_points_at_the_part_at_fault(server, format, request_, pointer):
    body = {"format": format, "request": {"model": "gpt-4o", **request_}}
    for route in ("/requests/count", "/requests/fit"):
        assert list(faults(server.http.post(route, json=body))) == [f"/request{pointer}"]


def test_by_default_a_request_is_fitted_beside_its_output(client):
    messages = chat("word " * 60_000, "Yes.", "word " * 60_000, "No.", "Why?")
    request = {"model": "gpt-4o", "messages": messages, "seed": 7}

    assert client.requests.fit("openai_chat", request).dropped == []
    request["max_completion_tokens"] = 16_000
    fitted = client.requests.fit("openai_chat", request)
    assert (fitted.dropped, fitted.request) == ([0, 1], {**request, "messages": messages[2:]})
    assert fitted.count == client.requests.count("openai_chat", fitted.request).count
    (warning,) = client.requests.count("openai_chat", request).warnings
    assert warning.code == "context_window_exceeded"


def test_an_open_model_is_fitted_to_the_limit_that_is_sent(server, tiny):
    body = {"format": "anthropic", "model": tiny, "request": {"messages": chat("aa", "bb", "cc")}}

    def fit(**limit):
        return server.http.post("/requests/fit", json={**body, **limit})

    problem(fit(), 422, "max_tokens_required")
    assert [fit(max_tokens=limit).json()["dropped"] for limit in (9, 8, 3)] == [[], [0, 1], [0, 1]]
    assert "takes 3 tokens" in problem(fit(max_tokens=2), 422, "cannot_fit")["detail"]


@pytest.mark.parametrize("through_the_schema", [{}, {"parse_special": False}])
def test_encode_gives_the_ids_of_a_chats_prompt(server, published_paths, through_the_schema):
    config = next(path for path in published_paths("qwen3") if "config" in path.name)
    template, messages = json.loads(config.read_text())["chat_template"], chat("雪?", "Yes.", "Oh")
    options = {"add_generation_prompt": True, "enable_thinking": False}
    (prompt,), _ = render_jinja_template([messages], chat_template=template, **options)
    qwen = server.reference("qwen3")

    answer = server.post(
        "/encode",
        vocabulary=qwen,
        messages=messages,
        chat_template_kwargs={"enable_thinking": False},
        **through_the_schema,
    )

    expected = server.post("/encode", vocabulary=qwen, text=prompt, parse_special=True)
    assert answer == {**expected, "warnings": []}


def test_the_client_encodes_a_chat(client, tiny):
    encoded = client.encode_messages(tiny, chat("a", "<s>"))
    assert (encoded.ids, encoded.warnings) == ([256, 97, 256, *b"<s>"], [])
    encoded = client.encode_messages(tiny, chat("a", "<s>"), parse_special=True)
    assert encoded.ids == [256, 97, 256, 256]
    assert [warning.code for warning in encoded.warnings] == ["special_token_text"]


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"messages": HELLO, "text": "a"}, "/messages"),
        ({"messages": HELLO, "details": True}, "/details"),
        ({"messages": [*HELLO, "a"]}, "/messages/1"),
        ({"messages": [{"role": "user", "content": [PICTURE]}]}, "/messages/0/content/0"),
        ({"text": "a", "tools": []}, "/tools"),
    ],
)
def test_encode_refuses_what_does_not_go_with_a_chat(server, tiny, fields, pointer):
    response = server.http.post("/encode", json={"vocabulary": tiny, **fields})
    assert list(faults(response)) == [pointer]


@pytest.mark.parametrize(
    ("prefix", "added"),
    [("{% for _ in range(99999) %}{% endfor %}", 0), ("{{ 'a' * 200000 }}", 200_000)],
)
def test_a_chat_too_slow_or_long_for_the_event_loop_is_answered(server, unique, prefix, added):
    server.train(unique, ["x"], chat_template=prefix + "{{ messages[0].content }}")
    for letter in "bcdef":
        ids = server.post("/encode", vocabulary=unique, messages=chat(letter))["ids"]
        assert ids == [97] * added + [ord(letter)]
