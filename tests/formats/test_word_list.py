"""vocab.txt, against transformers' BertTokenizer."""

import json

import pytest
from transformers import BertTokenizer

from tokenizer.samples import codes
from tokenry.errors import InvalidInput
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of

SMALL = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ncafe\nCafé\n##s\ncafé\n雪\n##雪\n".encode()


def with_config(data=SMALL, **config):
    return {"vocab.txt": data, "tokenizer_config.json": json.dumps(config).encode()}


def assert_same_as_transformers(files, texts, folder):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    library, tokenizer = BertTokenizer.from_pretrained(folder), read_vocabulary(files).tokenizer
    encoded = [tokenizer.encode(text, parse_special=True, add_special=True) for text in texts]
    assert encoded == library(texts)["input_ids"]


@pytest.mark.parametrize("lowercase", [True, False])
def test_berts_list_gives_the_ids_of_transformers(published, texts, tmp_path, lowercase):
    vocab = file_of(published("bert").vocabulary).whole()["model"]["vocab"]
    data = "".join(f"{token}\n" for token in sorted(vocab, key=vocab.get)).encode()
    assert_same_as_transformers(with_config(data, do_lower_case=lowercase), texts, tmp_path)


@pytest.mark.parametrize(
    "config",
    [
        {"strip_accents": False},
        {"tokenize_chinese_chars": False},
        {
            "added_tokens_decoder": {
                "11": {"content": "covid", "normalized": True, "special": False}
            }
        },
    ],
    ids=lambda config: next(iter(config)),
)
def test_the_configuration_is_followed(tmp_path, config):
    files = with_config(do_lower_case=True, **config)
    assert_same_as_transformers(files, ["Cafés 雪雪 [MASK] COVIDs"], tmp_path)


@pytest.mark.parametrize(
    "data",
    [SMALL.replace(b"\n", b" \r\n"), b"\xef\xbb\xbf" + SMALL, SMALL.rstrip(), SMALL + b"\n\n"],
    ids=["CRLF and spaces", "BOM", "no last line end", "blank lines at the end"],
)
def test_a_list_saved_another_way_or_renamed_is_the_same_vocabulary(data):
    clean = read_vocabulary(with_config(do_lower_case=False)).vocabulary
    assert read_vocabulary({"words": data}, lowercase=False).vocabulary == clean


def test_a_blank_line_takes_an_id_and_is_warned_of():
    imported = read_vocabulary({"vocab.txt": SMALL.replace(b"cafe\n", b"\ncafe\n")}, lowercase=True)
    assert imported.tokenizer.encode("cafe") == [6]
    assert "lines_without_token" in codes(imported.warnings)


@pytest.mark.parametrize(
    ("code", "files", "options"),
    [
        ("lowercase_required", {"vocab.txt": SMALL}, {}),
        ("lowercase_required", with_config(model_max_length=512), {}),
        ("lowercase_conflict", with_config(do_lower_case=True), {"lowercase": False}),
        ("tokenizer_json_required", with_config(tokenizer_class="BertJapaneseTokenizer"), {}),
        ("invalid_vocabulary", {"vocab.txt": SMALL.replace(b"\n", b"\t7\n")}, {"lowercase": True}),
        ("id_too_large", {"vocab.txt": SMALL}, {"lowercase": True, "max_id": 9}),
        ("option_not_applicable", {"vocab.txt": SMALL}, {"split": "words"}),
        ("empty_file", {"vocab.txt": b"\n"}, {}),
    ],
)
def test_a_list_that_leaves_the_ids_in_doubt_is_refused(code, files, options):
    with pytest.raises(InvalidInput) as refusal:
        read_vocabulary(files, **options)
    assert refusal.value.code == code


def test_a_token_of_unicode_white_space_keeps_its_id():
    imported = read_vocabulary({"vocab.txt": SMALL + "\u2028\n".encode()}, lowercase=True)
    assert imported.tokenizer.decode([11]).decode() == "\u2028"
    assert "lines_without_token" not in codes(imported.warnings)
