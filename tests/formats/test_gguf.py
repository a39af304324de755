"""GGUF imports, against llama.cpp's test vectors and each model's own tokenizer."""

import json
import struct

import numpy as np
import orjson
import pytest
from gguf import GGUFWriter, TokenType
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2
from transformers.models.qwen3_5.tokenization_qwen3_5 import PRETOKENIZE_REGEX

from formats.gguf_files import (
    bpe_gguf,
    cut_down,
    spelled_in_bytes,
    tokens_and_types,
    write_gguf,
)
from tokenizer.samples import codes, library_of
from tokenry.errors import InvalidInput
from tokenry.formats.gguf.header import header_of
from tokenry.formats.gguf.pre_tokenizers import PRE_TOKENIZERS
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.vocabulary.stored_form import dump_document

T5 = ("google-t5/t5-small", "spiece.model")


def imported(data, **options):
    return read_vocabulary({"sha256-0a1b": data}, **options)


def vectors(stem):
    texts = stem.with_name(f"{stem.name}.inp").read_bytes().decode()
    lines = stem.with_name(f"{stem.name}.out").read_text().split("\n")
    *texts, _ = texts.split("\n__ggml_vocab_test__\n")
    assert len(texts) > 40
    return {text: list(map(int, line.split())) for text, line in zip(texts, lines, strict=False)}


def tokenizer_json(reference_data, folder):
    return orjson.loads((reference_data / "vocabularies" / folder / "tokenizer.json").read_bytes())


def assert_same_ids(tokenizer, file, texts):
    """A byte that has no token is refused here, and dropped by the library."""
    library, vocab = library_of(file), file["model"]["vocab"]
    for text in texts:
        if file["model"]["byte_fallback"] or vocab.keys() >= set(spelled_in_bytes(text)):
            assert tokenizer.encode(text, parse_special=True) == library.encode(text).ids, text


@pytest.mark.parametrize(
    "name",
    ["bert-bge", "deepseek-coder", "deepseek-llm", "falcon", "gpt-2", "llama-spm", "starcoder"],
)
def test_llama_cpps_own_files_give_its_vectors(reference_data, name):
    path = reference_data / "gguf" / f"{name}.gguf"
    tokenizer, expected = imported(path.read_bytes()).tokenizer, vectors(path)
    assert {text: tokenizer.encode(text) for text in expected} == expected


def test_berts_gguf_is_its_tokenizer_json(reference_data, published, texts):
    _, ours, warnings, _ = imported((reference_data / "gguf/bert-bge.gguf").read_bytes())
    assert "llama_cpp_differs" in codes(warnings)
    theirs = published("bert").tokenizer
    assert ours.special_tokens == theirs.special_tokens
    for text in texts:
        ids = theirs.encode(text, add_special=True)
        assert ours.encode(text, add_special=True) == ids
        assert ours.decode(ids) == theirs.decode(ids)


