from types import SimpleNamespace

import pytest

from support.services import Postgres
from support.texts import invented_text


@pytest.fixture(scope="session")
def long_job(server):
    """A training that takes long enough to be caught, and the digest that it gives undisturbed."""
    text = invented_text(600_000).encode()
    request = {"name": "long", "corpora": ["long"], "vocab_size": 60_000}
    server.upload("long", text)
    digest = server.result(server.post("/vocabularies", **request))["digest"]
    return SimpleNamespace(text=text, request=request, digest=digest)


@pytest.fixture
def own_postgres():
    cluster = Postgres()
    yield cluster
    cluster.remove()
