"""The examples in the docstrings of the client and the library run as printed."""

import doctest
import pkgutil
from importlib import import_module

import pytest

import tokenry.client
import tokenry.library
from support.stack import running
from tokenry import Client

KEY = "the-first-key-of-this-test-server"
MODULES = [
    import_module(module.name)
    for package in (tokenry.client, tokenry.library)
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
]
EXAMPLES = [
    test for module in MODULES for test in doctest.DocTestFinder().find(module) if test.examples
]


@pytest.fixture(scope="module")
def demo_server(request, tmp_path_factory):
    """In `demo`, ids 256 and 257 are "lo" and "low", and 258 and 259 are <s> and </s>."""
    with running(request, tmp_path_factory.mktemp("examples"), admin_key=KEY) as server:
        template = "{% for m in messages %}{{ bos_token }}{{ m.content }}{% endfor %}"
        roles = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": template}
        server.post("/corpora", name="demo", documents=["low low low lower"])
        server.train("demo", corpora=["demo"], split="words", add_eos=True, **roles)
        yield server


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_runs_as_printed(example, demo_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOKENRY_URL", demo_server.url)
    monkeypatch.setenv("TOKENRY_API_KEY", KEY)
    monkeypatch.setenv("TOKENRY_CACHE_DIR", str(tmp_path / "cache"))
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    report = []

    with Client() as client:
        # Like a reader's own session, it does not have the names that the module imports.
        example.globs = {"client": client}
        outcome = runner.run(example, out=report.append)

    assert outcome.attempted > 0
    assert outcome.failed == 0, "".join(report)
