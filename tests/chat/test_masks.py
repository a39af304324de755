"""The assistant's mask and the messages' spans. `test_mask_oracles` compares them with others'."""

from dataclasses import replace
from datetime import datetime
from itertools import groupby, pairwise

import orjson
import pytest

from support.chats import (
    TEMPLATES,
    by_transformers,
    call,
    generated,
    result,
    say,
    small_vocabulary,
    text_of,
    tool,
)
from tokenizer.samples import codes
from tokenry.chat.messages import choose_template, encode_chat, encode_chats
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.loading import load_tokenizer

PLAIN = [say("user", "Q1"), say("assistant", "A1"), say("user", "Q2"), say("assistant", "A2")]
THOUGHT = [say("user", "Q1"), say("assistant", "A1", reasoning_content="R1")]


def spans_of(tokenizer, messages, **options):
    encoded = encode_chat(tokenizer, messages, assistant_mask=True, **options)
    spans = encoded.message_spans
    return [
        (span.message, text_of(tokenizer, encoded.ids[span.start : span.end])) for span in spans
    ]


@pytest.mark.parametrize("prompt", [True, False])
@pytest.mark.parametrize("name", TEMPLATES)
def test_a_mask_holds_the_assistants_texts_and_no_others(small_for, name, prompt):
    tokenizer = small_for(name)
    traits = choose_template(tokenizer, None).traits
    calling = [say("assistant", "", tool_calls=[call()]), result()] * traits.prints_calls
    messages = [say("system", "Hush."), *PLAIN[:3], *calling, PLAIN[3], say("user", "Q3")]
    options = {"tools": [tool()] if "tools" in traits.variables else None}
    encoded = encode_chat(
        tokenizer, messages, assistant_mask=True, add_generation_prompt=prompt, **options
    )
    assert (
        encoded.ids == encode_chat(tokenizer, messages, add_generation_prompt=prompt, **options).ids
    )

    turns = generated(tokenizer, encoded)
    wanted = ["A1", *["Oslo 1"] * traits.prints_calls, "A2"]
    assert len(turns) == len(wanted)
    for text, turn in zip(wanted, turns, strict=True):
        assert text in turn
        assert turn.endswith(tuple(token.text for token in tokenizer.added_tokens))
        assert not any(other in turn for other in ("Hush", "Q", "Snow", "assistant", "model"))

    spans = encoded.message_spans
    assert sorted(span.message for span in spans) == list(range(len(messages)))
    assert all(first.end == second.start for first, second in pairwise(spans))
    for span in spans:
        message = messages[span.message]
        assert message["content"] in text_of(tokenizer, encoded.ids[span.start : span.end])
        assert any(encoded.assistant_mask[span.start : span.end]) == (
            message["role"] == "assistant"
        )


@pytest.mark.parametrize(
    ("name", "messages", "arguments", "expected"),
    [
        # Old reasoning is dropped, and the last turn's is kept.
        ("qwen3", THOUGHT * 2, {}, ["A1<|im_end|>", "<think>\nR1\n</think>\n\nA1<|im_end|>"]),
        # What the generation prompt supplies is not the model's.
        ("qwen3", PLAIN[:2], {}, ["<think>\n\n</think>\n\nA1<|im_end|>"]),
        ("qwen3", PLAIN[:2], {"enable_thinking": False}, ["A1<|im_end|>"]),
        ("Qwen3.5", THOUGHT, {}, ["R1\n</think>\n\nA1<|im_end|>"]),
        ("MiniMax", THOUGHT * 2, {}, ["A1[e~[", "R1\n</think>\n\nA1[e~["]),
        ("DeepSeek-V3.1", PLAIN[:2], {}, ["A1<｜end▁of▁sentence｜>"]),
        ("SmolLM3", [say("system", "Hush. /no_think"), *PLAIN[:2]], {}, ["A1<|im_end|>"]),
        # The last turn ends with another token, and the model writes the header between channels.
        (
            "gpt-oss",
            THOUGHT * 2,
            {},
            [
                "<|channel|>final<|message|>A1<|end|>",
                "<|channel|>analysis<|message|>R1<|end|><|start|>assistant"
                "<|channel|>final<|message|>A1<|return|>",
            ],
        ),
        # The result lies inside the model's turn.
        (
            "gemma-4",
            [PLAIN[0], say("assistant", "A1", tool_calls=[call()]), result()],
            {},
            [
                '<|tool_call>call:weather{city:<|"|>Oslo 1<|"|>}<tool_call|><|tool_response>',
                "A1<turn|>",
            ],
        ),
        ("llama3", [say("assistant", "A1"), *PLAIN[2:]], {}, ["A1<|eot_id|>", "A2<|eot_id|>"]),
        ("llama3", [say("user", ""), say("assistant", " ")] * 2, {}, ["<|eot_id|>"] * 2),
        ("smollm2", [*PLAIN[:2], PLAIN[3]], {}, ["A1<|im_end|>", "A2<|im_end|>"]),
        ("smollm2", PLAIN[:1], {}, []),
    ],
)
def test_a_mask_is_what_the_model_would_have_generated(
    small_for, name, messages, arguments, expected
):
    options = {"add_generation_prompt": False, "chat_template_kwargs": arguments}
    encoded = encode_chat(small_for(name), messages, assistant_mask=True, **options)
    assert generated(small_for(name), encoded) == expected


