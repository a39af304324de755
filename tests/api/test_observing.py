import json
import uuid
from collections import Counter

from prometheus_client.parser import text_string_to_metric_families

from support.processes import eventually
from support.sockets import Connection, request_bytes

ENCODED = ("tokenry_requests_total", "POST", "/encode", "200")


def scrape(server):
    """Each sample's value, by its name and then its labels' values in the order of their names."""
    # A new connection each time, since a kept one may lead to a process that has ended.
    response = server.http.get("/metrics", headers={"Connection": "close"})
    families = text_string_to_metric_families(response.text)
    return Counter(
        {
            (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
            for family in families
            for sample in family.samples
        }
    )


def logged(server, request_id):
    lines = [json.loads(line) for line in server.log().splitlines() if line.startswith("{")]
    return [line for line in lines if line.get("request_id") == request_id]


def test_metrics_add_up_over_processes_and_outlive_one(keyed, keys):
    _, *processes = keyed.processes("api")
    body = {"vocabulary": "demo", "text": "lower"}
    encoding = request_bytes("/encode", body, Authorization=f"Bearer {keys['reader']}")
    before = scrape(keyed)

    for paused in processes:
        paused.suspend()
        try:
            with Connection(keyed) as connection:
                assert [connection.exchange(encoding).status_code for _ in range(5)] == [200] * 5
        finally:
            paused.resume()
    eventually(lambda: scrape(keyed)["tokenry_cache_entries",] >= 2)
    processes[0].terminate()
    eventually(lambda: processes[0] not in keyed.processes("api"))

    eventually(lambda: (scrape(keyed) - before)[ENCODED] >= 10)  # each reports once a second
    after = scrape(keyed)
    assert len(processes) == 2
    assert (after - before)[ENCODED] == 10
    assert (after - before)["tokenry_request_seconds_count", "POST", "/encode"] == 10
    assert (after - before)["tokenry_tokens_total", "encode"] == 30
    assert after["tokenry_cache_events_total", "hit"] >= 8
    assert after["tokenry_cache_bytes",] > 0
    assert after["tokenry_jobs", "succeeded"] == len(keyed.get("/jobs", state="succeeded")["items"])
    assert after["tokenry_database_up",] == 1


def test_each_request_is_logged_once_under_the_id_that_its_answer_carries(callers, keyed):
    chosen = str(uuid.uuid4())
    http = callers["reader"].http
    responses = {
        ("POST", "/encode", 200): http.post("/encode", json={"vocabulary": "demo", "text": "a"}),
        ("POST", "/encode", 422): http.post("/encode", json={}),
        ("GET", "/jobs/{id}", 404): http.get("/jobs/none", headers={"X-Request-ID": chosen}),
    }

    for expected, response in responses.items():
        (line,) = logged(keyed, response.headers["X-Request-ID"])
        assert (line["method"], line["route"], line["status"]) == expected
        assert line["key"] == "the-reader"
    assert logged(keyed, chosen)


def test_no_key_and_no_users_text_reaches_the_log_or_the_metrics(keyed, keys, callers):
    secret, http = "quetzal", callers["admin"].http
    http.post("/encode", json={"vocabulary": "demo", "text": secret})
    http.post("/encode", json={"vocabulary": secret, secret: secret})
    http.post("/encode", content=secret, headers={"X-Request-ID": f"{secret}-{secret}-{secret}"})
    http.get(f"/vocabularies/demo/tokens?contains={secret}")
    http.get(f"/corpora/{secret}", headers={"Authorization": f"Bearer {secret}"})
    http.request(secret.upper(), f"/{secret}")
    keyed.train("logged", [f"{secret} {secret}"])

    written = (keyed.log() + http.get("/metrics").text).lower()
    assert 'route="unmatched"' in written
    assert [each for each in (secret, *keys.values()) if each in written] == []


def test_a_working_server_is_healthy_and_ready(any_server):
    assert any_server.get("/healthz") == {"status": "ok"}
    assert any_server.get("/readyz") == {"status": "ok", "broker": "up"}
