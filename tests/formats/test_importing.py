import io
import json
import zipfile

import pytest

from support.registry import refused
from tokenizer.samples import (
    TEXTS,
    added_token,
    byte_level_json,
    codes,
    import_json,
    library_of,
    merge_files,
    rank_file,
)
from tokenry.errors import InvalidInput
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.vocabulary.stored_form import dump_document
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of, read_tokenizer_json

FILE = byte_level_json()
TOKENIZER = json.dumps(FILE).encode()
PAIR = merge_files(FILE)
RANKS = rank_file(b"ab", b"abc")
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a21\nsize 9084490\n"
# The first pieces of a ModelProto: text, score and type.
SENTENCEPIECE = b"\n\x0e\n\x05<unk>\x15\0\0\0\0\x18\x02\n\x0c\n\x03<s>\x15\0\0\0\0\x18\x03"


def document(files, **options):
    return dump_document(read_vocabulary(files, **options).vocabulary)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def altered(**parts):
    return {"tokenizer.json": json.dumps(FILE | parts).encode()}


def with_model(**fields):
    return altered(model=FILE["model"] | fields)


def replace(old, new):
    return {"type": "Replace", "pattern": {"String": old}, "content": new}


def test_merges_saved_as_strings_are_the_same_vocabulary_as_merges_saved_as_pairs():
    strings = with_model(merges=[" ".join(pair) for pair in FILE["model"]["merges"]])
    assert document(strings) == document({"tokenizer.json": TOKENIZER})


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(b"\n"),
        lambda data: data.replace(b"\n", b" \n\n"),
    ],
    ids=["CRLF", "BOM", "no last line end", "blank lines"],
)
def test_a_file_saved_another_way_is_the_same_vocabulary(resave):
    indented = {"tokenizer.json": json.dumps(FILE, indent=1).encode()}
    for files, options in [(PAIR, {}), (indented, {}), ({"a.tiktoken": RANKS}, {"split": "gpt2"})]:
        resaved = {name: resave(data) for name, data in files.items()}
        assert document(resaved, **options) == document(files, **options)


def test_openais_file_is_known_with_crlf_and_under_any_name(published, published_paths):
    data = published_paths("p50k")[0].read_bytes().replace(b"\n", b"\r\n")
    assert document({"download": data}) == dump_document(published("p50k").vocabulary)
    with pytest.raises(InvalidInput, match="p50k_base, whose split is gpt2"):
        read_vocabulary({"download": data}, split="o200k")
    with pytest.raises(InvalidInput, match="cut short"):
        read_vocabulary({"download": data[: data.index(b"\n", 10_000) + 1]})


def test_openais_file_cut_between_two_lines_is_refused_even_with_a_split(published_paths):
    data = published_paths("p50k")[0].read_bytes()
    start = data[: data.index(b"\n", 10_000) + 1]
    with pytest.raises(InvalidInput, match="not OpenAI's p50k_base: it is cut short"):
        read_vocabulary({"p50k_base.tiktoken": start}, split="gpt2")
    with refused(422, "split_conflict", "whose split is gpt2"):
        read_vocabulary({"download": data}, split="cl100k")
    renamed = read_vocabulary({"mine.tiktoken": start}, split="gpt2")
    assert renamed.tokenizer.size == start.count(b"\n")


def test_gpt2s_pair_of_files_is_gpt2(published, published_paths):
    folder = published_paths("gpt2")[0].parent
    imported = read_vocabulary({n: (folder / n).read_bytes() for n in ("vocab.json", "merges.txt")})
    pair, whole = imported.tokenizer, published("gpt2").tokenizer
    assert (pair.engine, pair.size, imported.warnings) == ("native", 50257, [])
    assert pair.special_tokens == {"<|endoftext|>": 50256}
    assert list(pair.merges()) == list(whole.merges()) == list(published("r50k").tokenizer.merges())
    assert [pair.encode(text) for text in TEXTS] == [whole.encode(text) for text in TEXTS]


def test_a_pair_of_files_made_with_another_split_is_not_taken_for_gpt2s(published):
    files = merge_files(file_of(published("qwen3").vocabulary).whole())
    with pytest.raises(InvalidInput, match="not made with GPT-2's split"):
        read_vocabulary(files)


def test_a_models_whole_folder_imports_its_tokenizer_json():
    folder = {
        "model/tokenizer.json": TOKENIZER,
        "model/tokenizer.model": SENTENCEPIECE,
        "model/config.json": b'{"model_type": "llama", "tokenizer_class": "Llama"}',
        "model/older/tokenizer.model": SENTENCEPIECE + b"\n",
        "model/vocab.txt": b"\xff",
        "model/README.md": b"# A model\n",
        **PAIR,
    }
    for files in (folder, {"model.zip": zipped(folder)}):
        imported = read_vocabulary(files)
        assert dump_document(imported.vocabulary) == document({"renamed (1).txt": TOKENIZER})
        assert codes(imported.warnings) == ["files_ignored"]


