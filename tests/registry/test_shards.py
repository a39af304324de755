import gc
import random

import pytest

from support.registry import (
    count_rows,
    finish,
    ledger_of,
    let_leases_run_out,
    store,
    submit_training,
    train,
)
from support.vocabularies import options_of
from tokenry.garbage import collection_paused
from tokenry.intake import read_inline_parallel
from tokenry.registry.database.models import Blob, Task
from tokenry.training.counting import PieceCounter
from tokenry.training.trainer import train_documents
from tokenry_workers.jobs import training
from tokenry_workers.work import Work

pytestmark = pytest.mark.slow

PARTS = [
    "low",
    "Er",
    " ",
    " ",
    "  ",
    "\n",
    "\r\n",
    "'s",
    "123",
    "雪",
    "e",
    "\u0301",
    "ﬁ",
    "<| |>",
    ".",
]


def awkward_documents(count):
    chance = random.Random(7)
    distinct = ["".join(chance.choices(PARTS, k=chance.randint(1, 40))) for _ in range(count)]
    return chance.choices(distinct, k=count)


@pytest.fixture
def sharding(open_registry):
    return open_registry(corpus_row_bytes=13, shard_bytes=101)


def start_sharded_job(registry):
    store(registry, "large", ["low lower lowest " * 6] * 4)
    job = submit_training(registry, {"name": "large", "corpora": ["large"]})
    Work(registry, registry.tasks.claim()).run(training.run)
    assert count_rows(registry, Task, Task.step == training.COUNT_STEP) >= 4
    return job


def test_shards_and_rows_of_a_few_bytes_change_no_ledger(sharding):
    documents = awkward_documents(12)
    store(sharding, "one", documents[:8])
    store(sharding, "two", documents[8:])
    for options in [
        {"split": "o200k", "special_tokens": ["<| |>"]},
        {"split": "cl100k", "normalize": "nfkc", "lowercase": True},
        {"split": "gpt2", "split_digits": True, "deduplicate": True},
        {"split": "none", "deduplicate": True},
        {"mode": "char_bpe", "normalize": "nfc", "end_of_word": True},
    ]:
        counted = list(dict.fromkeys(documents)) if "deduplicate" in options else documents
        version = train(sharding, corpora=["one", "two"], **options)
        expected = train_documents(counted, options_of(options))
        assert ledger_of(sharding, version) == list(expected.ledger), options
        assert sharding.jobs.get(version.job).attempts == 1


def test_parity_is_the_same_in_shards(sharding, registry):
    texts = awkward_documents(12)
    documents = [
        {"text": text, "language": ("en", "ja")[i % 3 % 2]} for i, text in enumerate(texts)
    ]
    documents.append({"text": "あめあめ", "language": "ja"})  # pairs that only Japanese has
    store(sharding, "mixed", documents)
    registry.corpora.store("steer", read_inline_parallel({"en": texts[:2], "ja": texts[2:4]}))
    request = {"corpora": ["mixed"], "objective": "parity", "parity_corpus": "steer"}
    for deduplicate in (False, True):
        whole, sharded = (
            ledger_of(each, train(each, deduplicate=deduplicate, **request))
            for each in (registry, sharding)
        )
        assert whole == sharded
        assert {row.language for row in whole} == {"en", "ja"}


def test_a_lost_shard_is_redone_alone(sharding, registry):
    job = start_sharded_job(sharding)
    lost = sharding.tasks.claim()
    sharding.tasks.store(lost, b"counts that were never finished")
    while claim := sharding.tasks.claim():
        Work(sharding, claim).run(training.count_shard)
    waiting = sharding.jobs.get(job.id)
    assert (waiting.state, waiting.phase) == ("running", "counting")
    assert 0 < waiting.done < waiting.total

    let_leases_run_out(sharding)
    sharding.tasks.expire_leases()
    assert sharding.tasks.queued(10) == [lost.task_id]
    job = finish(sharding, job)
    assert (job.attempts, count_rows(sharding, Blob)) == (2, 1)
    assert job.result["digest"] == train(registry, corpora=["large"]).digest


def test_a_shard_frees_its_counts_without_waiting_for_the_collector(sharding):
    start_sharded_job(sharding)
    gc.collect()
    with collection_paused():
        Work(sharding, sharding.tasks.claim()).run(training.count_shard)
        assert not any(type(each) is PieceCounter for each in gc.get_objects())


def test_a_small_job_waits_for_one_shard_and_not_for_all(sharding):
    large = start_sharded_job(sharding)
    running = sharding.tasks.claim()
    small = [submit_training(sharding, {"name": "small", "documents": ["ab"]}) for _ in range(2)]
    Work(sharding, running).run(training.count_shard)
    assert [sharding.tasks.claim().job.id for _ in range(3)] == [job.id for job in (*small, large)]


def test_cancelling_a_sharded_job_removes_its_shards_and_their_counts(sharding):
    job = start_sharded_job(sharding)
    Work(sharding, sharding.tasks.claim()).run(training.count_shard)
    assert count_rows(sharding, Blob) == 1
    sharding.jobs.cancel(job.id)
    assert count_rows(sharding, Task) == count_rows(sharding, Blob) == 0
