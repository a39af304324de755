"""Every column of a ledger, and every id, equals the naive implementation's."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel.patterns import ASCII_PARTS, OTHER_PARTS
from support.texts import invented_text
from support.vocabularies import options_of
from tokenizer.samples import library_of
from tokenry.contract.training import DigitGroups, SplitPattern, TrainingOptions
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.definition import NORMAL_FORMS, SPLIT_PATTERNS
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of
from tokenry.training.trainer import Training, train_documents
from training import naive

pytestmark = pytest.mark.slow

PARTS = [*ASCII_PARTS, *OTHER_PARTS, "<s>"]
TEXTS = st.lists(st.sampled_from(PARTS), min_size=1, max_size=5).flatmap(
    lambda few: st.lists(st.sampled_from([*few, "a", "b", " "]), max_size=60).map("".join)
)
DOCUMENTS = st.lists(TEXTS, min_size=1, max_size=4)
PATTERNS = [r"\s*\S+|\s+", r"\p{L}+(?!\p{L})|\p{N}+|\P{L}", r"(?i:'s|a+b?)|[^a\s]+|[\s\S]"]
TABLE_OPTIONS = st.builds(
    TrainingOptions,
    mode=st.sampled_from(["byte_bpe", "char_bpe"]),
    max_merges=st.integers(0, 80),
    min_pair_count=st.integers(1, 3),
    max_token_bytes=st.sampled_from([256, 256, 3, 6]),
    split=st.sampled_from(list(SPLIT_PATTERNS)),
    split_digits=st.booleans(),
    normalize=st.sampled_from(NORMAL_FORMS),
    lowercase=st.booleans(),
    end_of_word=st.booleans(),
    whole_characters=st.booleans(),
    special_tokens=st.lists(st.sampled_from(["<s>", "ab", "abb", "z"]), unique=True, max_size=2),
).map(lambda o: replace(o, end_of_word=o.end_of_word and o.mode == "char_bpe"))


@st.composite
def options_beyond_tables(draw):
    """Options that a named split and the plain modes do not describe."""
    options, sometimes = draw(TABLE_OPTIONS), lambda values: draw(st.none() | values)
    sides = st.sampled_from(["left", "right"])
    groups = sometimes(st.builds(DigitGroups, size=st.integers(1, 5), side=sides))
    pattern = sometimes(st.sampled_from(PATTERNS))
    has_byte_ids = (falls_back := draw(st.booleans())) or options.mode == "byte_bpe"
    switch = sometimes(st.integers(1, 25)) if pattern or options.split != "none" else None
    return replace(
        options,
        end_of_word=options.end_of_word and not switch,
        special_tokens_first=draw(st.booleans()),
        split=SplitPattern(pattern=pattern) if pattern else options.split,
        split_digits=options.split_digits and not groups,
        digit_groups=groups,
        byte_fallback=falls_back and options.mode == "char_bpe",
        superwords_from=switch and switch + 256 * has_byte_ids,
        superword_max_words=draw(st.integers(1, 4)),
    )


OPTIONS = TABLE_OPTIONS | options_beyond_tables()


def assert_same(trained, expected, options):
    tokens, ledger, frequencies, stop_reason = expected
    tokenizer = load_tokenizer(trained.vocabulary)
    first = len(options.special_tokens) if options.special_tokens_first else 0
    word_ends = trained.vocabulary.word_ends

    def described(token):
        if token == tokenizer.unknown_id:
            return None
        if options.byte_fallback and tokenizer.token_spelling(token) in naive.BYTE_TOKENS:
            return tokenizer.token_spelling(token)
        return tokenizer.token_bytes(token), token in word_ends

    ids = range(first, first + tokenizer.size - len(options.special_tokens))
    assert list(map(described, ids)) == tokens
    special_ids = [token for token in range(tokenizer.size) if token not in ids]
    assert tokenizer.special_tokens == dict(zip(options.special_tokens, special_ids, strict=True))
    assert [(*map(described, row[:2]), *row[3:]) for row in trained.ledger] == ledger
    assert [row.token for row in trained.ledger] == [*ids[len(ids) - len(ledger) :]]
    assert [trained.frequencies[token] for token in ids] == [frequencies[each] for each in tokens]
    assert trained.stop_reason == stop_reason


@settings(max_examples=400)
@given(DOCUMENTS, OPTIONS, TEXTS)
def test_training_and_encoding_equal_the_naive_bpe(documents, options, probe):
    trained, expected = train_documents(documents, options), naive.train({0: documents}, options)
    assert_same(trained, expected, options)
    tokenizer = load_tokenizer(trained.vocabulary)
    for text in (*documents, probe):
        assert tokenizer.encode(text) == naive.encode(text, *expected[:2], options)
    if trained.vocabulary.library == "tokenizers":
        library = library_of(file_of(trained.vocabulary).whole())
        for text in (*documents, probe):
            assert tokenizer.encode(text, parse_special=True) == library.encode(text).ids


@settings(max_examples=200)
@given(
    st.dictionaries(st.sampled_from(["de", "en", "ja"]), st.tuples(DOCUMENTS, TEXTS), min_size=1),
    OPTIONS,
    st.integers(0, 5),
)
def test_parity_equals_the_naive_implementation(languages, options, global_merges):
    options = replace(options, objective="parity", global_merges=global_merges)
    documents = {language: texts for language, (texts, _) in languages.items()}
    parallel = {language: [sentence] for language, (_, sentence) in languages.items()}
    training = Training(options)
    counters = {language: training.count(texts) for language, texts in documents.items()}
    samples = {language: training.sample_counter() for language in documents}
    for language, texts in documents.items():
        samples[language].add(b"\xff".join(text.encode() for text in texts))
    trained = training.run_parity(counters, parallel, samples=samples)
    assert_same(trained, naive.train(documents, options, parallel), options)


@pytest.mark.parametrize("mode", ["byte_bpe", "char_bpe"])
def test_pairs_too_rare_to_index_at_first_are_found_when_their_turn_comes(mode):
    documents = [" ab" * 20_000, invented_text(120)]
    options = TrainingOptions(mode=mode, max_merges=40, min_pair_count=1, split="gpt2")
    assert_same(train_documents(documents, options), naive.train({0: documents}, options), options)


@pytest.mark.parametrize("mode", ["byte_bpe", "char_bpe"])
def test_long_pieces_are_encoded_word_by_word_to_the_same_superwords(mode):
    documents = [invented_text(60) * 2 + " né 語 12345"]
    switch = 60 + (256 if mode == "byte_bpe" else len({*documents[0]}))
    options = TrainingOptions(mode=mode, max_merges=110, split="o200k", superwords_from=switch)
    trained, expected = train_documents(documents, options), naive.train({0: documents}, options)
    assert_same(trained, expected, options)
    assert sum(row.superword for row in trained.ledger) >= 40
    text = invented_text(90) + " ☃☃ " + documents[0]
    ids = load_tokenizer(trained.vocabulary).encode(text)
    assert ids == naive.encode(text, *expected[:2], options)


@given(DOCUMENTS, st.sampled_from(["char", "word"]), st.integers(30, 40))
def test_the_modes_without_merges_list_characters_in_order_and_words_by_count(
    documents, mode, size
):
    options = options_of({"mode": mode, "vocab_size": size})
    pieces = [piece.encode() for text in documents for piece in naive.pieces_of(text, options)]
    counts = Counter(pieces)
    expected = {
        "char": [character.encode() for character in sorted({*"".join(documents)})],
        "word": sorted(counts, key=lambda piece: (-counts[piece], piece))[: size - 1],
    }[mode]
    if len(expected) >= size:
        with pytest.raises(InvalidInput, match="Ask for at least"):
            train_documents(documents, options)
    else:
        assert train_documents(documents, options).vocabulary.tokens[1:] == expected


def many_words(count):
    """Short and long words of few letters, so that pairs overlap and counts tie."""
    chance = random.Random(3)
    words = ["".join(chance.choices("aabé語", k=chance.randint(1, 24))) for _ in range(count)]
    return words + chance.choices(words[:500], k=count)


@pytest.mark.parametrize("threads", [1, 5])
def test_threads_and_dumps_keep_every_count(threads):
    words = many_words(60_000)
    training = Training(options_of({"mode": "word"}))
    counter, total = training.counter(threads=threads), training.counter(threads=threads)
    counter.add(" ".join(words[:9]).encode(), 3)
    counter.add(" ".join(words).encode(), 3)
    counter.add(b"\xff".join(word.encode() for word in words[::7]))
    total.absorb(counter.dump(), 2)
    total.absorb(counter.dump())
    expected = Counter(words[::7])
    for text in (" ".join(words[:9]), " ".join(words)):
        expected.update([*naive.pieces_of(text, training.options)] * 3)
    by_count = sorted(expected, key=lambda piece: (-expected[piece], piece.encode()))
    assert total.kernel.most_common(10**6) == by_count
    characters = Counter()
    for piece, count in expected.items():
        for character in piece:
            characters[ord(character)] += 3 * count
    assert dict(total.kernel.characters()) == characters


@pytest.mark.parametrize("mode", ["byte_bpe", "char_bpe"])
def test_threads_that_share_the_merges_give_the_ledger_of_one(mode):
    many_characters = " ".join(map(chr, range(0x4E00, 0x4E00 + 2100)))
    text = " ".join([*many_words(150_000), many_characters])
    training, results = Training(TrainingOptions(mode=mode, max_merges=300)), []
    for threads in (1, 2, 7):
        counter = training.counter(threads=threads)
        counter.add(text.encode())
        trained = training.run(counter)
        results.append((list(trained.ledger), trained.frequencies))
    assert results[0] == results[1] == results[2]
    ids = load_tokenizer(trained.vocabulary).encode(text)
    assert Counter(ids) == +Counter(dict(enumerate(trained.frequencies)))


def test_counts_have_64_bits():
    training = Training(TrainingOptions(max_merges=2, split="none"))
    counter = training.counter()
    counter.add(b"aaaa", 2**40)
    counter.add(b"bc", 2**32 - 1)
    rows = [row[3:6] for row in training.run(counter).ledger]
    rest = 2 * (2**32 - 1)
    assert rows == [(3 * 2**40, 2**41, 2**41 + rest), (2**40, 2**40, 2**40 + rest)]


def test_one_long_piece_trains_and_encodes_to_the_ledgers_count():
    text = "".join(random.Random(1).choices("acgt", k=1_000_000))
    trained = train_documents([text], TrainingOptions(max_merges=3000, split="none"))
    ids = load_tokenizer(trained.vocabulary).encode(text)
    assert len(trained.ledger) == 3000
    assert len(ids) == trained.ledger[-1].corpus_tokens
    assert Counter(ids) == +Counter(dict(enumerate(trained.frequencies)))
