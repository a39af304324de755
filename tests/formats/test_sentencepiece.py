"""SentencePiece .model files and their exports, against the `sentencepiece` library."""

import io
import json
from functools import cache

import pytest
import tokenizers
from hypothesis import given
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer, sentencepiece_model_pb2

from support.vocabularies import options_of
from tokenizer.samples import ANY_TEXT, DOCUMENTS, codes
from tokenry.errors import InvalidInput
from tokenry.formats.exporting import export
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.stored_form import dump_document, load_document
from tokenry.training.trainer import train_documents

HUB_MODELS = {
    "spiece.model": "google-t5/t5-small",
    "sentencepiece.bpe.model": "FacebookAI/xlm-roberta-base",
}
PLAIN = {"normalization_rule_name": "identity"}


@cache
def trained(model_type="bpe", **options):
    written = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(DOCUMENTS),
        model_writer=written,
        model_type=model_type,
        vocab_size=400 if options.get("byte_fallback") else 150,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **options,
    )
    return written.getvalue()


def changed(change):
    proto = sentencepiece_model_pb2.ModelProto.FromString(trained(**PLAIN))
    change(proto)
    return proto.SerializeToString()


def imported(data, **config):
    configured = {"tokenizer_config.json": json.dumps(config).encode()} if config else {}
    return read_vocabulary({"tokenizer.model": data, **configured})


@pytest.mark.parametrize(
    ("name", "prefix", "suffix"),
    [
        ("tokenizer.model.v1", [1], []),
        ("mistral_instruct_tokenizer_240216.model.v2", [1], []),
        ("mistral_instruct_tokenizer_240323.model.v3", [1], []),
        ("mistral_instruct_tokenizer_241114.model.v7", [1], []),
        ("mistral_instruct_tokenizer_241114.model.v7m1", [1], []),
        ("spiece.model", [], [1]),
        ("sentencepiece.bpe.model", [1], [2]),
    ],
)
def test_a_published_model_gives_the_librarys_ids(
    request, mistral_files, texts, name, prefix, suffix
):
    path = mistral_files / name
    if name in HUB_MODELS:
        path = request.getfixturevalue("from_hub")(HUB_MODELS[name], name)
    result = read_vocabulary({"tokenizer.model": path.read_bytes()})
    tokenizer = load_tokenizer(load_document(dump_document(result.vocabulary)))
    library = SentencePieceProcessor(model_file=str(path))
    texts = [*texts, "a[REFERENCE_DOC_3] b[INST]"]
    for text, ids in zip(texts, library.encode(texts), strict=True):
        assert tokenizer.encode(text, add_special=True) == [*prefix, *ids, *suffix]
        assert tokenizer.decode(ids).decode() == library.decode(ids)
    assert tokenizer.size == library.vocab_size()


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"model_type": "bpe"},
        {"model_type": "unigram", "byte_fallback": True, "user_defined_symbols": "tower,<br>"},
        {"model_type": "bpe", "add_dummy_prefix": False, "split_by_whitespace": False, **PLAIN},
    ],
    ids=["bpe", "unigram", "unsplit"],
)
def test_a_model_that_the_library_trained_gives_its_ids_for_any_text(options):
    data = trained(**options)
    tokenizer, library = imported(data).tokenizer, SentencePieceProcessor(model_proto=data)

    @given(ANY_TEXT)
    def check(text):
        assert tokenizer.encode(text) == library.encode(text)

    check()


def test_the_configuration_adds_tokens_and_says_what_add_special_adds():
    size = SentencePieceProcessor(model_proto=trained()).vocab_size()
    added = {str(size + 1): {"content": "<|im_end|>", "special": True}}
    flags = {"add_bos_token": False, "add_eos_token": True}
    result = imported(trained(), added_tokens_decoder=added, eos_token="<|im_end|>", **flags)
    ids = result.tokenizer.encode("<s><|im_end|>", parse_special=True, add_special=True)
    assert ids == [1, size + 1, size + 1]
    assert result.vocabulary.roles["bos_token"] == "<s>"


def test_extra_ids_that_only_the_configuration_has_are_warned_of():
    warnings = imported(trained(), additional_special_tokens=["<extra_id_0>"]).warnings
    assert codes(warnings)[-1] == "configured_tokens_missing"
    assert "<extra_id_0>" in warnings[-1].detail


def test_a_file_whose_model_takes_other_ids_is_refused():
    with pytest.raises(InvalidInput, match="gives '<s>' the id 1, and its configuration 0"):
        imported(trained(), added_tokens_decoder={"0": {"content": "<s>", "special": True}})
    with pytest.raises(InvalidInput, match="XLM-R") as refusal:
        read_vocabulary({"sentencepiece.bpe.model": trained()})
    assert refusal.value.code == "tokenizer_json_required"


