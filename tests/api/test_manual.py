"""The commands in the pages on the API run as printed, but for the port."""

import json
import re

import pytest

from support.manual import run_shell, shell_blocks, text_of


def run_pages(pages, server, folder):
    script = "\n".join(shell_blocks(*pages)).replace("localhost:8000", server.url)
    script = script.replace("curl -s ", "curl -s --fail-with-body ")
    return run_shell(script, folder, url=server.url)


def test_the_api_page_trains_encodes_and_reads_the_ledger(start_server):
    server = start_server()

    output = run_pages(["docs/guides/tokenizing.md"], server, server.folder)

    assert '"ids":[257,101,114]' in output
    assert "\n2,lo,w,low,4,4," in output
    (shown,) = re.findall(r"```json\n(.*?)```", text_of("docs/reference/api.md"), re.DOTALL)
    refusal = server.http.post("/vocabularies", json={"vocabsize": 300})
    assert refusal.json() == json.loads(shown)


def test_the_access_page_closes_a_server_and_manages_a_key(start_server, tmp_path):
    server = start_server(data_dir=tmp_path / "tokenry-data")

    output = run_pages(["docs/guides/keys.md"], server, tmp_path)

    assert output.count('"name":"search"') == 2
    assert server.http.get("/keys").status_code == 401


@pytest.mark.parametrize("guides", ["corpora", "cost budget spending", "choosing explaining"])
def test_guides_print_the_output_that_they_show(guides, start_server, tmp_path, tiktoken_cache):
    pages = [f"docs/guides/{name}.md" for name in guides.split()]
    shown = re.findall(r"```text\n(.*?)```", text_of(*pages), re.DOTALL)

    assert run_pages(pages, start_server(), tmp_path) == "".join(shown)
