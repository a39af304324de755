"""The scanners that drop white space cut as their namesakes in `tokenizers` do."""

import random

import pytest
from tokenizers import pre_tokenizers

from kernel.patterns import ASCII_PARTS, random_text
from tokenry import _kernel

# Words, signs and spaces, of every length in UTF-8.
PARTS = [*"aZ1_ .$\t\n\0é«\xa0\x85\u0301漢。€\u3000😀𝐀\U00010100", "  ", "word", "x" * 70]


@pytest.mark.parametrize("widest", _kernel.Vectors)
@pytest.mark.parametrize("split", _kernel.SpaceSplit)
def test_random_texts_are_cut_alike(split, widest, pytestconfig):
    step, oracle = _kernel.space_split(split, widest), getattr(pre_tokenizers, split.name)()
    splitter, chance = _kernel.Splitter([], _kernel.Normalizer([]), [], [step]), random.Random(1)
    texts = ["a" * length for length in range(200)] + ["a. " * 1000, "." * 1000]
    for _ in range(10_000 if pytestconfig.getoption("--sweep") else 150):
        few = chance.sample(PARTS, chance.randint(2, 8))
        texts.append("".join(chance.choices(few, k=chance.randint(1, 300))))
        texts.append(random_text(chance, 80, ASCII_PARTS) + random_text(chance, 60))
    for text in texts:
        found = [piece for piece, *_ in splitter.pieces(text, False)]
        assert found == [piece for piece, _ in oracle.pre_tokenize_str(text)], repr(text)
