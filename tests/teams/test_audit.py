import json
from datetime import UTC, datetime

import pytest

import tokenry
from support.manual import run_shell
from support.problems import problem
from support.servers import answer

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def test_each_change_says_who_did_what_to_which_object(company, unique, tmp_path):
    root, name, began = company.root, f"ads.{unique}", datetime.now(UTC)
    admin = company.key("admin", name=unique, names=["ads.*"])
    admin.upload(name, b"private words")
    admin.upload(name, b"private words")  # changes nothing
    training = admin.wait(admin.post("/vocabularies", name=name, corpora=[name]))["id"]
    answer(admin.http.put(f"/vocabularies/{name}/aliases/live", json={"version": 1}))
    problem(admin.http.delete(f"/vocabularies/{name}@1"), 409)
    for path in (f"vocabularies/{name}/aliases/live", f"vocabularies/{name}@1", f"corpora/{name}"):
        assert admin.http.delete(f"/{path}").status_code == 204
    answer(root.http.put(f"/models/{unique}", json={"like": "gpt-4o"}))
    root.http.delete(f"/models/{unique}")

    by_admin = [
        ("corpus.delete", name),
        ("vocabulary.delete", f"{name}@1"),
        ("alias.delete", f"{name}@live"),
        ("alias.move", f"{name}@live"),
        ("vocabulary.create", f"{name}@1"),
        ("job.create", training),
        ("corpus.create", name),
    ]
    with tokenry.Client(root.url, root.settings["admin_key"]) as client:

        def changes(**filters):
            return [(entry.action, entry.object) for entry in client.audit.list(**filters)]

        of_model = [("model.delete", unique), ("model.put", unique)]
        assert changes(since=began) == [*of_model, *by_admin, ("key.create", unique)]
        assert changes(created_by=unique) == by_admin
        assert changes(object=f"{name}@*", action="alias.move") == [by_admin[3]]
        assert changes(created_by=unique, until=began) == []

    first = admin.get("/audit", created_by=unique, limit=4)
    rest = admin.get("/audit", created_by=unique, cursor=first["next_cursor"])
    assert [(each["action"], each["object"]) for each in first["items"] + rest["items"]] == by_admin
    assert set(first["items"][0]) == {"created_at", "created_by", "action", "object"}
    script = f"tokenry audit --object {name} --since 2020-01-01 --limit 1"
    printed = run_shell(script, tmp_path, url=root.url, api_key=root.settings["admin_key"])
    assert printed.splitlines()[1].split("\t")[1:] == [unique, "corpus.delete", name]


@pytest.mark.parametrize(
    ("header", "logged"),
    [
        (f"00-{TRACE}-00f067aa0ba902b7-01", TRACE),
        (f"01-{TRACE}-00f067aa0ba902b7-01-more", TRACE),
        (f"00-{'0' * 32}-00f067aa0ba902b7-01", None),
        ("free text", None),
    ],
)
def test_a_requests_log_line_has_its_trace_id(company, header, logged):
    response = company.root.http.post("/encode", json={}, headers={"traceparent": header})
    request_id = response.headers["X-Request-ID"]
    [line] = [line for line in company.root.log().splitlines() if request_id in line]
    assert json.loads(line).get("trace_id") == logged
