"""No vocabulary makes encoding take more than linear time, or holds the event loop for long."""

import base64
from concurrent.futures import ThreadPoolExecutor

import pytest

from tokenizer.engines.pipelines import charsmap, train_sentencepiece
from tokenizer.samples import added_token, library_of
from tokenry._kernel import limit_work
from tokenry.blocking import WouldBlock
from tokenry.errors import InvalidInput
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.engines.huggingface.tokenizer import PipelineTokenizer
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json


def word_piece(longest):
    vocab = {"[UNK]": 0, "-": 1, "##-": 2, "##" + "-" * longest + "x": 3}
    model = {"type": "WordPiece", "vocab": vocab, "unk_token": "[UNK]"}
    return {
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": model | {"continuing_subword_prefix": "##", "max_input_chars_per_word": 10**9},
    }


def unigram(longest):
    vocab = [["<unk>", 0.0], ["-", -1.0], ["-" * longest + "x", -1.0]]
    return {
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "Unigram", "unk_id": 0, "vocab": vocab},
    }


def load(file, engine=load_tokenizer):
    return engine(read_tokenizer_json(file))


@pytest.mark.parametrize(
    ("file", "engine"),
    [
        (word_piece(20_000), load_tokenizer),
        (word_piece(1), PipelineTokenizer),
        (unigram(2_000), load_tokenizer),
    ],
    ids=["WordPiece", "WordPiece on tokenizers", "Unigram"],
)
def test_only_a_word_that_would_take_quadratic_time_is_refused(file, engine):
    tokenizer, words = load(file, engine), "--- -x " * 1_000
    assert tokenizer.encode(words) == library_of(file).encode(words).ids
    for encode in (tokenizer.encode, tokenizer.count, tokenizer.encode_spans, tokenizer.trace):
        with pytest.raises(InvalidInput) as refusal:
            encode("-" * 120_000)
        assert refusal.value.code == "word_too_long"


def test_a_long_word_piece_is_still_found():
    assert load(word_piece(20_000)).encode("-" * 20_001 + "x") == [1, 3]


@pytest.mark.parametrize(
    "make",
    [word_piece, unigram, lambda n: unigram(1) | {"added_tokens": [added_token(3, "-" * n)]}],
    ids=["WordPiece", "Unigram", "added token"],
)
def test_a_vocabulary_that_searches_far_ahead_stays_off_the_event_loop(make):
    assert load(make(30)).quick_bytes
    assert not load(make(1_000)).quick_bytes


def split_by(pattern):
    step = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    return unigram(1) | {"pre_tokenizer": step}


@pytest.mark.parametrize("file", [unigram(60), word_piece(60), split_by("-*y|-")])
@pytest.mark.parametrize("method", ["encode", "count", "encode_spans"])
def test_an_event_loop_gives_up_on_a_slow_text(file, method):
    encode = getattr(load(file), method)
    with ThreadPoolExecutor(1, initializer=limit_work, initargs=[8_192]) as loop:
        assert loop.submit(encode, "-" * 100).result()
        assert isinstance(loop.submit(encode, "-" * 100_000).exception(), WouldBlock)
    assert encode("-" * 100_000)


@pytest.mark.parametrize("name", ["bert", "mistral", "t5"])
def test_published_vocabularies_may_run_on_the_event_loop(published, name):
    assert published(name).tokenizer.quick_bytes


def with_rule(folder, old, new):
    """A SentencePiece model whose table of replacements has this rule."""
    rule = "\t".join(" ".join(f"{ord(each):X}" for each in text) for text in (old, new))
    (folder / "rules.tsv").write_text(f"{rule}\n")
    return train_sentencepiece(["x y"] * 9, normalization_rule_tsv=str(folder / "rules.tsv"))


def precompiled(table):
    return unigram(1) | {"normalizer": {"type": "Precompiled", "precompiled_charsmap": table}}


@pytest.mark.parametrize("old", ["a", "é"])
def test_the_growth_of_a_crafted_table_is_measured(tmp_path, old):
    proto = with_rule(tmp_path, old, "-" * 90)
    file = precompiled(base64.b64encode(proto.normalizer_spec.precompiled_charsmap).decode())
    as_model = read_vocabulary({"tokenizer.model": proto.SerializeToString()}).tokenizer
    for tokenizer in (load(file), as_model):
        assert tokenizer.has_long_replacements
        assert not tokenizer.quick_bytes
    assert not load(precompiled(charsmap())).has_long_replacements

    on_library = load(file, PipelineTokenizer)
    on_library.max_fallback_bytes = 9_000
    assert on_library.count(old * 100) == 9_000
    with pytest.raises(InvalidInput, match="TOKENRY_MAX_FALLBACK_BYTES"):
        on_library.count(old * 101)


def test_a_table_is_searched_only_so_far_ahead(tmp_path):
    proto = with_rule(tmp_path, "q" * 500 + "x", "y")
    tokenizer = read_vocabulary({"tokenizer.model": proto.SerializeToString()}).tokenizer
    with pytest.raises(InvalidInput) as refusal:
        tokenizer.encode("q" * 120_000)
    assert refusal.value.code == "word_too_long"
