"""Graphemes are checked against the `regex` package, which shares no code with ICU."""

from itertools import accumulate, pairwise
from random import Random

import pytest
import regex
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from icu4py.breakers import CharacterBreaker

from tokenry.chunking import truncating
from tokenry.chunking.boundaries import Graphemes
from tokenry.chunking.chunking import Chunker
from tokenry.chunking.limits import NO_LIMITS, Limits
from tokenry.contract.chunking import ChunkOptions, Truncation, TruncationOptions
from tokenry.errors import InvalidInput

PARTS = [
    *["The", " ferry", " leaves", "straw", "berry", "a", "2026", "'s", ".", ". ", "!", "©"],
    *[" ", "   ", "\n", "\n\n", "\r\n", "\r", "\t", "\x00", "<|endoftext|>", "[SEP]"],
    *["e\u0301", "\u0301", "ﬁ", "港の", "。", "한", "\u1112\u1161", "\u11ab", "क्षि", "ำ", "\u0600"],
    *["👍🏽", "👩\u200d👩\u200d👧", "🇩🇪", "🇫", "\u200d", "\ufe0f", "x" * 17],
]
texts = st.lists(st.sampled_from(PARTS), max_size=40).map("".join)


def chunk(tokenizer, text, max_tokens, add_special=False, limits=NO_LIMITS, **options):
    options = ChunkOptions(max_tokens=max_tokens, add_special=add_special, **options)
    return Chunker(tokenizer, options, limits).chunk(text)


def truncate(tokenizer, text, max_tokens, **options):
    return truncating.truncate(tokenizer, text, TruncationOptions(max_tokens=max_tokens, **options))


def boundaries(text):
    return [0, *(match.end() for match in regex.finditer(r"\X", text))]


def texts_of(chunks):
    return [each.text for each in chunks]


@pytest.mark.slow
@settings(max_examples=500)
@given(texts)
def test_grapheme_boundaries_are_those_of_another_library(text):
    graphemes = Graphemes(text)
    assert [at for at in range(len(text) + 1) if at in graphemes] == boundaries(text)


@pytest.mark.slow
@pytest.mark.parametrize("neighbour", ["a", "한", "©"])
def test_the_characters_kept_from_icu_never_join_a_neighbour(neighbour):
    characters = map(chr, range(0xD800))
    padding = neighbour * 20
    text = "".join(f"{c}{c}{neighbour}{c}{padding}" for c in characters)
    graphemes = Graphemes(text)
    expected = list(accumulate(map(len, CharacterBreaker(text, "")), initial=0))
    assert [at for at in range(len(text) + 1) if at in graphemes] == expected


@pytest.mark.slow
@given(
    text=texts, room=st.integers(1, 30), keep=st.sampled_from(["start", "end"]), flag=st.booleans()
)
def test_truncating_stops_where_one_more_grapheme_would_not_fit(tokenizer, text, room, keep, flag):
    options = {"parse_special": flag, "add_special": flag}
    max_tokens = room + tokenizer.count("", **options)
    kept = truncate(tokenizer, text, max_tokens, keep=keep, **options)

    cuts = boundaries(text)
    parts = [text[:at] for at in cuts] if keep == "start" else [text[at:] for at in cuts[::-1]]
    assert kept.text in parts
    assert kept.count == tokenizer.count(kept.text, **options) <= max_tokens
    assert kept.truncated == (kept.text != text) == (tokenizer.count(text, **options) > max_tokens)
    assert kept.text == text or (
        tokenizer.count(parts[parts.index(kept.text) + 1], **options) > max_tokens
    )


@pytest.mark.slow
@given(text=texts, room=st.integers(1, 30), overlap=st.integers(0, 40), flag=st.booleans())
def test_chunks_cover_the_text_and_fit(tokenizer, text, room, overlap, flag):
    options = {"parse_special": flag, "add_special": flag}
    max_tokens = room + tokenizer.count("", **options)
    overlap = overlap if overlap < room else 0
    cuts = boundaries(text)
    refusal = None
    try:
        chunks = chunk(tokenizer, text, max_tokens, overlap=overlap, **options)
    except InvalidInput as error:
        refusal = error.detail
    if refusal:
        start = int(regex.search(r"position (\d+)", refusal)[1])
        assert tokenizer.count(text[start : cuts[cuts.index(start) + 1]], **options) > max_tokens
        return

    for each in chunks:
        assert each.text == text[each.start : each.end] != ""
        assert {each.start, each.end} <= {*cuts}
        assert each.count == tokenizer.count(each.text, **options) <= max_tokens
    for before, after in pairwise(chunks):
        assert before.start < after.start <= before.end < after.end
        assert tokenizer.count(text[after.start : before.end], parse_special=flag) <= overlap
    ends = [0, *(each.end for each in chunks)]
    new_parts = (each.text[end - each.start :] for each, end in zip(chunks, ends, strict=False))
    assert "".join(new_parts) == text
    assert overlap or "".join(texts_of(chunks)) == text


