import pytest

from support.browser import Console, chromium_tab
from support.stack import running

# `bytes` has no merge in these, so a token is a byte: 4 in English, 8 in Greek and 12 in Japanese.
SENTENCES = {"el": ["αβ", "γδ"], "en": ["ab", "cd"], "ja": ["あい", "うえ"]}


@pytest.fixture(scope="session")
def storage(tmp_path_factory):
    """The folder whose files `stocked` may link."""
    return tmp_path_factory.mktemp("storage").resolve()


@pytest.fixture(scope="session")
def stocked(request, tmp_path_factory, storage):
    """An open server that only the console's tests add to."""
    folder = tmp_path_factory.mktemp("console")
    with running(request, folder, storage_prefixes=storage.as_uri()) as server:
        server.train("bytes", ["low low low lower"], split="words")
        server.train("words", ["red apples grow", "green birds sing"], mode="word")
        server.post("/corpora", name="letters", documents=["AB", "AB", "AC"])
        server.train("letters", corpora=["letters"], mode="char")
        server.result(
            server.post("/bigram-models", name="letters", vocabulary="letters", corpus="letters")
        )
        server.post("/corpora", name="pairs", parallel=SENTENCES)
        yield server


# A new tab takes longer than most tests. It cannot last the session, since Playwright's event loop
# would be in the way of other tests.
@pytest.fixture(scope="module")
def tab():
    with chromium_tab() as page:
        yield page


@pytest.fixture
def open_console(tab):
    """`open_console(server)` gives a `Console`. The test fails if that meets any error."""
    opened = []

    def open_once(server, **options):
        opened.append(Console(tab, server, **options))
        return opened[0]

    yield open_once
    for console in opened:
        console.close()
        assert console.faults == []


@pytest.fixture
def console(open_console, stocked):
    return open_console(stocked)


@pytest.fixture(params=[1280, 375], ids=["desktop", "phone"])
def any_console(request, open_console, stocked):
    return open_console(stocked, width=request.param)
