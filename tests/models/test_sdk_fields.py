"""Every field that the providers' SDKs can send is counted, listed as uncounted, or declared free.

Each field is given several values in a request that is otherwise the same. If no answer differs,
the field was passed over.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Literal, Required, Union, get_args, get_origin

import anthropic
import pytest
from anthropic.types import message_create_params as anthropic_stable
from anthropic.types.beta import message_create_params as anthropic_beta
from google.genai import types as google
from openai.types.chat import completion_create_params as chat
from openai.types.responses import input_token_count_params, response_create_params
from pydantic import BaseModel
from typing_extensions import TypedDict, get_type_hints, is_typeddict

from models.samples import character_counter, pdf, png
from tokenry.errors import InvalidInput
from tokenry.models.readers import FORMATS, read_request


class GeminiBody(TypedDict, total=False):
    """Google's SDK builds the body from its other types, and has none for the whole."""

    contents: list[google.Content]
    systemInstruction: google.Content
    tools: list[google.Tool]
    toolConfig: google.ToolConfig
    generationConfig: google.GenerationConfig
    safetySettings: list[google.SafetySetting]
    cachedContent: str


PNG, PDF, LONG = png(900, 700), pdf("Hello"), "word " * 400
USER = {"role": "user", "content": "Hello"}
FUNCTION = {"name": "f", "parameters": {"type": "object"}}
PICTURE = {"inlineData": {"mimeType": "image/png", "data": PNG}}
# Each has what other fields act on: a tool, earlier reasoning, an image.
REQUESTS = {
    "openai_chat": {"messages": [USER], "tools": [{"type": "function", "function": FUNCTION}]},
    "openai_responses": {
        "input": [USER, {"type": "reasoning", "encrypted_content": LONG}, USER],
        "tools": [{"type": "function", **FUNCTION}],
    },
    "anthropic": {"messages": [USER], "tools": [{"name": "f", "input_schema": {}}]},
    "gemini": {"contents": [{"parts": [PICTURE]}]},
}
MODELS = {
    "openai_chat": ["gpt-4o"],
    "openai_responses": ["gpt-4o", "gpt-5", "gpt-5.6"],
    "anthropic": ["claude-opus-4-6"],
    "gemini": ["gemini-2.5-pro", "gemini-3.5-flash"],
}
# What a type needs in order to be valid, beyond what its hints say.
NEEDED = {
    "Base64ImageSourceParam": {"data": PNG},
    "Base64PDFSourceParam": {"data": PDF},
    "SystemMessageParam": {"content": "Hush."},
    "ResponseInputImage": {"file_id": "file-1"},
    "ResponseInputFile": {"file_data": PDF},
    "FileFile": {"file_data": PDF},
    "ResponseReasoningItemParam": {"encrypted_content": LONG},
    "Content$": {"parts": [{"text": "Hello"}]},
    "Blob": {"mimeType": "image/png", "data": PNG},
    "^Function(Call|Response|Declaration)$": {"name": "f"},
    "^Schema$": {"properties": {"a": {"ref": "#/defs/a"}}, "defs": {"b": {"description": LONG}}},
}
TEXTS = {
    "data": [png(10, 10), pdf("One", "Two")],
    "url": [f"data:image/png;base64,{PNG}"],
    "image_url": [f"data:image/png;base64,{PNG}"],
    "ref": ["#/defs/b"],
}
SCHEMA = {"type": "object", "properties": {"a": {"type": "string", "description": LONG}}}
# JSON Schema itself, whose keywords no SDK lists in full.
NOT_WALKED = ("InputSchemaTyped",)


def alternatives(hint):
    origin = get_origin(hint)
    if origin in (Annotated, Required):
        return alternatives(get_args(hint)[0])
    if origin in (Union, UnionType):
        return [each for inner in get_args(hint) for each in alternatives(inner)]
    # Anthropic's SDK also takes the blocks of its answers, which it sends as their parameter types.
    is_answer = isinstance(hint, type) and issubclass(hint, anthropic.BaseModel)
    return [] if hint is NoneType or is_answer else [hint]


def is_list(hint):
    origin = get_origin(hint)
    return isinstance(origin, type) and issubclass(origin, Iterable) and not is_mapping(hint)


