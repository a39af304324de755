"""No model makes a special token of ordinary text, even if that token is one of its own."""

import json
from dataclasses import replace

import pytest
from sentencepiece import SentencePieceProcessor

from tokenizer.engines.pipelines import train_sentencepiece
from tokenizer.samples import added_token, library_of
from tokenry.errors import InvalidInput
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.engines.huggingface.tokenizer import PipelineTokenizer
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.definition import (
    AddedToken,
)
from tokenry.tokenizer.vocabulary.plain import byte_bpe
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json

ORDINARY = ["<unk>", *"<>/asunk", "</", "s>", "##/", "##s", "##>", "##u", "##n", "##k"]
END = len(ORDINARY)
FULL_WIDTH_END = "\uff1c/s\uff1e"
TEXTS = ["</s>", "a </s> a", "a</s></s>", FULL_WIDTH_END, "</S>", "</ s>", "a é a"]


def model(kind, tokens):
    vocab = {text: token for token, text in enumerate(tokens)}
    merges = [["<", "/"], ["s", ">"], *([["</", "s>"]] if "</s>" in tokens else [])]
    return {
        "Unigram": {"type": "Unigram", "unk_id": 0, "vocab": [[text, -1.0] for text in tokens]},
        "WordLevel": {"type": "WordLevel", "vocab": vocab, "unk_token": "<unk>"},
        "WordPiece": {"type": "WordPiece", "vocab": vocab, "unk_token": "<unk>"}
        | {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
        "merges": {"type": "BPE", "vocab": vocab, "merges": merges, "unk_token": "<unk>"},
        "whole words": {"type": "BPE", "vocab": vocab, "merges": [], "unk_token": "<unk>"}
        | {"ignore_merges": True},
    }[kind]


def pipeline(kind, tokens, added=()):
    return {
        "added_tokens": list(added),
        "normalizer": {
            "type": "Sequence",
            "normalizers": [{"type": "NFKC"}, {"type": "Lowercase"}],
        },
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": model(kind, tokens),
    }


@pytest.fixture(params=[load_tokenizer, PipelineTokenizer], ids=["native", "tokenizers"])
def engine(request):
    return lambda file: request.param(read_tokenizer_json(file))


@pytest.mark.parametrize("kind", ["Unigram", "WordLevel", "WordPiece", "merges", "whole words"])
def test_text_gets_the_ids_of_a_model_that_lacks_the_special_token(engine, kind):
    added = [added_token(END, "</s>"), added_token(END + 1, "<think>", special=False)]
    file = pipeline(kind, [*ORDINARY, "</s>"], added)
    assert library_of(file, parse_special=False).encode("</s>").ids == [END]
    tokenizer, without = engine(file), library_of(pipeline(kind, ORDINARY))
    for text in TEXTS:
        expected = without.encode(text).ids
        assert tokenizer.encode(text) == tokenizer.encode_spans(text).ids.tolist() == expected
    assert tokenizer.encode("a </s><think>", parse_special=True) == [4, END, END + 1]
    assert END not in tokenizer.encode(FULL_WIDTH_END, parse_special=True)
    assert tokenizer.decode([END]) == b"</s>"


@pytest.mark.parametrize("kind", ["Unigram", "WordPiece", "whole words"])
def test_the_unknown_token_stands_only_for_what_has_no_token(engine, kind):
    tokenizer = engine(pipeline(kind, ORDINARY, [added_token(0, "<unk>")]))
    assert b"".join(map(tokenizer.token_bytes, tokenizer.encode("<unk>"))) == b"<unk>"
    assert len(tokenizer.encode("<unk>")) == 5
    assert tokenizer.encode("é") == tokenizer.encode("<unk>", parse_special=True) == [0]


@pytest.mark.parametrize("kind", ["Unigram", "WordPiece", "merges"])
def test_no_added_token_is_cut_out_of_a_literal_range(engine, kind):
    added = [added_token(END, "</s>"), added_token(END + 1, "</s>a", special=False)]
    tokenizer = engine(pipeline(kind, [*ORDINARY, "</s>"], added))
    plain = library_of(pipeline(kind, ORDINARY)).encode("</s>a </s>")
    text = "</s>a </s></s>a"
    spans = tokenizer.encode_spans(text, parse_special=True, literal=[(0, 1), (9, 10), (14, 15)])
    assert spans.ids.tolist() == [*plain.ids, END, ORDINARY.index("a")]
    assert [*zip(spans.starts, spans.ends, strict=True)] == [*plain.offsets, (10, 14), (14, 15)]


def test_a_literal_range_that_spells_a_token_once_normalized_is_text_or_is_refused():
    file = pipeline("merges", ORDINARY, [added_token(END, "</s>", normalized=True)])
    vocabulary, options = read_tokenizer_json(file), {"parse_special": True, "literal": [(0, 4)]}
    spans = load_tokenizer(vocabulary).encode_spans(FULL_WIDTH_END * 2, **options)
    assert spans.ids.tolist() == [ORDINARY.index("</"), ORDINARY.index("s>"), END]
    with pytest.raises(InvalidInput) as refusal:
        PipelineTokenizer(vocabulary).encode_spans(FULL_WIDTH_END * 2, **options)
    assert refusal.value.code == "added_token_in_text"


@pytest.mark.parametrize("ignore_merges", [False, True])
def test_a_plain_vocabularys_special_token_is_not_made_by_merging(ignore_merges):
    tokens = [*(bytes([byte]) for byte in range(256)), b"EN", b"END"]
    merges, added = [(69, 78), (256, 68)], [AddedToken(257, "END")]
    vocabulary = byte_bpe("gpt2", tokens, merges, ignore_merges=ignore_merges)
    tokenizer = load_tokenizer(replace(vocabulary, added_tokens=added))
    assert tokenizer.encode("END") == [256, 68]
    assert tokenizer.encode("END", parse_special=True) == [257]
    assert len(tokenizer.merges()) == 2


def test_t5_spells_its_special_tokens_as_sentencepiece_does(published):
    from huggingface_hub import hf_hub_download

    native = published("t5").tokenizer
    library = SentencePieceProcessor(
        model_file=hf_hub_download("google-t5/t5-small", "spiece.model")
    )
    for text in ["strike <s>this</s> out", "<pad> <unk> <extra_id_0>", FULL_WIDTH_END]:
        assert native.encode(text) == library.encode(text)


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_a_sentencepiece_token_that_the_configuration_makes_special_is_withheld(algorithm):
    proto = train_sentencepiece(
        ["<a turn> on it"] * 9, model_type=algorithm, vocab_size=30, user_defined_symbols=["<turn>"]
    )
    config = {"added_tokens_decoder": {"3": {"content": "<turn>", "special": True}}}
    files = {"tokenizer_config.json": json.dumps(config).encode()}
    tokenizer = read_vocabulary(files | {"tokenizer.model": proto.SerializeToString()}).tokenizer
    assert 3 in tokenizer.encode("a<turn>", parse_special=True)
    assert 3 not in tokenizer.encode("a<turn>")
    assert tokenizer.decode(tokenizer.encode("a<turn>")) == b"a<turn>"
