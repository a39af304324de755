"""What is trained for a target gives its ids in the real program, on FLORES and on code."""

import inspect
import json

import pytest

from formats import programs
from support.vocabularies import options_of
from tokenizer.samples import DOCUMENTS, TEXTS
from tokenry.errors import InvalidInput
from tokenry.formats.checks.probe import PROBES
from tokenry.formats.exporting import FORMAT_OF, export
from tokenry.formats.importing import read_vocabulary
from tokenry.formats.portability import status_in
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.training.trainer import rehearse_targets, train_documents

CODE = inspect.getsource(json.decoder)
LANGUAGES = ["eng_Latn", "hin_Deva", "rus_Cyrl", "zho_Hans", "tha_Thai", "vie_Latn", "arb_Arab"]
ROLES = {"bos_token": "<s>", "eos_token": "</s>"}
WITH_BYTES = ["transformers", "tiktoken", "llama.cpp"]
WITH_SCORES = ["transformers", "sentencepiece", "llama.cpp"]


def sentences(flores, part, languages, count):
    paths = [flores / part / f"{language}.{part}" for language in languages]
    return ["\n".join(path.read_text().splitlines()[:count]) for path in paths]


@pytest.fixture(scope="module")
def corpus(flores):
    return [*sentences(flores, "dev", LANGUAGES, 60), CODE[:6_000], *DOCUMENTS, "\0\0 \0\0"]


@pytest.fixture(scope="module")
def held_out(flores, request):
    """One long text. `--sweep` has every language of FLORES in it."""
    languages, count = LANGUAGES, 20
    if request.config.getoption("--sweep"):
        languages, count = sorted(path.stem for path in flores.glob("devtest/*")), 50
    probes = [text for text in PROBES if "ſ" not in text]
    return "\n".join([*sentences(flores, "devtest", languages, count), CODE, *TEXTS, *probes])


def trained(documents, base=None, **given):
    options = options_of(given | {"documents": documents}, base)
    rehearse_targets(options, base)
    return load_tokenizer(train_documents(documents, options, base).vocabulary)


def assert_same_in(target, tokenizer, text, folder):
    file = export(tokenizer, "tokenizer_json" if target == "transformers" else FORMAT_OF[target])
    encode = programs.load(target, file.data, folder, file.split_pattern, tokenizer.special_tokens)
    assert encode(text) == tokenizer.encode(text, **programs.FLAGS[target]), target


@pytest.mark.parametrize(
    "options",
    [
        {"targets": WITH_BYTES},
        {"targets": WITH_BYTES, "split": "gpt2", "special_tokens_first": True},
        {"targets": WITH_BYTES, "split": "llama3", "add_eos": True},
        {"targets": WITH_BYTES, "split": "llama3", "split_digits": True, "whole_characters": True},
        {"targets": WITH_SCORES},
        {"targets": WITH_SCORES, "superwords_from": 2_400, "special_tokens_first": True},
        {"targets": WITH_SCORES, "mode": "unigram", "add_eos": True},
        {"targets": WITH_SCORES[:2], "mode": "unigram"},
        {"targets": WITH_SCORES[:2], "byte_fallback": False},
        {"targets": ["transformers"], "mode": "wordpiece"},
    ],
    ids=str,
)
def test_each_target_gives_the_ids(options, corpus, held_out, tmp_path):
    tokenizer = trained(corpus, vocab_size=2_500, **ROLES, **options)
    for target in options["targets"]:
        assert_same_in(target, tokenizer, held_out, tmp_path)


@pytest.mark.parametrize(
    ("name", "targets"),
    [("gpt2", WITH_BYTES), ("smollm2", ["llama.cpp"]), ("mistral", WITH_SCORES)],
)
def test_a_base_that_is_pruned_and_extended_keeps_its_targets(
    name, targets, published, corpus, held_out, tmp_path
):
    pruned = trained(corpus, published(name).tokenizer, prune_to=5_000, targets=targets)
    extended = trained(corpus, pruned, max_merges=500, special_tokens=["<new>"], targets=targets)
    for target in targets:
        assert_same_in(target, extended, f"{held_out}<new> a", tmp_path)


