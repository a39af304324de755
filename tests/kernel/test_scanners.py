"""Each scanner cuts as its pattern does, with vector instructions and without."""

import random
from collections import defaultdict
from functools import cache
from itertools import accumulate

import numpy as np
import pytest
import regex

from kernel.patterns import ASCII_PARTS, PATTERNS, encoding, random_text, tiktoken_pieces
from kernel.splitters import splitter_of
from tokenry import _kernel
from tokenry.tokenizer.vocabulary.definition import SPLIT_PATTERNS

pytestmark = pytest.mark.slow

CHARACTERS = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000)
CLASSES = [rf"\p{{{name}}}" for name in ("Lu", "Lt", "Ll", "Lm", "Lo", "M", "N")]
CLASSES += [r"\s", *(f"(?i:{letter})" for letter in "strevmld")]
CONTEXT = "x a{0}B{0}b {0}{0}'s '{0}l'r{0}1{0}23!{0}\n{0}  {0}\r\n/A{0}x\t."

every_split = pytest.mark.parametrize("split", PATTERNS)


@cache
def splitter_for(split, widest, **preparation):
    if widest is _kernel.Vectors.avx512 or split == "none":
        return splitter_of(split, **preparation)
    scanner = _kernel.built_in_split(_kernel.Split[split], widest)  # as for another processor
    return _kernel.Splitter([], _kernel.Normalizer([]), [], [scanner])


def pieces(text, split, *, widest=_kernel.Vectors.avx512, **preparation):
    return [piece[0] for piece in splitter_for(split, widest, **preparation).pieces(text, False)]


@pytest.fixture(scope="module")
def families():
    """All code points, grouped where tiktoken's engine puts them in the same classes."""
    classes = defaultdict(tuple)
    for pattern in CLASSES:
        matcher = encoding(pattern)  # it drops what the pattern does not match
        for character in matcher.decode(matcher.encode_ordinary(CHARACTERS)):
            classes[character] += (pattern,)
    grouped = defaultdict(list)
    for character in CHARACTERS:
        grouped[character if character.isascii() else classes.get(character)].append(ord(character))
    return list(grouped.values())


@pytest.mark.parametrize("split", [split for split in PATTERNS if split != "none"])
def test_every_code_point_is_cut_as_tiktoken_cuts_its_kind(families, split):
    separator = "<|cut|>"
    splitter = splitter_of(split, [separator])
    model = _kernel.table_model([None], [], alphabet=_kernel.Alphabet.words, unknown_id=0)
    words = _kernel.Tokenizer(splitter, model, [], [], 1, False, False)
    examples = [CONTEXT.format(chr(family[0])) for family in families]
    template = np.array([*map(ord, CONTEXT.format("\0") + separator)], "<u4")

    for family, expected in zip(families, tiktoken_pieces(PATTERNS[split], examples), strict=True):
        ends = np.array([*accumulate(map(len, [*expected, separator]))])
        for start in range(0, len(family), 20_000):
            codes = np.array(family[start : start + 20_000], "<u4")[:, None]
            text = np.where(template == 0, codes, template).tobytes().decode("utf-32-le")
            found = np.frombuffer(words.encode_spans(text, True)[2], "u4")
            repeated = np.arange(len(codes))[:, None] * len(template) + ends
            assert np.array_equal(found, repeated.ravel()), f"among those like U+{family[0]:04X}"


@every_split
def test_short_texts_are_cut_as_tiktoken_cuts_them(split):
    chance = random.Random(1)
    texts = [random_text(chance, chance.randint(0, 9)) for _ in range(3000)]
    expected = tiktoken_pieces(PATTERNS[split], texts)
    for widest in _kernel.Vectors:
        assert [pieces(text, split, widest=widest) for text in texts] == expected, widest


@every_split
def test_long_texts_are_cut_as_the_pattern_cuts_them(split, pytestconfig):
    chance, pattern = random.Random(2), regex.compile(PATTERNS[split])
    for _ in range(50_000 if pytestconfig.getoption("--sweep") else 1500):
        length = chance.randint(30, 400)
        text = random_text(chance, length, ASCII_PARTS) + random_text(chance, length)
        expected = pattern.findall(text, concurrent=False)
        for widest in _kernel.Vectors:
            assert pieces(text, split, widest=widest) == expected, (widest, text)


@every_split
def test_the_pattern_that_exports_carry_cuts_as_the_published_one(split):
    chance = random.Random(3)
    texts = [random_text(chance, chance.randint(0, 9)) for _ in range(2000)]
    assert tiktoken_pieces(SPLIT_PATTERNS[split], texts) == tiktoken_pieces(PATTERNS[split], texts)


@every_split
def test_split_digits_isolates_each_number_character_within_its_piece(split):
    chance, pattern = random.Random(4), regex.compile(PATTERNS[split])
    digits_apart = regex.compile(r"\p{N}|\P{N}+")
    for _ in range(300):
        text = random_text(chance, chance.randint(0, 400))
        expected = [part for piece in pattern.findall(text) for part in digits_apart.findall(piece)]
        assert pieces(text, split, split_digits=True) == expected
