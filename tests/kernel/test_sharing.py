"""One vocabulary under threads, forks and endless new words."""

import multiprocessing
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain

import psutil
import pytest

from kernel.patterns import PATTERNS, encoding, random_text
from support.texts import invented_text
from tokenry.contract.training import TrainingOptions
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.definition import SPLIT_PATTERNS
from tokenry.training.trainer import train_documents


@pytest.fixture(scope="module")
def vocabulary():
    return train_documents([invented_text(5000)], TrainingOptions(max_merges=2000)).vocabulary


@pytest.fixture(scope="module")
def oracle(vocabulary):
    return encoding(PATTERNS["o200k"], vocabulary.tokens).encode_ordinary


@pytest.mark.slow
def test_sixteen_threads_get_the_ids_of_one(vocabulary, oracle):
    # So many distinct words that the shared cache is replaced under its readers, again and again.
    texts = [invented_text(5000, seed) for seed in range(24)] * 4
    with ThreadPoolExecutor(16) as pool:
        found = list(pool.map(load_tokenizer(vocabulary).encode, texts))
    assert found == [*map(oracle, texts[:24])] * 4


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_forked_after_threads_ran_gets_the_same_ids(vocabulary, oracle):
    tokenizer, text = load_tokenizer(vocabulary, threads=4), invented_text(40_000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tokenizer.count, [text] * 4))
    forking = multiprocessing.get_context("fork")
    answers, sender = forking.Pipe()
    child = forking.Process(target=lambda: sender.send(tokenizer.encode(text)), daemon=True)
    child.start()
    assert answers.poll(120)
    assert answers.recv() == oracle(text)


@pytest.mark.slow
@pytest.mark.parametrize("split", SPLIT_PATTERNS)
@pytest.mark.parametrize("normalize", ["none", "nfkc"])
def test_a_long_text_gets_the_same_ids_wherever_it_is_cut_for_threads(split, normalize):
    chance = random.Random(1)
    text = "".join(random_text(chance, 12) + chance.choice(["", "a b"]) for _ in range(15_000))
    options = TrainingOptions(
        max_merges=300,
        split=split,
        normalize=normalize,
        special_tokens=["a b"],
        eos_token="a b",
        add_eos=True,
    )
    tokenizer = load_tokenizer(train_documents([text], options).vocabulary, threads=4)
    for shift in range(4):
        how = {"parse_special": shift < 2, "add_special": True}
        uncut = list(tokenizer.encode_spans(text[shift:], **how).ids)
        assert tokenizer.encode(text[shift:], **how) == uncut
        assert tokenizer.count(text[shift:], **how) == len(uncut)


def test_a_batch_gets_the_ids_of_its_texts(vocabulary, oracle):
    texts = [invented_text(words, words) for words in (0, 1, 30_000, 0, *range(300), 9000, 0)]
    arrays = load_tokenizer(vocabulary, threads=4).encode_arrays(texts)
    assert [ids.tolist() for ids in arrays] == [*map(oracle, texts)]


@pytest.mark.parametrize("threads", [1, 4])
def test_many_short_texts_lie_end_to_end(vocabulary, oracle, threads):
    # These have more ids than characters, so the ids outgrow their room while threads copy.
    chance = random.Random(1)
    texts = [random_text(chance, chance.randint(0, 20)) for _ in range(12_000)]
    expected = [*map(oracle, texts)]
    flat = load_tokenizer(vocabulary, threads=threads).encode_flat(texts)
    assert flat.ids.tolist() == [*chain(*expected)]
    assert flat.offsets.tolist() == [0, *accumulate(map(len, expected))]
    assert flat.lists() == expected


def test_texts_that_end_before_a_slow_one_keep_their_places(vocabulary, oracle):
    slow = "".join(random.Random(1).choices("aeiouklmnrst", k=300_000))
    texts = [invented_text(3000, seed) for seed in range(30)]
    tokenizer = load_tokenizer(vocabulary, threads=4)
    first, *others = tokenizer.encode_arrays([slow, *texts])
    assert tokenizer.decode(first) == slow.encode()
    assert [ids.tolist() for ids in others] == [*map(oracle, texts)]


def test_a_text_of_megabytes_gets_the_ids_of_its_lines(vocabulary, oracle):
    lines = [invented_text(3000, seed).strip() + "\n" for seed in range(7)]
    repeats = 5_000_000 // sum(map(len, lines))
    ids = load_tokenizer(vocabulary, threads=2).encode("".join(lines) * repeats)
    assert ids == oracle("".join(lines)) * repeats


@pytest.mark.slow
def test_memory_stays_flat_under_endless_distinct_words(vocabulary):
    tokenizer, chance = load_tokenizer(vocabulary, threads=1), random.Random(1)
    letters = bytes(ord("a") + byte % 26 if byte > 24 else ord(" ") for byte in range(256))

    def size_after(megabytes):
        for _ in range(4 * megabytes):
            tokenizer.count(chance.randbytes(250_000).translate(letters).decode())
        return psutil.Process().memory_info().rss

    settled = size_after(4)
    # Remembering these two million words would take over 100 MB.
    assert size_after(24) - settled < 20e6
