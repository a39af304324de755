import gc
import signal

import pytest
from hypothesis import HealthCheck, settings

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


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with making_lasting_objects():
        return (yield)
