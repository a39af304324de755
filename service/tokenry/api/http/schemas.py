"""The schemas that several resources share."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, ClassVar

from marshmallow import RAISE, Schema, ValidationError, fields, pre_load, validates_schema

from tokenry.api.http.fields import Choice, Flag, Integer, Reference, Text
from tokenry.tokenizer.engines.interface import Tokenizer

EXAMPLE_DIGEST = "sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92"
EXAMPLE_PROVENANCE = {"vocabulary": "demo@1", "digest": EXAMPLE_DIGEST}
EXAMPLE_AUTHORSHIP = {"created_at": "2026-01-15T09:30:00+00:00", "created_by": "ci"}


class Request(Schema):
    """`one_of` names fields of which exactly one must be sent."""

    one_of: ClassVar[tuple[str, ...]] = ()

    @pre_load
    def _refuse_unknown_fields(self, given: Any, **_: Any) -> Any:
        """Report the first unknown field, with a suggestion. marshmallow would list them all."""
        if self.unknown != RAISE or not isinstance(given, Mapping):
            return given
        known = [field.data_key or name for name, field in self.load_fields.items()]
        for name in given:
            if name not in known:
                near = get_close_matches(name[:80], known, n=1)
                hint = f"Did you mean `{near[0]}`?" if near else f"Use {_listed(known)}."
                raise ValidationError({name: [f"Unknown field. {hint}"]})
        return given

    @validates_schema
    def _require_one_of(self, loaded: Mapping[str, Any], **_: Any) -> None:
        sent = [name for name in self.one_of if name in loaded]
        if self.one_of and len(sent) != 1:
            at_fault = sent[-1] if sent else self.one_of[0]
            raise ValidationError(f"Send exactly one of {_listed(self.one_of)}.", at_fault)


def _listed(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)


class Answer(Schema):
    """Every field is documented as always present, except those named in `optional`."""

    optional: ClassVar[tuple[str, ...]] = ()

    def on_bind_field(self, field_name: str, field_obj: fields.Field[Any]) -> None:
        field_obj.required = field_name not in self.optional


class VocabularyRequest(Request):
    vocabulary = Reference(required=True)


class TokenizingRequest(VocabularyRequest):
    parse_special = Flag("Read the text of a special token as that token.", load_default=False)
    add_special = Flag("Apply the vocabulary's BOS and EOS template.", load_default=False)


class PageQuery(Request):
    limit = Integer(minimum=1, maximum=10_000, strict=False, load_default=100)
    cursor = Text("The `next_cursor` of the page before.")


class FormatQuery(Request):
    """The query of a route that can also answer in CSV."""

    format = Choice(("json", "csv"), load_default="json")
    bom = Flag(
        "Begin the CSV with a byte order mark, which Excel needs to read it as UTF-8.",
        strict=False,
        load_default=False,
    )

    @validates_schema
    def _keep_bom_to_csv(self, loaded: Mapping[str, Any], **_: Any) -> None:
        if loaded["bom"] and loaded["format"] != "csv":
            raise ValidationError("This goes only with `format=csv`.", "bom")


class Provenance(Answer):
    vocabulary = Text("The version that answered, as `name@3`.")
    digest = Text()


class Authorship(Answer):
    created_at = fields.DateTime()
    created_by = Text("The name of a key.", allow_none=True)


class Notice(Answer):
    code = Text()
    detail = Text()


class Token(Answer):
    id = Integer()
    text = Text("Bytes that are not whole UTF-8 show as `\\xNN`.")
    hex = Text("The exact bytes.")


class PlacedToken(Token):
    start = Integer("In code points of the text as sent.")
    end = Integer("Excluded.")


def page_of(item: type[Schema], base: type[Answer] = Answer) -> type[Schema]:
    """The schema of a list. Call it once for each kind of item."""
    shape = {"items": fields.List(fields.Nested(item)), "next_cursor": Text(allow_none=True)}
    return type(f"{item.__name__}Page", (base,), shape)


def example_page(*items: Any) -> dict[str, Any]:
    return {"items": list(items), "next_cursor": None}


def token_object(tokenizer: Tokenizer, token: int) -> dict[str, Any]:
    data = tokenizer.token_bytes(token) or b""
    return {"id": token, "text": tokenizer.token_text(token), "hex": data.hex()}
