"""What a lookup or a change costs does not depend on how much else is stored."""

import difflib
import random
from contextlib import suppress

import pytest
from sqlalchemy import insert, select, update

from support.registry import add_version, refused
from tokenry.contract.keys import KeyRequest
from tokenry.errors import Conflict, NotFound
from tokenry.registry import names
from tokenry.registry.database.models import Installation, Version, VocabularyName
from tokenry.registry.vocabularies import catalog, snapshot
from tokenry.registry.vocabularies.snapshot import Snapshot, current_generation

MANY = 10_000


@pytest.fixture
def crowded(registry):
    demo = add_version(registry, "support-tickets")
    with registry.database.read() as session:
        copied = session.execute(select(Version.__table__).filter_by(id=demo.id)).one()._asdict()
    del copied["id"]
    others = [f"team-{number:05}-model" for number in range(MANY)]
    with registry.database.write() as session:
        rows = [{"name": name, "last_version": 1, "generation": 2} for name in others]
        session.execute(insert(VocabularyName), rows)
        session.execute(insert(Version.__table__), [copied | {"name": name} for name in others])
        session.execute(update(Installation).values(generation=2))
    assert len(registry.catalog.refresh()._versions) == MANY + 1
    return registry


@pytest.mark.slow
def test_suggestions_and_alias_moves_look_at_few_of_ten_thousand_names(crowded, monkeypatch):
    compared, read = [], []
    monkeypatch.setattr(
        names,
        "get_close_matches",
        lambda wanted, known: (
            compared.append(len(known)) or difflib.get_close_matches(wanted, known)
        ),
    )
    entry = snapshot.Entry
    monkeypatch.setattr(snapshot, "Entry", lambda *row: read.append(row) or entry(*row))

    for typed, meant in [
        ("upport-tickets", "support-tickets"),
        ("Support-Ticket", "support-tickets"),
        ("taem-04711-model", "team-04711-model"),
        ("team-04711-modle", "team-04711-model"),
    ]:
        with refused(404, "unknown_vocabulary", f"Did you mean '{meant}'"):
            crowded.catalog.find(typed)
    crowded.aliases.move("support-tickets", "production", 1)
    crowded.keys.create(KeyRequest(role="reader"))

    assert crowded.catalog.find("support-tickets@production").version == 1
    assert max(compared) < 100
    assert len(read) == 1


@pytest.mark.slow
def test_a_snapshot_kept_up_to_date_equals_one_read_afresh(registry, open_registry, monkeypatch):
    monkeypatch.setattr(catalog, "POLL_SECONDS", 3600)
    watcher, chance = open_registry().catalog, random.Random(1)
    changes = [
        lambda name, _: add_version(registry, name, chance.choice([b"ab", b"cd"])),
        lambda name, number: registry.aliases.move(name, chance.choice("xy"), number),
        lambda name, _: registry.aliases.delete(name, chance.choice("xy")),
        lambda name, number: registry.vocabularies.delete(f"{name}@{number}"),
        lambda name, _: registry.keys.create(KeyRequest(role="reader", name=name)),
        lambda name, _: registry.keys.revoke(name),
    ]
    for _ in range(40):
        for _ in range(4):
            name = chance.choice("abc")
            versions = registry.catalog.refresh().versions.get(name)
            with suppress(NotFound, Conflict):
                chance.choice(changes)(name, chance.choice(versions).version if versions else 1)
        kept, fresh = watcher.refresh(), Snapshot()
        with registry.database.read() as session:
            fresh.update(session, current_generation(session))
        for part in ("_references", "_versions", "_aliases", "keys", "has_had_key"):
            assert getattr(kept, part) == getattr(fresh, part)
        assert kept.unknown("ab").detail == fresh.unknown("ab").detail
    assert fresh.generation > 40
