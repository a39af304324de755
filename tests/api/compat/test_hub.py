"""The Hub's own clients, unmodified. They read HF_ENDPOINT once, so each runs in a process."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from huggingface_hub import HfApi, errors

from support.problems import problem
from support.processes import PATIENCE
from support.registry import add_version
from support.servers import Api, answer
from support.stack import running
from tokenry.api.compat.hub import COMMITS_PER_PAGE
from tokenry.registry import Registry
from tokenry.settings import Settings

TEXT = "low lower newest 雪<|end|>"
TEMPLATE = "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}"
# Loads both ways for each line of input, so that one process sees an alias move.
LOADER = f"""
import json, sys
from tokenizers import Tokenizer
from transformers import AutoTokenizer

for revision in map(str.strip, sys.stdin):
    auto = AutoTokenizer.from_pretrained("tokenry/demo", revision=revision)
    plain = Tokenizer.from_pretrained("tokenry/demo", revision=revision)
    chat = auto.apply_chat_template([{{"role": "user", "content": "low"}}], tokenize=False)
    print(json.dumps([auto.encode({TEXT!r}), plain.encode({TEXT!r}).ids, chat]), flush=True)
"""


@pytest.fixture(scope="module")
def hub(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    with running(request, folder, admin_key="the-first-key-of-this-test-server") as server:
        for text in ("low low low lower", "newest newest"):
            server.train("demo", [text], eos_token="<|end|>", chat_template=TEMPLATE)
        yield server


@pytest.fixture(scope="module")
def reader_key(hub):
    return hub.post("/keys", role="reader")["key"]


@pytest.fixture
def hub_environment(hub, reader_key, tmp_path):
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("HF_")}
    own = {"HF_ENDPOINT": f"{hub.url}/hub", "HF_TOKEN": reader_key, "HF_HOME": str(tmp_path / "hf")}
    return inherited | own | {"HF_HUB_DISABLE_UPDATE_CHECK": "1"}


def point(hub, version):
    answer(hub.http.put("/vocabularies/demo/aliases/production", json={"version": version}))


def expected(hub, version):
    special = {"parse_special": True, "add_special": True}
    ids = hub.post("/encode", vocabulary=f"demo@{version}", text=TEXT, **special)["ids"]
    return [ids, ids, "low<|end|>"]


def test_both_libraries_load_a_revision_and_follow_an_alias(hub, hub_environment):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", LOADER], env=hub_environment, **pipes) as loader:

        def load(revision):
            print(revision, file=loader.stdin, flush=True)
            return json.loads(loader.stdout.readline())

        assert expected(hub, 1) != expected(hub, 2)
        for version in (1, 2, 1):
            point(hub, version)
            assert load("production") == expected(hub, version)
        assert load("main") == expected(hub, 2)
        assert load("1") == expected(hub, 1)


def test_hf_logs_in_downloads_a_repository_and_verifies_it(hub, hub_environment, tmp_path):
    def hf(*arguments):
        command = [Path(sys.executable).with_name("hf"), *arguments]
        subprocess.run(command, env=hub_environment, check=True, timeout=PATIENCE)

    hf("auth", "login", "--token", hub_environment.pop("HF_TOKEN"))
    repository = ["tokenry/demo", "--revision", "1", "--local-dir", tmp_path / "demo"]
    hf("download", *repository)
    hf("cache", "verify", *repository)

    exported = hub.http.get("/vocabularies/demo@1/export?format=tokenizer_json").content
    assert (tmp_path / "demo/tokenizer.json").read_bytes() == exported
    assert (
        json.loads((tmp_path / "demo/tokenizer_config.json").read_text())["eos_token"] == "<|end|>"
    )


def test_every_route_takes_the_commit_as_a_revision(hub, reader_key, tmp_path):
    api = HfApi(f"{hub.url}/hub", token=reader_key)
    first, last = (api.model_info("tokenry/demo", revision=each).sha for each in ("1", None))

    assert first != last
    assert api.model_info("tokenry/demo", revision=first).sha == first
    folder = Path(api.snapshot_download("tokenry/demo", revision=first, cache_dir=tmp_path))
    listed = api.list_repo_files("tokenry/demo", revision=first)
    assert sorted(path.name for path in folder.iterdir()) == listed
    assert listed == ["tokenizer.json", "tokenizer_config.json"]


@pytest.mark.parametrize(
    ("repository", "file", "revision", "error", "saying"),
    [
        ("tokenry/demo", "雪.json", "main", errors.EntryNotFoundError, "holds only"),
        ("tokenry/demo", "tokenizer.json", "staging", errors.RevisionNotFoundError, "demo@1"),
        ("other/demo", "tokenizer.json", "main", errors.RepositoryNotFoundError, "serves only"),
        ("tokenry/dmeo", "tokenizer.json", "main", errors.RepositoryNotFoundError, "'demo'"),
    ],
)
def test_the_client_is_told_what_is_missing(
    hub, reader_key, tmp_path, repository, file, revision, error, saying
):
    api = HfApi(f"{hub.url}/hub", token=reader_key)
    with pytest.raises(error, match=saying):
        api.hf_hub_download(repository, file, revision=revision, cache_dir=tmp_path)


def test_refs_commits_and_paths_agree_with_the_registry(hub, reader_key):
    api = HfApi(f"{hub.url}/hub", token=reader_key)
    first, last = hub.get("/vocabularies/demo/versions")["items"]
    one, two = (version["digest"][7:47] for version in (first, last))
    point(hub, 1)

    refs = api.list_repo_refs("tokenry/demo", include_pull_requests=True)
    assert {ref.name: ref.target_commit for ref in refs.branches} == {
        "main": two,
        "production": one,
    }
    assert {ref.name: ref.target_commit for ref in refs.tags} == {"1": one, "2": two}
    commits = api.list_repo_commits("tokenry/demo", formatted=True)
    assert [(each.commit_id, each.title) for each in commits] == [(two, "demo@2"), (one, "demo@1")]
    assert commits[1].created_at.isoformat() == first["created_at"]
    assert api.list_repo_commits("tokenry/demo", revision="production") == commits[1:]

    size = len(hub.http.get("/hub/tokenry/demo/resolve/1/tokenizer.json").content)
    [file] = api.get_paths_info("tokenry/demo", ["tokenizer.json", "雪.bin"], revision="1")
    assert (file.path, file.size) == ("tokenizer.json", size)
    route = "/hub/api/models/tokenry/demo/paths-info/1"
    assert [each["size"] for each in hub.post(route, paths=["tokenizer.json"])] == [size]
    problem(hub.http.post(route, content="paths=a&" * 20_000), 422)


def test_commits_come_in_pages(hub, reader_key):
    count = COMMITS_PER_PAGE + 1
    with closing(Registry(Settings(hub.data_dir))) as registry:
        for number in range(count):
            add_version(registry, "long", bytes([97, number]))
    api = HfApi(f"{hub.url}/hub", token=reader_key)
    commits = api.list_repo_commits("tokenry/long", revision=str(count))
    assert [commit.title for commit in commits] == [f"long@{n}" for n in range(count, 0, -1)]


def test_a_key_may_read_a_repository_that_exists_and_write_to_none(hub, reader_key):
    api = HfApi(f"{hub.url}/hub", token=reader_key)
    api.auth_check("tokenry/demo")
    with pytest.raises(errors.HfHubHTTPError, match="read-only"):
        api.auth_check("tokenry/demo", write=True)
    for ask in (api.auth_check, api.list_repo_refs, api.list_repo_commits):
        with pytest.raises(errors.RepositoryNotFoundError):
            ask("tokenry/absent")


def test_a_broken_download_resumes(hub):
    path = "/hub/tokenry/demo/resolve/1/tokenizer.json"
    rest = hub.http.get(path, headers={"Range": "bytes=100-"})
    assert (rest.status_code, rest.content) == (206, hub.http.get(path).content[100:])


def test_a_missing_key_is_refused_in_each_formats_own_way(hub, tmp_path):
    http = Api(hub.url).http

    def refusal(peer):
        return problem(http.post(f"/compat/{peer}/demo/tokenize", json={}), 401, "key_required")

    assert refusal("llamacpp")["error"]["type"] == "authentication_error"
    assert refusal("vllm")["error"]["code"] == 401
    assert "Bearer" in refusal("tei")["error"]
    with pytest.raises(errors.HfHubHTTPError, match="not known"):
        HfApi(f"{hub.url}/hub", token="tkr_none").model_info("tokenry/demo")
