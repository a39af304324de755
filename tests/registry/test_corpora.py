import hashlib
from contextlib import closing
from dataclasses import astuple
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import event

from support.processes import eventually
from support.registry import at_once, count_rows, every_page, let_leases_run_out, refused, store
from tokenry.errors import TokenryError
from tokenry.intake import Fragment, Intake, read_inline, read_inline_parallel
from tokenry.registry import Registry
from tokenry.registry.corpora import staging
from tokenry.registry.corpora.reclaiming import reclaim
from tokenry.registry.database.models import Corpus, CorpusRow, DocumentHashes
from tokenry.registry.database.schema import migrate
from tokenry.settings import MIB, Settings

LABELLED = st.lists(
    st.tuples(st.sampled_from([None, "en", "ja"]), st.text("a \n\0é雪😀", max_size=6)), min_size=1
).filter(lambda documents: any(text for _, text in documents))


def intake(fragments, parallel=False):
    return Intake(fragments, parallel=parallel)


def whole(documents):
    return [Fragment(text.encode(), language, True) for language, text in documents]


def by_character(documents):
    for language, text in documents:
        yield from (Fragment(character.encode(), language, False) for character in text)
        yield Fragment(b"", language, True)


def stored_rows(registry):
    return [count_rows(registry, model) for model in (Corpus, CorpusRow, DocumentHashes)]


@pytest.mark.slow
def test_documents_come_back_as_sent_from_rows_of_a_few_bytes(registry, open_registry):
    tiny, names = open_registry(corpus_row_bytes=7), count()

    @settings(max_examples=20)
    @given(LABELLED, st.integers(1, 4))
    def check(documents, limit):
        corpus, _ = tiny.corpora.store(f"c{next(names)}", intake(by_character(documents)))
        paged = every_page(lambda cursor: tiny.texts.documents(corpus, limit, cursor))
        assert [*map(astuple, paged)] == [
            (i, *document, False) for i, document in enumerate(documents)
        ]
        assert corpus.bytes == sum(len(text.encode()) for _, text in documents)

        grouped = [
            (language, document.decode())
            for language, rows in tiny.texts.by_language(corpus)
            for document in b"".join(rows).split(b"\xff")[:-1]
        ]
        assert sorted(grouped, key=lambda d: str(d[0])) == sorted(
            documents, key=lambda d: str(d[0])
        )
        in_one_row, _ = registry.corpora.store(f"c{next(names)}", intake(whole(documents)))
        assert in_one_row.digest == corpus.digest

    check()


def test_a_digest_is_as_documented(registry):
    stream = hashlib.sha256(b"one\xfftwo\xff").hexdigest()
    changes = hashlib.sha256(b"0 0\n").hexdigest()
    expected = hashlib.sha256(f'[[["en","{stream}"]],"{changes}"]'.encode()).hexdigest()
    assert store(registry, "pinned", ["one", "two"], "en").digest == f"sha256:{expected}"


def test_text_boundaries_languages_and_order_all_change_the_digest(registry):
    variants = [
        [("en", "ab"), ("ja", "c"), ("en", "d")],
        [("en", "a"), ("ja", "c"), ("en", "bd")],
        [("en", "ab"), ("ko", "c"), ("en", "d")],
        [("en", "ab"), ("en", "d"), ("ja", "c")],
        [(None, "ab"), ("ja", "c"), (None, "d")],
    ]
    stored = [registry.corpora.store(None, intake(whole(each)))[0] for each in variants]
    assert len({corpus.digest for corpus in stored}) == len(variants)


def test_a_parallel_corpus_is_the_same_by_rows_as_by_columns(open_registry):
    registry = open_registry(corpus_row_bytes=5)
    sentences = {"en": ["snow", "", "rain"], "ja": ["雪", "風", "雨"]}
    by_rows = [(language, sentences[language][k]) for k in range(3) for language in ("ja", "en")]
    corpus, _ = registry.corpora.store("weather", intake(whole(by_rows), parallel=True))
    assert registry.texts.parallel(corpus) == sentences
    assert registry.texts.parallel(corpus, ["en"]) == {"en": sentences["en"]}
    assert registry.corpora.store("weather", read_inline_parallel(sentences))[1] is False
    with refused(422, "not_parallel"):
        registry.texts.parallel(store(registry, "plain", ["snow"], "en"))


