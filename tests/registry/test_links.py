import codecs
import gzip
import hashlib
import json
import os
import random
from unittest.mock import patch

import pytest

from intake.reading import json_lines, parquet, start, tarred, zipped
from support.datasets import link, make_dataset, sample_documents, submit_dataset
from support.registry import count_rows, finish, refused, submit_training, train
from tokenry.contract.corpora import CorpusRequest
from tokenry.object_store import checked_file
from tokenry.registry.database.models import CorpusRow, DocumentHashes, LinkedFile, Task
from tokenry.registry.jobs.store import Plan
from tokenry_workers.jobs import linking
from tokenry_workers.work import Work

pytestmark = pytest.mark.slow

on_sqlite = pytest.mark.parametrize("database", ["sqlite"])

RECORDS = [
    {"text": text, "language": ("en", "ja", None)[number // 3 % 3]}
    for number, text in enumerate(sample_documents(60))
]
FILES = {
    "a.txt": codecs.BOM_UTF8 + "\n\ufeff".join(sample_documents(15)).encode(),
    "b/empty.txt": b"",
    "b/one.jsonl": json_lines(RECORDS[:12]),
    "c.parquet": parquet(RECORDS[12:30], row_group_size=3),
    "d.json.gz": gzip.compress(json_lines(RECORDS[30:48])),
    "e.zip": zipped({"1.json": json.dumps(RECORDS[48:54]), "2.csv": "text\nlow\n"}),
    "f.tar": tarred({"1.parquet": parquet(RECORDS[54:])}),
}


@pytest.fixture
def folder(tmp_path):
    for name, content in FILES.items():
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return tmp_path / "files"


@pytest.fixture
def registry(open_registry, folder):
    sizes = {"corpus_row_bytes": 97, "shard_bytes": 1_500, "dataset_shard_bytes": 700}
    with patch.object(checked_file, "BLOCK_BYTES", 512):
        yield open_registry(storage_prefixes=folder.as_uri(), **sizes)


def both(registry, folder, **options):
    job = link(registry, "linked", folder.as_uri(), **options)
    assert job.state == "succeeded", job.error
    uploaded, _ = registry.corpora.store("uploaded", start(FILES, **options))
    return registry.corpora.get("linked"), uploaded


def labelled_bytes(registry, corpus, *span):
    rows = registry.texts.runs(corpus, *span)
    return [(language, byte) for row in rows for language, data in row for byte in data]


def evaluate(registry, corpus):
    details = {
        "corpus": corpus,
        "vocabularies": ["demo@1"],
        "bigram_models": [],
        "details_version": 2,
    }
    details |= {"min_coverage": 0.9, "max_glitch_candidates": 5}
    return finish(registry, registry.jobs.submit("evaluation", {}, lambda: Plan(details))).result


@on_sqlite
@pytest.mark.parametrize("document_per", ["file", "line", "paragraph"])
def test_any_range_of_a_linked_corpus_reads_as_the_uploaded_one(registry, folder, document_per):
    linked, uploaded = both(registry, folder, document_per=document_per, language="de")

    for fact in ("document_count", "bytes", "run_languages"):
        assert getattr(linked, fact) == getattr(uploaded, fact)
    assert linked.digest != uploaded.digest
    expected = labelled_bytes(registry, uploaded)
    assert labelled_bytes(registry, linked) == expected
    chance = random.Random(1)
    for _ in range(25):
        low, high = sorted(chance.choices(range(len(expected) + 1), k=2))
        assert labelled_bytes(registry, linked, low, high) == expected[low:high]


def test_files_are_read_in_several_tasks_and_recorded_without_their_text(registry, folder):
    job = registry.links.submit(CorpusRequest(name="linked", source=f"{folder.as_uri()}/**"))
    Work(registry, registry.tasks.claim()).run(linking.list_files)
    assert count_rows(registry, Task, Task.step == linking.READ_STEP) == len(FILES)
    assert finish(registry, job).result["file_count"] == len(FILES)

    corpus = registry.corpora.get("linked")
    files = registry.links.files(corpus).items
    assert [(file.url, file.size, file.sha256) for file in files] == [
        ((folder / name).as_uri(), len(content), hashlib.sha256(content).hexdigest())
        for name, content in FILES.items()
    ]
    assert [len(file.sections) > 1 for file in files] == [0, 0, 1, 1, 0, 0, 0]
    assert [warning["code"] for warning in corpus.warnings] == ["empty_file"]
    for model in (CorpusRow, DocumentHashes):
        assert count_rows(registry, model, model.corpus_id == corpus.id) == 0

    registry.corpora.delete("linked")
    assert count_rows(registry, LinkedFile) == 0
    assert all((folder / name).read_bytes() == content for name, content in FILES.items())


def test_training_evaluation_and_datasets_give_what_the_upload_gives(registry, folder):
    both(registry, folder)
    digests = [
        train(registry, name, corpora=[corpus], eos_token="<|end|>").digest
        for name, corpus in [("demo", "linked"), ("other", "uploaded")]
    ]
    assert digests[0] == digests[1]

    linked, uploaded = evaluate(registry, "linked"), evaluate(registry, "uploaded")
    assert linked["results"][0].pop("leakage")["share"] == 1
    assert uploaded["results"][0].pop("leakage") == {"documents": None, "share": None}
    for name, evaluation in [("linked", linked), ("uploaded", uploaded)]:
        (of_corpus,) = evaluation["results"][0]["corpora"]
        assert of_corpus.pop("corpus") == name
        del of_corpus["leakage"]
    assert linked["results"] == uploaded["results"]
    assert [warning["code"] for warning in linked["warnings"]] == ["leakage"]
    assert [warning["code"] for warning in uploaded["warnings"]] == ["leakage_unknown"]

    files = make_dataset(registry, "a", "linked", validation_share=0.2)
    assert files == make_dataset(registry, "b", "uploaded", validation_share=0.2)
    assert len(files) > 10


@on_sqlite
def test_the_digest_follows_the_files_content_order_and_options(registry, folder):
    def digest(name, pattern="*.txt", **options):
        return link(registry, name, f"{folder.as_uri()}/{pattern}", **options).result["digest"]

    (folder / "z.txt").write_text('{"text": "z"}')
    first = digest("first")
    assert digest("first") == digest("stated", document_per="file", charset="UTF-8") == first
    others = [digest("lines", document_per="line"), digest("german", language="de")]
    (folder / "z.txt").rename(folder / "y.txt")
    assert digest("renamed") == first
    (folder / "y.txt").rename(folder / "0.txt")
    others += [digest("reordered"), digest("text", "0.txt"), digest("json", "0.*", format="jsonl")]
    assert len({first, *others}) == 6
    assert link(registry, "first", f"{folder.as_uri()}/*.txt").error["code"] == "corpus_exists"


@on_sqlite
@pytest.mark.parametrize("name", ["a.txt", "b/one.jsonl", "c.parquet", "d.json.gz", "e.zip"])
def test_a_file_that_has_changed_or_gone_fails_the_job_by_name(registry, folder, name):
    link(registry, "linked", folder.as_uri())
    path, before = folder / name, (folder / name).stat()
    os.utime(path, (1, 1))
    train(registry, corpora=["linked"], eos_token="<|end|>", max_merges=1)

    changed = bytearray(FILES[name])
    changed[len(changed) // 2] ^= 1
    path.write_bytes(changed)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    errors = [finish(registry, submit_dataset(registry, "a", "linked")).error]
    path.unlink()
    job = submit_training(registry, {"name": "b", "corpora": ["linked"]})
    errors.append(finish(registry, job).error)

    assert [error["code"] for error in errors] == ["file_changed", "file_missing"]
    assert all(path.as_uri() in error["detail"] for error in errors)


@on_sqlite
def test_what_cannot_be_linked_or_needs_stored_text_is_refused(registry, folder, open_registry):
    def error(pattern, **options):
        return link(registry, "bad", f"{folder.as_uri()}/{pattern}", **options).error

    assert error("*.csv")["code"] == "no_files"
    assert error("b/empty.txt")["code"] == "empty_corpus"
    assert error("a.txt", field="body")["code"] == "conflicting_options"
    assert "c.parquet' has no column 'body'" in error("c.*", field="body")["detail"]

    link(registry, "linked", folder.as_uri())
    with refused(422, "corpus_is_linked", "deduplicate"):
        train(registry, corpora=["linked"], deduplicate=True)
    with refused(422, "corpus_is_linked"):
        registry.texts.documents(registry.corpora.get("linked"))
    with refused(409, "corpus_exists"):
        link(registry, "starter", folder.as_uri())
    closed = open_registry()
    job = finish(closed, submit_training(closed, {"name": "a", "corpora": ["linked"]}))
    assert job.error["code"] == "storage_disabled"


@on_sqlite
def test_the_limit_on_uploads_does_not_apply(open_registry, folder):
    registry = open_registry(storage_prefixes=folder.as_uri(), max_corpus_bytes=10)
    assert link(registry, "linked", folder.as_uri()).state == "succeeded"


@on_sqlite
def test_what_spark_and_dask_keep_beside_a_table_is_passed_over(registry, folder):
    files = {
        "table/_SUCCESS": b"{}",
        "table/_metadata": b"PAR1\x15",
        "table/_temporary/0/part-1.parquet": b"PAR1\x15",
        "table/_other.txt": b"other",
        "table/day=1/part-0.parquet": parquet(RECORDS),
        "code/__init__.py": b"pass",
    }
    for name, content in files.items():
        (folder / "new" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "new" / name).write_bytes(content)

    corpus = registry.corpora.get(link(registry, "a", (folder / "new").as_uri()).result["corpus"])

    names = [file.url.rpartition("/")[2] for file in registry.links.files(corpus).items]
    assert names == ["__init__.py", "part-0.parquet"]
    assert (corpus.document_count, corpus.warnings) == (len(RECORDS) + 1, [])


@on_sqlite
def test_a_corpus_is_read_by_the_rules_that_it_was_linked_by(registry, folder):
    lines = json_lines([{"text": "a"}, {"text": "b"}])
    (folder / "part-0").write_bytes(lines)
    (folder / "part-1.gz").write_bytes(gzip.compress(lines))
    source = f"{folder.as_uri()}/part-*"
    reading = dict.fromkeys(("format", "field", "document_per", "charset", "language"))
    first_rules = Plan({"source": source, "reading": reading}, name="before")
    finish(registry, registry.jobs.submit("corpus_link", {}, lambda: first_rules))
    link(registry, "now", source)

    def stream(name):
        return b"".join(registry.texts.read(registry.corpora.get(name)))

    assert (stream("before"), stream("now")) == ((lines + b"\xff") * 2, b"a\xffb\xff" * 2)
