"""Walks the OpenAPI document with one team's key, naming another team's things.

Each answer must be the one that names which never existed get. The owner then makes the same
requests, to show that they do reach its things, and that each change is audited.
"""

import json
import re

from support.servers import answer

THEIRS, ABSENT = "ads.hidden", "ads.absent"

# A new operation must be put in one of these groups. Most belong in the first, which is tried
# with the document's own example, and the name in place of `demo`.
NAMING = """
    encode decode count_tokens truncate_text chunk_text explain_text compare_vocabularies
    preview_training estimate_cost compare_costs count_request fit_request
    llamacpp_tokenize llamacpp_detokenize tei_tokenize tei_decode
    vllm_tokenize vllm_detokenize vllm_tokenizer_info
    openai_input_tokens anthropic_count_tokens gemini_count_tokens gemini_v1_count_tokens
    hub_download hub_repository hub_revision hub_tree hub_folder hub_paths_info hub_refs
    hub_commits hub_auth_check hub_write_check
    get_vocabulary list_versions get_split export_vocabulary get_portability get_alias
    list_merges get_curve list_tokens diff_vocabularies
    get_corpus list_documents list_linked_files get_dataset download_dataset_file
    get_bigram_model predict_next_token get_job get_model
"""
# In an order in which the owner can make them all.
CHANGING = """
    create_corpus import_vocabulary move_alias create_key put_model delete_model
    train_vocabulary create_dataset fit_bigram_model evaluate_vocabularies cancel_job
    revoke_key delete_dataset delete_bigram_model delete_alias delete_version delete_corpus
"""
LISTING = """
    list_vocabularies list_corpora list_datasets list_bigram_models list_jobs list_keys
    list_models list_changes
"""
NAMING_NOTHING = """
    get_openapi check_health check_readiness read_metrics hub_whoami get_caller report_costs
"""
# What the owner gets where that is no success.
OWNERS_REFUSALS = {"hub_folder": 404, "hub_write_check": 403, "put_model": 403, "cancel_job": 409}
OWNERS_REFUSALS["delete_model"] = 403

RANKS = {"files": ("ranks.tiktoken", "YQ== 0\nYg== 1\nYWI= 2\n")}


def requests_for(operation, name, job):
    """Return the keywords of each request that tries an operation. The owner's is the first."""
    values = {"name": name, "ref": f"{name}@1", "model": name, "owner": "tokenry", "folder": "x"}
    values |= {"alias": "live", "revision": "main", "filename": "tokenizer.json"}
    values |= {"file": "manifest.json", "id": job if "/jobs/" in operation["path"] else name}
    url = re.sub(r"{(\w+)}", lambda found: values[found[1]], operation["path"])
    content = operation.get("requestBody", {}).get("content", {})
    example = json.dumps(content.get("application/json", {}).get("example"))
    body = json.loads(example.replace('"demo"', f'"{name}"'))
    own, new = {"name": "search.new"}, {"name": f"{name}-2"}

    def varied(*changes):
        return [{"json": body | change} for change in changes]

    special = {
        "preview_training": lambda: varied({"base": name, "max_merges": 1}),
        "estimate_cost": lambda: varied(
            {"vocabulary": name}, {"model": name}, {"vocabulary": "search.own", "corpus": name}
        ),
        "compare_costs": lambda: varied({"models": [name]}, {"corpus": name}),
        "count_request": lambda: varied({"model": name}, {"vocabulary": name}),
        "fit_request": lambda: varied({"model": name}, {"vocabulary": name}),
        "openai_input_tokens": lambda: varied({"model": name}),
        "anthropic_count_tokens": lambda: varied({"model": name}),
        "diff_vocabularies": lambda: [
            {"params": {"from": name}},
            {"params": {"from": name}, "url": "/vocabularies/search.own/diff"},
        ],
        "create_corpus": lambda: [*varied(new, {}), {"params": {"name": name}, "content": b"x"}],
        "import_vocabulary": lambda: [{"files": RANKS, "data": {"split": "gpt2"}}],
        "move_alias": lambda: [{"json": body, "url": url.replace("live", "next")}, {"json": body}],
        "create_key": lambda: varied({"name": "helper", "names": [name]}),
        "train_vocabulary": lambda: varied(
            new, {}, own, own | {"corpora": ["starter"], "base": name}
        ),
        "create_dataset": lambda: varied(
            new | {"vocabulary": f"{name}@1"},
            {},
            own | {"vocabulary": "search.own"},
            own | {"corpora": ["starter"]},
        ),
        "fit_bigram_model": lambda: varied(
            {"vocabulary": f"{name}@1"},
            own | {"vocabulary": "search.own"},
            own | {"corpus": "starter"},
        ),
        "evaluate_vocabularies": lambda: varied(
            {"vocabularies": [f"{name}@1"]},
            {"vocabularies": ["search.own"], "corpus": name},
            {"vocabularies": ["search.own"], "bigram_models": [name]},
        ),
        "delete_version": lambda: [{"url": url.replace("@1", "@2")}, {}],
    }
    tries = special.get(operation["operationId"], lambda: [{"json": body}])()
    return [{"method": operation["method"], "url": url} | each for each in tries]