@pytest.mark.parametrize(
    ("pre", "folder", "template", "has_vectors"),
    [
        ("llama-bpe", "llama3", "meta-llama-Llama-3.1-8B-Instruct", True),
        ("qwen2", "qwen3", "Qwen3-Coder", True),
        ("qwen35", "qwen3", "Qwen3.5-4B", False),
        ("deepseek-v3", "deepseek-v3", "deepseek-ai-DeepSeek-V3.1", False),
        ("gpt-4o", "gpt-oss", "openai-gpt-oss-120b", False),
        ("smollm", "smollm2", "HuggingFaceTB-SmolLM3-3B", False),
    ],
)
def test_a_models_gguf_gives_the_ids_of_its_tokenizer_json(
    reference_data, texts, tmp_path, pre, folder, template, has_vectors
):
    expected = vectors(reference_data / "vectors" / (pre if has_vectors else "gpt-2"))
    whole = tokenizer_json(reference_data, folder) | {"normalizer": None}  # GGUF drops Qwen's NFC
    if pre == "qwen35":
        whole["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"] = PRETOKENIZE_REGEX
    added = [entry["content"] for entry in whole["added_tokens"]]
    texts = [*texts, *expected, " x".join(added[:5] + added[-15:])]
    file, whole_ids = cut_down(whole, spelled_in_bytes("".join(texts)))
    jinja = (reference_data / "templates" / f"{template}.jinja").read_text()
    first = file["added_tokens"][0]
    roles = dict.fromkeys(("bos_token_id", "eos_token_id"), first["id"])
    result = imported(bpe_gguf(tmp_path / "a.gguf", file, pre, chat_template=jinja, **roles))

    assert_same_ids(result.tokenizer, file, texts)
    for text, ids in expected.items() if has_vectors else ():
        assert [whole_ids[token] for token in result.tokenizer.encode(text)] == ids
    assert result.vocabulary.chat_templates == {"default": jinja}
    assert result.vocabulary.roles == dict.fromkeys(("bos_token", "eos_token"), first["content"])
    assert result.tokenizer.encode("", add_special=True) == [first["id"]] * (pre == "llama-bpe")
    assert ("llama_cpp_differs" in codes(result.warnings)) == (pre in ("gpt-4o", "deepseek-v3"))
    assert "chat_template_failed" not in codes(result.warnings)


@pytest.fixture(scope="module")
def gemma(reference_data, texts):
    whole = tokenizer_json(reference_data, "gemma3")
    whole["added_tokens"] = whole["added_tokens"][:240]  # the rest are placeholders
    return cut_down(whole, "".join(texts).replace(" ", "▁"))[0]


def test_gemma_3s_gguf_gives_the_ids_of_its_tokenizer_json(gemma, texts, tmp_path):
    """The converter writes user-defined tokens with real spaces, and <unk> as a control token."""
    tokens, types = tokens_and_types(gemma)
    tokens = [
        token.replace("▁", " ") if kind == TokenType.USER_DEFINED else token
        for token, kind in zip(tokens, types, strict=True)
    ]
    fields = {"token_types": types, "token_scores": [-float(n) for n in range(len(tokens))]}
    roles = {"bos_token_id": 2, "eos_token_id": 1, "unk_token_id": 3}
    data = write_gguf(tmp_path / "a", "llama", tokens, architecture="gemma3", **fields, **roles)
    tokenizer = imported(data).tokenizer
    # As in llama.cpp, those tokens match real spaces only, and not a ▁ that is in the text.
    texts = [text for text in texts if "▁" not in text]
    assert_same_ids(tokenizer, gemma, [*texts, "<start_of_turn>user\n  Hello<end_of_turn>"])
    assert tokenizer.encode("", add_special=True) == [2]
    assert tokenizer.decode(tokenizer.encode(" a   b\n\n")) == b" a   b\n\n"


def test_gemma_4s_kind_of_gguf_merges_by_rank(gemma, texts, tmp_path):
    data = bpe_gguf(tmp_path / "a", gemma, None, "gemma4", bos_token_id=2, unk_token_id=3)
    tokenizer = imported(data).tokenizer
    assert_same_ids(tokenizer, gemma, texts)
    assert tokenizer.encode("", add_special=True) == [2]


def test_gemma_4_gets_its_bos_even_where_the_file_says_otherwise(gemma, tmp_path):
    fields = {"bos_token_id": 2, "unk_token_id": 3, "add_bos_token": False}
    for pre, model, expected in ((None, "gemma4", [2]), ("sarvam-moe", "gpt2", [])):
        tokenizer = imported(bpe_gguf(tmp_path / "a", gemma, pre, model, **fields)).tokenizer
        assert tokenizer.encode("", add_special=True) == expected