def test_a_name_takes_its_own_content_again_and_no_other(registry):
    first, created = registry.corpora.store("notes", read_inline(["text"]), by="alice")
    again, created_again = registry.corpora.store("notes", read_inline(["text"]), by="bob")
    assert (created, created_again) == (True, False)
    assert (again.created_by, again.created_at) == ("alice", first.created_at)
    with refused(409, "corpus_exists"):
        store(registry, "notes", ["other"])


@pytest.mark.slow
def test_twenty_uploads_of_one_name_at_once_make_one_corpus(open_registry):
    registry = open_registry(corpus_row_bytes=16)
    before = stored_rows(registry)
    outcomes = at_once(20, lambda _: registry.corpora.store("raced", read_inline(["x" * 47])))
    assert sum(created for _, created in outcomes) == 1
    assert len({corpus.id for corpus, _ in outcomes}) == 1
    reclaim(registry.database, seconds=120)
    assert stored_rows(registry) == [before[0] + 1, before[1] + 3, before[2] + 1]


@pytest.mark.parametrize(
    "failure", [TokenryError("cut_short", "Cut short."), ConnectionResetError()]
)
def test_an_upload_that_fails_midway_stores_nothing(open_registry, failure):
    registry = open_registry(corpus_row_bytes=8)
    before = stored_rows(registry)

    def fragments():
        yield from whole([(None, "some text")] * 5)
        assert stored_rows(registry) != before
        assert [corpus.name for corpus in registry.corpora.page().items] == ["starter"]
        raise failure

    with pytest.raises(type(failure)):
        registry.corpora.store("broken", intake(fragments()))
    assert count_rows(registry, Corpus, Corpus.state != "deleted") == 1
    reclaim(registry.database, seconds=120)
    assert stored_rows(registry) == before


@pytest.mark.slow
def test_an_upload_swept_as_abandoned_cannot_publish_half_a_corpus(open_registry):
    registry = open_registry(corpus_row_bytes=8, job_lease_seconds=3600)
    before = stored_rows(registry)

    def fragments(rest):
        yield from whole([(None, "some text")] * 3)
        let_leases_run_out(registry, Corpus)
        reclaim(registry.database, seconds=120)
        assert stored_rows(registry) == before
        yield from whole([(None, rest)])

    for rest in ("", "enough for more rows"):
        with refused(503, "upload_interrupted"):
            registry.corpora.store("frozen", intake(fragments(rest)))
    assert stored_rows(registry) == before


def test_an_upload_that_is_waiting_for_its_client_keeps_its_lease(open_registry, monkeypatch):
    monkeypatch.setattr(staging, "SHORTEST_LEASE_SECONDS", 0)
    registry = open_registry(corpus_row_bytes=8, job_lease_seconds=0.4)

    def lease():
        with registry.database.read() as session:
            return session.query(Corpus.lease_until).filter_by(state="uploading").scalar()

    def fragments():
        yield from whole([(None, "some text")] * 3)
        first = lease()
        eventually(lambda: lease() > first, "the lease to be renewed")

    assert registry.corpora.store("slow", intake(fragments()))[0].document_count == 3


def test_a_page_of_documents_is_no_larger_than_a_json_body(open_registry):
    registry = open_registry(max_json_bytes=10)
    corpus = store(registry, "long", ["12345", "6789", "abc", "雪雪雪雪雪", "end"])
    assert [d.text for d in registry.texts.documents(corpus).items] == ["12345", "6789"]
    documents = every_page(lambda cursor: registry.texts.documents(corpus, cursor=cursor))
    assert [*map(astuple, documents[2:])] == [
        (2, None, "abc", False),
        (3, None, "雪雪雪", True),
        (4, None, "end", False),
    ]


