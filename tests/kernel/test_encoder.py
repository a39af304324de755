"""The encoder's shortcuts change no id, whatever the vocabulary and however long the piece."""

import json
import random
from array import array
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernel.patterns import BYTES, PATTERNS, encoding, random_text
from tokenry.contract.training import TrainingOptions
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import ids_as_json
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.engines.native.models import recover_merges
from tokenry.tokenizer.vocabulary.definition import AddedToken
from tokenry.tokenizer.vocabulary.plain import byte_bpe, empty_vocabulary
from tokenry.training.trainer import train_documents

# Characters that share leading and trailing bytes, so that merges compete across them.
ALPHABETS = ["ab", "abc ", "éè©ж", "語誌言あ¢", "aéあ😀", "कखि्"]


def load(tokens, merges=(), split="none", added_tokens=(), **options):
    vocabulary = byte_bpe(split, tokens, merges, **options)
    return load_tokenizer(replace(vocabulary, added_tokens=added_tokens))


def by_lowest_rank(text, tokens, merges):
    ranks = {pair: rank for rank, pair in enumerate(merges)}
    ids = {token: id for id, token in enumerate(tokens)}
    word = list(text.encode())
    while found := [(ranks[pair], at) for at, pair in enumerate(pairwise(word)) if pair in ranks]:
        at = min(found)[1]
        word[at : at + 2] = [ids[tokens[word[at]] + tokens[word[at + 1]]]]
    return word


def random_merges(chance, alphabet, count):
    """Pairs that occur in text, but in no order of frequency; some make a token again."""
    tokens, merges = list(BYTES), []
    for _ in range(count):
        word = by_lowest_rank("".join(chance.choices(alphabet, k=6)), tokens, merges[::2])
        pair = chance.choice([*pairwise(word), (word[0], word[0])])
        if pair not in merges:
            merges.append(pair)
            if (token := tokens[pair[0]] + tokens[pair[1]]) not in tokens:
                tokens.append(token)
    return tokens, merges


@pytest.mark.slow
@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize("is_shuffled", [False, True], ids=["as learned", "in any order"])
def test_any_merge_list_is_applied_lowest_rank_first(alphabet, is_shuffled):
    chance = random.Random(alphabet)
    for _ in range(60):
        tokens, merges = random_merges(chance, alphabet, chance.randint(1, 40))
        if is_shuffled:
            chance.shuffle(merges)
        tokenizer = load(tokens, merges)
        for length in (1, 2, 3, 5, 8, 13, 30, 100):
            text = "".join(chance.choices(alphabet, k=length))
            expected = by_lowest_rank(text, tokens, merges)
            assert tokenizer.encode(text) == tokenizer.encode(text) == expected
            assert tokenizer.trace(text).pieces[0].ids == expected


@pytest.mark.slow
@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_any_ranks_give_tiktokens_ids(alphabet):
    chance = random.Random(alphabet)
    for _ in range(40):
        longer = random_merges(chance, alphabet, 40)[0][256:]
        tokens = [*BYTES, *chance.sample(longer, len(longer) * 9 // 10)]
        tokenizer = load(tokens, recover_merges(tokens), ignore_merges=True)
        oracle = encoding(PATTERNS["none"], tokens)
        for length in (1, 2, 3, 4, 6, 9, 50, 500, 9000):
            text = "".join(chance.choices(alphabet, k=length))
            assert tokenizer.encode(text) == oracle.encode_ordinary(text)


def test_a_choice_at_the_end_of_a_long_piece_can_reach_its_start():
    # Each pair outranks the one to its left, so the pairing runs backwards from the last symbol.
    characters = [chr(0x4E00 + number) for number in range(10_001)]
    tokens = [None, *(character.encode() for character in characters)]
    merges = [(id, id + 1) for id in range(len(characters) - 1, 0, -1)]
    tokens += [tokens[left] + tokens[right] for left, right in merges]
    tokenizer = load_tokenizer(
        replace(empty_vocabulary("char_bpe", []), tokens=tokens, merges=merges)
    )
    for length in (10_000, 10_001):
        text, odd = "".join(characters[:length]), length % 2
        expected = [*text[:odd], *(text[at : at + 2] for at in range(odd, length, 2))]
        assert [tokenizer.token_text(id) for id in tokenizer.encode(text)] == expected


def test_long_tokens_among_short_ones_in_one_piece_give_tiktokens_ids():
    chance = random.Random(1)
    tokens = [*BYTES, b"ab", b"ba", *(b"a" * 2**power for power in range(1, 9))]
    tokenizer = load(tokens, recover_merges(tokens), ignore_merges=True)
    oracle = encoding(PATTERNS["none"], tokens)
    for _ in range(10):
        runs = ("a" * chance.choice([1, 2, 3] * 40 + [70, 300, 5000]) for _ in range(600))
        text = "b".join(runs)
        assert tokenizer.encode(text) == oracle.encode_ordinary(text)


@pytest.mark.parametrize("character", "a 7")
def test_a_million_of_one_character_become_the_longest_tokens(character):
    trained = train_documents([character * 1024], TrainingOptions(split="gpt2", max_merges=8))
    assert load_tokenizer(trained.vocabulary).encode(character * (2**20 + 3)) == [
        *[263] * 2**12,
        256,
        ord(character),
    ]


@pytest.fixture(scope="module")
def trained():
    chance = random.Random(1)
    documents = [random_text(chance, 30) for _ in range(2000)]
    options = TrainingOptions(max_merges=1500, special_tokens=["<s>"], bos_token="<s>")
    return load_tokenizer(train_documents(documents, options).vocabulary)


@given(text=st.text() | st.lists(st.sampled_from(["<s>", "é", "😀", "a", " "])).map("".join))
def test_any_text_comes_back_whole_and_its_offsets_cover_it(trained, text):
    for parse_special in (False, True):
        ids, starts, ends = trained.encode_spans(text, parse_special=parse_special)
        assert list(ids) == trained.encode(text, parse_special=parse_special)
        assert trained.decode(ids) == text.encode()
        owners = [at for at, character in enumerate(text) for _ in character.encode()]
        for id, start, end in zip(ids, starts, ends, strict=True):
            length = len(trained.token_bytes(id))
            assert (start, end) == (owners[0], owners[length - 1] + 1)
            del owners[:length]


@pytest.mark.parametrize("text", ["\ud83d", "a" * 100 + "\udc00", "😀 " * 50_000 + "\udfff"])
def test_a_lone_surrogate_is_named(trained, text):
    with pytest.raises(InvalidInput, match=f"U\\+{ord(text[-1]):04X}"):
        trained.encode(text)


@pytest.mark.parametrize("id", [-1, 256, 301, 2**20 - 1, 2**32, 2**80, True, 1.0, "1"])
def test_what_is_not_an_id_is_refused_with_its_position(id):
    with pytest.raises(InvalidInput, match="position 1"):
        load(BYTES, added_tokens=[AddedToken(300, "<s>")]).decode([300, id])


def test_a_byte_with_no_token_is_refused():
    with pytest.raises(InvalidInput, match="0xc3"):
        load(BYTES[:128]).encode("café")


@given(st.lists(st.integers(0, 2**20) | st.integers(0, 2**32 - 1)))
def test_ids_are_written_as_json(ids):
    written = ids_as_json(memoryview(array("I", ids)))
    assert written.decode() == json.dumps(ids, separators=(",", ":"))
