from functools import cache

import pytest
import tokenizers


@pytest.fixture(scope="package")
def folder_of(published_paths):
    return lambda name: published_paths(name)[0].parent


@pytest.fixture(scope="package")
def library(folder_of):
    """A publisher's file in `tokenizers`, on which TEI and vLLM run."""
    return cache(lambda name: tokenizers.Tokenizer.from_file(f"{folder_of(name)}/tokenizer.json"))


@pytest.fixture(scope="package")
def lower(server):
    """Ids 256 and 257 are "lo" and "low", and 258 and 259 are <s> and </s>."""
    return server.train(
        "compat-lower",
        ["low low low lower"],
        split="words",
        bos_token="<s>",
        eos_token="</s>",
        add_eos=True,
    )
