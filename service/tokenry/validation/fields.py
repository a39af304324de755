"""marshmallow fields that never convert between types. Its own read 1.9 as 1 and "no" as false."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from marshmallow import ValidationError, fields, validate

from tokenry.validation.plain import Test

AMOUNT_PATTERN = r"^([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})$"


class Flag(fields.Boolean):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> bool:
        if not isinstance(value, bool):
            raise ValidationError("Must be true or false.")
        return value


class Number(fields.Float):
    """An integer stays one, so that an answer can repeat it as it was sent."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> float:
        if isinstance(value, str):
            raise self.make_error("invalid")
        number = super()._deserialize(value, *args, **kwargs)
        return value if isinstance(value, int) else number


class Amount(fields.Raw):
    """Money, as a decimal string or a number."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Decimal:
        if type(value) in (int, float):
            value = f"{Decimal(repr(value)):f}"
        if not isinstance(value, str) or not re.fullmatch(AMOUNT_PATTERN, value):
            raise ValidationError('Must be a decimal amount such as "2.50", with no sign or unit.')
        return Decimal(value)


class Items(fields.List[Any]):
    """A list that is refused for its length, or else at its first bad item.

    marshmallow's own loads and reports on every item first, and takes 14 ms for 10,000 ids. Items
    that pass `is_plain` are taken as they are. If that is None, no item is checked.
    """

    def __init__(self, inner: fields.Field[Any], is_plain: Test | None, **options: Any) -> None:
        super().__init__(inner, **options)
        self._is_plain = is_plain

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        if not isinstance(value, list):
            raise ValidationError("Must be a list.")
        _check_length(self, value)
        if self._is_plain is None or all(map(self._is_plain, value)):
            return value
        return [
            item if self._is_plain(item) else _load_item(self.inner, position, item)
            for position, item in enumerate(value)
        ]


class Members(fields.Dict):
    """An object with any keys, which is refused as `Items` is."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise ValidationError("Must be an object.")
        _check_length(self, value)
        if self.value_field is None:
            return value
        return {name: _load_item(self.value_field, name, member) for name, member in value.items()}


class Either(fields.Raw):
    """One of several fields, chosen by the value's type. The first refuses any other type."""

    def __init__(self, by_type: Mapping[type, fields.Field[Any]], **options: Any) -> None:
        super().__init__(**options)
        self.by_type = by_type

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        first = next(iter(self.by_type.values()))
        return self.by_type.get(type(value), first).deserialize(value)


def _check_length(field: fields.Field[Any], value: Any) -> None:
    for validator in field.validators:
        if isinstance(validator, validate.Length):
            validator(value)


def _load_item(field: fields.Field[Any], position: int | str, item: Any) -> Any:
    try:
        return field.deserialize(item)
    except ValidationError as error:
        raise ValidationError({position: error.messages}) from None
