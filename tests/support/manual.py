"""Run shell commands as the documentation prints them."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support.processes import PATIENCE, environment

PROJECT = Path(__file__).parents[2]


def text_of(*pages):
    return "\n".join((PROJECT / page).read_text() for page in pages)


def shell_blocks(*pages):
    return re.findall(r"```(?:sh|bash)\n(.*?)```", text_of(*pages), re.DOTALL)


def run_shell(script, folder, programs=(), **settings):
    """Run with `tokenry` and `programs` on the PATH, stop at any failure, and return the output."""
    folders = [str(Path(program).parent) for program in (sys.executable, *programs)]
    path = os.pathsep.join([*folders, os.environ["PATH"]])
    ended = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env=environment(**settings) | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def python_script(*pages):
    """The pages' Python examples, which build on each other, as one program."""
    return "\n".join(re.findall(r"```python\n(.*?)```", text_of(*pages), re.DOTALL))
