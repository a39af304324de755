"""Small vocabularies with a chat template."""

import pytest

from tokenizer.samples import byte_level_json
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json


@pytest.fixture(scope="session")
def with_source():
    """`with_source(template)` is a small vocabulary with that chat template."""
    file, roles = byte_level_json(), {"bos_token": "<s>", "eos_token": "</s>"}
    return lambda source: load_tokenizer(read_tokenizer_json(file, roles, {"default": source}))


@pytest.fixture(scope="session")
def with_published(with_source, reference_data):
    """The same, with the published template whose file's name holds the given words."""
    folder = reference_data / "templates"
    return lambda words: with_source(next(folder.glob(f"*{words}*")).read_text())
