"""Tokenizers that run in the test process: small trained ones, and the public ones."""

from functools import cache

import pytest

from support.reference import vocabulary_files
from tokenizer.samples import byte_level_json
from tokenry.contract.json_form import from_json
from tokenry.contract.training import TrainingOptions
from tokenry.formats.importing import read_vocabulary
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.training.options import resolve_options
from tokenry.training.trainer import train_documents

PROSE = (
    "The ferry leaves at nine. The harbour café opens at eight, and sells 12 kinds of bread!\n\n"
    "Die Fähre legt um neun ab. 港のカフェは八時に開きます。 नौका नौ बजे निकलती है। 👍🏽\n"
)
SMALL = {
    "bytes": {},
    "unsplit": {"split": "none"},
    "folded": {"normalize": "nfkc", "lowercase": True},
    "subwords": {"mode": "char_bpe", "end_of_word": True},
    "characters": {"mode": "char"},
    "words": {"mode": "word"},
}


def options_of(given, base=None):
    """Return the training options in full, for the fields of a request."""
    return resolve_options(from_json(TrainingOptions, given), base, has_text="documents" in given)


@pytest.fixture(scope="session")
def train():
    """`train(documents, **options)` is a tokenizer trained in this process."""
    return lambda documents, **options: load_tokenizer(
        train_documents(documents, options_of(options)).vocabulary
    )


@pytest.fixture(scope="session")
def published():
    """`published(name)` is a public vocabulary, imported once in this process."""

    @cache
    def read(*paths):
        return read_vocabulary({path.name: path.read_bytes() for path in paths})

    return lambda name: read(*vocabulary_files(name))


@pytest.fixture(scope="session")
def load(train, published):
    """`load(name)` is the tokenizer of a public vocabulary, or of one of the small ones above."""
    small = cache(lambda name: train([PROSE, PROSE[::2], PROSE], **SMALL[name]))
    return lambda name: small(name) if name in SMALL else published(name).tokenizer


@pytest.fixture(scope="session", params=[*SMALL, "gpt2", "llama3", "bert", "mistral"])
def tokenizer(request, load):
    """One of each kind, on both engines."""
    return load(request.param)


@pytest.fixture(scope="session")
def prose():
    return PROSE


@pytest.fixture
def file():
    """A small byte-level tokenizer.json for the test to alter."""
    return byte_level_json()
