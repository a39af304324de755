"""A key's expiry and its own rate limit."""

import json
from datetime import UTC, datetime, timedelta, timezone

import pytest

from support.faults import freeze, thaw
from support.problems import faults, problem
from support.processes import eventually, run_tokenry
from support.servers import Api
from support.sockets import Connection, request_bytes
from tokenry import Client

# The first is answered on the fast path, and the second by Flask.
REQUESTS = {
    "/encode": {"vocabulary": "demo", "text": "low"},
    "/decode": {"vocabulary": "demo", "ids": [108]},
}


def call(connection, path, key):
    return connection.exchange(request_bytes(path, REQUESTS[path], Authorization=f"Bearer {key}"))


def logged_statuses(server, key_name):
    lines = [json.loads(line) for line in server.log().splitlines() if line.startswith("{")]
    return [line["status"] for line in lines if line.get("key") == key_name]


def test_a_key_is_refused_on_both_paths_once_it_expires(keyed, unique):
    soon = datetime.now(UTC) + timedelta(seconds=4)
    brief = keyed.post("/keys", role="reader", name=unique, expires_at=soon.isoformat())["key"]
    lasting = keyed.post("/keys", role="reader", expires_at="2999-01-01")["key"]

    with Connection(keyed) as connection:
        eventually(lambda: call(connection, "/encode", brief).status_code != 200)
        assert datetime.now(UTC) >= soon
    for path in REQUESTS:
        with Connection(keyed) as connection:
            assert call(connection, path, lasting).status_code == 200
            refusal = problem(call(connection, path, brief), 401, "key_expired")
            assert f"{soon:%Y-%m-%dT%H:%M:%S}" in refusal["detail"]
    assert logged_statuses(keyed, unique)[-3:] == [401] * 3


@pytest.mark.parametrize("path", REQUESTS)
def test_a_keys_own_limit_needs_no_setting_and_its_429_names_the_key(keyed, unique, path):
    key = keyed.post("/keys", role="reader", name=unique, rate_limit="2/hour")["key"]
    with Connection(keyed) as connection:
        responses = [call(connection, path, key) for _ in range(3)]

    assert [response.status_code for response in responses] == [200, 200, 429]
    assert "its own `rate_limit`" in problem(responses[2], 429, "rate_limited")["detail"]
    assert logged_statuses(keyed, unique) == [200, 200, 429]


def test_a_servers_processes_keep_to_one_limit_between_them(keyed, unique):
    key = keyed.post("/keys", role="reader", name=unique, rate_limit="3/hour")["key"]
    statuses = []
    for paused in keyed.processes("api")[1:3]:  # each in turn, so that the other must answer
        freeze([paused])
        try:
            with Connection(keyed) as connection:
                statuses += [call(connection, "/encode", key).status_code for _ in range(2)]
        finally:
            thaw([paused])
    assert statuses == [200, 200, 200, 429]


def test_a_window_that_has_ended_starts_again(keyed):
    key = keyed.post("/keys", role="reader", rate_limit="1/second")["key"]
    with Connection(keyed) as connection:
        eventually(lambda: call(connection, "/encode", key).status_code == 429, pause=0)
        eventually(lambda: call(connection, "/encode", key).status_code == 200)


def test_a_keys_own_limit_replaces_the_servers_and_is_shared_through_redis(
    start_server, redis_server
):
    server = start_server(admin_key="first", rate_limit="3/hour", broker_url=redis_server.url)
    for own, allowed in [(None, 3), ("1/hour", 1), ("5/hour", 5)]:
        holder = Api(server.url, server.post("/keys", role="reader", rate_limit=own)["key"])
        responses = [holder.http.get("/keys/self") for _ in range(allowed + 1)]
        assert [response.status_code for response in responses] == [200] * allowed + [429]
        assert responses[0].json()["rate_limit"] == (own or "3/hour")
    assert len(redis_server.client().keys("tokenry-rate*")) == 4


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("expires_at", each) for each in ("2001-01-01", "9999-12-31T23:00-12:00", "soon", 5)),
        *(("rate_limit", each) for each in ("", "fast", "0/second", "1/2 years", "1/day\0", 5)),
        pytest.param("rate_limit", "1/second;" * 10_000 + "1/day", id="long"),
    ],
)
def test_a_limit_that_cannot_work_names_its_field(keyed, field, value):
    response = keyed.http.post("/keys", json={"role": "reader", field: value})
    assert list(faults(response)) == [f"/{field}"]


def test_the_client_and_the_command_line_set_both(keyed, keys, unique):
    noon_in_tokyo = datetime(2999, 1, 1, 12, tzinfo=timezone(timedelta(hours=9)))
    made = Client(keyed.url, keys["admin"]).keys.create(
        "reader", expires_at=noon_in_tokyo, rate_limit="9/second"
    )
    assert (made.expires_at, made.rate_limit) == (noon_in_tokyo, "9/second")

    options = ["--role=reader", "--expires-at=2999-01-01T03:00", "--rate-limit=9/second"]
    for place in ({"url": keyed.url, "api_key": keys["admin"]}, {"data_dir": keyed.data_dir}):
        secret = run_tokenry("keys", "create", *options, **place).stdout.strip()
        own = Client(keyed.url, secret).keys.current()
        assert (own.expires_at, own.rate_limit) == (noon_in_tokyo, "9/second")
