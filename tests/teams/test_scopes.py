"""The indirect ways by which one team might see or change what is another's."""

import pytest

import tokenry
from support.manual import run_shell
from support.problems import faults, problem
from support.servers import Api, answer
from support.sockets import Connection, request_bytes

LINES = ["low low low lower", "slow slower"]


def secret_of(api):
    return api.http.headers["Authorization"].removeprefix("Bearer ")


def test_the_quick_path_keeps_each_request_to_its_own_key(company, unique):
    name = company.ads.train(f"ads.{unique}", LINES)
    digest = company.ads.get(f"/vocabularies/{name}")["digest"]
    turns = [(company.ads, 200), (company.search, 404), (company.root, 200), (company.search, 404)]
    with Connection(company.root) as connection:
        for reference in (name, f"ads.{unique}@{digest}"):
            for caller, status in turns * 2:
                body, key = {"vocabulary": reference, "text": "low"}, secret_of(caller)
                sent = request_bytes("/encode", body, Authorization=f"Bearer {key}")
                assert connection.exchange(sent).status_code == status


def test_a_typo_suggests_only_a_teams_own_names(company, unique):
    company.ads.upload(f"ads.{unique}", b"low")
    company.ads.train(f"ads.{unique}", LINES)
    for kind in ("corpora", "vocabularies"):
        typo = f"/{kind}/ads.{unique[:-1]}"
        assert "Did you mean" in problem(company.ads.http.get(typo), 404)["detail"]
        assert f"'ads.{unique}'" not in problem(company.search.http.get(typo), 404)["detail"]


def test_a_used_vocabulary_can_be_built_on_but_not_changed_or_traced(company, unique):
    root, search = company.root, company.search
    private, shared = f"ads.{unique}", f"shared.{unique}"
    root.post("/corpora", name=private, documents=LINES)
    base = root.train(private, corpora=[private], vocab_size=258)
    reference = root.train(shared, corpora=[private], base=base, vocab_size=260)

    assert search.encode(shared, "lower") == root.encode(shared, "lower")
    assert search.http.get(f"/vocabularies/{shared}/export").status_code == 200
    built = search.train(f"search.{unique}", base=shared, special_tokens=["<s>"])
    assert private in str(root.get(f"/vocabularies/{shared}"))
    for path in (f"/vocabularies/{shared}", f"/vocabularies/{built}", "/vocabularies", "/jobs"):
        assert private not in str(search.get(path))

    for refused in (
        search.http.delete(f"/vocabularies/{reference}"),
        search.http.put(f"/vocabularies/{shared}/aliases/live", json={"version": 1}),
        search.http.post("/vocabularies", json={"name": shared, "documents": ["refused"]}),
    ):
        problem(refused, 403, "out_of_scope")
    answer(root.http.put(f"/vocabularies/{shared}/aliases/live", json={"version": 1}))
    problem(search.http.delete(f"/vocabularies/{shared}/aliases/live"), 403, "out_of_scope")


def test_leakage_does_not_say_what_another_teams_corpus_holds(company, unique):
    def warnings(team, corpus):
        job = team.post("/evaluations", vocabularies=[shared], corpus=corpus)
        return [warning["code"] for warning in team.result(job)["warnings"]]

    def cost_warnings(team, corpus):
        asked = {"model": "gpt-4o", "input_tokens": 9, "languages": ["de"], "vocabulary": shared}
        found = team.post("/cost-estimate", corpus=corpus, **asked)["warnings"]
        return [warning["code"] for warning in found]

    sentences = {"en": LINES, "de": ["tief tiefer", unique]}
    for corpus in ("ads.trained", "ads.copy", "search.guess"):
        company.root.post("/corpora", name=f"{corpus}-{unique}", parallel=sentences)
    shared = company.root.train(f"shared.{unique}", corpora=[f"ads.trained-{unique}"])

    assert "leakage" in cost_warnings(company.ads, f"ads.copy-{unique}")
    assert "leakage" not in cost_warnings(company.search, f"search.guess-{unique}")
    for _ in ("while the corpus is there", "and once it is deleted"):
        assert warnings(company.ads, f"ads.copy-{unique}") == ["leakage"]
        assert warnings(company.search, f"search.guess-{unique}") == ["leakage_unknown"]
        company.root.http.delete(f"/corpora/ads.trained-{unique}")


def test_a_models_vocabulary_is_looked_for_only_in_the_scope(company, published_paths):
    company.ads.import_files("ads.cl100k", *published_paths("cl100k"))
    request = {"model": "gpt-4", "messages": [{"role": "user", "content": "Hello"}]}
    body = {"format": "openai_chat", "request": request}

    assert company.ads.post("/requests/count", **body)["vocabulary"] == "ads.cl100k@1"
    problem(company.search.http.post("/requests/count", json=body), 422, "vocabulary_missing")