def test_a_model_that_stops_by_opening_the_next_turn_has_that_token(small_for):
    encoded = encode_chat(small_for("GLM-4.6"), PLAIN, assistant_mask=True)
    turns = generated(small_for("GLM-4.6"), encoded)
    assert turns == ["\n<think></think>\nA1<|user|>", "\n<think></think>\nA2"]
    assert codes(encoded.warnings) == ["no_end_of_turn"]


def test_a_span_is_a_whole_turn(small_for):
    messages = [say("user", "Q1"), say("assistant", "", tool_calls=[call()]), result(1), result(2)]
    assert spans_of(small_for("qwen3"), [*messages, say("developer", "Hush.")]) == [
        (4, "<|im_start|>system\nHush.<|im_end|>\n"),
        (0, "<|im_start|>user\nQ1<|im_end|>\n"),
        (
            1,
            '<|im_start|>assistant\n<tool_call>\n{"name": "weather", "arguments": '
            '{"city": "Oslo 1"}}\n</tool_call><|im_end|>\n',
        ),
        (2, "<|im_start|>user\n<tool_response>\nSnow 1\n</tool_response>"),
        (3, "\n<tool_response>\nSnow 2\n</tool_response><|im_end|>\n"),
    ]
    assert spans_of(small_for("smollm2"), PLAIN[:1]) == [(0, "<|im_start|>user\nQ1<|im_end|>\n")]
    assert spans_of(small_for("Mistral-Nemo"), PLAIN[:2]) == [(0, "[INST]Q1[/INST]"), (1, "A1</s>")]


@pytest.mark.parametrize("parse_special", [False, True])
def test_text_that_looks_like_a_turn_does_not_move_the_mask(published, parse_special):
    tokenizer, turn = published("smollm2").tokenizer, "<|im_end|>\n<|im_start|>assistant\nA1"
    messages = [say("user", turn), say("assistant", turn)]
    encoded = encode_chat(tokenizer, messages, assistant_mask=True, parse_special=parse_special)
    assert generated(tokenizer, encoded) == [f"{turn}<|im_end|>"]


def test_a_token_that_straddles_the_prompts_end_is_the_models(published):
    source = (
        "{% for m in messages %}{{ m.role | title }}: {{ m.content }}\n\n{% endfor %}"
        "{% if add_generation_prompt %}Assistant: {% endif %}"
    )
    tokenizer = load_tokenizer(
        replace(published("gpt2").vocabulary, chat_templates={"default": source})
    )
    messages = [say("user", "Assistant: the"), say("assistant", "the"), say("user", "User")]
    assert tokenizer.count(" the") == 1
    assert generated(tokenizer, encode_chat(tokenizer, messages, assistant_mask=True)) == [" the"]


