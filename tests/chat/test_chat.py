from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import psutil
import pytest
from transformers import AutoTokenizer

from tokenizer.samples import byte_level_json, codes
from tokenry.blocking import WouldBlock, without_blocking
from tokenry.chat.messages import count_messages, render_chat
from tokenry.chat.templates.sandbox import MAX_CHILDREN
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json

HELLO = [{"role": "user", "content": "Hello"}]
CHAT = [
    {"role": "system", "content": "Answer briefly."},
    {"role": "user", "content": "  Is 3 < 4 & 雪 white? "},
    {"role": "assistant", "content": "Yes.", "reasoning": "It is."},
    {"role": "user", "content": "Why?\n", "name": None},
]
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "weather",
            "description": "Today's <b>weather</b> in 東京 & elsewhere",
            "parameters": {"type": "object", "properties": {"city": {"type": "string"}}},
        },
    }
]
CALL = {"type": "function", "function": {"name": "weather", "arguments": {"city": "東京"}}}
CHAT_WITH_CALL = [
    *HELLO,
    {"role": "assistant", "content": "", "reasoning": "Look it up.", "tool_calls": [CALL]},
    {"role": "tool", "content": "Snow"},
]
FILE = byte_level_json()


@pytest.fixture(scope="module")
def transformers_of(published_paths):
    return cache(lambda name: AutoTokenizer.from_pretrained(published_paths(name)[0].parent))


def with_template(template, **others):
    templates = {"default": template, **others}
    return load_tokenizer(read_tokenizer_json(FILE, {"eos_token": "<|end|>"}, templates))


def refusal_of(tokenizer, messages=HELLO, **options):
    with pytest.raises(InvalidInput) as refusal:
        count_messages(tokenizer, messages, **options)
    return refusal.value


@pytest.mark.parametrize("prompt", [True, False])
@pytest.mark.parametrize("messages", [HELLO, CHAT, CHAT[:3]])
@pytest.mark.parametrize("name", ["llama3", "smollm2", "qwen3"])
def test_a_count_is_that_of_transformers(published, transformers_of, name, messages, prompt):
    expected = transformers_of(name).apply_chat_template(messages, add_generation_prompt=prompt)
    counted = count_messages(published(name).tokenizer, messages, add_generation_prompt=prompt)
    assert counted == (len(expected["input_ids"]), [])


@pytest.mark.parametrize("arguments", [{}, {"enable_thinking": False}, {"enable_thinking": True}])
@pytest.mark.parametrize("messages", [CHAT, CHAT_WITH_CALL])
def test_tools_and_thinking_count_as_in_transformers(
    published, transformers_of, messages, arguments
):
    expected = transformers_of("qwen3").apply_chat_template(
        messages, tools=TOOLS, add_generation_prompt=True, **arguments
    )
    counted = count_messages(
        published("qwen3").tokenizer, messages, tools=TOOLS, chat_template_kwargs=arguments
    )
    assert counted == (len(expected["input_ids"]), [])


@pytest.mark.parametrize("name", ["llama3", "smollm2", "qwen3"])
def test_a_final_message_is_continued_as_in_transformers(published, transformers_of, name):
    messages = [*HELLO, {"role": "assistant", "content": "The answer is "}]
    options = {"add_generation_prompt": False, "continue_final_message": True}
    expected = transformers_of(name).apply_chat_template(messages, tokenize=False, **options)
    assert render_chat(published(name).tokenizer, messages, **options) == expected


def test_a_call_with_null_content_counts_like_one_with_empty_content(published):
    tokenizer = published("qwen3").tokenizer
    null, empty = ([*HELLO, CHAT_WITH_CALL[1] | {"content": content}] for content in (None, ""))
    assert count_messages(tokenizer, null) == count_messages(tokenizer, empty)


def test_text_parts_are_joined(published):
    parts = [{"type": "text", "text": "Hel"}, {"type": "text", "text": "lo"}]
    tokenizer = published("llama3").tokenizer
    assert render_chat(tokenizer, [{"role": "user", "content": parts}]) == render_chat(
        tokenizer, HELLO
    )


def test_no_start_token_is_added_twice(published):
    mistral = published("mistral").vocabulary
    templates = {"default": "{{ bos_token }}{{ messages[0].content }}"}
    tokenizer = load_tokenizer(replace(mistral, chat_templates=templates))
    assert count_messages(tokenizer, HELLO)[0] == tokenizer.count("Hello", add_special=True) == 2


