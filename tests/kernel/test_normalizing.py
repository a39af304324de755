"""Normalization and lowercasing give what `tokenizers` 0.23 gives, and never change."""

import hashlib
import random
import re
import unicodedata
from pathlib import Path

import pytest
from tokenizers import normalizers

from kernel.splitters import splitter_of

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
CHANGING = [c for c in CHARACTERS if unicodedata.decomposition(c) or unicodedata.combining(c)]
JAMO = [*"가각\u1100\u1112\u1161\u1175\u11a7\u11a8\u11c2\u3131\u314f"]
FORMS = {"none": [], "nfc": [normalizers.NFC()], "nfkc": [normalizers.NFKC()]}

every_way = pytest.mark.parametrize(
    ("form", "lowercase"), [("nfc", False), ("nfkc", False), ("none", True), ("nfkc", True)]
)


def prepared(text, form, lowercase=False):
    splitter = splitter_of("none", normalize=form, lowercase=lowercase)
    return "".join(piece for piece, *_ in splitter.pieces(text, False))


def expected(text, form, lowercase):
    steps = [*FORMS[form], *[normalizers.Lowercase()] * lowercase]
    return normalizers.Sequence(steps).normalize_str(text)


@pytest.mark.slow
@every_way
@pytest.mark.parametrize("context", ["{} ", "a{}\u0323\u0301 "])
def test_every_code_point_is_prepared_as_by_tokenizers(form, lowercase, context):
    for start in range(0, len(CHARACTERS), 4096):
        text = "".join(map(context.format, CHARACTERS[start : start + 4096]))
        assert prepared(text, form, lowercase) == expected(text, form, lowercase)


@every_way
def test_clusters_are_prepared_as_by_tokenizers(form, lowercase):
    chance = random.Random(1)
    for _ in range(4000):
        parts = unicodedata.normalize("NFKD", "".join(chance.sample(CHANGING, 3)))
        pool = [*parts, *chance.sample(CHANGING, 2), *chance.sample(JAMO, 2), "plain text", "Σ"]
        text = "".join(chance.choices(pool, k=chance.randint(1, 12)))
        assert prepared(text, form, lowercase) == expected(text, form, lowercase), ascii(text)


def test_a_mark_that_the_pinned_tables_lack_is_not_reordered():
    assert prepared("x\u1df6\u0323", "nfc") == "x\u1df6\u0323"
    assert unicodedata.normalize("NFC", "x\u1df6\u0323") == "x\u0323\u1df6"


def test_lowercasing_has_no_context():
    assert prepared("ΟΔΟΣ İ", "none", lowercase=True) == "οδοσ i\u0307"


def test_the_tables_that_stored_ids_rest_on_have_not_changed():
    tables = Path(__file__).parents[2] / "service/kernel/unicode/unicode_data.inc"
    numbers = "".join(re.sub("//.*", "", tables.read_text()).split())
    assert hashlib.sha256(numbers.encode()).hexdigest()[:16] == "9662923f832e473c"
