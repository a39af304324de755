import re

import pytest

from support.problems import problem
from support.processes import eventually
from support.servers import Api
from support.sockets import Connection, request_bytes
from tokenry.api.app import create_flask, role_of, route_name

ROLES = [None, "reader", "writer", "admin"]
NO_LIMITS = {"expires_at": None, "rate_limit": None}
# The policy, stated apart from the routes. A route that is not here must need a reader.
PUBLIC = r"GET /(healthz|readyz|openapi\.json|docs(/.*)?|console(/.*)?|)"
NEEDS = {
    "writer": {
        "POST /corpora",
        "GET /corpora/{name}/documents",
        "POST /vocabularies",
        "POST /vocabularies/{name}/import",
        "POST /evaluations",
        "POST /bigram-models",
        "POST /bigram-models/{name}/predict",
        "POST /datasets",
        "GET /datasets/{name}/files/{file}",
        "POST /jobs/{id}/cancel",
    },
    "admin": {
        "GET /vocabularies/{ref}/merges",
        "GET /vocabularies/{ref}/curve",
        "PUT /vocabularies/{name}/aliases/{alias}",
        "GET /audit",
        "GET /keys",
        "POST /keys",
        "PUT /models/{name}",
    },
}


def least_role(operation):
    if re.fullmatch(PUBLIC, operation):
        return None
    if operation.startswith("DELETE"):
        return "admin"
    return next((role for role, listed in NEEDS.items() if operation in listed), "reader")


def test_every_route_admits_its_role_and_those_above_it_and_no_one_else(callers):
    rules = list(create_flask().url_map.iter_rules())
    expected, found = {}, {}
    for rule in rules:
        route = route_name(rule.rule)
        for method in rule.methods - {"OPTIONS"}:
            needed = least_role(f"{method.replace('HEAD', 'GET')} {route}")
            for role in ROLES:
                response = callers[role].http.request(method, re.sub(r"{\w+}", "absent", route))
                assert response.status_code < 500
                found[method, route, role] = {401: 401, 403: 403}.get(response.status_code)
                admitted = ROLES.index(role) >= ROLES.index(needed)
                expected[method, route, role] = None if admitted else 403 if role else 401

    assert found == expected
    assert NEEDS["writer"] | NEEDS["admin"] <= {f"{method} {route}" for method, route, _ in found}


def test_a_route_that_names_no_role_needs_an_admin():
    flask = create_flask()
    flask.get("/forgotten")(lambda: "")
    assert role_of(flask, "<lambda>") == "admin"


def test_a_reader_sees_nothing_that_quotes_or_counts_a_private_corpus(keyed, callers, unique):
    reader = callers["reader"]
    keyed.upload(unique, "private 雪".encode())
    characters = keyed.train(unique, ["private"], mode="char")
    job = keyed.wait(keyed.post("/evaluations", vocabularies=[characters], corpus=unique))

    assert "雪" in str(job["result"])
    assert "雪" not in str([reader.get(f"/jobs/{job['id']}"), reader.get("/jobs")])
    problem(reader.http.get(f"/corpora/{unique}/documents"), 403, "role_required")
    assert reader.get("/corpora/starter/documents")["items"]
    for role, frequencies in (("writer", [None]), ("admin", [4])):
        tokens = callers[role].get("/vocabularies/demo/tokens", contains="low")["items"]
        assert [token["frequency"] for token in tokens] == frequencies
    problem(callers["writer"].http.get("/vocabularies/demo/tokens?max_frequency=0"), 403)


@pytest.mark.parametrize(
    ("header", "code"),
    [(None, "key_required"), ("Basic abc", "key_required"), ("Bearer tkr_none", "invalid_key")],
)
def test_a_connection_that_was_admitted_once_is_asked_again(keyed, keys, header, code):
    body = {"vocabulary": "demo", "text": "low"}
    with Connection(keyed) as connection:
        admitted = request_bytes("/encode", body, Authorization=f"bearer {keys['reader']}")
        assert connection.exchange(admitted).status_code == 200
        refused = connection.exchange(request_bytes("/encode", body, Authorization=header))

    problem(refused, 401, code)
    assert refused.headers["WWW-Authenticate"] == "Bearer"


def test_a_key_is_shown_once_signs_its_work_and_ends_when_revoked(keyed, unique):
    made = keyed.post("/keys", role="writer", name=unique)
    holder = Api(keyed.url, made["key"])

    assert holder.get("/keys/self") == {
        "name": unique,
        "role": "writer",
        "open": False,
        **NO_LIMITS,
    }
    assert holder.upload(unique, b"text")["created_by"] == unique
    listed = [key for key in keyed.get("/keys")["items"] if key["name"] == unique]
    assert listed == [{field: made[field] for field in made.keys() - {"key"}}]
    stored = b"".join(path.read_bytes() for path in keyed.data_dir.glob("*.sqlite3*"))
    assert made["key"].encode() not in stored

    body = {"vocabulary": "demo", "text": "low"}
    encoding = request_bytes("/encode", body, Authorization=f"Bearer {made['key']}")
    with Connection(keyed) as connection:
        assert connection.exchange(encoding).status_code == 200
        assert keyed.http.delete(f"/keys/{made['id']}").status_code == 204
        eventually(lambda: connection.exchange(encoding).status_code == 401)


def test_the_first_key_closes_a_server_for_good(start_server):
    server = start_server()
    assert server.get("/keys/self") == {"name": None, "role": "admin", "open": True, **NO_LIMITS}

    made = server.post("/keys", role="admin")
    problem(server.http.get("/corpora"), 401)
    assert Api(server.url, made["key"]).http.delete(f"/keys/{made['id']}").status_code == 204

    problem(server.http.get("/corpora"), 401)


@pytest.mark.parametrize("path", ["/encode", "/corpora"])
@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "other.example"}, "foreign_host"),
        ({"Host": "127.0.0.1.other.example"}, "foreign_host"),
        ({"Origin": "https://other.example"}, "cross_site_request"),
        ({"Origin": "http://localhost:1"}, "cross_site_request"),
        ({"Origin": "null"}, "cross_site_request"),
        ({"Sec-Fetch-Site": "cross-site"}, "cross_site_request"),
        ({"Sec-Fetch-Site": "same-site"}, "cross_site_request"),
    ],
)
def test_an_open_server_refuses_other_web_pages(server, path, headers, code):
    problem(server.http.post(path, json={}, headers=headers), 403, code)


def test_an_open_server_admits_its_own_pages_and_links_to_them(server):
    for host in ("localhost:8000", "127.0.0.1", "[::1]:8000"):
        own = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
        assert server.http.get("/corpora", headers=own).status_code == 200
    assert server.http.get("/docs", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
    problem(server.http.get("/docs", headers={"Host": "other.example"}), 403, "foreign_host")


def test_a_server_with_keys_answers_to_any_name(keyed):
    for path in ("/corpora", "/healthz"):
        assert keyed.http.get(path, headers={"Host": "tokenry.example"}).status_code == 200
