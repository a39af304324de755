from types import SimpleNamespace

import pytest

from support.servers import Api
from support.stack import STACKS, running, stack_settings

ADMIN_KEY = "the-first-key-of-this-test-server"


@pytest.fixture(scope="package", params=STACKS)
def company(request, tmp_path_factory):
    """A server with an admin for each of two teams, who may also use what is named `shared.*`."""
    folder, storage = tmp_path_factory.mktemp("company"), tmp_path_factory.mktemp("storage")
    own = {"admin_key": ADMIN_KEY, "storage_prefixes": storage.as_uri()}
    with (
        stack_settings(request.param, folder) as settings,
        running(request, folder, **settings, **own) as server,
    ):

        def key(role, **fields):
            return Api(server.url, server.post("/keys", role=role, **fields)["key"])

        def admin_of(team):
            (storage / team).mkdir()
            scope = {"names": [f"{team}.*"], "storage": [(storage / team).as_uri()]}
            return key("admin", name=f"{team}-admin", uses=["shared.*"], **scope)

        yield SimpleNamespace(
            root=server, key=key, storage=storage, ads=admin_of("ads"), search=admin_of("search")
        )
