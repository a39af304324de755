"""The session itself hides, guards and audits, so code that knows nothing of scopes is held too."""

import pytest
from sqlalchemy import delete, select

from support.registry import add_version, count_rows, refused, store, submit_training
from tokenry.access import Author, Scope, acting_as
from tokenry.contract.audit import AuditQuery
from tokenry.registry.database.models import AuditEntry, Base, Corpus, Version

SEARCH = Author("search-ci", Scope(names=("search.*",), uses=("shared",)))


def test_a_plain_query_finds_only_the_actors_rows(registry):
    for name in ("ads.a", "search.a", "search", "searchxa", "shared"):
        add_version(registry, name)
    with acting_as(SEARCH), registry.database.read() as session:
        assert sorted(session.scalars(select(Version.name))) == ["search.a", "shared"]


def test_a_change_and_its_entry_commit_together_or_not_at_all(registry):
    corpus = store(registry, "search.a", ["text"])
    entries = count_rows(registry, AuditEntry)
    with refused(403, "out_of_scope"), acting_as(SEARCH), registry.database.write() as session:
        row = session.get(Corpus, corpus.id)
        row.name = None
        session.flush()
        row.name = "ads.a"
    assert registry.corpora.get("search.a")
    assert count_rows(registry, AuditEntry) == entries


def test_a_change_that_would_escape_the_audit_is_a_bug(registry):
    with pytest.raises(TypeError), acting_as(SEARCH), registry.database.write() as session:
        session.execute(delete(Version))


def test_each_table_is_audited_or_listed_as_bookkeeping():
    from tokenry.registry.database.changes import _BOOKKEEPING, _DESCRIBERS

    assert {mapper.class_ for mapper in Base.registry.mappers} == _BOOKKEEPING | _DESCRIBERS.keys()


def test_another_teams_job_holds_what_it_needs_and_its_place_in_the_queue(open_registry):
    registry = open_registry(max_queued_jobs=1)
    store(registry, "search.a", ["text"])
    job = submit_training(registry, {"name": "ads.a", "corpora": ["search.a"]})
    with acting_as(SEARCH):
        with refused(409, "corpus_in_use", "^Another team's job needs"):
            registry.corpora.delete("search.a")
        with refused(429):
            submit_training(registry, {"name": "search.a", "corpora": ["search.a"]})
    registry.jobs.cancel(job.id)
    changes = registry.audit.page(AuditQuery(object=job.id)).items
    assert [change.action for change in changes] == ["job.cancel", "job.create"]
