import json
import re

from support.manual import PROJECT, python_script, run_shell, shell_blocks

PAGE = "docs/guides/chats.md"


def test_the_examples_give_what_the_page_shows(server, tmp_path):
    server.reference("smollm2")
    (command,) = shell_blocks(PAGE)
    (shown,) = re.findall(r"```json\n(.*?)```", (PROJECT / PAGE).read_text(), re.DOTALL)

    answer = json.loads(run_shell(command.replace("localhost:8000", server.url), tmp_path))
    assert {name: answer[name] for name in json.loads(shown)} == json.loads(shown)
    (tmp_path / "example.py").write_text(python_script(PAGE))
    run_shell("python example.py", tmp_path, url=server.url)
