"""Chats that share one rendering get what each would get by itself."""

import random
from datetime import datetime
from unittest.mock import patch

import orjson
import pytest

from support.chats import TEMPLATES, call, result, say, small_vocabulary, tool
from tokenry.chat import batches
from tokenry.chat.batches import TrainingEncoder
from tokenry.chat.messages import choose_template, encode_chats
from tokenry.errors import TokenryError

NOW = datetime(2001, 2, 3)
PLAIN = ("Low", "lower", "12", "雪", "é", " ", ".", '"', "\\", "&", "-", "user", "x")
AWKWARD = ("\n", "\n\n", "\t", "assistant", "<think>", "</think>", "/no_think", "<tool_response>")
TURNS = "{% for message in messages %}<|{{ message.role }}|>\nTEXT<|stop|>{% endfor %}"
PROMPT = "{% if add_generation_prompt %}<|assistant|>\n{% endif %}"


def sample_chats(tokenizer, count=40):
    chance, traits = random.Random(0), choose_template(tokenizer, None).traits
    tokens = [token.text for token in tokenizer.added_tokens if token.text in traits.written_text]

    def text():
        words = chance.choices(PLAIN, k=chance.randint(1, 5))
        if chance.random() < 0.15:
            words.insert(chance.choice([0, 1, 9]), chance.choice([*AWKWARD, *tokens[:4]]))
        return "".join(words)

    def exchange(**more):
        return [say("user", text()), say("assistant", text(), **more)]

    chats = []
    for _ in range(count):
        chats += [
            {"messages": exchange()},
            {"messages": [say("system", text()), *exchange(), *exchange()]},
            {"messages": [*exchange(), *exchange(reasoning_content=text())]},
            {"messages": exchange(), "chat_template_kwargs": {"enable_thinking": False}},
        ]
        if traits.prints_calls and "tools" in traits.variables:
            calling = [say("user", text()), say("assistant", "", tool_calls=[call()])]
            messages = [*calling, result(text=text()), say("assistant", text())]
            chats.append({"messages": messages, "tools": [tool()]})
    return [*map(orjson.dumps, chats)]


def comparable(encoding):
    if isinstance(encoding, TokenryError):
        return encoding.code
    return encoding.ids.tolist(), encoding.assistant_mask


def share_rendered_alone(tokenizer, chats):
    """Compare the two ways, and return the share of the chats that shared no rendering."""
    alone = encode_chats(
        tokenizer, chats, now=NOW, add_generation_prompt=False, assistant_mask=True
    )
    with patch.object(batches, "encode_chats", wraps=encode_chats) as one_by_one:
        together = TrainingEncoder(tokenizer, NOW).encode(chats)
    for chat, each, expected in zip(chats, together, alone, strict=True):
        assert comparable(each) == comparable(expected), chat
    return len(one_by_one.call_args.args[1]) / len(chats) if one_by_one.called else 0


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_template_gives_the_same_ids_and_masks(small_for, name):
    share_rendered_alone(small_for(name), sample_chats(small_for(name)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["qwen3", "llama3", "gemma3", "smollm2"])
def test_most_chats_of_the_usual_models_share_a_rendering(load, name):
    assert share_rendered_alone(load(name), sample_chats(load(name))) < 0.5


@pytest.mark.parametrize(
    "printing",
    [
        "{{ text }}{{ '!' if text | length > 6 }}",
        "{{ text }}{{ '!' if text[0] == 'L' }}",
        "{{ text }}{{ '!' if text[:3] == 'Low' }}",
        "{{ text }}{{ '!' if text == '12' }}",
        "{{ text }}{{ '!' if text < 'M' }}",
        "{{ text }}{{ '!' if text in '12 lower' }}",
        "{{ text }}{{ '!' if text in ['12', '.'] }}",
        "{{ text }}{{ '!' if '12' in text }}",
        "{{ text }}{{ '!' if '-1' in '-' ~ text }}",
        "{{ text }}{{ '!' if '12 lower'.startswith(text) }}",
        "{{ text }}{{ '!' if text.isdigit() }}",
        "{{ text }}{{ '!' if text is lower }}",
        "{{ text }}{{ '!' if text.strip('12') }}",
        "{{ text }}{{ '!' if text | int }}",
        "{{ text }}{{ '!' if messages | selectattr('content', 'eq', '12') | list }}",
        "{{ text }}{{ '!' if messages | map(attribute='content.0') | first == 'L' }}",
        "{{ text }}{% for each in text %}{{ '!' if each == 'L' }}{% endfor %}",
        "{{ text }}{{ {'12': '!'}.get(text, '') }}",
        "{{ text.replace('Low', 'High') }}",
        "{{ text.split()[0] if text.strip() else text }}",
        "{{ text.split('.')[0] }}",
        "{{ text.lstrip('Lo ').rstrip() }}",
        "{{ ('- ' ~ text) | trim }}",
        "{{ text | upper }}",
        "{{ text | tojson }}",
        "{{ text }}{{ [text] }}",
        "{{ '' | safe + text }}",
        "{{ '%40s' % text }}",
        "{{ '{:>40}'.format(text) }}",
    ],
)
def test_a_template_that_looks_into_a_text_is_followed(printing):
    body = f"{{% set text = message.content %}}{printing}"
    special = ["<|user|>", "<|assistant|>", "<|stop|>"]
    tokenizer = small_vocabulary(TURNS.replace("TEXT", body) + PROMPT, special)
    chance = random.Random(0)
    texts = [*PLAIN, *("".join(chance.choices(PLAIN, k=3)) for _ in range(30))]
    chats = [{"messages": [say("user", text), say("assistant", text)]} for text in texts]
    share_rendered_alone(tokenizer, [*map(orjson.dumps, chats)])


@pytest.mark.parametrize("count", [1, 20])
def test_a_turn_of_no_weight_is_not_trained_on(small_for, count):
    tokenizer = small_for("smollm2")
    messages = [say("user", "Q"), say("assistant", "A1", weight=0), say("user", "Q")]
    chat = orjson.dumps({"messages": [*messages, say("assistant", "A2", weight=1)]})

    encoded = TrainingEncoder(tokenizer, NOW).encode([chat] * count)[0]

    trained = [token for token, on in zip(encoded.ids, encoded.assistant_mask, strict=True) if on]
    assert tokenizer.decode(trained) == b"A2<|im_end|>"