def test_a_corpus_with_no_name_is_the_teams_that_trains_on_it(company, unique, tmp_path):
    both = company.key("writer", names=["ads.*", "search.*"])
    company.root.train(unique, [unique])
    (tmp_path / "notes.txt").write_text(unique)
    both.train(f"search.{unique}", [unique])
    script = f"tokenry train search.{unique} notes.txt"
    run_shell(script, tmp_path, url=both.url, api_key=secret_of(both))

    versions = company.search.get(f"/vocabularies/search.{unique}/versions")["items"]
    inline, files = (version["corpora"][0]["name"] for version in versions)
    assert (inline[:14], files[:13]) == ("search.inline-", "search.files-")
    for name in (inline, files):
        assert company.search.get(f"/corpora/{name}/documents")["items"][0]["text"] == unique
        problem(company.ads.http.get(f"/corpora/{name}"), 404)
    unscoped = inline.removeprefix("search.")
    assert company.root.get(f"/corpora/{unscoped}")
    problem(company.search.http.get(f"/corpora/{unscoped}"), 404)
    refusal = pytest.raises(tokenry.TokenryError, match="Upload the corpus under a name")
    with tokenry.Client(both.url, secret_of(both)) as client, refusal:
        client.corpora.upload(None, tmp_path / "notes.txt")


def test_an_evaluation_of_shared_things_is_its_teams_alone(company, unique):
    shared = company.root.train(f"shared.{unique}", LINES)
    writer = company.key("writer", names=["ads.*"], uses=[f"shared.{unique}"])
    job = writer.wait(writer.post("/evaluations", vocabularies=[shared], corpus="starter"))

    assert company.ads.get(f"/jobs/{job['id']}")["result"]
    problem(company.search.http.get(f"/jobs/{job['id']}"), 404)
    assert job["id"] not in str([company.search.get("/jobs"), company.search.get("/audit")])


def test_an_idempotency_key_does_not_pass_on_with_a_keys_name(company, unique):
    for team in ("ads", "search"):
        holder = company.key("writer", name=unique, names=[f"{team}.*"])
        body = {"name": f"{team}.{unique}", "documents": LINES}
        sent = {"json": body, "headers": {"Idempotency-Key": "nightly"}}
        first, second = (answer(holder.http.post("/vocabularies", **sent)) for _ in range(2))
        assert (first["name"], second["id"]) == (body["name"], first["id"])
        company.root.http.delete(f"/keys/{unique}")


def test_what_another_team_needs_is_kept_without_naming_it(company, unique):
    reference = company.ads.train(f"ads.{unique}", LINES)
    user = company.key("writer", names=["search.*"], uses=[f"ads.{unique}"])
    name = f"search.{unique}"
    user.result(user.post("/bigram-models", name=name, vocabulary=reference, corpus="starter"))

    refusal = problem(company.ads.http.delete(f"/vocabularies/{reference}"), 409)
    assert "Another team's" in refusal["detail"]
    assert name not in str(refusal)


def test_deleting_a_version_leaves_another_teams_equal_one(company, unique):
    theirs = company.ads.train(f"ads.{unique}", [unique] * 2)
    ours = company.search.train(f"search.{unique}", [unique] * 2)
    assert company.search.http.delete(f"/vocabularies/{ours}").status_code == 204
    assert company.ads.http.get(f"/vocabularies/{theirs}/export").status_code == 200