def test_corpora_are_listed_in_code_point_order(registry):
    for name in ("ab", "a_c", "a-d", "a.b"):
        store(registry, name, ["text"])
    listed = every_page(lambda cursor: registry.corpora.page(2, cursor))
    assert [corpus.name for corpus in listed] == ["a-d", "a.b", "a_c", "ab", "starter"]


def test_a_deleted_corpus_frees_its_name_and_fails_its_readers(registry):
    before = stored_rows(registry)
    corpus = store(registry, "notes", ["old"])
    registry.corpora.delete("notes")
    assert stored_rows(registry) == before
    store(registry, "notes", ["new"])
    with refused(404, "unknown_corpus", "deleted"):
        list(registry.texts.read(corpus))


def test_starter_is_a_parallel_corpus_that_only_a_release_can_change(registry):
    assert len(registry.texts.parallel(registry.corpora.get("starter"))) >= 25
    with refused(409, "corpus_built_in"):
        registry.corpora.delete("starter")
    with refused(409, "corpus_exists"):
        store(registry, "starter", ["mine"])
    registry.corpora.install_starter(read_inline_parallel({"en": ["Hi"], "es": ["Hola"]}))
    assert registry.corpora.get("starter").languages == ["en", "es"]


def test_bad_names_cursors_and_content_are_refused_with_the_cause(registry):
    with refused(404, "unknown_corpus", "Did you mean 'starter'"):
        registry.corpora.get("Startr")
    for name in ("a\0b", "\ud800", "x" * 100_000):
        with refused(404, "unknown_corpus"):
            registry.corpora.get(name)
    for name in ("", "Upper", "a..b", "a--b", "a.git", "-a", "a\n", "x" * 65):
        with refused(422, "invalid_name"):
            store(registry, name, ["text"])
    for cursor in ("?", "é", "MQ", "W" * 5000):
        with refused(422, "invalid_cursor"):
            registry.corpora.page(cursor=cursor)
    with refused(422, "empty_corpus"):
        registry.corpora.store("blank", intake(whole([(None, "")])))
    with refused(422, "too_many_languages"):
        registry.corpora.store("ids", intake(whole((f"x{n}", "a") for n in range(10_001))))


@pytest.fixture
def on_sqlite(tmp_path):
    migrate(Settings(tmp_path))
    with closing(Registry(Settings(tmp_path))) as registry:
        yield registry


def size_on_disk(registry):
    return sum(path.stat().st_size for path in registry.settings.data_dir.glob("registry.*"))


@pytest.mark.slow
def test_deleting_a_corpus_shrinks_the_sqlite_file(on_sqlite):
    store(on_sqlite, "large", ["x" * (40 * MIB)])
    store(on_sqlite, "after", ["y" * MIB])
    assert size_on_disk(on_sqlite) > 40 * MIB
    on_sqlite.corpora.delete("large")
    reclaim(on_sqlite.database, seconds=120)
    assert size_on_disk(on_sqlite) < 3 * MIB
    assert b"".join(on_sqlite.texts.read(on_sqlite.corpora.get("after"))) == b"y" * MIB + b"\xff"


def test_a_full_database_is_a_507_and_leaves_room_for_what_fits(on_sqlite):
    @event.listens_for(on_sqlite.database.engine, "connect")
    def allow_8_mib(driver, _record):
        driver.execute("PRAGMA max_page_count = 512")

    with refused(507, "out_of_space", "disk is full"):
        store(on_sqlite, "large", ["x" * (12 * MIB)])
    assert store(on_sqlite, "large", ["x" * (5 * MIB)]).bytes == 5 * MIB


def test_a_search_for_a_rare_language_reads_a_bounded_part_for_each_page(open_registry):
    registry = open_registry(max_json_bytes=1_000)
    rare = {"text": "selten", "language": "de"}
    corpus = store(registry, "mixed", [rare, *["common"] * 100, rare, *["common"] * 100], "en")

    def page(cursor):
        return registry.texts.documents(corpus, cursor=cursor, language="de")

    assert [document.index for document in page(None).items] == [0]
    assert [document.index for document in every_page(page)] == [0, 101]
