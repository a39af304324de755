"""`AsyncClient` has `Client`'s logic, so this covers only how it waits."""

import asyncio
import pickle

import pytest

from support.registry import refused
from tokenry import AsyncClient
from tokenry.client import transport, waiting


@pytest.fixture
def awaited(server, tmp_path):
    return AsyncClient(server.url, "", cache_dir=tmp_path / "cache")


def test_it_uploads_trains_lists_and_downloads(awaited, unique, tmp_path, monkeypatch):
    monkeypatch.setattr(transport, "PAGE_SIZE", 100)
    (tmp_path / "low.txt").write_text(f"{unique} low low lower")

    async def work():
        async with awaited as client:
            corpus = await client.corpora.upload(None, tmp_path / "low.txt")
            job = await client.train(unique, corpora=[corpus.name], max_merges=1)
            reference = (await job.wait()).result["vocabulary"]
            ids = [token.id async for token in client.vocabularies.tokens(reference)]
            assert ids == list(range(257))
            assert [each.id async for each in client.jobs.list(name=unique)] == [job.id]

            job = await client.datasets.create(
                unique, reference, corpus.name, format="npy", separator=""
            )
            await job.wait()
            paths = await client.datasets.download(unique, tmp_path / "dataset")
            assert sorted(paths) == sorted((tmp_path / "dataset").iterdir()) != []
            tokenizer = await client.tokenizer(reference)
            assert tokenizer.encode("low") == (await client.encode(reference, "low")).ids
            with refused(422, "unknown_id"):
                await client.decode(reference, [257])

    asyncio.run(work())


def test_many_requests_get_their_own_answers_on_any_loop(awaited, lower, monkeypatch):
    monkeypatch.setattr(waiting, "MAX_CONCURRENT_REQUESTS", 4)

    async def counts(client):
        answers = await asyncio.gather(*(client.count(lower, "x" * n) for n in range(50)))
        return [answer.count for answer in answers]

    assert asyncio.run(counts(awaited)) == asyncio.run(counts(awaited)) == list(range(50))
    assert asyncio.run(counts(pickle.loads(pickle.dumps(awaited)))) == list(range(50))
