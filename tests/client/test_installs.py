"""The light distribution and a generated TypeScript client, installed as the manual says."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.manual import PROJECT
from support.processes import PATIENCE, environment
from support.selection import note_needs_a_variable

MANUAL = (PROJECT / "docs/guides/client.md").read_text()
LIGHT = "service/light"
BUILD_PINS = ["--build-constraint", PROJECT / "constraints.txt"]

CALLS = """
import asyncio, io, sys
import tokenry
from tokenry import *

reference, name = sys.argv[1:]
client = Client()
assert client.encode(reference, "low").ids == [257]
assert asyncio.run(AsyncClient().decode(reference, [257])).text == "low"
exported = io.BytesIO(client.vocabularies.export(reference).data)
assert client.vocabularies.import_files(name, exported).size == 260
for use in (lambda: client.tokenizer(reference), lambda: tokenry.Tokenizer):
    try:
        use()
    except ImportError as error:
        print(error)
"""


def example(language, heading):
    section = MANUAL[MANUAL.index(f"\n## {heading}\n") :]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


def run(*command, **options):
    ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def installer(*programs):
    note_needs_a_variable()
    if not (os.environ.get("TOKENRY_TEST_INSTALLS") and all(map(shutil.which, programs))):
        pytest.skip("install packages (set TOKENRY_TEST_INSTALLS=1, with uv, git and npm at hand)")


def test_both_distributions_have_one_version_and_the_same_bounds():
    full, light = (
        tomllib.loads((PROJECT / folder / "pyproject.toml").read_text())["project"]
        for folder in (".", LIGHT)
    )
    assert light["version"] == full["version"]
    assert {*light["dependencies"]} < {*full["dependencies"]}


def wheel(folder):
    run("uv", "build", "--wheel", *BUILD_PINS, "-p", sys.executable, "-o", folder, PROJECT / LIGHT)
    (built,) = folder.glob("*-py3-none-any.whl")
    return built


def git_url(folder):
    """A repository of the files as they are now, which the project's own may not have yet."""
    unwanted = shutil.ignore_patterns("__pycache__", "*.so", "kernel")
    shutil.copytree(PROJECT / "service", folder / "service", ignore=unwanted)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--message", "All"]):
        run(*git, *command)
    return f"git+{folder.as_uri()}#subdirectory={LIGHT}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_light_client_installs_with_no_compiler(source, server, lower, unique, tmp_path):
    installer("uv", "git")
    python = tmp_path / "venv/bin/python"
    run("uv", "venv", "--python", sys.executable, tmp_path / "venv")
    pinned = ["--python", python, "--constraint", PROJECT / "constraints.txt", *BUILD_PINS]
    no_compiler = os.environ | {"CC": "false", "CXX": "false"}

    run("uv", "pip", "install", *pinned, source(tmp_path / "source"), env=no_compiler)

    assert len(run("uv", "pip", "freeze", "--python", python).splitlines()) <= 11
    user = {"cwd": tmp_path, "env": environment(url=server.url)}
    refusals = run(python, "-I", "-c", CALLS, lower, unique, **user).splitlines()
    assert ["needs the full install" in line for line in refusals] == [True, True]
    run(python, "-I", "-c", example("python", "Install").replace("fruit", f"{unique}-b"), **user)


def test_a_generated_typescript_client_compiles_and_runs(server, lower, tmp_path):
    installer("npm")
    shutil.copytree(Path(__file__).parent / "typescript", tmp_path, dirs_exist_ok=True)
    shutil.copy(PROJECT / "openapi.yaml", tmp_path)
    (tmp_path / "manual.ts").write_text(example("typescript", "Other languages"))
    for program in tmp_path.glob("*.ts"):
        source = program.read_text().replace("http://127.0.0.1:8000", server.url)
        program.write_text(re.sub("VOCABULARY|fruit", lower, source))

    run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", cwd=tmp_path)
    run(*re.search("npx .*", example("console", "Other languages"))[0].split(), cwd=tmp_path)
    run("npx", "tsc", cwd=tmp_path)

    # The generator gives that type to the sections that the document does not have, too.
    types = re.sub(r"(?m)^export type \S+ = .*", "", (tmp_path / "tokenry.d.ts").read_text())
    assert re.findall(r".*Record<string, never>.*", types) == []
    chat = {"model": "gpt-4o", "messages": [{"role": "user", "content": "low"}]}
    counted = server.post("/requests/count", format="openai_chat", vocabulary=lower, request=chat)
    assert json.loads(run("node", "program.js", cwd=tmp_path)) == {
        "decoded": "😀 lower",
        "chat": 2,
        "request": counted["count"],
        "bos": 258,
        "refused": "unknown_id",
    }
    expected = server.post("/token-count", vocabulary=lower, text="green pears")["count"]
    assert run("node", "manual.js", cwd=tmp_path).strip() == str(expected)
