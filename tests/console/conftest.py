import pytest

from support.browser import Console, chromium
from support.stack import running


@pytest.fixture(scope="session")
def stocked(request, tmp_path_factory):
    """An open server that only the console's tests add to."""
    with running(request, tmp_path_factory.mktemp("console")) as server:
        server.train("bytes", ["low low low lower"], split="words")
        server.train("words", ["red apples grow", "green birds sing"], mode="word")
        server.post("/corpora", name="letters", documents=["AB", "AB", "AC"])
        server.train("letters", corpora=["letters"], mode="char")
        server.result(
            server.post("/bigram-models", name="letters", vocabulary="letters", corpus="letters")
        )
        yield server


# Playwright's event loop would be in the way of other tests, so it ends with each module.
@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_console(browser):
    """`open_console(server)` gives a tab. The test fails if that meets any error."""
    opened = []

    def open_tab(server, **context):
        opened.append(Console(browser.new_context(**context), server))
        return opened[-1]

    yield open_tab
    for console in opened:
        console.page.context.close()
    assert [fault for console in opened for fault in console.faults] == []


@pytest.fixture
def console(open_console, stocked):
    return open_console(stocked)
