"""Where a corpus is divided, between rows, threads or shards, changes no count."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

from kernel.patterns import ASCII_PARTS, OTHER_PARTS, PATTERNS, random_text
from kernel.splitters import splitter_of
from tokenry.errors import InvalidInput
from tokenry.tokenizer.corpus_stream import DOCUMENT_END
from tokenry.tokenizer.vocabulary.definition import NORMAL_FORMS
from tokenry.training.counting import CorpusSplitter, PieceCounter
from training.naive import pieces_of

SPECIALS = ["<s>", "a a", "a a.", ". Z"]


def read_number(data):
    number = 0
    for shift, byte in enumerate(data):
        number |= (byte & 0x7F) << 7 * shift
        if byte < 0x80:
            break
    return number


def counts_in(counter):
    data, counts = iter(counter.dump()), Counter()
    while length := read_number(data):
        count = read_number(data)
        counts[bytes(next(data) for _ in range(length)).decode()] += count
    return counts


def random_corpus(chance, split, length):
    preparation = {
        "split_digits": chance.random() < 0.3,
        "normalize": chance.choice(NORMAL_FORMS),
        "lowercase": chance.random() < 0.3,
    }
    specials = chance.sample(SPECIALS, chance.randint(0, 3))
    parts = [*ASCII_PARTS, *OTHER_PARTS, *SPECIALS, *[" "] * 8]
    documents = [
        "".join(random_text(chance, 20, parts) for _ in range(chance.randint(0, length)))
        for _ in range(3)
    ]
    options = SimpleNamespace(split=split, **preparation, digit_groups=None)
    return (
        CorpusSplitter(splitter_of(split, specials, **preparation)),
        b"".join(document.encode() + DOCUMENT_END for document in documents),
        Counter(p for text in documents for p in pieces_of(text, options, specials)),
    )


@pytest.mark.slow
@pytest.mark.parametrize("split", PATTERNS)
def test_rows_of_a_few_bytes_count_as_whole_documents_do(split):
    chance, cuts_within_documents = random.Random(1), 0
    for _ in range(200):
        splitter, stream, expected = random_corpus(chance, split, 10)
        size = chance.randint(1, 24)
        counter = PieceCounter(splitter, 2**30, 1)
        for block in splitter.segments(
            stream[at : at + size] for at in range(0, len(stream), size)
        ):
            counter.add(block)
            cuts_within_documents += not block.endswith(DOCUMENT_END)
        assert counts_in(counter) == expected
    assert cuts_within_documents > 500 or split == "none"


@pytest.mark.slow
@pytest.mark.parametrize("split", ["gpt2", "o200k", "words"])
def test_threads_count_as_one_does(split):
    splitter, stream, expected = random_corpus(random.Random(2), split, 6000)
    assert len(stream) > 2**17
    counter = PieceCounter(splitter, 2**30, 4)
    counter.add(stream)
    assert counts_in(counter) == expected


def test_shards_add_up_with_their_weights():
    splitter = CorpusSplitter(splitter_of("words"))
    whole = PieceCounter(splitter, 2**30, 1)
    for text, weight in [(b"a piece_" + b"x" * 40, 3), (b"a " + b"x" * 40, 2**40)]:
        shard = PieceCounter(splitter, 2**30, 2)
        shard.add(text, weight)
        whole.absorb(shard.dump())
    both = 2**40 + 3
    assert counts_in(whole) == {"a": both, " ": both, "x" * 40: both, "piece": 3, "_": 3}


def test_damaged_counts_are_refused():
    with pytest.raises(ValueError, match="damaged"):
        PieceCounter(CorpusSplitter(splitter_of("words")), 2**30, 1).absorb(b"\x09\x01short")


def test_distinct_pieces_past_the_budget_name_the_setting():
    counter = PieceCounter(CorpusSplitter(splitter_of("words")), 100_000, 2)
    with pytest.raises(InvalidInput, match="TOKENRY_TRAINING_MEMORY_BYTES"):
        counter.add(" ".join(map(str, range(100_000))).encode())
