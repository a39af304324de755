"""One declaration gives the validation, the quick check, the JSON and the flags."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Literal

import click
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from tokenry.cli.flags import flags
from tokenry.contract.common import Page
from tokenry.contract.declaring import Answer, Request, field
from tokenry.contract.json_form import from_json, to_json
from tokenry.contract.names import Name
from tokenry.errors import InvalidInput
from tokenry.validation.plain import plain_reader
from tokenry.validation.schemas import load


class Span(Request):
    start: date = field(json_name="from")
    rate: Decimal | None = None


class Order(Request):
    one_of = ("text", "texts")

    size: int = field("At most this many, unless `keep` is all.", minimum=1, maximum=9)
    text: str | None = None
    texts: list[str] | None = field(default=None, maximum=2)
    keep: Literal["some", "all"] = "some"
    sort: bool = field(default=False, goes_with="texts")
    pad: bool = True
    names: list[Name] | None = field(default=None, flag="--name")
    weights: float | dict[str, float] | None = None
    spans: list[Span] | None = None


class Receipt(Answer):
    total: Decimal | None
    paid_at: datetime | None = None
    lines: dict[str, list[Span]] = field(default_factory=dict)


def test_a_request_is_loaded_with_its_types_and_defaults():
    sent = {"size": 2, "text": "a", "spans": [{"from": "2030-01-31", "rate": 0.1}]}
    spans = [Span(start=date(2030, 1, 31), rate=Decimal("0.1"))]
    assert load(Order, sent) == Order(size=2, text="a", keep="some", spans=spans)


@pytest.mark.parametrize(
    ("change", "pointer", "parameters"),
    [
        ({"size": 10}, "/size", {"type": "integer", "minimum": 1, "maximum": 9, "value": 10}),
        ({"size": "2"}, "/size", {"type": "integer", "minimum": 1, "maximum": 9}),
        ({"keep": "none"}, "/keep", {"choices": ["some", "all"]}),
        ({"pad": 1}, "/pad", {}),
        ({"text": None}, "/text", {}),
        ({"texts": ["a"]}, "/texts", {"one_of": ("text", "texts")}),
        ({"texts": ["a", "b", 3]}, "/texts", {"type": "array", "maximum_length": 2}),
        ({"sort": True}, "/sort", {"goes_with": "texts"}),
        ({"names": ["a", "B"]}, "/names/1", {}),
        ({"weights": {"en": "1"}}, "/weights/en", {}),
        ({"spans": [{}]}, "/spans/0/from", {"required": True}),
        ({"spans": [{"from": "2030-01-31", "rate": "-1"}]}, "/spans/0/rate", {}),
        ({"sise": 2}, "/sise", {}),
    ],
)
def test_a_refusal_points_at_the_field_and_carries_what_it_takes(change, pointer, parameters):
    with pytest.raises(InvalidInput) as caught:
        load(Order, {"size": 2, "text": "a"} | change)
    error = caught.value
    assert (error.code, error.pointer, error.parameters) == ("invalid_request", pointer, parameters)


def test_a_query_gives_numbers_and_flags_as_text():
    loaded = load(Order, {"size": "3", "text": "a", "pad": "false"}, "query")
    assert (loaded.size, loaded.pad) == (3, False)


values = st.sampled_from([None, 0, 2, 2.0, True, False, "a", "all", [], ["a"], [1], ["a"] * 3, {}])


@settings(max_examples=500)
@given(st.dictionaries(st.sampled_from([*Order.__annotations__, "other"]), values, max_size=2))
def test_what_the_quick_check_takes_is_what_marshmallow_makes_of_it(change):
    body = {"size": 2, "texts": ["a"]} | change
    request = plain_reader(Order)(body)
    assert request is not None or change
    assert request is None or request == load(Order, body)


def test_an_answer_survives_json_and_leaves_out_only_its_optional_fields():
    span = Span(start=date(2030, 1, 31))
    paid = Receipt(total=Decimal("1E-7"), paid_at=datetime(2030, 1, 31, tzinfo=UTC))
    page = Page([paid, Receipt(total=None, lines={"a": [span]})], None)
    assert to_json(page) == {
        "items": [
            {"total": "0.0000001", "paid_at": "2030-01-31T00:00:00+00:00", "lines": {}},
            {"total": None, "lines": {"a": [{"from": "2030-01-31"}]}},
        ],
        "next_cursor": None,
    }
    assert from_json(Page[Receipt], to_json(page) | {"added_later": 1}) == page


def test_a_command_gets_the_flags_that_were_set():
    @click.command()
    @flags(Order)
    def order(fields):
        click.echo(json.dumps(fields))

    def run(line):
        return CliRunner().invoke(order, line.split()).output

    assert json.loads(run("--size 2")) == {"size": 2}
    assert json.loads(run("--size 2 --no-pad --sort --name a --name b --keep all")) == {
        "size": 2,
        "pad": False,
        "sort": True,
        "names": ["a", "b"],
        "keep": "all",
    }
    assert "Missing option '--size'" in run("")
    assert "At most this many, unless --keep is all." in run("--help")


def test_an_annotation_has_the_hash_that_early_releases_of_python_3_11_need():
    assert len({Name, Name}) == 1
