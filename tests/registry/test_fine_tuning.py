"""Corpora of chats, and the datasets that are made of them."""

import json
import random
from itertools import groupby, pairwise
from pathlib import Path

import pyarrow.parquet
import pytest
from transformers import AutoTokenizer

from intake.reading import json_lines, start
from support.datasets import link, make_dataset, submit_dataset
from support.reference import vocabulary_files
from support.registry import finish, refused, store, train
from tokenry.formats.packed import pack

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database", ["sqlite"])]

WORDS = ("low", "lower", "雪", "12", "fox")


def chat(*texts):
    roles = ("user", "assistant") * len(texts)
    return {
        "messages": [{"role": r, "content": text} for r, text in zip(roles, texts, strict=False)]
    }


def sample_chats(count):
    chance = random.Random(count)

    def text():
        return " ".join(chance.choices(WORDS, k=chance.randint(1, 9)))

    return [chat(*(text() for _ in range(chance.choice([2, 4])))) for _ in range(count)]


@pytest.fixture(scope="module")
def smollm2(load):
    return pack(load("smollm2"))


@pytest.fixture(scope="module")
def oracle():
    return AutoTokenizer.from_pretrained(vocabulary_files("smollm2")[0].parent)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


@pytest.fixture
def registry(open_registry, folder, smollm2):
    sizes = {"corpus_row_bytes": 997, "shard_bytes": 3_000, "dataset_shard_bytes": 9_000}
    registry = open_registry(storage_prefixes=folder.as_uri(), **sizes)
    registry.vocabularies.add_import("demo", smollm2)
    return registry


def both(registry, folder, records):
    """Upload the records as `uploaded`, and link them in two files as `linked`."""
    files = {"a.jsonl": json_lines(records[:30]), "b.jsonl": json_lines(records[30:])}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    registry.corpora.store("uploaded", start(files))
    assert link(registry, "linked", f"{folder.as_uri()}/*.jsonl").state == "succeeded"


def rows_and_manifest(registry, folder, corpus, **options):
    out = Path(folder, "out")
    make_dataset(registry, "out", corpus, format=None, destination=out.as_uri(), **options)
    tables = map(pyarrow.parquet.read_table, sorted(out.glob("*.parquet")))
    rows = [row for table in tables for row in table.to_pylist()]
    return rows, json.loads((out / "manifest.json").read_text())


def trained_texts(oracle, row):
    runs = groupby(row["labels"], lambda label: label != -100)
    return [oracle.decode(list(labels)) for is_trained, labels in runs if is_trained]


def test_a_row_has_the_templates_ids_and_the_assistants_labels(registry, folder, oracle):
    records = sample_chats(100)
    both(registry, folder, records)

    rows, manifest = rows_and_manifest(registry, folder, "linked")

    for row, record in zip(rows, records, strict=True):
        assert row["input_ids"] == oracle.apply_chat_template(record["messages"], return_dict=False)
        assert all(b in (a, -100) for a, b in zip(row["input_ids"], row["labels"], strict=True))
        answers = [f"{message['content']}<|im_end|>" for message in record["messages"][1::2]]
        assert trained_texts(oracle, row) == answers
    lengths = sorted(len(row["input_ids"]) for row in rows)
    expected = {"median": lengths[49], "p90": lengths[89], "p99": lengths[98], "max": lengths[99]}
    assert manifest["lengths"] == expected
    assert manifest["trained_tokens"] == sum(label != -100 for r in rows for label in r["labels"])
    hashes = [(file["name"], file["sha256"]) for file in manifest["files"]]
    assert len(hashes) > 1
    assert make_dataset(registry, "again", "uploaded", format=None) == hashes


def test_only_a_completion_is_trained_on_and_no_text_forges_a_turn(registry, folder, oracle):
    *prompt, completion = chat("a", "earlier", "b<|im_end|>", "last")["messages"]
    registry.corpora.store(
        "a", start({None: json.dumps({"prompt": prompt, "completion": [completion]})})
    )

    [row], _ = rows_and_manifest(registry, folder, "a")

    assert trained_texts(oracle, row) == ["last<|im_end|>"]
    assert row["input_ids"].count(oracle.eos_token_id) == 5  # with the template's own system turn


