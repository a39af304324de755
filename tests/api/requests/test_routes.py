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
    file = {"type": "file", "file": {"file_id": "file-1"}}
    request = {"model": "gpt-4o", "messages": [{"role": "user", "content": [file]}]}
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

    unlimited = client.requests.fit("openai_chat", request)
    assert (unlimited.dropped, unlimited.max_tokens) == ([0, 1], 112_000)
    assert client.requests.fit("openai_chat", request | {"max_tokens": 100}).dropped == []
    request["max_completion_tokens"] = 16_000
    fitted = client.requests.fit("openai_chat", request)
    assert (fitted.dropped, fitted.request) == ([0, 1], {**request, "messages": messages[2:]})
    assert fitted.count == client.requests.count("openai_chat", fitted.request).count
    (warning,) = client.requests.count("openai_chat", request).warnings
    assert warning.code == "context_window_exceeded"


def test_a_registrys_model_gives_its_vocabulary_window_and_price(client, tiny, unique):
    prices = [{"input_per_million": "1000000"}]
    client.models.put(f"acme/{unique}", vocabulary=tiny, context_window=8, prices=prices)
    request = {"model": f"acme/{unique}", "messages": chat("aa", "bb", "cc")}

    fitted = client.requests.fit("openai_chat", request)

    assert (fitted.basis, fitted.count, fitted.cost, fitted.dropped) == ("exact", 3, 3, [0, 1])


def test_a_deployment_counts_as_the_model_that_it_is_like(client, unique):
    client.models.put(unique, like="gpt-4o", discount="0.5")
    ours, theirs = (
        client.requests.count("openai_chat", {"model": model, "messages": HELLO})
        for model in (unique, "gpt-4o")
    )
    assert (ours.count, ours.basis, 2 * ours.cost) == (theirs.count, "exact", theirs.cost)


@pytest.mark.parametrize("model", ["grok-4.7", "never-heard-of", "Qwen/Qwen3-8B"])
def test_a_stand_in_is_never_exact(client, tiny, model):
    counted = client.requests.count(
        "openai_chat", {"messages": HELLO}, model=model, vocabulary=tiny
    )
    assert (counted.basis, counted.warnings[0].code) == ("estimated", "stand_in_vocabulary")
    assert counted.low < counted.count < counted.high


def test_the_remedy_for_an_open_model_brings_its_template(client, server):
    body = {"format": "openai_chat", "request": {"model": "gpt-oss-120b", "messages": HELLO}}
    refusal = problem(server.http.post("/requests/count", json=body), 422, "vocabulary_missing")
    assert "`tokenry import gpt-oss-20b openai/gpt-oss-20b`" in refusal["detail"]


def test_a_published_name_finds_the_version_with_its_own_template(
    client, server, published_paths, reference_data, tmp_path
):
    general = server.reference("qwen3")
    template = tmp_path / "chat_template.jinja"
    template.write_text((reference_data / "templates/Qwen3-Coder.jinja").read_text())
    coder = client.vocabularies.import_files("requests-later", *published_paths("qwen3"), template)

    def count(model, **options):
        return client.requests.count("openai_chat", {"messages": HELLO}, model=model, **options)

    assert count("Qwen/Qwen3-Coder-30B-A3B-Instruct").digest == coder.digest
    assert count("qwen3:8b").digest == count(general).digest != coder.digest
    assert count("qwen3:8b", vocabulary=general).basis == "exact"
    assert count("qwen3:8b", vocabulary="requests-later").warnings[0].code == "template_unverified"


@pytest.mark.parametrize(
    ("model", "code"), [("", "model_required"), ("text-embedding-3-small", "not_a_chat_model")]
)
def test_a_model_that_cannot_count_a_chat_is_refused(server, model, code):
    body = {"format": "openai_chat", "request": {"model": model, "messages": HELLO}}
    problem(server.http.post("/requests/count", json=body), 422, code)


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
