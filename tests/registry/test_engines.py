"""A version's `engine` says what runs it now, and reading it writes nothing."""

import pytest
from sqlalchemy import event, update

from support.registry import add_version
from tokenizer.samples import import_json
from tokenry.formats.packed import pack
from tokenry.registry.database.models import Version


def shown(registry, name):
    version = registry.vocabularies.describe(registry.vocabularies.get(name))
    return version.engine, version.engine_reason


@pytest.fixture
def statements(registry):
    seen = []
    event.listen(registry.database.engine, "before_cursor_execute", lambda *a: seen.append(a[2]))
    return seen


def test_a_version_that_the_kernel_has_learned_to_run_is_native(registry, statements):
    add_version(registry, "demo")
    with registry.database.write() as session:
        session.execute(update(Version).values(first_engine="tokenizers"))
    statements.clear()
    assert shown(registry, "demo") == ("native", None)
    assert not any(statement.startswith(("UPDATE", "INSERT")) for statement in statements)


def test_only_a_version_that_was_not_native_is_read_and_only_once(registry, statements, file):
    add_version(registry, "demo")
    file["decoder"] = {"type": "BPEDecoder", "suffix": "</w>"}
    registry.vocabularies.add_import("odd", pack(import_json(file).tokenizer))
    statements.clear()
    for _ in range(2):
        assert shown(registry, "demo") == ("native", None)
        reason = "The kernel does not run the decoder BPEDecoder."
        assert shown(registry, "odd") == ("tokenizers", reason)
    assert sum("vocabulary_documents" in statement for statement in statements) == 1
