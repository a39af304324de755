"""In transformers, an export behaves as its source does."""

import inspect
import io
import json
import zipfile
from functools import cache
from pathlib import Path

import pytest
import transformers
from huggingface_hub import snapshot_download
from transformers import AutoTokenizer
from transformers.models.auto import tokenization_auto

from support.reference import vocabulary_files
from tokenizer.samples import DOCUMENTS, TEXTS
from tokenry.formats.configuration import FILENAMES, ROLES
from tokenry.formats.exporting import export
from tokenry.formats.huggingface.classes import CLASSES, class_of_model
from tokenry.formats.huggingface.tokenizer_config import portability
from tokenry.formats.importing import read_vocabulary

pytestmark = pytest.mark.slow

SOURCES = {
    "bert": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "bart": "facebook/bart-large-cnn",
    "roberta": "FacebookAI/roberta-base",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "t5": "google-t5/t5-small",
    "whisper": "openai/whisper-tiny",
    "gpt2": "openai-community/gpt2",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
QUESTIONS = ["How many people live in Berlin?", "Wo liegt die Fähre , und wann ?", "港"]
PASSAGES = ["Berlin has 3,520,031 people.", "It isn't here.", "The ferry leaves at nine. " * 200]


@pytest.fixture(scope="module")
def source(reference_data):
    """`source(name)` is a model's folder, and what its files import as."""

    @cache
    def read(name):
        folder = snapshot_download(SOURCES[name], allow_patterns=["tokenizer.json", *FILENAMES])
        return folder, imported_from(folder)

    return read


def imported_from(folder):
    names = ("tokenizer.json", *FILENAMES)
    paths = [path for name in names for path in Path(folder).glob(name)]
    return read_vocabulary({path.name: path.read_bytes() for path in paths})


def exported(tokenizer, settings, folder, **options):
    zipfile.ZipFile(io.BytesIO(export(tokenizer, "huggingface", settings).data)).extractall(folder)
    return AutoTokenizer.from_pretrained(folder, **options)


def behaviour(auto, **limit):
    """All that a model's code gets from the tokenizer."""
    roles = {role: getattr(auto, role) for role in ROLES}
    if auto.pad_token is None:
        auto.pad_token = auto.eos_token
    options = {"padding": True, "truncation": True, "return_special_tokens_mask": True, **limit}
    single, pairs = auto(PASSAGES, **options), auto(QUESTIONS, PASSAGES, **options)
    ids = pairs["input_ids"][1]
    return {
        "roles": roles,
        "special ids": sorted(auto.all_special_ids),
        "size": len(auto),
        "single": dict(single),
        "pairs": dict(pairs),
        "mask": auto.get_special_tokens_mask(ids, already_has_special_tokens=True),
        "masked": auto(f"Paris is {auto.mask_token}.")["input_ids"],
        "text": None if limit else auto.decode(ids, skip_special_tokens=True),
    }


@pytest.mark.parametrize("name", SOURCES)
def test_pairs_padding_truncation_and_masks_are_the_sources(source, name, tmp_path):
    folder, imported = source(name)
    ours = exported(imported.tokenizer, imported.source_settings, tmp_path)
    assert behaviour(ours) == behaviour(AutoTokenizer.from_pretrained(folder))
    assert portability(imported.vocabulary, imported.source_settings)[0] == "same"


@pytest.mark.parametrize("name", ["bert", "roberta", "xlm-r", "t5", "whisper", "gpt2"])
def test_a_version_without_settings_gets_what_its_vocabulary_shows(source, name, tmp_path):
    folder, imported = source(name)
    ours, theirs = exported(imported.tokenizer, {}, tmp_path), AutoTokenizer.from_pretrained(folder)
    assert behaviour(ours, max_length=24) == behaviour(theirs, max_length=24)


def test_the_models_config_names_the_class_where_nothing_else_does(tmp_path):
    files = {"vocab.txt": b"[UNK]\n[CLS]\n[SEP]\n", "config.json": b'{"model_type": "distilbert"}'}
    imported = read_vocabulary(files, lowercase=True)
    auto = exported(imported.tokenizer, imported.source_settings, tmp_path)
    assert [*auto("a", "b")] == ["input_ids", "attention_mask"]


def test_gemma_pads_on_the_left(published, tmp_path):
    imported = published("gemma3")
    ours = exported(imported.tokenizer, imported.source_settings, tmp_path)
    theirs = AutoTokenizer.from_pretrained(vocabulary_files("gemma3")[0].parent)
    assert ours.padding_side == "left"
    assert behaviour(ours) == behaviour(theirs)


def test_whisper_keeps_its_prompts_and_timestamps(source, tmp_path):
    folder, imported = source("whisper")
    options = {"language": "hindi", "task": "transcribe"}
    ours = exported(imported.tokenizer, imported.source_settings, tmp_path, **options)
    assert ours("Hello") == AutoTokenizer.from_pretrained(folder, **options)("Hello")
    timed = ours.encode("<|0.00|> Hello<|1.50|>", add_special_tokens=False)
    assert ours.decode(timed, decode_with_timestamps=True) == "<|0.00|> Hello<|1.50|>"
    assert ours.decode(timed) == " Hello"


def test_roberta_obeys_add_prefix_space(source, tmp_path):
    folder, imported = source("roberta")
    ours = exported(imported.tokenizer, imported.source_settings, tmp_path, add_prefix_space=True)
    theirs = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    words = ["Berlin", "is", "large"]
    assert ours(words, is_split_into_words=True) == theirs(words, is_split_into_words=True)


@pytest.mark.parametrize(
    "name", ["Nllb", "MBart", "MBart50", "LayoutLMv2", "LayoutLMv3", "LayoutXLM"]
)
def test_a_class_with_methods_of_its_own_is_kept(name, tmp_path):
    is_layout = name.startswith("Layout")
    options = {} if is_layout else {"src_lang": "deu_Latn" if name == "Nllb" else "de_DE"}
    if name == "LayoutLMv3":
        options = {"vocab": {"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "Ġ": 4, "a": 5}}
    getattr(transformers, f"{name}Tokenizer")(**options).save_pretrained(tmp_path / "source")
    imported = imported_from(tmp_path / "source")
    ours = exported(imported.tokenizer, imported.source_settings, tmp_path / "export")
    theirs = AutoTokenizer.from_pretrained(tmp_path / "source")
    inputs = {"text": ["a"], "boxes": [[1, 2, 3, 4]]} if is_layout else {"text": "a"}
    assert (type(ours), len(ours), ours(**inputs)) == (type(theirs), len(theirs), theirs(**inputs))
    assert portability(imported.vocabulary, imported.source_settings)[0] == "differs"


@pytest.mark.parametrize("options", [{}, {"mode": "char_bpe", "bos_token": "<s>"}], ids=str)
def test_no_models_config_changes_an_exports_ids(train, options, tmp_path):
    tokenizer = train(DOCUMENTS, **options)
    expected = [tokenizer.encode(text, parse_special=True, add_special=True) for text in TEXTS]
    exported(tokenizer, {}, tmp_path)
    overriding = tokenization_auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS
    assert "qwen2" in overriding
    for model_type in (*sorted(overriding), "llama", "mistral", "qwen3", "gemma3", "gpt2", "bert"):
        (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type}))
        auto = AutoTokenizer.from_pretrained(tmp_path)
        assert (len(auto), auto(TEXTS)["input_ids"]) == (tokenizer.size, expected), model_type


def test_an_export_names_no_code_or_file_of_its_source(file):
    settings = {
        "auto_map": {"AutoTokenizer": ["own.Tokenizer", None]},
        "fast_tokenizer_files": ["tokenizer.4.0.json"],
        "name_or_path": "/home/me/model",
        "padding_side": "left",
    }
    files = {"tokenizer.json": file, "tokenizer_config.json": settings}
    imported = read_vocabulary({name: json.dumps(each).encode() for name, each in files.items()})
    assert imported.source_settings == {"padding_side": "left"}


def test_the_table_of_classes_agrees_with_transformers():
    for name, ours in CLASSES.items():
        theirs = tokenization_auto.tokenizer_class_from_name(name)
        if theirs is None or ours.has_own_methods:
            continue
        defaults = {
            role: str(parameter.default)
            for each in reversed(theirs.__mro__[:-1])
            for role, parameter in inspect.signature(each.__init__).parameters.items()
            if role in ROLES and parameter.default is not None
        }
        assert defaults.items() <= ours.roles.items(), name
        inputs = ours.settings.get("model_input_names", ["input_ids", "attention_mask"])
        assert {*inputs} == {*theirs.model_input_names}, name
        assert ours.settings.get("padding_side", "right") == theirs.padding_side, name
    for model_type, name in tokenization_auto.TOKENIZER_MAPPING_NAMES.items():
        # transformers 5 gives DistilBERT type ids and ignores them. Version 4 fails on them.
        if (known := class_of_model(model_type)) and name in CLASSES and model_type != "distilbert":
            assert CLASSES[known] == CLASSES[name], model_type
