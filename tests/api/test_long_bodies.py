"""A long body is parsed another way, and must get the answer or the refusal of a short one."""

import json

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.problems import problem
from tokenry.api import long_json

FILLER = "low " * 70_000

texts = st.text(st.characters(codec="utf-8"), max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)
damage = st.tuples(
    st.integers(0, 200), st.integers(0, 2), st.sampled_from([b"", *map(str.encode, '"\\,:0]}\né')])
)


def outcome(loads, data):
    try:
        return repr(loads(data))  # which tells 1 from 1.0 and True, and shows the order of keys
    except orjson.JSONDecodeError as error:
        return error.msg, error.pos


@settings(max_examples=200)
@given(values, st.booleans(), st.lists(damage, max_size=2))
def test_any_body_gets_orjsons_result_or_error(value, ensure_ascii, damages):
    part = bytearray(json.dumps(value, ensure_ascii=ensure_ascii).encode())
    for at, length, replacement in damages:
        part[at % (len(part) + 1) : at % (len(part) + 1) + length] = replacement
    data = b'{"twice": 1, "text": "%b", "twice": %b}' % (FILLER.encode(), part)
    assert outcome(long_json.loads, data) == outcome(orjson.loads, data)


def test_orjson_sees_only_the_outline_of_a_long_body(monkeypatch):
    seen = []
    monkeypatch.setattr(orjson, "loads", lambda data: seen.append(data) or json.loads(data))
    assert long_json.loads(orjson.dumps({"texts": [FILLER, "é"]})) == {"texts": [FILLER, "é"]}
    assert seen == [b'{"0":["1","2"]}']


def test_nesting_that_python_cannot_walk_is_still_read():
    value = long_json.loads(b"[" * 1000 + orjson.dumps(FILLER) + b"]" * 1000)
    for _ in range(1000):
        (value,) = value
    assert value == FILLER


@pytest.fixture(scope="module")
def long(server):
    server.train("long", ["low low low lower"], split="words")
    return server


@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_a_long_text_comes_back_whole(long, ensure_ascii):
    text = 'lower "é"\\ 中\n😀\x00 ' * 20_000
    body = json.dumps({"vocabulary": "long", "text": text}, ensure_ascii=ensure_ascii)
    ids = long.http.post("/encode", content=body).json()["ids"]
    assert long.http.post("/decode", json={"vocabulary": "long", "ids": ids}).json()["text"] == text


@pytest.mark.parametrize(
    ("ending", "status", "code"),
    [
        (rb'\ud83d"}', 422, "lone_surrogate"),
        (b'\xff"}', 400, "malformed_json"),
        (b'",}', 400, "malformed_json"),
    ],
)
def test_a_fault_at_the_end_of_a_long_body_is_placed(long, ending, status, code):
    start = b'{"vocabulary": "long", "text": "' + FILLER.encode()
    refusal = problem(long.http.post("/encode", content=start + ending), status, code)
    assert str(len(start) // 100) in refusal["detail"]
