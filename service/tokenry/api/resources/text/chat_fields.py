"""A chat in /encode and /token-count: its fields and its answer.

A template may read any key of a message or a tool, so only their shape is checked here.
"""

from typing import Any

from marshmallow import ValidationError

from tokenry.api.http.fields import Array, Json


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
