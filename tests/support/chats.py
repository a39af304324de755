"""Chats, and every template in the reference data with a vocabulary that has its tokens."""

import json
import re

import pytest

from tokenizer.samples import added_token, byte_level_json
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json

# The first have their own vocabularies in the reference data, and the others only a template.
WITH_VOCABULARY = ["deepseek-v3", "gemma3", "llama3", "qwen3", "smollm2"]
WITHOUT_VOCABULARY = [
    *("DeepSeek-V3.1", "GLM-4.6", "Kimi", "Llama-3.1", "MiniMax", "Mistral-Nemo", "Qwen3-Coder"),
    *("Qwen3.5", "SmolLM3", "gemma-4", "gpt-oss", "granite"),
]
TEMPLATES = WITH_VOCABULARY + WITHOUT_VOCABULARY

_SPECIAL = re.compile(
    r"<[|｜][^<>\s{}\'+]+>|<[a-z_]+\|>|\[[/g]?[A-Z_]{4,}\]|<\w+_of_\w+>|\]~!b\[|\]~b\]|\[e~\[|<sop>"
)
_MARKUP = re.compile(r"</?(?:think|tool_call|tool_response)>")


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def call(number=1, name="weather", **arguments):
    function = {"name": name, "arguments": arguments or {"city": f"Oslo {number}"}}
    return {"id": f"a1b2c3d4{number}", "type": "function", "function": function}


def result(number=1, text=None):
    return say("tool", text or f"Snow {number}", tool_call_id=f"a1b2c3d4{number}", name="weather")


def tool(name="weather", description="Get the weather", key="city"):
    schema = {"type": "object", "properties": {key: {"type": "string", "description": description}}}
    function = {
        "name": name,
        "description": description,
        "parameters": schema | {"required": [key]},
    }
    return {"type": "function", "function": function}


def small_vocabulary(source, special=None, markup=None, **changes):
    """A few hundred tokens, and those that the template seems to write."""
    file = byte_level_json() | changes
    if special is None:
        special = sorted({"<s>", "</s>", *_SPECIAL.findall(source)} - {"<|end|>"})
    markup = sorted(set(_MARKUP.findall(source))) if markup is None else markup
    for token in [*special, *markup]:
        entry = token if isinstance(token, dict) else {"content": token}
        number = file["added_tokens"][-1]["id"] + 1
        file["added_tokens"].append(added_token(number, "", special=token in special) | entry)
    roles = {"bos_token": "<s>", "eos_token": "</s>"} if "</s>" in special else {}
    return load_tokenizer(read_tokenizer_json(file, roles, {"default": source}))


@pytest.fixture(scope="session")
def small_for(reference_data):
    """`small_for(name)` is a small vocabulary for one of `TEMPLATES`."""
    loaded = {}

    def load(name):
        if name in WITHOUT_VOCABULARY:
            return small_vocabulary(next(reference_data.glob(f"templates/*{name}*")).read_text())
        config = reference_data / "vocabularies" / name / "tokenizer_config.json"
        return small_vocabulary(json.loads(config.read_text())["chat_template"])

    return lambda name: loaded.get(name) or loaded.setdefault(name, load(name))


def by_transformers(tokenizer, messages, tools=None, add_generation_prompt=True, **arguments):
    from transformers.utils.chat_template_utils import render_jinja_template  # takes a second

    vocabulary = tokenizer.vocabulary
    (prompt,), _ = render_jinja_template(
        [messages],
        tools=tools,
        chat_template=vocabulary.chat_templates["default"],
        add_generation_prompt=add_generation_prompt,
        **vocabulary.roles,
        **arguments,
    )
    return prompt


def text_of(tokenizer, ids):
    return tokenizer.decode(list(ids)).decode()


def generated(tokenizer, encoded):
    """The text of each stretch of ids that the mask holds."""
    stretches = re.finditer(b"\1+", encoded.assistant_mask)
    return [text_of(tokenizer, encoded.ids[slice(*each.span())]) for each in stretches]
