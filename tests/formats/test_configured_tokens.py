"""What a configuration adds to a vocabulary's files is followed as in transformers, or refused."""

import json

import pytest
from transformers import AutoTokenizer

from tokenizer.samples import TEXTS, codes, merge_files
from tokenry.errors import InvalidInput
from tokenry.formats.importing import read_vocabulary


def configured(files, **config):
    return files | {"tokenizer_config.json": json.dumps(config).encode()}


def assert_ids_of_transformers(files, folder, texts):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    library, imported = AutoTokenizer.from_pretrained(folder), read_vocabulary(files)
    assert "configured_tokens_missing" not in codes(imported.warnings)
    for text in texts:
        ids = imported.tokenizer.encode(text, parse_special=True, add_special=True)
        assert ids == library.encode(text)


def test_a_tokenizer_json_gains_the_tokens_that_only_its_configuration_names(file, tmp_path):
    files = configured(
        {"tokenizer.json": json.dumps(file).encode()},
        tokenizer_class="PreTrainedTokenizerFast",
        added_tokens_decoder={"341": {"content": "<tool>", "special": False, "lstrip": True}},
        additional_special_tokens=["<extra>"],
        pad_token="<pad>",
        bos_token="<s>",
        mask_token="ower",
    )
    assert_ids_of_transformers(files, tmp_path, [*TEXTS, "a <tool><extra> <pad><s>"])


def test_qwens_class_brings_its_split_and_normal_form(file, tmp_path):
    roles = dict.fromkeys(("eos_token", "unk_token", "pad_token"), "<|end|>")
    files = configured(merge_files(file), tokenizer_class="Qwen2Tokenizer", **roles)
    assert_ids_of_transformers(files, tmp_path, TEXTS)


@pytest.mark.parametrize(
    "config",
    [
        {"tokenizer_class": "RobertaTokenizer"},
        {"bos_token": "<s>", "chat_template": "{{ bos_token }}"},
        {"additional_special_tokens": ["<turn>"], "chat_template": "<turn>"},
    ],
)
def test_a_configuration_that_needs_more_than_the_files_hold_is_refused(file, config):
    with pytest.raises(InvalidInput) as refusal:
        read_vocabulary(configured(merge_files(file), **config))
    assert refusal.value.code == "tokenizer_json_required"


def test_a_missing_token_that_no_chat_needs_is_warned_of(file):
    imported = read_vocabulary(configured(merge_files(file), pad_token="<pad>"))
    assert codes(imported.warnings) == ["configured_tokens_missing"]
