"""The options that a model's builder needs, and what they refuse."""

import io
import json
import zipfile

import pytest
import sentencepiece
import tokenizers

from support.manual import run_shell
from support.problems import problem
from support.registry import refused
from support.vocabularies import options_of
from tokenizer.engines.pipelines import train_sentencepiece
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.vocabulary.stored_form import digest_of, dump_document
from tokenry.training.trainer import train_documents

NUMBERS = ["1234567 1234567 12 12"]
THREES = {"size": 3, "from": "right"}


def texts(tokenizer, text):
    return [tokenizer.token_text(token) for token in tokenizer.encode(text)]


@pytest.mark.parametrize("split", ["o200k", "qwen2", "gpt2", "none", {"pattern": r"\S+|\s"}])
@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (THREES, ["1", "234", "567"]),
        ({"size": 4, "from": "right"}, ["123", "4567"]),
        ({"size": 5, "from": "left"}, ["12345", "67"]),
    ],
)
def test_digits_are_grouped_whatever_the_split(train, split, groups, expected):
    assert texts(train(NUMBERS, split=split, digit_groups=groups), "1234567") == expected


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        (r"\p{L}+|\s+", "would drop text"),
        (r"[^a]|ab", "at the start of 'a'"),
        (r"[^a]|a(?!b)", "at the start of 'ab'"),
        (r".+", r"at the start of '\\n'"),
        (r"(a)\1|[\s\S]", r"linear time.*the escape \\1"),
        (r"(?<=a)b|[\s\S]", "linear time.*lookbehind"),
        (r"a*|[\s\S]", "no text at all"),
        (r"(a", "not finished"),
        (r"\p{N}{1,3}+|[\s\S]", "possessive"),
    ],
)
def test_a_pattern_is_refused_with_the_reason(pattern, reason):
    with refused(422, "invalid_pattern", reason):
        options_of({"split": {"pattern": pattern}})


@pytest.mark.parametrize(
    ("options", "at_fault"),
    [
        ({"byte_fallback": True}, "byte_fallback"),
        ({"digit_groups": THREES, "split_digits": True}, "digit_groups"),
        ({"digit_groups": THREES, "split": {"pattern": r"\d|\D+"}}, "digit_groups"),
        ({"mode": "char_bpe", "end_of_word": True, "superwords_from": 99}, "superwords_from"),
        ({"superwords_from": 300, "split": "none"}, "superwords_from"),
        ({"superwords_from": 300, "mode": "word"}, "superwords_from"),
        ({"superwords_from": 32_001}, "superwords_from"),
        ({"prune_to": 300}, "prune_to"),
    ],
)
def test_options_that_conflict_are_refused(options, at_fault):
    with refused(422, "conflicting_fields") as caught:
        options_of(options)
    assert caught.value.pointer == f"/{at_fault}"


@pytest.mark.parametrize("mode", ["char", "word"])
def test_the_modes_without_merges_take_a_pattern_and_special_tokens_first(train, mode):
    options = {"split": {"pattern": r"\S+|\s"}, "eos_token": "</s>", "special_tokens_first": True}
    tokenizer = train(["a-b a-b"], mode=mode, **options)
    assert (tokenizer.special_tokens, tokenizer.unknown_id) == ({"</s>": 0}, 1)
    assert tokenizer.decode(tokenizer.encode("a-b c")).decode() == "a-b \ufffd"


def test_text_that_looks_like_a_byte_or_the_unknown_token_stays_text(train):
    text = "<0x41> <0x4a> <unk> " * 3
    tokenizer = train([text], mode="char_bpe", split={"pattern": r"\S+|\s"}, byte_fallback=True)
    assert "<unk>" in texts(tokenizer, text)
    assert tokenizer.decode(tokenizer.encode(text + "雪")).decode() == text + "雪"


def test_byte_fallback_keeps_the_commonest_characters_when_not_all_fit(train):
    tokenizer = train(
        ["雪雪雪雪 雨雨雨 abcdefg"], mode="char_bpe", byte_fallback=True, vocab_size=261
    )
    assert [tokenizer.token_text(token) for token in range(257, 261)] == [
        "雨",
        "雪",
        "雪雪",
        "雨雨",
    ]


@pytest.mark.parametrize("language", ["src.eng", "ref.hin"])
def test_byte_fallback_needs_as_few_tokens_as_sentencepiece(train, ntrex, language):
    lines = (ntrex / f"newstest2019-{language}.txt").read_text("utf-8").splitlines()
    seen, unseen, options = lines[:800], lines[-200:], {"byte_fallback": True, "vocab_size": 2000}
    proto = train_sentencepiece(seen, model_type="bpe", **options)
    library = sentencepiece.SentencePieceProcessor(model_proto=proto.SerializeToString())
    tokenizer = train(seen, mode="char_bpe", **options)
    # The library also puts a space before each line, which saves it a little on short ones.
    assert sum(map(tokenizer.count, unseen)) <= 1.05 * sum(map(len, library.encode(unseen)))


def test_a_space_joins_the_next_word_only_with_byte_fallback(train):
    assert texts(train(["a b b"], mode="char_bpe", byte_fallback=True), "a b") == ["a", " b"]
    assert texts(train(["a b b"], mode="char_bpe"), "a b") == ["a", " ", "b"]