def test_roles_and_templates_come_from_the_files_beside_the_vocabulary():
    config = {"bos_token": {"content": "<|end|>"}, "add_bos_token": False, "chat_template": "old"}
    vocabulary = read_vocabulary(
        {
            "tokenizer.json": TOKENIZER,
            "tokenizer_config.json": json.dumps(config).encode(),
            "special_tokens_map.json": b'{"eos_token": "<|end|>", "pad_token": null}',
            "chat_template.jinja": b"new\r\n",
            "tool_use.jinja": b"{{ tools }}",
        }
    ).vocabulary
    assert vocabulary.roles == {"bos_token": "<|end|>", "eos_token": "<|end|>"}
    assert vocabulary.chat_templates == {"default": "new\n", "tool_use": "{{ tools }}"}


def test_a_rank_file_keeps_its_gaps_and_takes_special_tokens():
    files = {"tokenizer.model": RANKS.replace(b" 257", b" 300")}
    by_id = read_vocabulary(files, split="cl100k", special_tokens={"<a>": 280}).tokenizer
    assert by_id.encode("abc<a>", parse_special=True) == [300, 280]
    assert (by_id.size, by_id.token_bytes(257)) == (301, None)
    listed = read_vocabulary(files, split="cl100k", special_tokens=["<a>", "<b>"]).tokenizer
    assert listed.special_tokens == {"<a>": 301, "<b>": 302}


def test_ranks_and_merges_each_keep_their_own_rule():
    ranks = read_vocabulary({"r.tiktoken": rank_file(b"bc", b"ab", b"abc")}, split="none")
    vocab = {"a": 0, "b": 1, "c": 2, "bc": 3, "ab": 4, "abc": 5}
    merges = read_vocabulary(
        {"vocab.json": json.dumps(vocab).encode(), "merges.txt": b"b c\na b\nab c"}
    )
    assert ranks.tokenizer.encode("abc abc") == [258, 32, 258]
    assert merges.tokenizer.encode("abc") == [0, 3]
    assert codes(merges.warnings) == ["bytes_without_token", "unreachable_tokens"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gpt2", []),
        ("cl100k", []),
        ("qwen3", ["no_round_trip"]),
        ("smollm2", ["bytes_without_token"]),
        ("bert", ["no_round_trip", "unreachable_tokens"]),
    ],
)
def test_a_published_vocabulary_gets_just_the_warnings_that_apply(published, name, expected):
    assert codes(published(name).warnings) == expected


def test_a_special_token_that_is_also_a_byte_is_warned_of(file):
    file["added_tokens"].append(added_token(file["model"]["vocab"]["!"], "!"))
    imported = import_json(file)
    assert imported.tokenizer.encode("a!") == library_of(file).encode("a!").ids
    assert codes(imported.warnings) == ["special_from_plain_text"]


def test_an_added_token_that_tokenizers_numbers_otherwise_is_warned_of(file):
    file["added_tokens"].append(added_token(500, "<pad>"))
    imported = import_json(file, pad_token="<pad>", mask_token="<mask>")
    assert imported.tokenizer.special_tokens["<pad>"] == library_of(file).token_to_id("<pad>")
    assert codes(imported.warnings) == ["added_token_ids_differ"]


def test_a_chat_template_that_does_not_parse_is_warned_of(file):
    assert codes(import_json(file, chat_template="{% if %}").warnings) == ["chat_template_failed"]