@pytest.mark.slow
@settings(max_examples=40)
@given(text=st.lists(st.sampled_from(PARTS), min_size=40).map("".join), spare=st.integers(0, 10))
def test_a_chunk_ends_short_of_half_full_only_when_no_more_fits(tokenizer, text, spare):
    cuts = boundaries(text)
    max_tokens = spare + max(tokenizer.count(text[start:end]) for start, end in pairwise(cuts))
    assume(0 < max_tokens < tokenizer.count(text))

    *earlier, _ = chunk(tokenizer, text, max_tokens)

    assert earlier
    for each in earlier:
        longer = text[each.start : cuts[cuts.index(each.end) + 1]]
        assert 2 * each.count >= max_tokens or tokenizer.count(longer) > max_tokens


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("One two. Three four.\n\nGo. On and on and on", "One two. Three four.\n\n"),
        ("One two. Three four.\r\n \r\nGo. On and on and on", "One two. Three four.\r\n \r\n"),
        ("One.\n\nTwo three four. Five six seven eight", "One.\n\nTwo three four. "),
        ("One two three four. Five\nsix seven eight nine", "One two three four. "),
        ("one two three four. five six seven eight nine", "one two three four. "),
        ("one two three four\nfive six seven eight nine", "one two three four\n"),
        ("One. Two three four five seventeen", "One. Two three four five "),
        ("One two three four five sixty. Seven", "One two three four five sixty."),
        ("one,two,three,four,five,six,seventeen", "one,two,three,four,five,six,"),
        ("港のカフェは八時に開きます。パンは十二種類あります。船は九時に出ます。", None),
        ("a" * 40, "a" * 30),
    ],
)
def test_a_chunk_prefers_a_paragraph_then_a_sentence_then_a_word(load, text, first):
    a_token_a_character = load("characters")
    first = first or "港のカフェは八時に開きます。パンは十二種類あります。"
    assert chunk(a_token_a_character, text, 30)[0].text == first


def test_no_paragraph_that_would_have_served_is_passed_over(tokenizer):
    random = Random(0)
    text = "".join(random.choices(["Nine", " ferries", " leave.", "\n\n"], k=400))
    paragraph_ends = [match.end() for match in regex.finditer(r"\n\n+", text)]
    chosen_and_latest = []
    for max_tokens in (8, 13, 20):
        for each in chunk(tokenizer, text, max_tokens)[:-1]:
            reach = each.start + len(
                truncate(tokenizer, text[each.start :], max_tokens, add_special=False).text
            )
            serving = [
                end
                for end in paragraph_ends
                if each.start < end <= reach
                and max_tokens / 2 <= tokenizer.count(text[each.start : end]) <= max_tokens
            ]
            chosen_and_latest += [(each.end, latest) for latest in serving[-1:]]

    assert len(chosen_and_latest) > 20
    for chosen, latest in chosen_and_latest:
        assert chosen in paragraph_ends
        assert chosen >= latest


def test_real_paragraphs_stay_whole_on_both_engines(load, flores):
    lines = (flores / "dev" / "eng_Latn.dev").read_text().splitlines()[:200]
    for name in ("gpt2", "mistral", "bert"):
        chunks = chunk(load(name), "\n\n".join(lines), 256)
        assert len(chunks) > 15
        assert all(each.text.rstrip().rpartition("\n\n")[2] in lines for each in chunks)


def test_overlap_repeats_whole_words(load):
    chunks = chunk(load("gpt2"), "one two three four five six seven eight", 4, overlap=2)
    assert texts_of(chunks) == [
        "one two three four",
        " three four five six",
        " five six seven eight",
    ]


def test_a_grapheme_too_large_is_named_by_chunk_and_left_out_by_truncate(load):
    text = "Hi 👩\u200d👩\u200d👧 there"
    assert truncate(load("gpt2"), text, 4) == Truncation(text="Hi ", count=2, truncated=True)
    assert truncate(load("gpt2"), text[3:], 4) == Truncation(text="", count=0, truncated=True)
    with pytest.raises(InvalidInput, match="position 3 ") as caught:
        chunk(load("gpt2"), text, 4)
    assert (caught.value.code, caught.value.parameters["position"]) == ("grapheme_too_large", 3)


