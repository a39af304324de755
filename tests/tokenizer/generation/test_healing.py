from random import Random

import pytest

from tokenizer.samples import DOCUMENTS, codes
from tokenry.tokenizer.generation.healing import heal

FRAGMENTS = [
    *["The", " link", " is", " http", ":", "//", " straw", "ber", "ry", " low", "er", "e", "A"],
    *["'", "'s", "l", "ll", "ve", "t", "x", "1", "23", "987", *".,/(=-_<>½㎒…"],
    *[" ", "  ", "\n", "\n\n", "\r\n", "\t", "\u00a0", "\0", "今日", "は", "雪", "😀", "ΟΔΟΣ", "ﬁ"],
    *["é", "\u0301", "\u0323", "\u0302", "\u0338", "하", "\u11ab", "क", "्", "़", "ก่", "ุ"],
    *["<|endo", "ftext|>", "<|im_", "end|>", "<think", "[SE", "P]", "</", "s>", "<mask>", "<unk>"],
]


def assert_continues(tokenizer, text, continuations, parse_special, warnings=()):
    healed = heal(tokenizer, text, parse_special=parse_special)
    ids, allowed = healed.spans.ids.tolist(), set(healed.allowed_ids)
    assert codes(healed.warnings) == list(warnings)
    assert text.endswith(healed.remainder)
    for more in continuations:
        whole = tokenizer.encode(text + more, parse_special=parse_special)
        assert whole[: len(ids)] == ids, (text, more)
        assert set(whole[len(ids) :][:1]) <= allowed, (text, more)


def test_no_continuation_changes_the_healed_ids_and_its_next_id_is_allowed(family, request):
    random = Random(0)

    def some_text(most):
        return "".join(random.choices(FRAGMENTS, k=random.randint(0, most)))

    for _ in range(1_500 if request.config.getoption("--sweep") else 40):
        continuations = [*FRAGMENTS, *(some_text(3) for _ in range(30))]
        assert_continues(family, some_text(4), continuations, random.random() < 0.5)


@pytest.mark.parametrize(
    ("name", "text", "more"),
    [
        ("bert", "😀", "今日"),  # an unknown word follows another
        ("unigram", "🦜t", "\u0323a"),  # a mark makes a letter unknown, and it joins the one before
        ("unigram", "a </", "s>"),  # the model holds a special token, and must not give it
        ("added spaces", "low ", "  "),
        ("NFKC characters", "a ½", "1"),  # one character makes three pieces, and the last grows
        ("qwen3", "\u0915\u0323", "\u094d"),  # a later mark is sorted before an earlier one
        ("waiting pattern", "the lowest tower is", "!!"),
        ("waiting pattern", "the lowest tower is!", "!"),
        ("normalized added", "The LOW T", "ower"),
    ],
)
def test_a_rare_continuation_is_foreseen(family_named, name, text, more):
    assert_continues(family_named(name), text, [more], parse_special=False)


def test_a_document_goes_on_from_wherever_it_is_healed(family):
    document = DOCUMENTS[0] + DOCUMENTS[1]
    for at in range(0, len(document), 7):
        assert_continues(family, document[:at], [document[at:]], parse_special=False)


@pytest.mark.parametrize(
    ("name", "text", "remainder", "wanted"),
    [
        ("gpt2", "The link is http:", ":", "://"),
        ("gpt2", "I like ", " ", " cats"),
        ("gpt2", "I like strawber", " strawber", " strawberry"),
        ("o200k", "I don'", " don'", " don't"),
        ("o200k", "It costs 12345", "45", "456"),
        ("mistral", "The link is http:", ":", "://"),
        ("mistral", "Hello wor", " wor", " world"),
        ("mistral", "Hel", "Hel", " Hello"),
    ],
)
def test_it_allows_exactly_the_tokens_that_agree_with_the_remainder(
    load, name, text, remainder, wanted
):
    tokenizer = load(name)
    healed = heal(tokenizer, text)

    assert healed.remainder == remainder
    assert healed.spans.ids.tolist() == tokenizer.encode(text.removesuffix(remainder))
    rest = b"".join(map(tokenizer.token_bytes, tokenizer.encode(text)[len(healed.spans.ids) :]))
    spellings = {token: tokenizer.token_bytes(token) for token in range(tokenizer.size)}
    assert healed.allowed_ids == [
        token
        for token, data in spellings.items()
        if data and (data.startswith(rest) or rest.startswith(data))
    ]
    assert wanted.encode() in map(spellings.get, healed.allowed_ids)


def test_wordpiece_allows_the_starts_of_words_as_normalized(load):
    bert = load("bert")
    healed = heal(bert, "Hello Wor")
    allowed = set(map(bert.token_text, healed.allowed_ids))
    assert healed.remainder == " Wor"
    assert {"w", "world", "[UNK]"} <= allowed
    assert "##work" not in allowed


def test_add_special_keeps_the_start_of_the_template_and_not_its_end(load):
    bert = load("bert")
    assert heal(bert, "hello wor", add_special=True).spans.ids.tolist() == [101, 7592]
    assert heal(bert, "", add_special=True).spans.ids.tolist() == [101]


def test_a_final_special_token_stays(load):
    healed = heal(load("gpt2"), "Hi<|endoftext|>", parse_special=True)
    assert (healed.spans.ids.tolist(), healed.remainder) == ([17250, 50256], "")
    assert healed.allowed_ids == list(range(50257))


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("gpt2", "a" * 5_001),
        ("gpt2", "=" * 5_001),
        ("mistral", "a" * 5_001),
        ("waiting pattern", '"' + "The lowest tower. " * 200),
        ("looking behind", "lower"),
    ],
    ids=lambda value: value[:15],
)
def test_the_guarantee_holds_where_no_boundary_near_the_end_stays(family_named, name, ending):
    continuations = [*FRAGMENTS, "a", "aaa", "===", '"', "!"]
    text = "Look at this. " * 2_000 + ending
    assert_continues(family_named(name), text, continuations, False, warnings=["heal_limit"])


def test_it_backs_up_about_as_far_as_a_long_word_needs(load):
    healed = heal(load("gpt2"), "Look at this. " * 2_000 + "a" * 5_001)
    assert 5_001 <= len(healed.remainder) < 2 * 5_001