def test_nothing_is_guessed(published):
    image = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]}]
    assert refusal_of(published("mistral").tokenizer).code == "no_chat_template"
    assert refusal_of(published("llama3").tokenizer, tools=TOOLS).code == "tools_not_supported"
    assert refusal_of(published("smollm2").tokenizer, tools=TOOLS).code == "tools_not_supported"
    refusal = refusal_of(published("qwen3").tokenizer, image)
    assert (refusal.code, refusal.pointer) == ("unsupported_content", "/messages/0/content/0")


@pytest.mark.parametrize(
    "messages", [[], ["Hello"], [{"content": "Hello"}], [{"role": "user", "content": 1}]]
)
def test_a_message_of_the_wrong_shape_is_refused(messages):
    assert refusal_of(with_template("{{ messages }}"), messages).code == "invalid_message"


def test_an_argument_cannot_replace_the_messages():
    refusal = refusal_of(with_template("{{ messages }}"), chat_template_kwargs={"messages": []})
    assert refusal.code == "reserved_template_argument"


def test_a_count_warns_of_what_may_surprise():
    tokenizer = with_template("{{ bos_token }}{{ messages[0].content }}{{ eos_token }}")
    messages = [{"role": "user", "content": "<|end|>", "tool_calls": [CALL]}]
    count, notices = count_messages(
        tokenizer, messages, chat_template_kwargs={"think": False}, parse_special=True
    )
    assert count == 2
    assert codes(notices) == [
        "special_token_text",
        "template_argument_ignored",
        "token_role_missing",
        "tool_calls_ignored",
    ]


def test_tools_select_the_template_named_for_them():
    tokenizer = with_template("plain", tool_use="{{ tools[0].function.name }}")
    assert render_chat(tokenizer, HELLO) == "plain"
    assert render_chat(tokenizer, HELLO, tools=TOOLS) == "weather"


def test_the_extensions_of_transformers_work():
    template = """\
    {% for message in messages %}
        {% generation %}{{ message | tojson }}{% endgeneration %}
        {% break %}
    {% endfor %}
{{ strftime_now("%%") }}"""
    assert (
        render_chat(with_template(template), HELLO * 2) == '{"role": "user", "content": "Hello"}%'
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("{{ raise_exception('Roles must alternate.') }}", "Roles must alternate"),
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{% include 'other.jinja' %}", "no loader"),
        ("{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}", "recursion"),
        ("{% for _ in range(99999) %}{{ 'a' * 99999 }}{% endfor %}", "far more text"),
        ("{{ ('a' * 10**10) | length }}", "memory"),
        ("{% for _ in range(99999) %}{% for _ in range(99999) %}{% endfor %}{% endfor %}", "time"),
        ("{{ 9 ** (9 ** 9) }}", "time"),
    ],
)
def test_a_template_is_stopped_and_the_next_one_still_renders(template, reason):
    assert reason in refusal_of(with_template(template)).detail
    assert render_chat(with_template("fine"), HELLO) == "fine"


def test_a_rendering_that_would_block_frees_its_child_and_answers_no_one_else():
    slow = with_template("{% set n = messages[0].n %}{{ n }}{{ 9 ** (n * 10**6) and '' }}")
    for _ in range(2 * MAX_CHILDREN):
        assert render_chat(slow, [{"role": "user", "n": 0}]) == "0"
        with pytest.raises(WouldBlock):
            without_blocking(render_chat, slow, [{"role": "user", "n": 1}])


def test_threads_share_a_few_children_and_each_gets_its_own_answer():
    tokenizer = with_template("{{ messages[0].content }}")
    texts = [f"{number}\n" * 1000 for number in range(64)]
    with ThreadPoolExecutor(16) as pool:
        chats = ([{"role": "user", "content": text}] for text in texts)
        assert list(pool.map(lambda chat: render_chat(tokenizer, chat), chats)) == texts
    commands = [
        " ".join(child.cmdline())
        for child in psutil.Process().children()
        if child.status() != "zombie"
    ]
    assert 1 <= sum("chat templates" in command for command in commands) <= 4


def test_a_chat_past_the_limit_on_messages_is_refused():
    refusal = refusal_of(with_template("{{ messages | length }}"), HELLO * 350_001)
    assert (refusal.code, refusal.parameters["limit"]) == ("too_many_parts", 350_000)


def test_a_final_message_that_the_template_leaves_out_cannot_be_continued():
    options = {"add_generation_prompt": False, "continue_final_message": True}
    assert refusal_of(with_template("fine"), **options).code == "cannot_continue_message"
