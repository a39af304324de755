import os
import pty
import subprocess
from contextlib import suppress

import pytest
from click.testing import CliRunner

from support.processes import PATIENCE, TOKENRY, environment
from tokenry.cli.main import main


class Shell:
    """Runs `tokenry` in this process, with pipes for its input and output."""

    def __init__(self, **settings):
        self.settings = settings

    def run(self, *arguments, input=None):
        variables = dict.fromkeys(os.environ) | environment(**self.settings)
        words = list(map(str, arguments))
        return CliRunner().invoke(
            main, words, input, env=variables, catch_exceptions=False, prog_name="tokenry"
        )

    def __call__(self, *arguments, input=None):
        """The output of a command that must succeed."""
        result = self.run(*arguments, input=input)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def rows(self, *arguments, input=None):
        header, *lines = self(*arguments, input=input).removesuffix("\n").split("\n")
        return [dict(zip(header.split("\t"), line.split("\t"), strict=True)) for line in lines]

    def error(self, *arguments, input=None):
        """The one line of a command that must fail."""
        result = self.run(*arguments, input=input)
        assert result.exit_code != 0
        assert result.stdout == ""
        (line,) = result.stderr.splitlines()
        return line

    def on_terminal(self, *arguments, **variables):
        """All that a process writes to a terminal, escape sequences included."""
        screen, device = pty.openpty()
        terminal = {"TERM": "xterm-256color", "COLUMNS": "100", "NO_COLOR": "", **variables}
        with subprocess.Popen(
            [*TOKENRY, *map(str, arguments)],
            env=environment(**self.settings) | terminal,
            **dict.fromkeys(("stdin", "stdout", "stderr"), device),
        ) as process:
            os.close(device)
            written = b""
            with suppress(OSError):  # how Linux says that the other side has closed
                while block := os.read(screen, 65536):
                    written += block
            os.close(screen)
            assert process.wait(PATIENCE) == 0, written
        return written.decode().replace("\r\n", "\n")


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """`shell(**settings)` gives the command with those settings, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda **settings: Shell(cache_dir=tmp_path / ".cache", **settings)


@pytest.fixture
def tokenry(shell, server):
    return shell(url=server.url)


@pytest.fixture(scope="package")
def lower(server):
    """Ids 256 and 257 are "lo" and "low", and 258 and 259 are <s> and </s>."""
    template = "{% for m in messages %}{{ bos_token }}{{ m.content }}{% endfor %}"
    roles = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": template}
    return server.train("cli-lower", ["low low low lower"], split="words", add_eos=True, **roles)
