"""The README and the operations page say what is so."""

import re
import shutil
from runpy import run_path

from support.manual import PROJECT, run_shell, shell_blocks, text_of


def test_the_readme_first_commands_print_what_it_shows(start_server, tmp_path, tiktoken_cache):
    [script] = [block for block in shell_blocks("README.md") if block.startswith("tokenry")]
    [shown] = re.findall(r"```text\n(.*?)```", text_of("README.md"), re.DOTALL)

    assert run_shell(script, tmp_path, url=start_server().url) == shown


def test_the_readme_curl_calls_run_as_printed(start_server, tmp_path):
    server = start_server()
    shutil.copy(PROJECT / "README.md", tmp_path)
    script = "".join(block for block in shell_blocks("README.md") if "curl" in block)
    address = server.url.removeprefix("http://")

    run_shell(re.sub(r"(127\.0\.0\.1|localhost):8000", address, script), tmp_path)

    # curl succeeds on an error status too, so ask the server what it answered.
    calls = set(re.findall(r'"method":"(\w+)","route":"(.*?)","status":(\d+)', server.log()))
    assert [call for call in calls if int(call[2]) >= 400] == []
    assert {(method, route) for method, route, _ in calls} >= {
        ("POST", "/corpora"),
        ("POST", "/vocabularies"),
        ("POST", "/encode"),
        ("POST", "/cost-comparison"),
        ("GET", "/vocabularies/{ref}/merges"),
    }
    assert {job["state"] for job in server.get("/jobs")["items"]} == {"succeeded"}


def test_the_generated_pages_are_current():
    for path, text in run_path(str(PROJECT / "docs/generate.py"))["pages"]().items():
        assert path.read_text() == text, "run `make generate`"