@pytest.mark.parametrize(
    "options",
    [
        {"byte_fallback": True},
        {"digit_groups": THREES},
        {"split": {"pattern": r"\S+|\s"}},
        {"special_tokens_first": True},
    ],
    ids=str,
)
def test_end_of_word_goes_with_any_split_and_numbering(train, options):
    trained = train(["low 12 low 12"], mode="char_bpe", end_of_word=True, eos_token="$", **options)
    document = dump_document(trained.vocabulary)
    imported = read_vocabulary({"tokenry.json": document})
    assert dump_document(imported.vocabulary) == document
    assert texts(trained, "low 12雪") == texts(imported.tokenizer, "low 12雪")
    assert texts(trained, "low")[0] == "low</w>"
    assert (trained.special_tokens["$"] == 0) == ("special_tokens_first" in options)
    unknown = "雪" if "byte_fallback" in options else "\ufffd"
    assert trained.decode(trained.encode("low 12雪")).decode() == f"low 12{unknown}"


def test_a_special_token_may_be_spelled_like_an_ordinary_one(train):
    tokenizer = train(NUMBERS, digit_groups=THREES, special_tokens=["a"])
    assert tokenizer.encode("a") == [ord("a")]
    assert tokenizer.encode("a", parse_special=True) == [tokenizer.size - 1]


def test_the_digest_of_a_custom_table_is_fixed(prose):
    options = {"mode": "char_bpe", "end_of_word": True, "byte_fallback": True, "bos_token": "<s>"}
    vocabulary = train_documents([prose, prose], options_of(options)).vocabulary
    assert digest_of(dump_document(vocabulary)).startswith("sha256:83cc475ecee27b80bb33")


def test_the_digest_of_a_vocabulary_that_is_stored_as_a_tokenizer_json_is_fixed(prose):
    options = {"mode": "char_bpe", "split": "o200k", "digit_groups": THREES, "byte_fallback": True}
    options |= {"normalize": "nfc", "bos_token": "<s>", "superwords_from": 350, "vocab_size": 380}
    vocabulary = train_documents([prose, prose], options_of(options)).vocabulary
    assert digest_of(dump_document(vocabulary)).startswith("sha256:fd9e2cbbac43ab442c18")


def test_a_causal_models_eos_keeps_its_id_and_is_not_appended(server, unique):
    options = {"bos_token": "<s>", "eos_token": "</s>", "special_tokens_first": True}
    first = server.train(unique, ["low low lower lower"], **options)
    smaller = server.train(unique, base=first, vocab_size=259)
    thinking = server.train(unique, base=smaller, special_tokens=["<think>"])

    assert server.get(f"/vocabularies/{thinking}")["special_tokens"] == {
        "<s>": 0,
        "</s>": 1,
        "<think>": 259,
    }
    assert server.post("/encode", vocabulary=thinking, text="lo", add_special=True)["ids"] == [
        0,
        258,
    ]
    export = server.http.get(f"/vocabularies/{thinking}/export?format=huggingface")
    with zipfile.ZipFile(io.BytesIO(export.content)) as files:
        library = tokenizers.Tokenizer.from_buffer(files.read("tokenizer.json"))
        assert json.loads(files.read("tokenizer_config.json"))["eos_token"] == "</s>"
    assert library.encode("lo<think>").ids == [0, 258, 259]

    appending = server.train(unique, base=thinking, add_eos=True)
    assert server.post("/encode", vocabulary=appending, text="", add_special=True)["ids"] == [0, 1]
    renamed = server.train(unique, base=thinking, eos_token="<end>")
    assert server.post("/encode", vocabulary=renamed, text="", add_special=True)["ids"] == [0]
    moving = {
        "name": unique,
        "base": first,
        "special_tokens": ["<a>"],
        "special_tokens_first": True,
    }
    problem(server.http.post("/vocabularies", json=moving), 422, "conflicting_fields")


def test_a_preview_takes_the_options_and_marks_superwords(server):
    documents = [{"text": "of the 1234 " * 4, "language": "en"}, {"text": "雪雪", "language": "ja"}]
    options = {"digit_groups": THREES, "whole_characters": True, "superwords_from": 265}
    answer = server.post("/preview", documents=documents, probe=" of the 1234", **options)
    assert [token["text"] for token in answer["tokens"]] == [" of the ", "1", "234"]
    marks = [row["superword"] for row in answer["merges"]]
    assert marks == [row["vocab_size"] > 265 for row in answer["merges"]] != [False] * len(marks)

    evened = server.post("/preview", documents=documents, language_temperature=1000, max_merges=1)
    assert evened["merges"][0]["token"]["hex"] in "雪".encode().hex()


def test_the_commands_flags_become_the_requests_fields(server, unique, tmp_path):
    flags = r"--split-pattern '\S+|\s' --digit-groups 2 --mode char_bpe --byte-fallback "
    flags += "--no-add-bos"
    printed = run_shell(
        f"echo 'a 12' | tokenry train {unique} {flags} --json", tmp_path, url=server.url
    )
    assert (
        json.loads(printed)["options"].items()
        >= {
            "split": {"pattern": r"\S+|\s"},
            "digit_groups": {"size": 2, "from": "left"},
            "byte_fallback": True,
            "add_bos": False,
            "add_eos": False,
        }.items()
    )
