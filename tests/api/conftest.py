import pytest

from support.servers import Api
from support.stack import running

ADMIN_KEY = "the-first-key-of-this-test-server"


def pytest_itemcollected(item):
    # Under pytest 9.2, schemathesis puts the operation in a test's name but not in its id.
    if item.path.name == "test_schemathesis.py":
        item._id = item.id.with_params(item.name.partition("[")[2].removesuffix("]"))


@pytest.fixture(scope="session")
def lower(any_server):
    """Ids 256 and 257 are "lo" and "low", and 258 and 259 are <s> and </s>."""
    return any_server.train(
        "api-lower",
        ["low low low lower"],
        split="words",
        bos_token="<s>",
        eos_token="</s>",
        add_eos=True,
    )


@pytest.fixture(scope="package")
def keyed(request, tmp_path_factory):
    """A server with keys and two HTTP processes."""
    folder = tmp_path_factory.mktemp("keyed")
    with running(request, folder, workers=2, admin_key=ADMIN_KEY) as server:
        server.train("demo", ["low low low lower"], split="words")
        yield server


@pytest.fixture(scope="package")
def keys(keyed):
    return {
        role: keyed.post("/keys", role=role, name=f"the-{role}")["key"]
        for role in ("reader", "writer", "admin")
    }


@pytest.fixture(scope="package")
def callers(keyed, keys):
    return {None: Api(keyed.url), **{role: Api(keyed.url, key) for role, key in keys.items()}}
