import gc
import signal

import pytest
from hypothesis import HealthCheck, settings

from tokenry.access import SERVER, acting_as
from tokenry.garbage import making_lasting_objects

pytest_plugins = [
    "support.selection",
    "support.chats",
    "support.reference",
    "support.stack",
    "support.templates",
    "support.vocabularies",
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Collect garbage less often: a loaded vocabulary is millions of objects, so each pass is slow.
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def _own_actor():
    """A request that is answered in the test's own thread leaves its caller as the actor there."""
    with acting_as(SERVER):
        yield


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with making_lasting_objects():
        return (yield)
