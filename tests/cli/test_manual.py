import re

from support.manual import run_shell, shell_blocks


def test_the_examples_print_what_their_comments_say(start_server, tmp_path, tiktoken_cache):
    server = start_server(data_dir=tmp_path / "tokenry-data")
    script = "\n".join(shell_blocks("docs/guides/command-line.md"))
    checked, checks = re.subn(r"(?m)^(.+?) +# (.+)$", r'test "$(\1)" = "\2"', script)

    run_shell(f"set -x\n{checked}", tmp_path, url=server.url)

    assert checks == script.count("#") > 0
