"""Offsets in each unit cut the right text. Python's own codecs are the oracle."""

import json

import pytest

from support.problems import problem
from support.processes import run_tokenry
from tokenry import Client

TEXT = 'Café "🙂"\\\x01 naïve 雪だるま.\n\n' + "A long plain stretch of words. " * 30 + "👩‍👧 é"
CODECS = {"code_points": ("utf-32-le", 4), "utf16": ("utf-16-le", 2), "bytes": ("utf-8", 1)}


def in_unit(unit, text, offset):
    codec, width = CODECS[unit]
    return len(text[:offset].encode(codec)) // width


def converted(unit, text, parts):
    return [
        part | {edge: in_unit(unit, text, part[edge]) for edge in ("start", "end")}
        for part in parts
    ]


@pytest.mark.parametrize("unit", CODECS)
@pytest.mark.parametrize("name", ["gpt2", "bert"])
@pytest.mark.parametrize("text", [TEXT, "déjà vu", "plain"], ids=["wide", "Latin-1", "ASCII"])
def test_tokens_and_chunks_are_placed_in_the_unit_asked_for(server, name, unit, text):
    def ask(route, **fields):
        return server.post(route, vocabulary=server.reference(name), add_special=True, **fields)

    tokens = converted(unit, text, ask("/encode", text=text, details=True)["tokens"])
    assert ask("/encode", text=text, details=True, offsets=unit)["tokens"] == tokens
    batch = ask("/encode", texts=["é", text], details=True, offsets=unit)
    assert batch["results"][1]["tokens"] == tokens

    sizes = {"max_tokens": 24, "overlap": 4}
    chunks = converted(unit, text, ask("/chunk", text=text, **sizes)["chunks"])
    assert ask("/chunk", text=text, offsets=unit, **sizes)["chunks"] == chunks


def test_offsets_go_only_with_details(server):
    body = {"vocabulary": server.reference("gpt2"), "text": "a", "offsets": "bytes"}
    problem(server.http.post("/encode", json=body), 422, "invalid_request")


def test_the_client_the_library_and_the_commands_take_a_unit(server, tmp_path):
    def printed(*arguments):
        return json.loads(run_tokenry(*arguments, url=server.url, cache_dir=tmp_path).stdout)

    client = Client(server.url, "", cache_dir=tmp_path)
    gpt2, text = server.reference("gpt2"), "🙂 one. é two"
    local, file = client.tokenizer(gpt2), tmp_path / "text.txt"
    file.write_text(text, encoding="utf-8")

    assert client.encode(gpt2, text, details=True, offsets="utf16").tokens[-1].end == 13
    assert client.chunk(gpt2, text, 4, offsets="bytes").chunks[-1].end == 16
    assert local.tokens(text, offsets="utf16")[-1].end == 13
    assert local.chunk(text, 4, offsets="bytes")[-1].end == 16
    assert printed("encode", gpt2, text, "--json", "--offsets", "utf16")["tokens"][-1]["end"] == 13
    assert printed("chunk", gpt2, file, "--offsets", "bytes")["end"] == 16
