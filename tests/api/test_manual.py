"""The commands in the pages on the API run as printed, but for the port."""

import json
import re

import pytest

from support.manual import PROJECT, run_shell, shell_blocks


def run_page(page, server, folder):
    script = "\n".join(shell_blocks(page)).replace("localhost:8000", server.url)
    script = script.replace("curl -s ", "curl -s --fail-with-body ")
    return run_shell(script, folder, url=server.url)


def test_the_api_page_trains_encodes_and_reads_the_ledger(start_server):
    server = start_server()

    output = run_page("docs/api.md", server, server.folder)

    assert '"ids":[257,101,114]' in output
    assert "\n2,lo,w,low,4,4," in output
    (shown,) = re.findall(r"```json\n(.*?)```", (PROJECT / "docs/api.md").read_text(), re.DOTALL)
    refusal = server.http.post("/vocabularies", json={"vocabsize": 300})
    assert refusal.json() == json.loads(shown)


def test_the_access_page_closes_a_server_and_manages_a_key(start_server, tmp_path):
    server = start_server(data_dir=tmp_path / "tokenry-data")

    output = run_page("docs/access.md", server, tmp_path)

    assert output.count('"name":"search"') == 2
    assert server.http.get("/keys").status_code == 401


@pytest.mark.parametrize("page", ["docs/corpora.md", "docs/cost.md", "docs/choosing.md"])
def test_a_page_prints_the_output_that_it_shows(page, start_server, tmp_path, tiktoken_cache):
    shown = re.findall(r"```text\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)

    assert run_page(page, start_server(), tmp_path) == "".join(shown)
