"""The warning about transformers 5's LlamaTokenizer, and the option that gives its ids."""

import json

import pytest
from transformers import LlamaTokenizer

from tokenizer.samples import codes, import_json
from tokenry.errors import InvalidInput
from tokenry.formats.importing import read_vocabulary

AROUND_SPECIAL = [" Hello", "<s>Hello</s> Hello<s>", "a[REFERENCE_DOC_1]b [INST]c"]


def assert_same_as_transformers(files, texts, folder):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    library, texts = LlamaTokenizer.from_pretrained(folder), [*texts, *AROUND_SPECIAL]
    imported = read_vocabulary(files, transformers_ids=True)
    encoded = [imported.tokenizer.encode(t, parse_special=True, add_special=True) for t in texts]
    assert encoded == library(texts)["input_ids"]
    assert "transformers_differs" not in codes(imported.warnings)


def test_the_warning_shows_both_ids(published):
    (warning,) = (w for w in published("mistral").warnings if w.code == "transformers_differs")
    assert "' Hello' is [1, 22557] there, and [1, 28705, 22557] here" in warning.detail


@pytest.mark.parametrize("settings", [{}, {"legacy": False}, {"add_prefix_space": False}], ids=str)
def test_the_option_gives_transformers_ids(published_paths, texts, tmp_path, settings):
    files = {path.name: path.read_bytes() for path in published_paths("mistral")}
    config = json.loads(files["tokenizer_config.json"]) | settings
    files["tokenizer_config.json"] = json.dumps(config).encode()
    assert_same_as_transformers(files, texts, tmp_path)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("tokenizer.model.v1", {"add_bos_token": True}),
        ("mistral_instruct_tokenizer_240323.model.v3", {"legacy": True}),
    ],
)
def test_a_sentencepiece_model_has_the_warning_and_the_option_too(
    mistral_files, texts, tmp_path, name, settings
):
    files = {
        "tokenizer.model": (mistral_files / name).read_bytes(),
        "tokenizer_config.json": json.dumps(
            {"tokenizer_class": "LlamaTokenizer"} | settings
        ).encode(),
    }
    assert "transformers_differs" in codes(read_vocabulary(files).warnings)
    assert_same_as_transformers(files, texts, tmp_path)


def test_a_byte_level_file_is_one_that_transformers_leaves_alone(file):
    assert import_json(file, tokenizer_class="LlamaTokenizerFast").warnings == []


def test_the_option_is_refused_for_any_other_class(file):
    with pytest.raises(InvalidInput, match="leave transformers_ids out"):
        read_vocabulary({"tokenizer.json": json.dumps(file).encode()}, transformers_ids=True)
