"""Twenty callers who want one name at once, across two HTTP processes."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from support.faults import versions_of
from support.texts import invented_text

CALLERS = 20


@pytest.fixture
def contended(start_server, stack):
    # Small rows make each upload many transactions, so that they interleave.
    return start_server(**stack, workers=2, corpus_row_bytes=4096)


def at_once(call):
    barrier = Barrier(CALLERS)

    def caller(number):
        barrier.wait()
        return call(number)

    with ThreadPoolExecutor(CALLERS) as pool:
        return list(pool.map(caller, range(CALLERS)))


def statuses(responses):
    return sorted(response.status_code for response in responses)


def test_concurrent_trainings_of_one_name_give_distinct_versions(contended):
    request = {"name": "shared", "documents": [invented_text(2000)]}
    accepted = at_once(
        lambda n: contended.http.post("/vocabularies", json={**request, "max_merges": n + 1})
    )
    assert statuses(accepted) == [202] * CALLERS

    results = [contended.result(job) for job in accepted]
    made = sorted((int(each["vocabulary"].split("@")[1]), each["digest"]) for each in results)
    assert [version for version, _ in made] == list(range(1, CALLERS + 1))
    assert len({digest for _, digest in made}) == CALLERS
    assert sorted(versions_of(contended, "shared")) == made
    assert len(contended.get("/corpora")["items"]) == 2  # the documents, and `starter`

    keyed = at_once(
        lambda _: contended.http.post(
            "/vocabularies", json=request, headers={"Idempotency-Key": "once"}
        )
    )
    assert len({response.raise_for_status().json()["id"] for response in keyed}) == 1


def test_concurrent_uploads_of_one_name_give_one_corpus(contended):
    texts = [invented_text(3000, seed) for seed in range(CALLERS)]

    same = at_once(lambda _: contended.http.post("/corpora?name=same", content=texts[0]))
    assert statuses(same) == [200] * (CALLERS - 1) + [201]

    rivals = at_once(lambda n: contended.http.post("/corpora?name=rival", content=texts[n]))
    assert statuses(rivals) == [201] + [409] * (CALLERS - 1)

    winner = [response.status_code for response in rivals].index(201)
    for name, text in [("same", texts[0]), ("rival", texts[winner])]:
        [document] = contended.get(f"/corpora/{name}/documents")["items"]
        assert document["text"] == text
    assert len(contended.get("/corpora")["items"]) == 3