DOUBLING = {"type": "Sequence", "normalizers": [replace("zq", "zqzq")] * 40}
BAD_FILES = {
    "file_cut_short": [
        {"tokenizer.json": TOKENIZER[:2000]},
        {"tokenizer.json": json.dumps(FILE, ensure_ascii=False).encode().split(b"\xa0")[0]},
        {"tokenizer.json": TOKENIZER, "tokenizer_config.json": b'{"bos_token": "<'},
        {"a.tiktoken": RANKS[:-2]},
        {"a.tiktoken": RANKS[:-7]},
        PAIR | {"merges.txt": PAIR["merges.txt"].rsplit(b"\n", 2)[0] + b"\n"},
        PAIR | {"merges.txt": b""},
        {"notes.txt": b"Notes.", "spiece.model": SENTENCEPIECE},
    ],
    "lfs_pointer": [{"tokenizer.json": LFS_POINTER, **PAIR}, {"tokenizer.model": LFS_POINTER}],
    "html_page": [{"tokenizer.json": b"\n<!DOCTYPE html><title>Sign in</title>"}],
    "duplicate_rank": [
        {"a.tiktoken": RANKS + b"eHl6 7\n"},
        PAIR | {"vocab.json": b'{"a": 0, "b": 0}'},
    ],
    "duplicate_token": [{"a.tiktoken": RANKS + b"YWI= 999\n"}],
    "merge_of_missing_token": [
        with_model(merges=[["a", "nothing"]]),
        with_model(merges=["q z"]),
        PAIR | {"merges.txt": PAIR["merges.txt"] + b"q z\n"},
    ],
    "id_too_large": [
        {"a.tiktoken": RANKS + b"eHl6 4000000000\n"},
        with_model(vocab=FILE["model"]["vocab"] | {"far": 4_000_000_000}),
        altered(added_tokens=[added_token(1_000_001, "<far>")]),
    ],
    "invalid_vocabulary": [
        {"a.tiktoken": b"not base64!\n" + RANKS},
        {"a.tiktoken": RANKS + b"eHl6 -1\n"},
        with_model(vocab=FILE["model"]["vocab"] | {"far": -1}),
        with_model(type="Sentence"),
        altered(model={}),
        with_model(merges=[{"l": 0, "o": 0}]),
        with_model(merges=[["l", "o", "w"]]),
        with_model(vocab=FILE["model"]["vocab"] | {"far": 1.5}),
        with_model(fuse_unk="yes"),
        altered(version="2.0"),
        altered(added_tokens=[{"id": 0, "content": "!"}]),
        altered(decoder={"type": "ByteLevel"}),
        altered(normalizer={"type": "Precompiled", "precompiled_charsmap": "AAAA"}),
        altered(pre_tokenizer={"type": "FixedLength", "length": 0}),
        altered(post_processor={"type": "BertProcessing", "cls": ["x", 999], "sep": ["x", 999]}),
    ],
    "unsafe_vocabulary": [
        altered(normalizer=DOUBLING),
        with_model(vocab={"a": 0, "?" * 101: 1}, merges=[], unk_token="?" * 101),
        {"export.json": dump_document(read_tokenizer_json(FILE | {"normalizer": DOUBLING}))},
    ],
    "invalid_configuration": [
        {"tokenizer.json": TOKENIZER, "tokenizer_config.json": b'{"chat_template": [1]}'}
    ],
    "tokenizer_json_required": [
        {"vocab.json": b'{"a": 0, "b</w>": 1, "ab</w>": 2}', "merges.txt": b"a b</w>\n"},
        PAIR | {"tokenizer_config.json": b'{"add_prefix_space": true}'},
    ],
    "split_required": [{"a.tiktoken": RANKS}],
    "file_missing": [{name: data} for name, data in PAIR.items()],
    "several_vocabularies": [{"other.json": TOKENIZER, **altered(decoder=None)}],
    "no_vocabulary": [{"tokenizer_config.json": b"{}"}],
    "empty_file": [
        {"tokenizer.json": b""},
        {"tokenizer.json": TOKENIZER, "chat_template.jinja": b"\n"},
    ],
    "not_utf8": [{"tokenizer.json": TOKENIZER.decode().encode("utf-16")}],
    "malformed_json": [{"tokenizer.json": b"{'model': 1}"}],
    "unrecognized_file": [{"notes.txt": b"Notes.\n"}],
    "bad_zip": [{"export.zip": zipped(PAIR)[:-30]}],
}


@pytest.mark.parametrize(
    ("code", "files"), [(code, files) for code, cases in BAD_FILES.items() for files in cases]
)
def test_a_bad_file_is_refused_with_its_cause(code, files):
    with pytest.raises(InvalidInput) as refusal:
        read_vocabulary(files)
    assert refusal.value.code == code


def test_many_replacements_that_cannot_feed_each_other_are_safe(file):
    steps = [replace(chr(0x2460 + number), f"(number {number})") for number in range(20)]
    imported = import_json(file | {"normalizer": {"type": "Sequence", "normalizers": steps}})
    assert imported.tokenizer.decode(imported.tokenizer.encode("②")) == b"(number 1)"


def test_a_zip_that_unpacks_past_the_limit_is_too_large():
    with refused(413, "files_too_large", "TOKENRY_MAX_IMPORT_BYTES"):
        read_vocabulary({"a.zip": zipped({"a": b" " * 600, "b": b" " * 600})}, max_bytes=1000)


def test_json_with_too_many_values_in_all_is_refused_before_it_is_parsed():
    half = b'{"lists":[%b cut short' % (b"[]," * 2_000_000)
    with refused(413, "too_many_json_values", "6,710,886 JSON values"):
        read_vocabulary({"a.json": half, "b.json": half})


def test_options_that_contradict_the_file_are_refused():
    with pytest.raises(InvalidInput, match="Leave split out"):
        read_vocabulary({"tokenizer.json": TOKENIZER}, split="o200k")
    with refused(422, "special_token_conflict", "cannot have the id 97"):
        read_vocabulary({"a.tiktoken": RANKS}, split="gpt2", special_tokens={"<a>": 97})
