import threading

import pytest
from sqlalchemy import event, exc

from support.processes import eventually
from support.registry import add_version, at_once, refused
from tokenry.blocking import WouldBlock, without_blocking
from tokenry.cache import Cache
from tokenry.contract.keys import KeyRequest
from tokenry.registry.vocabularies import catalog


@pytest.fixture
def no_polling(monkeypatch):
    monkeypatch.setattr(catalog, "POLL_SECONDS", 3600)


def test_a_warm_request_runs_no_sql(registry):
    add_version(registry, "demo")
    registry.aliases.move("demo", "production", 1)
    secret = registry.keys.create(KeyRequest(role="reader")).key
    with pytest.raises(WouldBlock):
        without_blocking(registry.catalog.resolve, "demo")
    registry.catalog.resolve("demo")
    add_version(registry, "unrelated", b"cd")

    threads = []
    event.listen(
        registry.database.engine,
        "before_cursor_execute",
        lambda *_: threads.append(threading.current_thread()),
    )
    assert registry.keys.authenticate(secret).role == "reader"
    assert not registry.keys.is_open()
    assert registry.catalog.resolve("demo@production") == without_blocking(
        registry.catalog.resolve, "demo"
    )
    assert threading.current_thread() not in threads
    registry.check()
    assert threading.current_thread() in threads


@pytest.mark.usefixtures("no_polling")
def test_a_version_or_key_made_elsewhere_works_at_once(registry, open_registry):
    other = open_registry()
    other.start()
    add_version(registry, "demo")
    assert other.catalog.resolve("demo@1").reference == "demo@1"
    assert (
        other.keys.authenticate(registry.keys.create(KeyRequest(role="writer")).key).role
        == "writer"
    )


def test_moves_and_deletions_made_elsewhere_are_noticed(registry, open_registry):
    add_version(registry, "demo", b"ab")
    add_version(registry, "demo", b"cd")
    registry.aliases.move("demo", "production", 1)
    other = open_registry().catalog
    assert other.find("demo@production").version == 1
    registry.aliases.move("demo", "production", 2)
    eventually(lambda: other.find("demo@production").version == 2)
    registry.vocabularies.delete("demo@1")
    eventually(lambda: "demo@1" not in other.snapshot().references)


def test_loaded_vocabularies_serve_without_the_database_for_a_stated_time(registry, monkeypatch):
    add_version(registry, "loaded", b"ab")
    add_version(registry, "cold", b"cd")
    registry.catalog.resolve("loaded")

    def refuse():
        raise exc.TimeoutError

    with monkeypatch.context() as outage:
        outage.setattr(registry.database.engine, "connect", refuse)
        assert registry.catalog.resolve("loaded").tokenizer.encode("ab") == [256]
        for reference in ("cold", "unheard-of"):
            with refused(503, "database_unavailable"):
                registry.catalog.resolve(reference)
        later = catalog.monotonic() + 2 * registry.settings.stale_seconds
        outage.setattr(catalog, "monotonic", lambda: later)
        with pytest.raises(WouldBlock):
            without_blocking(registry.catalog.resolve, "loaded")
        with refused(503, "database_unavailable"):
            registry.catalog.resolve("loaded")
    assert registry.catalog.resolve("cold").tokenizer.encode("cd") == [256]


def test_sixteen_threads_load_a_vocabulary_once(registry):
    add_version(registry, "demo")
    tokenizers = at_once(16, lambda _: registry.catalog.resolve("demo").tokenizer)
    assert len(set(map(id, tokenizers))) == registry.cache.statistics().misses == 1


def test_vocabularies_work_in_a_cache_too_small_for_any(open_registry):
    registry = open_registry(vocabulary_cache_bytes=1)
    for name in ("ab", "cd", "ab"):
        add_version(registry, name, name.encode())
        assert registry.catalog.resolve(name).tokenizer.encode(name) == [256]
    assert registry.cache.statistics().entries == 1


def test_the_cache_drops_what_was_used_longest_ago():
    cache = Cache(100)
    for key in "abac":
        cache.get(key, lambda key=key: (key.upper(), 40))
    assert [cache.peek(key) for key in "abc"] == ["A", None, "C"]
    assert cache.statistics()[1:] == (3, 1, 2, 80)


def test_a_slow_load_holds_up_no_other_key():
    cache = Cache(100)
    assert cache.get(
        "slow", lambda: (at_once(1, lambda _: cache.get("b", lambda: ("B", 1))), 1)
    ) == ["B"]


def test_a_failed_load_is_tried_again():
    cache = Cache(100)
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", lambda: ("value", 1)) == "value"


def test_putting_a_key_again_replaces_its_size():
    cache = Cache(2)
    for key, value in [("a", 0), ("b", 1), ("b", 2)]:
        cache.put(key, value)
    assert [cache.peek(key) for key in "ab"] == [0, 2]
    cache.put("c", 3)
    assert [cache.peek(key) for key in "abc"] == [None, 2, 3]