def test_a_key_links_and_writes_only_its_own_storage(company, unique):
    search, name = company.search, f"search.{unique}"
    theirs, ours = company.storage / "ads" / unique, company.storage / "search" / unique
    for folder in (theirs, ours):
        folder.mkdir()
        (folder / "a.txt").write_text("low lower")
    door = company.storage / "search" / f"{unique}-door"
    door.symlink_to(theirs)
    search.result(search.post("/corpora", name=name, source=ours.as_uri()))
    dataset = {"name": name, "corpora": [name], "format": "npy", "separator": ""}
    dataset["vocabulary"] = search.train(name, LINES)

    def attempts(caller, place):
        yield caller.http.post("/corpora", json={"name": f"{name}-2", "source": place})
        yield caller.http.post("/datasets", json=dataset | {"destination": place})

    beside = (company.storage / "search-2").as_uri()
    for place in (theirs.as_uri(), beside, f"{company.storage.as_uri()}/*/{unique}"):
        for response in attempts(search, place):
            problem(response, 403, "out_of_scope")
    through_door = search.post("/keys", role="writer", names=["search.*"], storage=[door.as_uri()])
    for caller in (search, Api(search.url, through_door["key"])):
        for response in attempts(caller, door.as_uri()):
            assert caller.wait(response)["error"]["code"] == "out_of_scope"
    assert [path.name for path in theirs.iterdir()] == ["a.txt"]

    search.result(search.post("/datasets", **dataset, destination=(ours / "out").as_uri()))
    no_storage = company.key("writer", names=["search.*"])
    problem(next(attempts(no_storage, ours.as_uri())), 403, "out_of_scope")
    assert no_storage.train(name, corpora=[name])
    assert no_storage.get(f"/datasets/{name}/files/manifest.json")["documents"] == 1

    neighbour = company.key("writer", names=["ads.*"], uses=[name], storage=[ours.as_uri()])
    over = {"name": f"ads.{unique}", "corpora": ["starter"], "destination": (ours / "out").as_uri()}
    refusal = problem(neighbour.http.post("/datasets", json=dataset | over), 409)
    assert "another team" in refusal["detail"]


def test_a_scoped_admin_manages_only_keys_within_its_scope(company, unique):
    search, folder = company.search, (company.storage / "search").as_uri()
    for wider in (
        {},
        {"uses": ["shared.*"]},
        {"names": ["search*"]},
        {"names": ["*"]},
        {"names": ["shared.*"]},
        {"names": ["search.*"], "uses": ["ads.hidden"]},
        {"names": ["search.*"], "storage": [company.storage.as_uri()]},
    ):
        problem(search.http.post("/keys", json={"role": "reader", **wider}), 403, "out_of_scope")

    scope = {"names": ["search.web.*"], "uses": ["search.base"], "storage": [f"{folder}/web"]}
    made = search.post("/keys", role="admin", **scope)
    narrower = Api(search.url, made["key"])
    assert scope.items() <= narrower.get("/keys/self").items()
    assert [key["id"] for key in narrower.get("/keys")["items"]] == [made["id"]]
    company.root.post("/keys", role="reader", name=unique, uses=["shared.*"])
    for caller, other in (
        (narrower, "search-admin"),
        (search, unique),
        (search, "environment-admin"),
    ):
        problem(caller.http.delete(f"/keys/{other}"), 404, "unknown_key")
    assert search.http.delete(f"/keys/{made['id']}").status_code == 204


def test_what_serves_every_team_needs_a_key_with_no_scope(company):
    search = company.search
    problem(search.http.get("/metrics"), 403, "out_of_scope")
    problem(search.http.put("/models/search.bot", json={"like": "gpt-4o"}), 403, "out_of_scope")
    problem(search.http.post("/corpora?name=starter", content=b"x"), 403, "out_of_scope")
    assert search.get("/corpora/starter/documents")["items"]


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"names": ["a*b"]}, "/names/0"),
        ({"uses": ["demo@1"]}, "/uses/0"),
        ({"storage": ["s3://bucket/a"]}, "/storage"),
        ({"names": ["a"], "storage": ["s3://bucket/a/*"]}, "/storage"),
        ({"secret": "short"}, "/secret"),
        ({"secret": "with a space " * 4}, "/secret"),
    ],
)
def test_a_scope_or_secret_that_is_wrong_is_refused(company, fields, pointer):
    response = company.root.http.post("/keys", json={"role": "reader", **fields})
    assert list(faults(response)) == [pointer]
    assert fields.get("secret", "absent") not in response.text


def test_a_keys_own_secret_replaces_it_but_never_revives_it(company, unique):
    root, key = company.root, {"role": "reader", "name": unique, "secret": unique * 2}
    holder = Api(root.url, key["secret"])
    root.post("/keys?dry_run=true", **key)
    problem(holder.http.get("/keys/self"), 401)

    for names in (["ads.a"], ["ads.b"], ["ads.b"]):
        root.post("/keys", **key, names=names)
        assert holder.get("/keys/self")["names"] == names
    problem(company.search.http.post("/keys", json=key | {"names": ["search.*"]}), 409)
    problem(root.http.post("/keys", json=key | {"secret": "x" * 32}), 409, "key_exists")
    root.http.delete(f"/keys/{unique}")
    problem(root.http.post("/keys", json=key), 409, "secret_used")

    actions = [entry["action"] for entry in company.ads.get("/audit", object=unique)["items"]]
    assert actions == ["key.revoke", "key.update", "key.create"]
    assert key["secret"] not in root.log()
