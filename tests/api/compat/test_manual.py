import os
import re

from support.manual import python_script, run_shell, shell_blocks

PAGE = "docs/guides/compatibility.md"


def test_the_examples_print_what_their_comments_say(server, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_DISABLE_UPDATE_CHECK", "1")
    (tmp_path / "example.py").write_text(python_script(PAGE))
    script = "\n".join([*shell_blocks(PAGE), "python example.py"])
    address = server.url.removeprefix("http://")

    output = run_shell(script.replace("localhost:8000", address), tmp_path, url=server.url)

    answers = re.findall(r"(?m)^# (.+)$", script)
    assert len(answers) == 3
    assert "".join(answers) in output
    assert (tmp_path / "words/tokenizer.json").exists()
