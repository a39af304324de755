"""In process, to watch the cache. Rows of a few bytes cut sentences and characters apart."""

import pytest

from tokenry.api.app import create_app
from tokenry.registry.database.schema import migrate
from tokenry.settings import Settings
from tokenry_workers.steps import run_queued

TABLE = "en,ja\n" + "snow,雪です\nand rain,と雨\n" * 20


@pytest.fixture
def service(tmp_path):
    settings = Settings(data_dir=tmp_path, corpus_row_bytes=100, max_estimate_documents=80)
    migrate(settings)
    app = create_app(settings)
    client, registry = app.flask.test_client(), app.service.registry
    client.post("/vocabularies", json={"name": "bytes", "documents": ["abc"]})
    run_queued(registry)
    client.post("/corpora?name=table&parallel=true", data=TABLE, content_type="text/csv")

    def estimate(**body):
        request = {"vocabulary": "bytes", "corpus": "table", "input_tokens": 1, **body}
        return client.post("/cost-estimate", json=request).json

    yield estimate, registry
    registry.close()


@pytest.mark.slow
def test_a_corpus_is_counted_once_and_its_counts_are_charged_to_the_cache(service, monkeypatch):
    estimate, registry = service
    registry.catalog.resolve("bytes")
    before = registry.cache.statistics().size
    assert estimate()["languages"][1]["premium"] == 15 / 12
    assert registry.cache.statistics().size >= before + 4 * 80
    monkeypatch.delattr(type(registry.texts), "runs")
    assert estimate(language="ja")["languages"][1]["premium"] == 12 / 15


@pytest.mark.slow
def test_a_corpus_past_the_limit_is_refused_by_the_name_of_its_setting(service):
    estimate, _ = service
    assert "TOKENRY_MAX_ESTIMATE_DOCUMENTS" in estimate(corpus="starter")["detail"]