@pytest.mark.parametrize(
    ("code", "make"),
    [
        ("file_cut_short", lambda: trained()[:1000]),
        ("file_cut_short", lambda: changed(lambda m: m.ClearField("normalizer_spec"))),
        ("tokenizer_json_required", lambda: trained("word")),
        ("tokenizer_json_required", lambda: trained(treat_whitespace_as_suffix=True, **PLAIN)),
        ("duplicate_token", lambda: changed(lambda m: m.pieces.add(piece="<s>"))),
        ("invalid_vocabulary", lambda: changed(lambda m: m.pieces.add(piece="?!", type=2))),
        ("invalid_vocabulary", lambda: changed(lambda m: m.pieces.add(piece="<0x00>", type=6))),
        ("invalid_vocabulary", lambda: trained(**PLAIN).replace(b"<s>", b"<\xff>", 1)),
        (
            "invalid_vocabulary",
            lambda: changed(lambda m: setattr(m.normalizer_spec, "precompiled_charsmap", b"\xff")),
        ),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(code, make):
    with pytest.raises(InvalidInput) as refusal:
        imported(make())
    assert refusal.value.code == code


def test_our_own_export_imports_as_the_same_document():
    tokenizer = imported(trained("unigram"), chat_template="{{ bos_token }}").tokenizer
    document = export(tokenizer, "tokenry").data
    assert dump_document(read_vocabulary({"export": document}).vocabulary) == document


@pytest.mark.parametrize(
    "options",
    [
        None,
        {"model_type": "bpe"},
        {"byte_fallback": True, "add_dummy_prefix": False, "remove_extra_whitespaces": False}
        | {"user_defined_symbols": "tower,▁▁"},
    ],
    ids=["Mistral v1", "bpe", "as Gemma"],
)
def test_the_exported_tokenizer_json_gives_the_librarys_ids(mistral_files, texts, options):
    path = mistral_files / "tokenizer.model.v1"
    data = trained(**options, **PLAIN) if options else path.read_bytes()
    written = export(imported(data).tokenizer, "tokenizer_json").data
    exported = tokenizers.Tokenizer.from_buffer(written)
    library = SentencePieceProcessor(model_proto=data)
    runs = [f"a{' ' * count}b" for count in range(70)]
    for text in [*runs, *(text for text in texts if "<unk>" not in text and "<s>" not in text)]:
        assert exported.encode(text, add_special_tokens=False).ids == library.encode(text)


def test_a_unigram_whose_sums_round_is_refused_since_tokenizers_breaks_its_ties_otherwise():
    def unigram(proto):
        proto.trainer_spec.model_type = "UNIGRAM"
        del proto.pieces[3:]
        for text, score in {"▁": -3.3, "0": -5.1, "00": -6.7}.items():
            proto.pieces.add(piece=text, score=score)

    data, text = changed(unigram), "000 " * 20
    library = SentencePieceProcessor(model_proto=data)
    pieces = [(library.id_to_piece(at), library.get_score(at)) for at in range(len(library))]
    in_doubles = tokenizers.Tokenizer(tokenizers.models.Unigram(pieces, unk_id=0))
    assert in_doubles.encode("▁000" * 20).ids != library.encode(text)
    with pytest.raises(InvalidInput, match="another precision"):
        export(imported(data).tokenizer, "tokenizer_json")


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
@pytest.mark.parametrize("options", [{}, {"user_defined_symbols": "<br>", "byte_fallback": True}])
def test_an_extended_model_goes_back_to_the_library(model_type, options, texts):
    base = imported(trained(model_type, **options)).tokenizer
    asked = {"vocab_size": base.size + 600, "special_tokens": ["<new>"], "documents": texts}
    asked["targets"] = ["sentencepiece"]
    extended = load_tokenizer(train_documents(texts, options_of(asked, base), base).vocabulary)
    library = SentencePieceProcessor(model_proto=export(extended, "sentencepiece").data)
    assert (len(library), library.bos_id(), library.eos_id()) == (extended.size, 1, 2)
    assert library.is_control(library.piece_to_id("<new>"))
    for text in [*texts, "a<br> <new> <s>"]:
        ids = extended.encode(text)
        assert library.encode(text) == ids
        assert library.decode(ids) == extended.decode(ids).decode()


@pytest.mark.parametrize(
    ("format", "options", "reason"),
    [
        ("tokenizer_json", {}, "a grapheme at a time"),
        ("huggingface", {"user_defined_symbols": "<br>", **PLAIN}, "user-defined token '<br>'"),
        ("tiktoken", PLAIN, "only byte_bpe"),
        ("gpt2", PLAIN, "only byte_bpe"),
    ],
)
def test_an_export_that_would_change_ids_is_refused_with_the_reason(format, options, reason):
    with pytest.raises(InvalidInput, match=reason) as refusal:
        export(imported(trained(**options)).tokenizer, format)
    assert refusal.value.code == "export_would_change_ids"
