import json
import re

from support.manual import python_script, run_shell, text_of

PAGES = "docs/guides/chunking.md", "docs/guides/generating.md"
TEXT = text_of(*PAGES)


def as_far_as_shown(answer, shown):
    """Leave out the fields that the page leaves out."""
    if isinstance(shown, dict):
        return {name: as_far_as_shown(answer[name], shown[name]) for name in shown}
    if isinstance(shown, list):
        return [as_far_as_shown(*pair) for pair in zip(answer, shown, strict=True)]
    return answer


def test_the_examples_give_what_the_page_shows(server, tmp_path):
    server.reference("gpt2"), server.reference("mistral")
    settings = {"url": server.url, "cache_dir": tmp_path}
    examples = re.findall(r"```sh\n(.*?)```\s+```json\n(.*?)```", TEXT, re.DOTALL)
    assert len(examples) == TEXT.count("```sh") > 0

    for command, shown in examples:
        output = run_shell(command.replace("localhost:8000", server.url), tmp_path, **settings)
        assert as_far_as_shown(json.loads(output), json.loads(shown)) == json.loads(shown)
    (tmp_path / "example.py").write_text(python_script(*PAGES))
    run_shell("python example.py", tmp_path, **settings)
