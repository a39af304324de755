import socket
import subprocess
import sys

import click
import pytest

from support.processes import PATIENCE, TOKENRY, environment
from tokenry.cli.main import main

HEAVY = {"flask", "celery", "sqlalchemy", "gunicorn", "httpx", "tokenizers", "tokenry._kernel"}


def every_command(command=main, path=()):
    yield path
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from every_command(command.get_command(None, name), (*path, name))


def test_every_help_page_has_an_example_of_its_command(shell):
    for path in every_command():
        examples = shell()(*path, "--help").partition("Example:")[2]
        assert " ".join(("tokenry", *path)) in examples, path


def test_help_loads_no_server_code():
    command = [sys.executable, "-X", "importtime", "-m", "tokenry", "--help"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True, timeout=PATIENCE)

    loaded = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & HEAVY


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        (["cuont"], "No such command"),
        (["--jsno"], "No such option"),
        (["keys", "create"], "reader, writer, admin"),
        (["train", "a", "--vocab-size", "many"], "`tokenry train --help`"),
        (["train", "a", "--corpus", "b:half"], "whole number"),
        (["train", "a", "--base", "b", "--vocab-size", 10**30], "64-bit"),
        (["jobs", "list", "--name", "\udcff"], "not UTF-8"),
        (["encode", "\x1b[2J", "a"], "\\x1b[2J"),
    ],
)
def test_misuse_is_one_line(tokenry, arguments, saying):
    assert saying in tokenry.error(*arguments)


def test_with_no_server_it_says_how_to_start_one(shell):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        line = shell(url=url).error("vocabularies", "list")

    assert url in line
    assert "`tokenry serve`" in line


def test_a_reader_that_stops_early_causes_no_noise(server, lower):
    command = [*TOKENRY, "vocabularies", "tokens", lower]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment(url=server.url), **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
