from importlib.resources import files
from pathlib import Path

import pytest

from support.selection import skip_if_quick
from tokenizer.samples import TEXTS
from tokenry.formats.checks.probe import PROBES


@pytest.fixture(scope="session")
def texts(request):
    """Hard cases, and the starter sentences in 27 languages. `--sweep` adds all of FLORES."""
    starter = files("tokenry.pricing") / "starter"
    paths = [path for path in starter.iterdir() if path.name.endswith(".txt")]
    lines = [path.read_text().splitlines()[0] for path in sorted(paths, key=str)]
    if request.config.getoption("--sweep"):
        paths = sorted(request.getfixturevalue("flores").glob("devtest/*"))
        lines += ["\n".join(path.read_text().splitlines()[:20]) for path in paths]
    return [*PROBES, *TEXTS, *lines]


@pytest.fixture(scope="session")
def mistral_files():
    """The folder of tokenizers that `mistral-common` ships."""
    skip_if_quick()
    return Path(str(files("mistral_common") / "data"))


@pytest.fixture(scope="session")
def from_hub(reference_data):
    """`from_hub(repository, name)` is the path of a public model's file."""
    from huggingface_hub import hf_hub_download

    return lambda repository, name: Path(hf_hub_download(repository, name))
