"""A chat in /encode and /token-count: its fields and its answer.

A template may read any key of a message or a tool, so only their shape is checked here.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from marshmallow import Schema, ValidationError, validates_schema

from tokenry.api.http.answers import write_json
from tokenry.api.http.context import provenance
from tokenry.api.http.fields import Array, Flag, Json
from tokenry.api.http.metrics import Metrics
from tokenry.api.http.streaming import Written, json_parts, whole_or_blocks
from tokenry.chat.messages import EncodedChat, encode_chat
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.tokenizer.engines.interface import ids_as_json

_OPTION_TYPES = {"tools": list, "chat_template_kwargs": dict, "add_generation_prompt": bool}
_FIELD_TYPES = {"vocabulary": str, "messages": list, **_OPTION_TYPES}


class _Objects(Array):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        objects = super()._deserialize(value)
        for position, item in enumerate(objects):
            if not isinstance(item, dict):
                raise ValidationError({position: ["Must be an object."]})
        return objects


class Messages(_Objects):
    def __init__(self, **options: Any) -> None:
        message = {"type": "object", "properties": {"role": {"type": "string"}, "content": {}}}
        super().__init__(message, "A chat, as OpenAI's API and transformers take it.", **options)


class Tools(_Objects):
    def __init__(self, **options: Any) -> None:
        super().__init__({"type": "object"}, "JSON schemas of the tools on offer.", **options)


class JsonObject(Json):
    def __init__(self, description: str, **options: Any) -> None:
        super().__init__(description, {"type": "object"}, **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise ValidationError("Must be an object.")
        return value


class TemplateArguments(JsonObject):
    def __init__(self) -> None:
        super().__init__("Further variables for the chat template, such as `enable_thinking`.")


class ChatFields(Schema):
    messages = Messages()
    tools = Tools()
    chat_template_kwargs = TemplateArguments()
    add_generation_prompt = Flag("End by opening the assistant's turn. True by default.")

    @validates_schema
    def _keep_chat_options_to_chats(self, loaded: dict[str, Any], **_: Any) -> None:
        for option in _OPTION_TYPES:
            if option in loaded and "messages" not in loaded:
                raise ValidationError("This goes only with `messages`.", option)
        for option in ("details", "heal"):
            if loaded.get(option) and "messages" in loaded:
                raise ValidationError("This goes only with text, not with `messages`.", option)


def is_plain_chat(body: Mapping[str, Any]) -> bool:
    """Whether the schema is sure to accept this body, so that the quick path may answer it."""
    return all(type(value) is _FIELD_TYPES.get(name) for name, value in body.items()) and all(
        type(item) is dict for name in ("messages", "tools") for item in body.get(name, ())
    )


def answer_chat_ids(
    resolved: Resolved, body: Mapping[str, Any], metrics: Metrics
) -> bytes | Iterator[bytes]:
    _, ids, warnings = _encode(resolved, body)
    metrics.count_tokens("encode", len(ids))
    answer = {"count": len(ids), "ids": Written([ids_as_json(ids)]), "warnings": warnings}
    return whole_or_blocks(json_parts({**provenance(resolved), **answer}))


def answer_chat_count(resolved: Resolved, body: Mapping[str, Any], metrics: Metrics) -> bytes:
    _, ids, warnings = _encode(resolved, body)
    metrics.count_tokens("count", len(ids))
    return write_json({**provenance(resolved), "count": len(ids), "warnings": warnings})


def _encode(resolved: Resolved, body: Mapping[str, Any]) -> EncodedChat:
    options = {option: body[option] for option in _OPTION_TYPES if option in body}
    return encode_chat(resolved.tokenizer, body["messages"], **options)
