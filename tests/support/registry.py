"""Shortcuts for tests that use the registry in their own process."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from threading import Barrier

import pytest
from sqlalchemy import func, select, update

from tokenry.contract.json_form import from_json
from tokenry.contract.training import TrainingRequest
from tokenry.errors import TokenryError
from tokenry.formats.packed import pack
from tokenry.intake import read_inline
from tokenry.registry.database.models import Task
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.plain import byte_bpe
from tokenry_workers.steps import run_queued


def store(registry, name, documents, language=None):
    return registry.corpora.store(name, read_inline(documents, language))[0]


def finish(registry, job):
    run_queued(registry)
    return registry.jobs.get(job.id)


def submit_training(registry, request, *arguments):
    return registry.training.submit(from_json(TrainingRequest, request), *arguments)


def train(registry, name="demo", **request):
    """The version that the training gave."""
    job = finish(registry, submit_training(registry, {"name": name, **request}))
    assert job.state == "succeeded", job.error
    return registry.vocabularies.get(job.result["vocabulary"])


def ledger_of(registry, version):
    return [
        row for _, row in registry.ledgers.all_merges(registry.catalog.resolve(version.reference))
    ]


def add_version(registry, name, pair=b"ab"):
    """Import a byte-level vocabulary whose one merge joins the two bytes of `pair`."""
    tokens = [bytes([byte]) for byte in range(256)] + [pair]
    vocabulary = byte_bpe("gpt2", tokens, [tuple(pair)])
    return registry.vocabularies.add_import(name, pack(load_tokenizer(vocabulary)))[0]


def count_rows(registry, model, *conditions):
    with registry.database.read() as session:
        return session.scalar(select(func.count()).select_from(model).where(*conditions))


def let_leases_run_out(registry, model=Task):
    with registry.database.write() as session:
        leased = update(model).where(model.lease_until.is_not(None))
        session.execute(leased.values(lease_until=session.now - timedelta(seconds=1)))


def every_page(fetch):
    page = fetch(None)
    items = list(page.items)
    while page.next_cursor:
        page = fetch(page.next_cursor)
        items += page.items
    return items


def at_once(count, action):
    """The results of `action(0)` to `action(count - 1)`, on threads that start together."""
    barrier = Barrier(count)

    def run(number):
        barrier.wait()
        return action(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


@contextmanager
def refused(status, code=None, saying=None):
    with pytest.raises(TokenryError, match=saying) as caught:
        yield caught
    assert (caught.value.status, caught.value.code) == (status, code or caught.value.code)