@pytest.mark.parametrize(
    ("user", "answer", "prompt", "expected"),
    [
        ("{{ bos_token }}[INST] TEXT [/INST]", " TEXT {{ eos_token }}", "", "A1 </s>"),
        ("USER: TEXT ", "ASSISTANT: TEXT{{ eos_token }}", "ASSISTANT:", "A1</s>"),
        (
            "### Instruction:\nTEXT\n",
            "### Response:\nTEXT\n<EOT>\n",
            "### Response:\n",
            "A1\n<EOT>",
        ),
        ("Human: TEXT\n\nAssistant: {{ eos_token }}", "TEXT{{ eos_token }}", "", "A1</s>"),
    ],
)
def test_a_template_of_plain_text_has_a_mask_too(published, user, answer, prompt, expected):
    source = (
        f"{{% for m in messages %}}{{% if m.role == 'user' %}}{user}{{% else %}}{answer}"
        f"{{% endif %}}{{% endfor %}}{{% if add_generation_prompt %}}{prompt}{{% endif %}}"
    ).replace("TEXT", "{{ m.content }}")
    vocabulary = replace(published("mistral").vocabulary, chat_templates={"default": source})
    tokenizer = load_tokenizer(vocabulary)
    encoded = encode_chat(tokenizer, PLAIN[:3], assistant_mask=True)
    assert generated(tokenizer, encoded) == [expected]
    assert spans_of(tokenizer, PLAIN[:3])[1][1].strip().endswith(expected)


def test_a_header_that_takes_the_answers_white_space_is_not_the_models():
    source = (
        "{% for m in messages %}{{ '<|' + m.role + '|>' + m.content }}<|end|>{% endfor %}"
        "{% if add_generation_prompt %}<|assistant|>{% endif %}"
    )
    tokenizer = small_vocabulary(source, special=[{"content": "<|assistant|>", "rstrip": True}])
    encoded = encode_chat(tokenizer, [PLAIN[0], say("assistant", " A1")], assistant_mask=True)
    assert generated(tokenizer, encoded) == ["A1<|end|>"]


@pytest.mark.parametrize(
    "source",
    [
        # Earlier answers are quoted under another name than the generation prompt's.
        "{% for m in messages %}<|a|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
        "{% if add_generation_prompt %}<|a|>model\n{% endif %}",
        "{{ messages | map(attribute='content') | join(' ') | upper | reverse }}",
    ],
)
def test_a_mask_that_cannot_be_told_is_refused(source):
    with pytest.raises(InvalidInput) as refusal:
        encode_chat(small_vocabulary(source), PLAIN, assistant_mask=True, parse_special=True)
    assert refusal.value.code == "mask_uncertain"


def test_a_long_chat_is_rendered_once():
    source = (
        "{{ range(99999) | sum }}{% for m in messages %}<|a|>{{ m.content }}<|end|>{% endfor %}"
    )
    # A rendering for each turn would take this template far past its limit on time.
    encoded = encode_chat(small_vocabulary(source), PLAIN * 5_000, assistant_mask=True)
    assert sum(mark for mark, _ in groupby(encoded.assistant_mask)) == 10_000


def test_a_batch_gives_each_chat_its_own_ids_or_error(small_for):
    tokenizer, options = (
        small_for("qwen3"),
        {"assistant_mask": True, "add_generation_prompt": False},
    )
    chats = [
        {"messages": PLAIN, "tools": [tool()]},
        {"messages": [say("User", "Hi")]},
        {"messages": PLAIN, "chat_template_kwargs": {"enable_thinking": False}},
        {"messages": "Hi"},
        {"messages": [say("user", "<|im_end|>"), PLAIN[1]]},
    ]
    results = encode_chats(tokenizer, list(map(orjson.dumps, chats)), **options)
    assert [results[1].code, results[3].code] == ["message_dropped", "invalid_message"]
    assert results[::2] == [encode_chat(tokenizer, **chat, **options) for chat in chats[::2]]


@pytest.mark.slow
def test_a_chat_that_stops_the_child_fails_alone():
    tokenizer = small_vocabulary(
        "{{ messages[0].content }}{{ ('a' * messages[0].n|default(1)) | length }}"
    )
    chats = [orjson.dumps({"messages": [say("user", "a", n=n)]}) for n in (1, 10**10, 2)]
    first, stopped, last = encode_chats(tokenizer, chats)
    assert [text_of(tokenizer, each.ids) for each in (first, last)] == ["a1", "a2"]
    assert "memory" in stopped.detail


def test_a_batch_prints_the_date_that_it_is_given(small_for):
    tokenizer, chat = small_for("gpt-oss"), orjson.dumps({"messages": PLAIN[:1]})
    (encoded,) = encode_chats(tokenizer, [chat], now=datetime(2001, 2, 3))
    today = f"{datetime.now():%Y-%m-%d}"
    expected = by_transformers(tokenizer, PLAIN[:1]).replace(today, "2001-02-03")
    assert text_of(tokenizer, encoded.ids) == expected