def is_mapping(hint):
    return isinstance(get_origin(hint), type) and issubclass(get_origin(hint), Mapping)


def fields_of(kind):
    """The hint of each field by its name in JSON, or None if this is no kind of object."""
    if is_typeddict(kind):
        return get_type_hints(kind, include_extras=True)
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return None


def least(kind):
    """The smallest valid object of a kind."""
    needed = next((each for name, each in NEEDED.items() if re.search(name, kind.__name__)), {})
    required = {
        name: values(hint, name)[0]
        for name, hint in fields_of(kind).items()
        if get_origin(hint) is Required or (name == "type" and is_typeddict(kind))
    }
    return required | needed


def values(hint, name):
    found = []
    for kind in alternatives(hint):
        if get_origin(kind) is Literal:
            found += get_args(kind)
        elif fields_of(kind) is not None:
            found += [least(kind), SCHEMA] if "Schema" in kind.__name__ else [least(kind)]
        elif is_list(kind):
            found += [[item] for item in values(get_args(kind)[0], name)]
        elif is_mapping(kind):
            found += [{}, SCHEMA, {"a": SCHEMA}]
        elif isinstance(kind, type) and issubclass(kind, Enum):
            found += [member.value for member in kind]
        elif kind in (str, bytes):
            found += ["a", LONG, *TEXTS.get(name, ())]
        else:
            found += {bool: [True, False], int: [1, 9], float: [0.5]}.get(kind, [{}, SCHEMA])
    return found


class Walk:
    def __init__(self, format):
        self.format, self.passed_over, self.examined = format, set(), set()
        self._counters = [character_counter(model) for model in MODELS[format]]

    def answers(self, request):
        with suppress(InvalidInput):
            conversation = read_request(self.format, request, 1000)
            counts = [count(conversation) for count in self._counters]
            return tuple((each.count, each.low, each.high, bool(each.uncounted)) for each in counts)
        return None

    def is_free(self, name, holder):
        snake = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
        return not {snake, f"{holder.get('type')}.{name}"}.isdisjoint(
            FORMATS[self.format].free_fields
        )

    def visit(self, kind, holder, place):
        """`place` makes a request that holds an object of this kind. Return if any field counts."""
        answers = self.answers(place(holder))
        assert answers, f"{kind.__name__} is refused: {str(holder)[:200]}"
        if any(is_uncounted for *_, is_uncounted in answers):
            return
        for name, hint in fields_of(kind).items():
            if (kind, name) in self.examined or self.is_free(name, holder):
                continue
            self.examined.add((kind, name))

            def with_field(value, name=name):
                if isinstance(value, list) and holder is REQUESTS[self.format]:
                    value = [*holder.get(name, ()), *value, *holder.get(name, ())[:1]]
                return place({**holder, name: value})

            seen = {answers, *(self.answers(with_field(value)) for value in values(hint, name))}
            inner = [*self.objects_in(hint, with_field)]
            if len(seen - {None}) == 1 and not inner and len(values(hint, name)) > 1:
                self.passed_over.add(f"{kind.__name__}.{name}")
            for inner_kind, inner_place in inner:
                self.visit(inner_kind, least(inner_kind), inner_place)

    def objects_in(self, hint, place):
        for kind in alternatives(hint):
            if is_list(kind):
                yield from self.objects_in(get_args(kind)[0], lambda item: place([item]))
            elif fields_of(kind) is not None and kind.__name__ not in NOT_WALKED:
                yield kind, place


@pytest.mark.parametrize(
    ("format", "body"),
    [
        ("openai_chat", chat.CompletionCreateParamsBase),
        ("openai_responses", response_create_params.ResponseCreateParamsBase),
        ("openai_responses", input_token_count_params.InputTokenCountParams),
        ("anthropic", anthropic_stable.MessageCreateParamsBase),
        ("anthropic", anthropic_beta.MessageCreateParamsBase),
        ("gemini", GeminiBody),
    ],
)
def test_no_field_is_passed_over(format, body):
    walk = Walk(format)
    walk.visit(body, REQUESTS[format], lambda request: request)
    assert sorted(walk.passed_over) == []
    assert len(walk.examined) > 30
