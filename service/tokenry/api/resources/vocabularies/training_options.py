"""The options of training as request fields, for /vocabularies and /preview."""

from collections.abc import Collection
from typing import Any

from marshmallow import ValidationError, fields, validate

from tokenry.api.http.fields import Choice, Flag, Integer, Json, Number, Strings, Text
from tokenry.api.http.schemas import Request
from tokenry.training.fields import (
    MAX_DIGIT_GROUP,
    DigitGroups,
    Field,
    JobFields,
    VocabularyFields,
    fields_of,
)


class DigitGroupsRequest(Request):
    size = Integer("The most digits in a group.", minimum=1, maximum=MAX_DIGIT_GROUP, required=True)
    side = Choice(
        ("left", "right"),
        "From the right, 1234567 is 1, 234 and 567. The default is `left`.",
        data_key="from",
        attribute="from",
        load_default="left",
    )


class SplitPatternRequest(Request):
    pattern = Text(required=True)


class Split(Json):
    """A split's name, or `{pattern}`."""

    def __init__(self, names: Collection[str], description: str) -> None:
        own = {
            "type": "object",
            "properties": {"pattern": {"type": "string"}},
            "required": ["pattern"],
            "additionalProperties": False,
        }
        super().__init__(
            f"{description} Send a name, or your own regular expression as `{{pattern}}`.",
            {"oneOf": [{"type": "string", "enum": list(names)}, own]},
        )
        self._names = names

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(value, dict):
            return SplitPatternRequest().load(value)
        if not isinstance(value, str) or value not in self._names:
            raise ValidationError(
                f'Must be one of: {", ".join(self._names)}, or {{"pattern": regex}}.'
            )
        return value


def _request_field(field: Field) -> fields.Field[Any]:
    """It loads only what was sent, since a default can depend on the mode and on a base."""
    name, kind, option = field
    description = option.description
    if name == "split":
        return Split(option.choices, description)
    if option.choices:
        return Choice(option.choices, description)
    if kind is DigitGroups:
        return fields.Nested(DigitGroupsRequest, metadata={"description": description})
    if kind is bool:
        return Flag(description, metadata={"default": True} if option.default else {})
    if kind is int:
        return Integer(description, minimum=int(option.minimum))
    if kind is float:
        return Number(description, validate=validate.Range(option.minimum, option.maximum))
    if kind is str:
        return Text(description, validate=validate.Length(min=1) if option.minimum else None)
    return Strings(description)


def _request(declared: type) -> Any:
    return Request.from_dict({field.name: _request_field(field) for field in fields_of(declared)})


class TrainingOptionsRequest(_request(VocabularyFields)):  # type: ignore[misc]
    pass


class JobOptionsRequest(_request(JobFields)):  # type: ignore[misc]
    pass
