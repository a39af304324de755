from support.manual import python_script, run_shell, shell_blocks

PAGE = "docs/guides/models.md"


def test_the_examples_run(start_server, tmp_path):
    (tmp_path / "example.py").write_text(python_script(PAGE))
    script = "\n".join([*shell_blocks(PAGE), "python example.py"])
    printed = run_shell(script, tmp_path, url=start_server().url)
    assert printed.split() == ["azure/support-bot", "anthropic/*", "acme/chat", "acme/chat"]
