"""What a type checker knows of the public names, from tokenry/__init__.pyi."""

import re
import subprocess
import sys

from support.manual import PROJECT
from tokenry.client import stub

PROGRAM = """
from typing import assert_type

import tokenry

client = tokenry.Client(timeout=5)
assert_type(client.encode("a", "text", details=True).ids, list[int])
assert_type(client.train("a", corpora=["a"], mode="char").wait(), tokenry.Job)
assert_type(next(client.corpora.list()).document_count, int)
client.encode("a", "text", detail=True)  # call-arg
client.encode_batch("a", ["text"], heal=True)  # call-arg
client.train("a", mode="letters")  # arg-type


async def main(client: tokenry.AsyncClient) -> None:
    assert_type((await client.count("a", "text", add_special=True)).count, int)
    async for job in client.jobs.list(state="running"):
        assert_type(await job.wait(), tokenry.AsyncJob)
    await client.chunk("a", "text", 5, overlap="1")  # arg-type
"""


def test_the_stub_is_current():
    assert stub.PATH.read_text() == stub.stub(), "run `make generate`"


def test_every_method_has_its_keywords():
    assert not re.findall(r"\*\*\w+: Any", stub.stub())


def test_mypy_knows_each_methods_keywords_and_result():
    command = [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent", "-c"]
    checked = subprocess.run([*command, PROGRAM], cwd=PROJECT, capture_output=True, text=True)

    found = re.findall(r"<string>:(\d+): error: .*\[(.+)\]", checked.stdout)
    lines = enumerate(PROGRAM.splitlines(), 1)
    assert found == [(str(number), line.split("# ")[1]) for number, line in lines if "# " in line]
