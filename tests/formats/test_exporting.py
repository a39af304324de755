"""Each export is loaded by the library that it is for, and by our own import."""

import io
import json
import zipfile
from hashlib import sha256
from typing import get_args

import pytest
import tiktoken
import tiktoken.load
import tokenizers
from hypothesis import given
from transformers import AutoTokenizer

from support.registry import refused
from support.vocabularies import options_of
from tokenizer.samples import ANY_TEXT, DOCUMENTS, TEXTS, import_json, rank_file
from tokenry.contract.vocabularies import ExportFormat
from tokenry.errors import InvalidInput
from tokenry.formats import confined
from tokenry.formats.exporting import export
from tokenry.formats.huggingface import tokenizer_json
from tokenry.formats.importing import read_vocabulary
from tokenry.formats.supported import EXPORTERS
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.definition import PLAIN_MODES, SPLIT_PATTERNS
from tokenry.tokenizer.vocabulary.stored_form import dump_document
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json
from tokenry.training.trainer import train_documents

ROLES = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
TEMPLATE = "{{ bos_token }}{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}"
PREPARATIONS = [
    {},
    {"normalize": "nfc", "split_digits": True},
    {"normalize": "nfkc", "lowercase": True},
]


def train(base=None, documents=DOCUMENTS, **given):
    options = options_of(given, base)
    return load_tokenizer(train_documents(documents, options, base).vocabulary)


def in_transformers(tokenizer, folder, format="huggingface"):
    zipfile.ZipFile(io.BytesIO(export(tokenizer, format).data)).extractall(folder)
    return AutoTokenizer.from_pretrained(folder)


def in_tiktoken(tokenizer, folder, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    (path := folder / "export.tiktoken").write_bytes(export(tokenizer, "tiktoken").data)
    return tiktoken.Encoding(
        "export",
        pat_str=export(tokenizer, "tiktoken").split_pattern,
        mergeable_ranks=tiktoken.load.load_tiktoken_bpe(str(path)),
        special_tokens=dict(tokenizer.special_tokens),
    )


def reimported(tokenizer, format, **options):
    exported = export(tokenizer, format)
    return read_vocabulary({exported.filename: exported.data}, **options).tokenizer


def ids_of(tokenizer, add_special=True):
    return [tokenizer.encode(text, parse_special=True, add_special=add_special) for text in TEXTS]


@pytest.mark.slow
@pytest.mark.parametrize("preparation", PREPARATIONS, ids=["plain", "nfc digits", "nfkc lower"])
@pytest.mark.parametrize(
    "options",
    [
        *({"mode": mode, "split": split} for mode in PLAIN_MODES for split in SPLIT_PATTERNS),
        {"mode": "char_bpe", "end_of_word": True},
        {"mode": "char_bpe", "end_of_word": True, "special_tokens_first": True},
    ],
    ids=lambda options: " ".join(map(str, options.values())),
)
def test_transformers_gives_a_trained_vocabularys_ids_and_text(options, preparation, tmp_path):
    tokenizer = train(**options, **preparation, **ROLES, add_eos=True)
    loaded = in_transformers(tokenizer, tmp_path)
    assert loaded(TEXTS)["input_ids"] == ids_of(tokenizer)
    assert loaded(TEXTS, add_special_tokens=False)["input_ids"] == ids_of(tokenizer, False)
    for ids in ids_of(tokenizer):
        assert loaded.decode(ids) == tokenizer.decode(ids).decode()


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"split_digits": True, "normalize": "nfkc", "lowercase": True},
        {"mode": "char_bpe", "end_of_word": True},
        {"mode": "char"},
        {"mode": "word"},
    ],
    ids=str,
)
def test_export_then_import_gives_the_same_ids_for_any_text(options):
    tokenizer = train(**options, **ROLES, add_eos=True, chat_template=TEMPLATE)
    again = reimported(tokenizer, "huggingface")
    assert (again.plain_vocabulary is None) == ("mode" in options)
    assert (again.vocabulary.roles, again.size) == (ROLES, tokenizer.size)
    assert again.vocabulary.chat_templates == {"default": TEMPLATE}
    assert ids_of(again) == ids_of(tokenizer)

    @given(ANY_TEXT)
    def check(text):
        assert again.encode(text) == tokenizer.encode(text)

    check()


