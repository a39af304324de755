"""Jobs across an upgrade, and the refusals that no other test meets."""

import pytest

from support.problems import problem
from support.processes import run_tokenry
from support.registry import finish, refused
from tokenry.contract.evaluations import EvaluationRequest
from tokenry.registry import Registry
from tokenry.registry.database.schema import migrate
from tokenry.registry.jobs.store import Plan
from tokenry.settings import Settings


@pytest.fixture
def registry(tmp_path):
    settings = Settings(data_dir=tmp_path)
    migrate(settings)
    opened = Registry(settings)
    yield opened
    opened.close()


def test_an_idempotency_key_outlasts_a_release_that_adds_a_field(registry):
    def submit(request):
        return registry.jobs.submit("evaluation", request, lambda: Plan({}), "once")

    earlier = submit({"vocabularies": ["a"], "corpus": "notes"})

    assert submit(EvaluationRequest(vocabularies=["a"], corpus="notes")).id == earlier.id
    with refused(422, "idempotency_key_reused"):
        submit(EvaluationRequest(vocabularies=["a"], corpus="notes", min_coverage=0.5))


def test_a_job_from_a_later_release_fails_and_says_so(registry):
    job = finish(registry, registry.jobs.submit("not_yet_invented", {}, lambda: Plan({})))
    assert job.error["code"] == "unknown_job_kind"


def test_an_overlong_idempotency_key_gives_its_limit(server):
    body = {"vocabularies": ["any"], "corpus": "starter"}
    response = server.http.post("/evaluations", json=body, headers={"Idempotency-Key": "k" * 256})
    parameters = problem(response, 422, "bad_idempotency_key")["parameters"]
    assert parameters == {"limit": 255, "value": 256}


def test_a_damaged_embedded_broker_is_named(tmp_path):
    (tmp_path / "broker.sqlite3").write_bytes(b"not a database" * 100)
    ended = run_tokenry("migrate", data_dir=tmp_path)
    assert ended.returncode == 1
    assert "broker.sqlite3. It holds nothing that matters" in ended.stderr