def test_the_split_for_llama_cpp_spends_no_more_on_hindi_than_the_default(flores):
    hindi, (text,) = (sentences(flores, part, ["hin_Deva"], 200) for part in ("dev", "devtest"))
    default, portable = (
        trained(hindi, vocab_size=1_000, targets=targets) for targets in ([], ["llama.cpp"])
    )
    assert portable.count(text) < 1.02 * default.count(text)
    assert status_in("llama.cpp", default).status == "differs"


def test_a_bpe_for_sentencepiece_decodes_any_text_and_imports_again(corpus):
    tokenizer = trained(corpus, vocab_size=2_000, targets=["sentencepiece"], **ROLES)
    for format in ("sentencepiece", "gguf"):
        again = read_vocabulary({"export": export(tokenizer, format).data}).tokenizer
        assert again.vocabulary.roles == tokenizer.vocabulary.roles
        for text in TEXTS:
            assert again.encode(text, add_special=True) == tokenizer.encode(text, add_special=True)
            assert again.decode(again.encode(text)).decode() == text


@pytest.mark.parametrize(
    ("targets", "options", "pointer"),
    [
        (["tiktoken", "sentencepiece"], {}, "/targets"),
        (["tiktoken"], {"mode": "unigram"}, "/mode"),
        (["tiktoken"], {"lowercase": True}, "/lowercase"),
        (["tiktoken"], {"split_digits": True}, "/targets"),
        (["tiktoken"], {"special_tokens": ["<a", "<a>"]}, "/targets"),
        (["sentencepiece"], {"mode": "byte_bpe"}, "/mode"),
        (["sentencepiece"], {"split": "gpt2"}, "/split"),
        (["sentencepiece"], {"mode": "unigram", "normalize": "nfkc"}, "/normalize"),
        (["llama.cpp"], {"mode": "wordpiece"}, "/mode"),
        (["llama.cpp"], {"split": "o200k"}, "/split"),
        (["llama.cpp"], {"split": {"pattern": r"\w+|[\s\S]"}}, "/targets"),
        (["llama.cpp"], {"digit_groups": {"size": 3}}, "/digit_groups"),
        (["llama.cpp"], {"superwords_from": 300}, "/superwords_from"),
        (["llama.cpp"], {"mode": "char_bpe", "byte_fallback": False}, "/byte_fallback"),
        (["llama.cpp"], {"mode": "unigram", "byte_fallback": True}, "/byte_fallback"),
        (["llama.cpp"], {"special_tokens": ["<a>", ">long<"]}, "/targets"),
        (["transformers"], {"mode": "char_bpe", "end_of_word": True, "split": "gpt2"}, "/targets"),
    ],
)
def test_a_conflict_is_refused_before_any_training(targets, options, pointer):
    with pytest.raises(InvalidInput, match=targets[0]) as refusal:
        rehearse_targets(options_of({"targets": targets, **options}), None)
    assert (refusal.value.code, refusal.value.pointer) == ("conflicting_fields", pointer)


@pytest.mark.parametrize(
    "options", [{"language_temperature": 3}, {"objective": "parity", "parity_corpus": "starter"}]
)
def test_a_target_goes_with_options_that_need_languages(options):
    assert rehearse_targets(options_of({"targets": ["transformers"], **options}), None) is None


def test_a_base_that_normalizes_is_refused_with_the_way_out(train):
    base = train(DOCUMENTS, split="qwen2", normalize="nfc")
    options = options_of({"targets": ["llama.cpp"], "special_tokens": ["<a>"]}, base)
    with pytest.raises(InvalidInput, match="Import the base's own GGUF"):
        rehearse_targets(options, base)


def test_a_token_that_only_the_corpus_brings_fails_the_training():
    garay = "\U00010d50\U00010d71\U00010d72 " * 5  # new in Unicode 16
    with pytest.raises(InvalidInput, match="does not know every character"):
        trained([garay], targets=["llama.cpp"])
