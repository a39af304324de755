"""Any pipeline made of the kernel's steps gives what `tokenizers` gives: ids, offsets and text."""

import random
from itertools import pairwise

import pytest

from tokenizer.engines.pipelines import random_pipeline, random_text
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.huggingface.tokenizer import PipelineTokenizer
from tokenry.tokenizer.engines.interface import NoToken
from tokenry.tokenizer.engines.loading import load_stored
from tokenry.tokenizer.vocabulary.stored_form import dump_document
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json


def pairs_of_engines(group, count):
    """Most pipelines must be native, or this would compare the library with itself."""
    native = 0
    for seed in range(group * 100_000, group * 100_000 + count):
        chance = random.Random(seed)
        vocabulary = read_tokenizer_json(random_pipeline(chance))
        tokenizer = load_stored_or_none(vocabulary)
        assert not tokenizer or "unusual value" not in (tokenizer.engine_reason or ""), seed
        if tokenizer and tokenizer.engine == "native":
            native += 1
            yield seed, chance, tokenizer, PipelineTokenizer(vocabulary)
    assert native > 0.9 * count


def load_stored_or_none(vocabulary):
    try:
        return load_stored(dump_document(vocabulary), threads=2)
    except InvalidInput:  # the library refuses it too, as when two added tokens normalize alike
        return None


def outcome(work, *arguments, **options):
    try:
        return work(*arguments, **options)
    except NoToken:
        return "refused"


def spans(tokenizer, text, **options):
    return [list(column) for column in tokenizer.encode_spans(text, add_special=True, **options)]


@pytest.mark.slow
@pytest.mark.parametrize("group", range(2))
def test_ids_offsets_and_decoding_are_the_librarys(group, pytestconfig):
    count = 3000 if pytestconfig.getoption("--sweep") else 100
    for seed, chance, native, library in pairs_of_engines(group, count):
        for _ in range(20):
            text = random_text(chance, chance.randint(0, 12))
            options = {"parse_special": chance.random() < 0.5}
            expected = outcome(spans, library, text, **options)
            ids = outcome(native.encode, text, add_special=True, **options)
            assert ids == (expected if expected == "refused" else expected[0]), (seed, text)
            assert outcome(spans, native, text, **options) == expected, (seed, text)

            own = ids[1:-1] if ids != "refused" else []
            some = chance.choice([own, chance.choices(range(native.size), k=4)])
            skip = {"skip_special": chance.random() < 0.5}
            assert native.decode(some, **skip) == library.decode(some, **skip), (seed, some)


def test_both_engines_describe_each_token_alike():
    for seed, _, *engines in pairs_of_engines(2, 40):
        native, library = (
            [
                (each.size, each.mode, list(each.added_tokens), list(each.merges())),
                [(each.token_bytes(n), each.token_text(n)) for n in range(-1, each.size + 1)],
                [each.token_spelling(n) for n in range(each.size)],
            ]
            for each in engines
        )
        assert native == library, seed


@pytest.mark.slow
def test_every_safe_cut_leaves_the_ids_as_they_are(pytestconfig):
    count, cuts_made = 3000 if pytestconfig.getoption("--sweep") else 150, 0
    for seed, chance, native, _ in pairs_of_engines(3, count):
        for _ in range(10):
            data = random_text(chance, 60).encode()
            found = {
                at + cut for at in range(len(data)) if (cut := native.find_safe_cut(data[at:]))
            }
            bounds = [0, *sorted(found), len(data)]
            parts = [data[start:end].decode() for start, end in pairwise(bounds)]
            whole = outcome(native.encode, data.decode(), parse_special=True)
            if whole != "refused":
                apart = native.encode_arrays(parts, parse_special=True)
                assert [token for ids in apart for token in ids] == whole, (seed, parts)
                cuts_made += len(found)
    assert cuts_made > 10 * count


@pytest.mark.slow
def test_a_long_text_in_slices_gets_the_ids_of_the_whole(pytestconfig):
    """`encode` cuts a long text for its threads, and `encode_spans` never does."""
    count, compared = 1000 if pytestconfig.getoption("--sweep") else 50, 0
    for seed, chance, native, _ in pairs_of_engines(4, count):
        text = "".join(random_text(chance, 30) for _ in range(150)) * 20
        whole = outcome(native.encode_spans, text, parse_special=True)
        if whole != "refused":
            assert native.encode_array(text, parse_special=True) == whole.ids, seed
            compared += 1
    assert compared > count / 2
