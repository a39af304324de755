import re

from support.manual import PROJECT, python_script, run_shell, shell_blocks

PAGE = "docs/guides/requests.md"


def test_the_examples_run_as_printed(server, tmp_path, tiktoken_cache):
    example = python_script(PAGE).replace("http://localhost:8000", server.url)
    (tmp_path / "example.py").write_text(example)
    script = "\n".join([*shell_blocks(PAGE), "python example.py"])
    (shown,) = re.findall(r"```text\n(.*?)```", (PROJECT / PAGE).read_text(), re.DOTALL)

    assert run_shell(script, tmp_path, url=server.url) == shown
