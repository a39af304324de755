"""The two engines behave alike, and a file runs on the kernel only where that changes no id."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenizer.samples import (
    ANY_TEXT,
    TEXTS,
    added_token,
    byte_level_json,
    codes,
    import_json,
    library_of,
)
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.huggingface.tokenizer import PipelineTokenizer
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.definition import SPLIT_PATTERNS
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of, read_tokenizer_json

ROBERTA = {
    "type": "RobertaProcessing",
    "cls": ["<|end|>", 340],
    "sep": ["<|end|>", 340],
    "trim_offsets": True,
    "add_prefix_space": False,
}


def load(file):
    return load_tokenizer(read_tokenizer_json(file))


def on_library(file):
    return PipelineTokenizer(read_tokenizer_json(file))


def split_by(file, pattern, behavior="Isolated"):
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": False}
    steps = [split, file["pre_tokenizer"] | {"use_regex": False}]
    file["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}


def add(file, text, **flags):
    file["added_tokens"].append(added_token(340 + len(file["added_tokens"]), text, **flags))


def listed(value):
    return (
        [listed(each) for each in value]
        if hasattr(value, "__len__") and not isinstance(value, str)
        else value
    )


@pytest.fixture(scope="module", params=[False, True], ids=["merges", "ignore_merges"])
def both(request):
    file = byte_level_json() | {"post_processor": ROBERTA, "normalizer": {"type": "NFC"}}
    file["model"]["ignore_merges"] = request.param
    add(file, "<think>", special=False)
    assert load(file).engine == "native"
    return load(file), on_library(file)


@pytest.mark.slow
@given(
    text=st.lists(ANY_TEXT | st.sampled_from([*TEXTS, "<think>"]), max_size=3).map("".join),
    parse_special=st.booleans(),
    add_special=st.booleans(),
)
def test_both_engines_give_the_same_ids_and_bytes(both, text, parse_special, add_special):
    options = {"parse_special": parse_special, "add_special": add_special}
    native, library = both
    ids = native.encode(text, **options)
    assert library.encode(text, **options) == ids
    for engine in both:
        flat = engine.encode_flat([text, "", text], **options)
        assert flat.lists() == [ids, native.encode("", **options), ids]
    assert library.decode(ids[1:]) == native.decode(ids[1:])
    assert library.decode(ids, skip_special=True) == native.decode(ids, skip_special=True)


@pytest.mark.parametrize("text", [*TEXTS, "a<think> \u1100\u1161\u11a8 e\u0301"])
@pytest.mark.parametrize("parse_special", [False, True])
def test_both_engines_give_the_same_offsets_and_traces(both, text, parse_special):
    native, library = (
        listed(
            [
                each.encode_spans(text, parse_special=parse_special, add_special=True),
                each.trace(text, parse_special=parse_special),
            ]
        )
        for each in both
    )
    assert library == native


def test_both_engines_describe_the_vocabulary_alike(both):
    native, library = (
        [
            (each.size, each.mode, each.unknown_id, list(each.added_tokens), list(each.merges())),
            [(each.token_bytes(token), each.token_text(token)) for token in range(-1, 345)],
        ]
        for each in both
    )
    assert library == native


@pytest.mark.parametrize("bad", [-1, 342, 2**32, 2**70, True, 1.0, "1", None, [1]])
def test_both_engines_name_the_position_of_an_unknown_id(both, bad):
    for tokenizer in both:
        with pytest.raises(InvalidInput) as refusal:
            tokenizer.decode([1, bad], skip_special=True)
        assert (refusal.value.code, refusal.value.pointer) == ("unknown_id", "/ids/1")


def test_both_engines_refuse_a_lone_surrogate(both):
    for tokenizer in both:
        with pytest.raises(InvalidInput, match="surrogate"):
            tokenizer.encode("a\ud83d")


PLAIN = {
    "as it is": lambda file: None,
    "NFKC": lambda file: file.update(normalizer={"type": "NFKC"}),
    "lowercase": lambda file: file.update(normalizer={"type": "Lowercase"}),
    "a template": lambda file: file.update(post_processor=ROBERTA),
    "an ordinary added token": lambda file: add(file, "<lower>", special=False),
    **{
        name: lambda file, name=name: split_by(file, SPLIT_PATTERNS[name])
        for name in SPLIT_PATTERNS
    },
}
OTHER_PIPELINES = {
    "NFD": lambda file: file.update(normalizer={"type": "NFD"}),
    "lowercase before NFKC": lambda file: file.update(
        normalizer={"type": "Sequence", "normalizers": [{"type": "Lowercase"}, {"type": "NFKC"}]}
    ),
    "a prefix space": lambda file: file["pre_tokenizer"].update(add_prefix_space=True),
    "another pattern": lambda file: split_by(file, r"\p{N}{1,3}+|\P{N}+"),
    "pieces that merge": lambda file: split_by(file, SPLIT_PATTERNS["gpt2"], "Contiguous"),
    "a token that strips": lambda file: add(file, "<pad>", lstrip=True),
    "a token of one word": lambda file: add(file, "owe", single_word=True, special=False),
    "tokens found in two passes": lambda file: add(file, "> <|e", normalized=True),
    "a token inside a special one": lambda file: add(file, "end|", special=False),
    "a token spelled as a byte": lambda file: add(file, "é", id=file["model"]["vocab"]["é"]),
    "a token saved after a gap": lambda file: add(file, "<pad>", id=400),
    "a repeated merge": lambda file: file["model"]["merges"].append(file["model"]["merges"][0]),
    "no decoder": lambda file: file.update(decoder=None),
}
BEYOND_THE_KERNEL = {
    "lookbehind": lambda file: split_by(file, r"(?<=o)w|\s+"),
    "FixedLength": lambda file: file.update(
        pre_tokenizer={
            "type": "Sequence",
            "pretokenizers": [{"type": "FixedLength", "length": 3}, file["pre_tokenizer"]],
        }
    ),
    "the normalizer ByteLevel": lambda file: file.update(normalizer={"type": "ByteLevel"}),
    "the decoder BPEDecoder": lambda file: file.update(
        decoder={"type": "BPEDecoder", "suffix": "</w>"}
    ),
}
CHANGES = PLAIN | OTHER_PIPELINES | BEYOND_THE_KERNEL


@pytest.mark.parametrize("change", CHANGES)
def test_a_file_gets_the_librarys_ids_on_the_engine_that_can_run_it(file, change):
    CHANGES[change](file)
    tokenizer = load(file)
    assert tokenizer.engine == ("tokenizers" if change in BEYOND_THE_KERNEL else "native")
    assert (change in (tokenizer.engine_reason or "")) == (change in BEYOND_THE_KERNEL)
    assert (tokenizer.plain_vocabulary is not None) == (change in PLAIN)
    for parse_special in (False, True):
        library = library_of(file, parse_special=parse_special)
        for text in [*TEXTS, "a<lower>"]:
            ids = tokenizer.encode(text, parse_special=parse_special, add_special=True)
            assert ids == library.encode(text).ids


def test_saved_truncation_padding_and_dropout_are_never_applied(file):
    expected = library_of(file).encode(TEXTS[0]).ids
    library = library_of(file)
    library.enable_truncation(4)
    library.enable_padding(length=500)
    library.model.dropout = 0.9
    file = json.loads(library.to_str())
    assert load(file).encode(TEXTS[0]) == on_library(file).encode(TEXTS[0]) == expected
    warnings = codes(import_json(file).warnings)
    assert warnings == ["truncation_ignored", "padding_ignored", "dropout_ignored"]


def test_a_panic_is_an_ordinary_error(file):
    file["pre_tokenizer"] = {"type": "FixedLength", "length": 0}
    with pytest.raises(InvalidInput) as refusal:
        on_library(file).encode("text")
    assert refusal.value.code == "tokenizer_failed"


def test_a_character_that_tokenizers_would_drop_is_refused():
    file = {"model": {"type": "BPE", "vocab": {"a": 0, "b": 1}, "merges": []}}
    assert library_of(file).encode("acb").ids == [0, 1]
    with pytest.raises(InvalidInput, match="0x63") as refusal:
        load(file).encode("acb")
    assert refusal.value.code == "byte_without_token"


def test_a_replacement_of_two_characters_spans_both():
    vocab = {"[UNK]": 0, "hi": 1, '"': 2}
    tokenizer = load(
        {
            "normalizer": {"type": "Replace", "pattern": {"String": "''"}, "content": '"'},
            "pre_tokenizer": {"type": "Whitespace"},
            "model": {"type": "WordLevel", "vocab": vocab, "unk_token": "[UNK]"},
        }
    )
    assert listed(tokenizer.encode_spans("''hi''")) == [[2, 1, 2], [0, 2, 4], [2, 4, 6]]


def test_what_a_template_adds_spans_nothing_even_when_all_text_is_discarded(published):
    spans = published("bert").tokenizer.encode_spans("  ", add_special=True)
    assert listed(spans) == [[101, 102], [0, 2], [0, 2]]


@pytest.mark.parametrize("name", ["smollm2", "mistral"])
def test_replaying_a_traces_steps_gives_the_ids(published, name):
    tokenizer = published(name).tokenizer
    merges = tokenizer.merges()
    for text in TEXTS:
        pieces = tokenizer.trace(text, parse_special=True).pieces
        for piece in pieces:
            ids = list(piece.symbols)
            for step in piece.steps:
                assert merges[step.rank - 1] == (step.left, step.right, step.token)
                assert ids[step.position : step.position + 2] == [step.left, step.right]
                ids[step.position : step.position + 2] = [step.token]
            assert ids == list(piece.ids)
        assert [i for piece in pieces for i in piece.ids] == tokenizer.encode(
            text, parse_special=True
        )
    (piece,) = tokenizer.trace(" tower").pieces
    assert len(piece.steps) >= 5


def test_a_trace_of_word_pieces_has_no_steps_and_spells_unknowns(published):
    tokenizer = published("bert").tokenizer
    normalized, pieces = tokenizer.trace("Tokenry [MASK] ☃", parse_special=True)
    assert normalized == "tokenry [MASK] ☃"
    assert [(p.text, p.start, p.end) for p in pieces] == [
        ("tokenry", 0, 7),
        ("[MASK]", 8, 14),
        ("☃", 15, 16),
    ]
    assert not any(piece.steps for piece in pieces)
    suffix = pieces[0].ids[1]
    assert (tokenizer.token_text(suffix), tokenizer.token_bytes(suffix)) == ("##ry", b"ry")


@pytest.mark.parametrize("name", ["smollm2", "bert", "mistral"])
def test_decoding_is_the_librarys(published, name):
    imported = published(name)
    library = library_of(file_of(imported.vocabulary).whole())
    for text in TEXTS:
        ids = library.encode(text).ids
        for skip in (False, True):
            expected = library.decode(ids, skip_special_tokens=skip)
            assert imported.tokenizer.decode(ids, skip_special=skip).decode() == expected


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_sixteen_threads_and_a_later_fork_get_the_ids_of_one_thread(published):
    tokenizer = published("mistral").tokenizer

    def encode(turn):
        return [ids.tolist() for ids in tokenizer.encode_arrays(TEXTS, parse_special=turn % 2 == 1)]

    expected = [encode(0), encode(1)]
    assert expected[0] != expected[1]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(encode, range(200))) == expected * 100
    if (child := os.fork()) == 0:
        try:
            os._exit([encode(0), encode(1)] != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_bytes_get_the_ids_of_their_text_however_they_are_sliced(tokenizer, prose):
    texts = ["", prose, prose * 1500]
    assert tokenizer.encode_utf8([text.encode() for text in texts]) == [
        tokenizer.encode_spans(text).ids for text in texts
    ]