def make_one_of_everything(company):
    ads = company.ads
    ads.post("/corpora", name=THEIRS, parallel={"en": ["low lower"] * 9, "de": ["tief"] * 9})
    training = ads.post("/vocabularies", name=THEIRS, corpora=[THEIRS], split="words")
    ads.result(training)
    answer(ads.http.put(f"/vocabularies/{THEIRS}/aliases/live", json={"version": 1}))
    made_of = {"name": THEIRS, "vocabulary": THEIRS}
    ads.result(ads.post("/datasets", **made_of, corpora=[THEIRS], format="npy", separator=""))
    ads.result(ads.post("/bigram-models", **made_of, corpus=THEIRS))
    ads.result(ads.post("/evaluations", vocabularies=[THEIRS], corpus=THEIRS))
    ads.post("/keys", role="reader", name=THEIRS, names=[THEIRS])
    entry = {"like": "gpt-4o", "vocabulary": f"{THEIRS}@1"}
    answer(company.root.http.put(f"/models/{THEIRS}", json=entry))
    company.search.train("search.own", ["low low"])
    return training["id"]


def outcome(response, name, job):
    """The answer, with the name and the job's id taken out."""
    left_out = ("date", "x-request-id", "connection")
    headers = {
        header: value for header, value in response.headers.items() if header not in left_out
    }
    return f"{response.status_code} {headers} {response.text}".replace(name, "?").replace(job, "?")


def test_another_teams_things_answer_as_if_they_did_not_exist(company):
    root, ads, search = company.root, company.ads, company.search
    operations = {
        operation["operationId"]: operation | {"method": method, "path": path}
        for path, item in root.get("/openapi.json")["paths"].items()
        for method, operation in item.items()
        if method != "parameters"
    }
    known = (NAMING + CHANGING + LISTING + NAMING_NOTHING).split()
    assert sorted(operations) == sorted(known), "say above how to try each operation"
    job, no_job = make_one_of_everything(company), "0" * 32

    def last_change():
        return root.get("/audit", limit=1)

    before = last_change()
    for name in (NAMING + CHANGING).split():
        theirs = requests_for(operations[name], THEIRS, job)
        absent = requests_for(operations[name], ABSENT, no_job)
        for request, control in zip(theirs, absent, strict=True):
            got, expected = search.http.request(**request), search.http.request(**control)
            assert outcome(got, THEIRS, job) == outcome(expected, ABSENT, no_job), request
            assert 400 <= got.status_code < 500, request
    for name in LISTING.split():
        path = operations[name]["path"]
        assert THEIRS in str(ads.get(path, limit=1000)), name
        assert not re.search(rf"\bads[.-]|{job}", str(search.get(path, limit=1000))), name
    assert last_change() == before

    for name in (NAMING + CHANGING).split():
        before = last_change()
        response = ads.http.request(**requests_for(operations[name], THEIRS, job)[0])
        if name in OWNERS_REFUSALS:
            assert response.status_code == OWNERS_REFUSALS[name], name
            continue
        assert response.is_success, (name, response.text)
        if response.status_code == 202:
            ads.result(response)
        assert (last_change() != before) == (name in CHANGING.split()), name
