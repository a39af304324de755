"""The kernel's strings against the standard library's JSON, and its lists against `tolist`."""

import json
import random
import sys
from array import array
from itertools import product

import pytest

from tokenry import _kernel
from tokenry.tokenizer.engines.interface import ids_as_list

# Each byte at which UTF-8's rules, or JSON's, change.
EDGES = b'\x00\x1f "\\\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff'
FRAGMENTS = [
    *(bytes([byte]) for byte in EDGES),
    *(b"\\%c" % letter for letter in b'"\\/bfnrtuUx0a'),
    *(rb"\u%b" % unit for unit in b"0000 007f 0080 00FF 0100 d7ff e000 ffff -001 0x41 12".split()),
    *(rb"\u%b" % half for half in b"d800 DBFF dc00 dfff".split()),
    *(character.encode() for character in "éĀ\u07ff\u0800中\uffff😀\U0010ffff"),
]


def by_the_kernel(literal):
    found = _kernel.json_skeleton(literal, 100)
    return found[1][0] if found and found[0] == b'"0"' else None


def by_the_standard_library(literal):
    try:
        return json.loads(literal.decode()).encode().decode()
    except ValueError:  # which a lone surrogate raises when it is encoded
        return None


def disagreements(contents):
    # Strings of different widths are never equal, so this checks the width too.
    literals = (b'"%b"' % content for content in contents)
    return [
        literal
        for literal in literals
        if by_the_kernel(literal) != by_the_standard_library(literal)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_all_of_unicode_is_read_whether_escaped_or_not(ensure_ascii):
    for end in (0x80, 0x100, 0x10000, 0x110000):
        text = "".join(chr(code) for code in range(end) if not 0xD800 <= code < 0xE000)
        found = by_the_kernel(json.dumps(text, ensure_ascii=ensure_ascii).encode())
        assert (found, found.isascii()) == (text, text.isascii())


@pytest.mark.slow
def test_bytes_are_taken_exactly_when_they_are_utf8_and_json():
    assert disagreements(bytes(each) for n in range(5) for each in product(EDGES, repeat=n)) == []


def test_escapes_are_taken_exactly_when_they_are_json_wherever_they_fall():
    chance = random.Random(1)
    contents = (
        b"a" * chance.randrange(18) + first + second + b"z" * chance.randrange(18)
        for first, second, _ in product(FRAGMENTS, FRAGMENTS, range(8))
    )
    assert disagreements(contents) == []


def test_a_text_cut_inside_a_string_has_no_skeleton():
    literal = '"plain enough \\n\\ud83d\\ude00 é中😀"'.encode()
    assert by_the_kernel(literal) == "plain enough \n😀 é中😀"
    assert {_kernel.json_skeleton(literal[:end], 100) for end in range(1, len(literal))} == {None}


def test_a_skeleton_numbers_the_strings_and_keeps_the_rest():
    data, skeleton = b'{"a": [1.5, "", "b\\""], "a": nul', b'{"0": [1.5, "1", "2"], "3": nul'
    assert _kernel.json_skeleton(data, len(skeleton)) == (skeleton, ["a", "", 'b"', "a"], b"")
    assert _kernel.json_skeleton(data, len(skeleton) - 1) is None


def test_a_skeleton_places_long_arrays_of_ids_and_keeps_the_others():
    ids = [0, 2**32 - 1, *range(30)]
    data = json.dumps([ids, [1, 2], [*ids, -1], ids[::-1]]).encode()
    skeleton, _, packed = _kernel.json_skeleton(data, 1000)
    assert json.loads(skeleton) == [["", 0, 32], [1, 2], [*ids, -1], ["", 32, 64]]
    assert array("I", packed).tolist() == ids + ids[::-1]
    for end in range(data.index(b"]")):
        assert _kernel.json_skeleton(data[:end], 1000) == (data[:end], [], b"")


def test_a_list_holds_the_ids_of_its_buffer():
    ids = [0, 256, 257, 257, 2**20 - 2, 2**20 - 1, 2**20, 2**32 - 1]
    view = memoryview(array("I", ids))
    assert [ids_as_list(view), ids_as_list(view[3:]), ids_as_list(view[:0])] == [ids, ids[3:], []]


def test_lists_give_their_integers_back():
    view = memoryview(array("I", [70_000] * 100))
    shared = ids_as_list(view)[0]
    before = sys.getrefcount(shared)
    held = ids_as_list(view)
    assert sys.getrefcount(shared) == before + 100
    del held
    assert sys.getrefcount(shared) == before
