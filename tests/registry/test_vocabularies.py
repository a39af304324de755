import pytest

from support.registry import add_version, at_once, count_rows, every_page, refused
from tokenry.contract.models import ModelEntry
from tokenry.formats.packed import pack
from tokenry.registry.database import blobs
from tokenry.registry.database.models import BigramModel, Blob, VocabularyDocument


def test_every_spelling_of_a_reference_finds_its_version(registry):
    first = add_version(registry, "demo", b"ab")
    for pair in (b"cd", b"ab", b"ef"):
        add_version(registry, "demo", pair)
    registry.aliases.move("demo", "production", 2)
    expected = {"": 4, "@latest": 4, "@main": 4, "@3": 3, "@production": 2, f"@{first.digest}": 1}
    assert {s: registry.catalog.find(f"demo{s}").version for s in expected} == expected
    assert registry.catalog.resolve("demo@production").tokenizer.encode("abcd") == [97, 98, 256]


def test_an_unknown_reference_suggests_what_exists(registry):
    add_version(registry, "support-bot")
    registry.aliases.move("support-bot", "production", 1)
    with refused(404, "unknown_vocabulary", "Did you mean 'support-bot'"):
        registry.catalog.find("Suport-bot@1")
    for selector in ("2", "0", "prod", "", "9" * 5000, "sha256:00", "\0"):
        with refused(404, "unknown_vocabulary", "support-bot@1, support-bot@production"):
            registry.catalog.find(f"support-bot@{selector}")


def test_importing_the_highest_version_again_adds_nothing(registry):
    first = add_version(registry, "demo")
    tokenizer = registry.catalog.resolve("demo").tokenizer
    again, created = registry.vocabularies.add_import("demo", pack(tokenizer))
    assert (again.reference, again.aliases, created) == (first.reference, [], False)
    assert (first.size, first.merge_count, first.aliases) == (257, 1, [])
    assert registry.vocabularies.describe(first).engine == "native"


@pytest.mark.slow
def test_twenty_versions_added_at_once_get_distinct_numbers(registry):
    added = at_once(20, lambda number: add_version(registry, "demo", bytes([97, number])))
    assert sorted(version.version for version in added) == list(range(1, 21))


def test_lists_give_each_names_highest_version_and_all_of_one_name(registry):
    for name, pair in [("b", b"ab"), ("a", b"ab"), ("b", b"cd"), ("b", b"ef")]:
        add_version(registry, name, pair)
    names = every_page(lambda cursor: registry.vocabularies.page(1, cursor))
    versions = every_page(lambda cursor: registry.vocabularies.versions("b", 2, cursor))
    assert [each.reference for each in names + versions] == ["a@1", "b@3", "b@1", "b@2", "b@3"]


def test_a_version_number_is_never_reused(registry):
    add_version(registry, "demo")
    registry.vocabularies.delete("demo@1")
    with refused(404, "unknown_vocabulary"):
        registry.catalog.resolve("demo")
    assert add_version(registry, "demo").version == 2


def test_a_shared_document_goes_with_its_last_version(registry):
    add_version(registry, "one")
    add_version(registry, "two")
    registry.vocabularies.delete("one@1")
    assert registry.catalog.resolve("two").tokenizer.encode("ab") == [256]
    registry.vocabularies.delete("two@1")
    assert count_rows(registry, VocabularyDocument) == count_rows(registry, Blob) == 0


def test_a_version_is_deleted_only_by_number_and_when_nothing_rests_on_it(registry):
    version = add_version(registry, "demo")
    for reference in ("demo", "demo@latest"):
        with refused(422, "version_required"):
            registry.vocabularies.delete(reference)

    registry.aliases.move("demo", "production", 1)
    with refused(409, "vocabulary_in_use", "production"):
        registry.vocabularies.delete("demo@1")
    registry.aliases.delete("demo", "production")

    with registry.database.write() as session:
        fields = {"corpus": "c", "corpus_digest": "d", "created_at": session.now}
        blob_id = blobs.add(session, b"counts")
        session.add(BigramModel(name="next", version_id=version.id, blob_id=blob_id, **fields))
    with refused(409, "vocabulary_in_use", "bigram model 'next'"):
        registry.vocabularies.delete("demo@1")


@pytest.mark.parametrize("counts_with", ["demo@2", "demo"])
def test_a_version_that_a_model_cannot_do_without_stays(registry, counts_with):
    add_version(registry, "demo", b"ab")
    add_version(registry, "demo", b"cd")
    registry.models.put("ours", ModelEntry(vocabulary=counts_with))

    registry.vocabularies.delete("demo@1")
    with refused(409, "vocabulary_in_use", "own models"):
        registry.vocabularies.delete("demo@2")


def test_an_alias_remembers_who_moved_it_where(registry):
    add_version(registry, "demo", b"ab")
    add_version(registry, "demo", b"cd")
    registry.aliases.move("demo", "production", 1, by="alice")
    registry.aliases.move("demo", "production", 1, by="nobody")
    registry.aliases.move("demo", "production", 2, by="bob")
    assert registry.vocabularies.get("demo@2").aliases == ["production"]
    registry.aliases.delete("demo", "production", by="carol")
    with refused(404, "unknown_alias"):
        registry.aliases.get("demo", "production")
    registry.aliases.move("demo", "production", 1)

    history = registry.aliases.get("demo", "production")
    assert (history.version, history.vocabulary) == (1, "demo@1")
    assert [(move.previous, move.version, move.created_by) for move in history.moves] == [
        (None, 1, "alice"),
        (1, 2, "bob"),
        (2, None, "carol"),
        (None, 1, None),
    ]


def test_an_alias_cannot_be_reserved_start_with_a_digit_or_point_at_nothing(registry):
    add_version(registry, "demo")
    for alias in ("latest", "main", "2", "sha256:00", "a\0"):
        with refused(422):
            registry.aliases.move("demo", alias, 1)
    for version in (2, 10**30):
        with refused(404, "unknown_vocabulary"):
            registry.aliases.move("demo", "production", version)


def test_a_blob_of_several_parts_comes_back_whole(registry):
    data = bytes(range(251)) * 20_000
    with registry.database.write() as session:
        blob_id = blobs.add(session, data)
    assert blobs.read(registry.database, blob_id) == data