@pytest.mark.parametrize("format", ["huggingface", "gpt2"])
def test_roles_and_the_chat_template_go_with_the_export(format, tmp_path):
    tokenizer = train(split="gpt2", **ROLES, add_eos=True, chat_template=TEMPLATE)
    loaded = in_transformers(tokenizer, tmp_path, format)
    assert {role: getattr(loaded, role) for role in ROLES} == ROLES
    assert (len(loaded), loaded(TEXTS)["input_ids"]) == (tokenizer.size, ids_of(tokenizer))
    chat = loaded.apply_chat_template([{"role": "user", "content": "low"}], tokenize=False)
    assert chat == "<s>low</s>"
    assert ids_of(reimported(tokenizer, format)) == ids_of(tokenizer)


@pytest.mark.slow
@pytest.mark.parametrize("split", SPLIT_PATTERNS)
def test_tiktoken_gives_a_trained_vocabularys_ids(split, tmp_path, monkeypatch):
    tokenizer = train(split=split, special_tokens=["<s>", "<|end|>"], min_pair_count=1)
    encoding = in_tiktoken(tokenizer, tmp_path, monkeypatch)
    assert [encoding.encode(text, allowed_special="all") for text in TEXTS] == ids_of(tokenizer)
    again = reimported(tokenizer, "tiktoken", split=split, special_tokens=["<s>", "<|end|>"])
    assert ids_of(again) == ids_of(tokenizer)


def test_gpt2_as_tiktoken_is_openais_own_file(published, published_paths):
    data = export(published("gpt2").tokenizer, "tiktoken").data
    assert sha256(data).digest() == sha256(published_paths("r50k")[0].read_bytes()).digest()


def test_r50k_as_gpt2_is_gpt2s_own_files(published, published_paths):
    folder = published_paths("gpt2")[0].parent
    archive = zipfile.ZipFile(io.BytesIO(export(published("r50k").tokenizer, "gpt2").data))
    assert archive.read("merges.txt") == (folder / "merges.txt").read_bytes()
    assert json.loads(archive.read("vocab.json")) == json.loads(
        (folder / "vocab.json").read_bytes()
    )


@pytest.mark.parametrize("name", ["cl100k", "qwen3", "bert", "mistral"])
def test_transformers_gives_an_imported_vocabularys_ids(published, name, tmp_path):
    tokenizer = published(name).tokenizer
    loaded = in_transformers(tokenizer, tmp_path)
    assert loaded(TEXTS)["input_ids"] == ids_of(tokenizer)
    special = tokenizer.special_tokens
    assert loaded.convert_tokens_to_ids(list(special)) == list(special.values())


def test_llama3s_several_merges_for_a_token_fit_a_rank_file(published, tmp_path, monkeypatch):
    tokenizer = published("llama3").tokenizer
    encoding = in_tiktoken(tokenizer, tmp_path, monkeypatch)
    assert [encoding.encode(text) for text in TEXTS] == ids_of(tokenizer)


def test_an_extended_base_keeps_the_special_token_in_its_middle(published, tmp_path, monkeypatch):
    tokenizer = train(published("gpt2").tokenizer, max_merges=40, special_tokens=["<s>"])
    text = f"<s>{DOCUMENTS[2]}<|endoftext|>"
    ids = tokenizer.encode(text, parse_special=True)
    assert ids[-1] == 50256 < sorted(ids)[-2]
    library = tokenizers.Tokenizer.from_buffer(export(tokenizer, "tokenizer_json").data)
    assert library.encode(text).ids == ids
    assert in_transformers(tokenizer, tmp_path, "gpt2").encode(text) == ids
    assert in_tiktoken(tokenizer, tmp_path, monkeypatch).encode(text, allowed_special="all") == ids