def test_a_user_defined_run_of_space_marks_decodes_as_spaces(tmp_path):
    tokens = ["<unk>", "<s>", "</s>", "a", "▁", "▁▁"]
    fields = {"token_types": [2, 3, 3, 1, 1, 4], "add_space_prefix": False}
    tokenizer = imported(write_gguf(tmp_path / "a", "llama", tokens, **fields)).tokenizer
    assert tokenizer.encode("a  a") == [3, 5, 3]
    assert (tokenizer.decode([3, 5, 3]), tokenizer.token_bytes(5)) == (b"a  a", b"  ")


def sentencepiece_gguf(path, model_path, model, **fields):
    proto = sentencepiece_model_pb2.ModelProto.FromString(model_path.read_bytes())
    if charsmap := proto.normalizer_spec.precompiled_charsmap:
        fields["precompiled_charsmap"] = charsmap
    return write_gguf(
        path,
        model,
        [piece.piece for piece in proto.pieces],
        token_scores=[piece.score for piece in proto.pieces],
        token_types=[piece.type for piece in proto.pieces],
        **fields,
    )


def test_t5s_gguf_gives_the_ids_of_sentencepiece(from_hub, texts, tmp_path):
    flags = {"add_space_prefix": True, "remove_extra_whitespaces": True}
    tokenizer = imported(sentencepiece_gguf(tmp_path / "a", from_hub(*T5), "t5", **flags)).tokenizer
    library = SentencePieceProcessor(model_file=str(from_hub(*T5)))
    encoded = [tokenizer.encode(text, add_special=True) for text in texts]
    assert encoded == library.encode(texts, add_eos=True)


def test_phi_3s_special_tokens_take_the_spaces_after_them(mistral_files, tmp_path):
    model = mistral_files / "tokenizer.model.v1"
    data = sentencepiece_gguf(tmp_path / "a", model, "llama", name="Phi3")
    tokenizer = imported(data).tokenizer
    assert tokenizer.encode("</s>\n Hello", parse_special=True) == [2, 22557]
    assert tokenizer.encode("<s> Hello", parse_special=True) == [1, 28705, 22557]


def test_every_known_name_imports(file, tmp_path):
    for rules, name in {str(rules): name for name, rules in PRE_TOKENIZERS.items()}.items():
        tokenizer = imported(bpe_gguf(tmp_path / "a", file, name)).tokenizer
        assert tokenizer.decode(tokenizer.encode("lower1987")) == b"lower1987", rules


def test_named_templates_and_flags_are_read_in_either_byte_order(file, tmp_path):
    templates = [{"name": "default", "template": "a"}, {"name": "tool_use", "template": "b"}]
    end = file["added_tokens"][0]["id"]
    fields = {"eos_token_id": end, "add_eos_token": True, "pad_token_id": 2**32 - 1}
    little, big = (
        imported(
            bpe_gguf(
                tmp_path / order, file, "gpt-2", endianness=order, chat_template=templates, **fields
            )
        )
        for order in ("LITTLE", "BIG")
    )
    assert dump_document(little.vocabulary) == dump_document(big.vocabulary)
    assert little.vocabulary.chat_templates == {"default": "a", "tool_use": "b"}
    assert little.vocabulary.roles == {"eos_token": "<|end|>"}
    assert little.tokenizer.encode("", add_special=True) == [end]


def test_a_control_token_that_the_converter_left_ordinary_is_special(tmp_path):
    tokens = ["<unk>", "<bos>", "<eos>", "<|im_end|>", "<turn|>", "<|fim_prefix|>", "</s>"]
    data = write_gguf(tmp_path / "a", "llama", tokens, token_types=[2, 3, 1, 1, 4, 4, 1])
    assert list(imported(data).tokenizer.special_tokens) == tokens[:6]


def test_a_cased_bert_says_so(tmp_path):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "▁Café", "▁cafe", "s"]
    roles = {"unk_token_id": 1, "bos_token_id": 2, "sep_token_id": 3}
    for lowercase, word in ((False, 4), (True, 5)):
        flag = {"tokenizer.ggml.normalizer.lowercase": lowercase}
        tokenizer = imported(write_gguf(tmp_path / "a", "bert", tokens, **roles, **flag)).tokenizer
        assert tokenizer.encode("Cafés", add_special=True) == [2, word, 6, 3]


