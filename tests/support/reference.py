"""Public vocabularies and corpora, which are not part of the project.

See docs/reference/public-data.md.
"""

import hashlib
import os
import tarfile
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest

from support.selection import note_needs_a_variable
from support.servers import REFERENCE_FILES

# What a clone without the reference data downloads: the repository, and the files to take from it.
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
ON_HUGGING_FACE = {
    "gpt2": ("openai-community/gpt2", (*_TOKENIZER_FILES, "vocab.json", "merges.txt")),
    "bert": ("google-bert/bert-base-uncased", _TOKENIZER_FILES),
    "smollm2": ("HuggingFaceTB/SmolLM2-135M-Instruct", _TOKENIZER_FILES),
    # These are not in the reference data, so they are always downloaded.
    "t5": ("google-t5/t5-small", _TOKENIZER_FILES),
    "flan-t5": ("google/flan-t5-small", _TOKENIZER_FILES),
    "xlm-r": ("FacebookAI/xlm-roberta-base", _TOKENIZER_FILES),
    "roberta": ("FacebookAI/roberta-base", _TOKENIZER_FILES),
    "whisper": ("openai/whisper-tiny", _TOKENIZER_FILES),
}


def reference_folder():
    note_needs_a_variable()
    if not (folder := os.environ.get("TOKENRY_REFERENCE_DATA")):
        pytest.skip(
            "need public data (set TOKENRY_REFERENCE_DATA as in docs/reference/public-data.md)"
        )
    return Path(folder)


def vocabulary_files(name):
    """Return the files of a published vocabulary, or skip the test if they cannot be had."""
    note_needs_a_variable()
    pattern = Path(REFERENCE_FILES.get(name, "tokenizer*.json"))
    is_local = os.environ.get("TOKENRY_REFERENCE_DATA") and name in REFERENCE_FILES
    if is_local or name not in ON_HUGGING_FACE:
        folder = reference_folder() / "vocabularies" / pattern.parent
    elif not (folder := download(name)):
        pytest.skip("need a vocabulary from Hugging Face (run them again when online)")
    return sorted(folder.glob(pattern.name))


@cache
def download(name):
    """Return the vocabulary's folder in Hugging Face's cache, or None if the Hub is unreachable."""
    from huggingface_hub import hf_hub_download

    repository, files = ON_HUGGING_FACE[name]
    try:
        paths = [Path(hf_hub_download(repository, file)) for file in files]
    except OSError:
        return None
    return paths[0].parent


def unpacked(archive, config):
    """Unpack an archive into pytest's cache, where later runs and other processes find it."""
    with archive.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    folder = config.cache.mkdir("unpacked") / digest[:16]
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            with tarfile.open(archive) as opened:
                opened.extractall(scratch, filter="data")
            with suppress(OSError):  # Another process finished first.
                Path(scratch, archive.name.removesuffix(".tar.xz")).rename(folder)
    return folder


@pytest.fixture(scope="session")
def reference_data():
    return reference_folder()


@pytest.fixture(scope="session")
def published_paths():
    return vocabulary_files


@pytest.fixture(scope="session")
def flores(reference_data, pytestconfig):
    return unpacked(reference_data / "flores200.tar.xz", pytestconfig)


@pytest.fixture(scope="session")
def ntrex(reference_data, pytestconfig):
    return unpacked(reference_data / "ntrex128.tar.xz", pytestconfig)


@pytest.fixture
def tiktoken_cache(reference_data, tmp_path_factory, monkeypatch):
    """Fill tiktoken's cache, which names each file by the hash of its URL, so it asks no host."""
    folder = tmp_path_factory.mktemp("tiktoken")
    for file in reference_data.glob("vocabularies/tiktoken/*.tiktoken"):
        address = f"https://openaipublic.blob.core.windows.net/encodings/{file.name}"
        (folder / hashlib.sha1(address.encode()).hexdigest()).symlink_to(file)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(folder))