def test_a_text_that_fits_is_kept_though_its_start_would_not(load):
    assert load("gpt2").count(" strawber") > 1
    assert truncate(load("gpt2"), " strawberry", 1) == Truncation(
        text=" strawberry", count=1, truncated=False
    )


def test_the_template_must_leave_room_for_text(load):
    with pytest.raises(InvalidInput, match="at least 3, since BOS and EOS take 2"):
        chunk(load("bert"), "a b c", 2, add_special=True)


def test_a_choice_that_does_not_exist_is_refused_in_process_too(load):
    with pytest.raises(InvalidInput, match="one of start, end, not 'middle'"):
        truncate(load("gpt2"), "a", 1, keep="middle")


class Metered:
    """Adds up the text that a tokenizer is given: the work done, whatever the machine's load."""

    def __init__(self, tokenizer):
        self.tokenizer, self.characters = tokenizer, 0

    def __getattr__(self, name):
        def call(text, **options):
            self.characters += len(text)
            return getattr(self.tokenizer, name)(text, **options)

        return call


@pytest.mark.parametrize("unit", ["Some words. ", "a", " ", "7", "\n\n", "港", "🇩🇪", "e\u0301"])
@pytest.mark.parametrize("name", ["gpt2", "mistral", "bert", "words"])
def test_a_longer_text_is_encoded_no_more_times_over(load, name, unit):
    def passes(repeats):
        metered, text = Metered(load(name)), unit * (repeats // len(unit))
        chunk(metered, text, 40, overlap=8)
        truncate(metered, text, 40, keep="end")
        return metered.characters / len(text)

    assert passes(24_000) < min(1.5 * passes(6_000), 25)


def test_an_answer_past_the_limit_is_refused_before_any_cutting(load):
    metered, text = Metered(load("gpt2")), "word " * 10_000
    with pytest.raises(InvalidInput, match="more than 100 chunks"):
        chunk(metered, text, 10, limits=Limits(chunks=100))
    with pytest.raises(InvalidInput, match="more than 1,000,000 characters"):
        chunk(metered, text, 5_000, overlap=4_999, limits=Limits(characters=1_000_000))
    assert metered.characters == 2 * len(text)


@pytest.mark.parametrize("keep", ["start", "end"])
def test_truncating_encodes_only_the_text_near_what_is_kept(tokenizer, prose, keep):
    def characters_encoded(repeats):
        metered = Metered(tokenizer)
        assert truncate(metered, prose * repeats, 50, keep=keep).truncated
        return metered.characters

    assert characters_encoded(5_000) == characters_encoded(50_000) < len(prose) * 5_000


@pytest.mark.slow
@pytest.mark.parametrize("keep", ["start", "end"])
@pytest.mark.parametrize("run", ["", "7", "a", " ", "港", "🇩🇪", "<|endoftext|>"])
def test_truncating_near_the_cut_gives_what_the_whole_text_would(tokenizer, keep, run, monkeypatch):
    mixed = "".join(Random(1).choices(PARTS, k=2_500))
    long_run = run * (7_001 // max(len(run), 1))
    text = long_run + mixed if keep == "start" else mixed + long_run

    def answers():
        return [truncate(tokenizer, text, n, keep=keep, parse_special=True) for n in (3, 100)]

    near = answers()
    monkeypatch.setattr(truncating, "_SPARE_TOKENS", len(text))
    assert near == answers()


@pytest.mark.parametrize("keep", ["start", "end"])
@pytest.mark.parametrize("run", ["7", "港の", "=", "👩\u200d👧"])
def test_truncating_a_text_without_words_encodes_little_of_it(load, keep, run):
    metered, text = Metered(load("mistral")), run * 1_000_000
    kept = truncate(metered, text, 50, keep=keep, add_special=False)

    longer = kept.text + run
    assert metered.characters < 200_000
    assert load("mistral").count(kept.text) == kept.count <= 50 < load("mistral").count(longer)


def test_the_limits_hold_for_a_batch_as_a_whole(load):
    chunker = Chunker(load("gpt2"), ChunkOptions(max_tokens=5), Limits(chunks=2))
    with pytest.raises(InvalidInput, match=r"In text 2: .* more than 2 chunks"):
        chunker.chunk_batch(["one", "two", "three"])


def test_chunking_stops_when_its_check_raises(load):
    metered, checks = Metered(load("gpt2")), iter(range(3))
    text = "word " * 10_000

    def check():
        if next(checks, None) is None:
            raise ConnectionError

    with pytest.raises(ConnectionError):
        chunk(metered, text, 10, overlap=9, limits=Limits(check=check))
    assert metered.characters < 1.1 * len(text)