def test_every_name_of_an_export_has_an_exporter():
    assert set(get_args(ExportFormat)) == set(EXPORTERS)


def test_gaps_survive_export_and_import():
    files = {"a.tiktoken": rank_file(b"lo", b"low").replace(b" 257", b" 300")}
    tokenizer = read_vocabulary(files, split="gpt2", special_tokens={"<s>": 310}).tokenizer
    for format in ("tokenizer_json", "gpt2"):
        again = reimported(tokenizer, format)
        assert (again.engine, again.token_bytes(305)) == ("native", None)
        assert again.encode("<s>low", parse_special=True) == [310, 300]


def test_our_own_format_imports_as_the_same_document(published):
    for tokenizer in (train(mode="word", **ROLES), published("bert").tokenizer):
        again = reimported(tokenizer, "tokenry")
        assert dump_document(again.vocabulary) == dump_document(tokenizer.vocabulary)


def test_a_token_that_spells_unk_is_not_the_unknown_token():
    tokenizer = train(documents=["<unk>"] * 2, mode="char_bpe", split="none")
    again = reimported(tokenizer, "tokenizer_json")
    assert again.encode("<unk>?") == tokenizer.encode("<unk>?") == [tokenizer.size - 1, 0]


@pytest.mark.parametrize(
    ("format", "options", "reason"),
    [
        ("tiktoken", {"mode": "char_bpe"}, "only byte_bpe"),
        ("tiktoken", {"normalize": "nfc"}, "no normalizer"),
        ("tiktoken", {"split_digits": True}, "split_digits"),
        ("gpt2", {"split": "gpt2", "lowercase": True}, "no normalizer"),
        ("gpt2", {"split": "o200k"}, "its split is o200k"),
        ("huggingface", {"mode": "char_bpe", "end_of_word": True, "split": "gpt2"}, "end_of_word"),
        ("tokenizer_json", {"special_tokens": ["Ġ"]}, "both be spelled 'Ġ'"),
    ],
)
def test_a_format_that_would_change_ids_is_refused_with_the_reason(format, options, reason):
    tokenizer = train(**options)
    with pytest.raises(InvalidInput, match=reason) as refusal:
        export(tokenizer, format)
    assert refusal.value.code == "export_would_change_ids"


def test_merges_that_ranks_cannot_express_are_refused(file):
    alphabet = {text: token for text, token in file["model"]["vocab"].items() if len(text) == 1}
    file["model"]["vocab"] = alphabet | {"bc": 256, "ab": 257, "abc": 258}
    file["model"]["merges"] = ["b c", "a b", "ab c"]
    tokenizer = import_json(file | {"added_tokens": []}).tokenizer
    with pytest.raises(InvalidInput, match="other tokens than its ranks"):
        export(tokenizer, "tiktoken")


def test_what_is_no_plain_table_has_no_rank_file(published):
    with pytest.raises(InvalidInput, match="has no place for"):
        export(published("smollm2").tokenizer, "tiktoken")


def test_an_export_that_the_library_reads_differently_is_caught_by_the_probe(monkeypatch):
    monkeypatch.setattr(tokenizer_json, "canonical", lambda file: file | {"normalizer": None})
    with pytest.raises(InvalidInput, match="in place of"):
        export(train(lowercase=True), "tokenizer_json")


def test_an_export_that_crashes_its_library_is_refused():
    model = {"type": "Unigram", "unk_id": 0, "vocab": [["?", 0.0], ["a" * 300_000, 0.0]]}
    with refused(422, "export_failed"):
        confined.export(dump_document(read_tokenizer_json({"model": model})), "tokenizer_json")