@pytest.mark.parametrize("pre", ["llama-9", "default", None])
def test_an_unknown_split_is_refused_unless_the_user_names_it(file, tmp_path, pre):
    data = bpe_gguf(tmp_path / "a", file, pre)
    with pytest.raises(InvalidInput) as refusal:
        imported(data)
    assert refusal.value.code == "unknown_pre_tokenizer"
    known = bpe_gguf(tmp_path / "b", file, "qwen2")
    assert imported(data, split="qwen2").vocabulary == imported(known).vocabulary
    with pytest.raises(InvalidInput, match="Leave split out"):
        imported(known, split="gpt2")


@pytest.mark.parametrize(
    ("code", "model", "tokens", "fields"),
    [
        ("tokenizer_json_required", "rwkv", ["a"], {}),
        ("duplicate_token", "llama", ["<unk>", "a", "a"], {}),
        ("not_utf8", "llama", [b"\xff"], {}),
        ("id_too_large", "llama", list(map(str, range(400))), {}),
        ("invalid_vocabulary", "llama", ["<unk>", "a"], {"token_scores": [0.0]}),
        ("invalid_vocabulary", "llama", ["<unk>", "<0x00>"], {}),
        ("invalid_vocabulary", "t5", ["a", "b", "<unk>"], {"precompiled_charsmap": b"\xff" * 9}),
        ("invalid_vocabulary", "gpt2", ["a"], {"tokenizer_pre": "gpt-2"}),
        (
            "merge_of_missing_token",
            "gpt2",
            ["a"],
            {"tokenizer_pre": "mpt", "token_merges": ["a a"]},
        ),
    ],
)
def test_a_bad_gguf_is_refused_with_its_cause(tmp_path, code, model, tokens, fields):
    with pytest.raises(InvalidInput) as refusal:
        imported(write_gguf(tmp_path / "a", model, tokens, **fields), max_id=300)
    assert refusal.value.code == code


@pytest.mark.slow
def test_a_header_that_is_cut_or_damaged_anywhere_is_refused_or_works(tmp_path):
    fields = {"tokenizer_pre": "gpt-2", "token_merges": ["a b"], "token_types": [1, 1, 1]}
    write_gguf(path := tmp_path / "a", "gpt2", ["a", "b", "ab"], **fields)
    header = header_of(path).getvalue()
    for end in range(4, len(header)):
        with pytest.raises(InvalidInput, match="cut short"):
            imported(header[:end])
    refused = 0
    for at in range(len(header)):
        try:
            tokenizer = imported(header[:at] + b"\xff" + header[at + 1 :]).tokenizer
        except InvalidInput:
            refused += 1
        else:
            assert tokenizer.encode("ab") == [2]
    assert 0 < refused < len(header)


def test_a_count_far_past_the_end_is_refused_at_once():
    for kind in (0, 8):
        entry = struct.pack("<Q1sIIQ", 1, b"a", 9, kind, 2**62)
        with pytest.raises(InvalidInput, match="cut short"):
            imported(b"GGUF" + struct.pack("<IQQ", 3, 0, 1) + entry)


def test_a_projector_is_told_from_a_model(tmp_path):
    writer = GGUFWriter(tmp_path / "mmproj.gguf", "clip")
    writer.add_tensor("weight", np.zeros(8, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    with pytest.raises(InvalidInput, match="It may be a projector"):
        imported((tmp_path / "mmproj.gguf").read_bytes())


def test_a_configuration_beside_a_gguf_wins(file, tmp_path):
    data = bpe_gguf(tmp_path / "a", file, "gpt-2", chat_template="old")
    config = json.dumps({"chat_template": "new"}).encode()
    vocabulary = read_vocabulary({"a.gguf": data, "tokenizer_config.json": config}).vocabulary
    assert vocabulary.chat_templates == {"default": "new"}