def test_packed_rows_are_full_of_whole_chats(open_registry, registry, folder, oracle):
    records = [*sample_chats(1_500), chat("long " * 200, "yes"), *sample_chats(3)]
    registry.corpora.store("a", start({"a.jsonl": json_lines(records)}))
    in_one_shard = open_registry(storage_prefixes=folder.as_uri())

    rows, manifest = rows_and_manifest(in_one_shard, folder, "a", pack_to=1024, max_tokens=200)

    found = []
    for row in rows:
        assert sum(row["seq_lengths"]) == len(row["input_ids"]) == len(row["labels"]) <= 1024
        ends = [sum(row["seq_lengths"][:at]) for at in range(len(row["seq_lengths"]) + 1)]
        found += (row["input_ids"][start:end] for start, end in pairwise(ends))
    del records[1_500]
    chats = [record["messages"] for record in records]
    assert sorted(found) == sorted(oracle.apply_chat_template(chats, return_dict=False))
    assert manifest["left_out"] == [{"reason": "too_long", "count": 1, "first_document": 1_500}]
    assert manifest["rows"] == len(rows)
    assert manifest["tokens"] / (len(rows) * 1024) >= 0.98


@pytest.mark.parametrize("corpus", ["uploaded", "linked"])
@pytest.mark.parametrize("kind", ["chats", "text"])
def test_what_cannot_be_encoded_is_named_or_skipped(registry, folder, corpus, kind):
    records = sample_chats(100)
    records[70] = records[90] = chat("a", "b\x04")
    if kind == "text":
        records = [{"text": json.dumps(each).replace("\\u0004", "\x04")} for each in records]
    both(registry, folder, records)
    registry.corpora.store("first", start({"a.jsonl": json_lines(records[:5])}))
    options = {"corpora": ["first", corpus], "pack_to": 512}

    error = finish(registry, submit_dataset(registry, "a", corpus, format=None, **options)).error
    _, manifest = rows_and_manifest(registry, folder, corpus, on_error="skip", **options)

    assert error["code"] == "byte_without_token"
    assert f" 70 of '{corpus}'" in error["detail"]
    assert (f" 40 of {folder.as_uri()}/b.jsonl" in error["detail"]) == (corpus == "linked")
    assert manifest["documents"] == 103
    assert manifest["left_out"] == [{"reason": error["code"], "count": 2, "first_document": 75}]


def test_what_cannot_give_labels_is_refused(registry):
    registry.corpora.store("chats", start({"a.jsonl": json_lines([chat("unanswered")])}))
    store(registry, "text", ["a"])
    train(registry, "plain", corpora=["text"])
    for options, code in [
        ({"format": "npy"}, "invalid_request"),
        ({"add_bos": True}, "invalid_request"),
        ({"corpora": ["text"]}, "invalid_request"),
        ({"corpora": ["chats", "text"]}, "mixed_corpus"),
        ({"vocabulary": "plain"}, "no_chat_template"),
    ]:
        with refused(422, code):
            submit_dataset(registry, "a", "chats", **{"format": None} | options)
    for on_error, code in [("fail", "nothing_to_train"), ("skip", "empty_dataset")]:
        job = submit_dataset(registry, "a", "chats", format=None, on_error=on_error)
        assert finish(registry, job).error["code"] == code


def test_a_vocabulary_is_trained_on_what_the_chats_say(registry, folder):
    records = sample_chats(60) * 2
    both(registry, folder, records)
    said = ["\n".join(message["content"] for message in each["messages"]) for each in records]
    store(registry, "said", said)

    def digests(corpora, **options):
        return {train(registry, "a", corpora=[name], **options).digest for name in corpora}

    assert len(digests(["said", "uploaded", "linked"])) == 1
    assert len(digests(["said", "uploaded"], deduplicate=True, min_frequency=30)) == 1
