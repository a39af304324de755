import random
from importlib import import_module

import pytest

from tokenry.models.providers import claude_counter
from tokenry.models.providers.claude_counter import SLICE_CHARACTERS, count_texts

pytestmark = pytest.mark.python313

FRAMES = {"3.0": 7, "4.7": 11, "4.8": 6}
WORDS = "the The NASA a I it's 's é д Привет 12 4567 , . ( ' \" _ 雪 नमस्ते 👍 \u0301 ’"
PARTS = [*WORDS.split(), *[" "] * 20, "\n", "\n\n", "\t"]


@pytest.mark.parametrize("version", FRAMES)
def test_counting_in_words_and_slices_gives_the_count_of_ctok(version):
    ctok, chance = import_module("ctok"), random.Random(version)
    texts = ["".join(chance.choices(PARTS, k=40)) for _ in range(300)]
    texts.append("".join(chance.choices(PARTS, k=SLICE_CHARACTERS)))
    assert len(texts[-1]) > SLICE_CHARACTERS

    expected = [ctok.token_count(text, version) - FRAMES[version] for text in texts]
    assert count_texts(["", *texts, texts[0]], version) == [0, *expected, expected[0]]


def test_a_text_is_counted_once(monkeypatch):
    first = count_texts(["A message of an earlier turn."], "3.0")
    monkeypatch.setattr(claude_counter, "_children", None)
    assert count_texts(["A message of an earlier turn."], "3.0") == first
