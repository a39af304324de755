"""A cancelled job frees its worker, even from inside one long call into a library."""

import json

import pytest

from support.processes import eventually, is_alive
from support.servers import answer
from support.stack import running, stack_settings

# The kernel has no look-behind, so `tokenizers` runs this. It takes time that grows with the square
# of a run of letters, which makes one call last for minutes on little text.
SLOW_VOCABULARY = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {
        "type": "Split",
        "pattern": {"Regex": r"(?<!b)a(?=a*+\d)"},
        "behavior": "Isolated",
        "invert": False,
    },
    "model": {"type": "BPE", "unk_token": "?", "vocab": {"?": 0, "a": 1}, "merges": []},
}
JOBS = {
    "/datasets": {
        "name": "slow",
        "vocabulary": "slow",
        "corpora": ["long"],
        "format": "npy",
        "separator": "",
    },
    "/bigram-models": {"name": "slow", "vocabulary": "slow", "corpus": "long"},
    "/evaluations": {"vocabularies": ["slow"], "corpus": "long"},
}


@pytest.fixture(scope="module")
def one_slot(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with (
        stack_settings(request.param, folder) as stack,
        running(request, folder, **stack, worker_concurrency=1, threads=1) as server,
    ):
        files = {"files": ("tokenizer.json", json.dumps(SLOW_VOCABULARY))}
        imported = answer(server.http.post("/vocabularies/slow/import", files=files))
        assert imported["engine"] == "tokenizers"
        server.post("/corpora", name="long", documents=["a" * 120_000] * 16)
        yield server


@pytest.mark.parametrize(
    ("one_slot", "route"),
    [*(("embedded", route) for route in JOBS), ("scaled", "/datasets")],
    indirect=["one_slot"],
)
def test_the_next_job_runs_without_waiting_for_the_library(one_slot, route, unique):
    one_slot.train(unique, ["the pool has started"])
    busy = one_slot.processes("worker")[-1]
    before = busy.cpu_times().user
    job = one_slot.post(route, **JOBS[route])
    eventually(lambda: busy.cpu_times().user > before + 1.5, "the long call")

    assert one_slot.post(f"/jobs/{job['id']}/cancel")["state"] == "cancelled"

    assert one_slot.train(unique, ["low low lower"]) == f"{unique}@2"
    assert not is_alive(busy)
    assert '"level":"error"' not in one_slot.log()
