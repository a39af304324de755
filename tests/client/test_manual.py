import subprocess
import sys

from support.manual import python_script
from support.processes import PATIENCE, environment


def test_the_examples_run_as_printed(server, tmp_path):
    script = python_script("docs/guides/client.md")
    assert "AsyncClient" in script

    variables = environment(url=server.url, cache_dir=tmp_path)
    command = [sys.executable, "-c", script]
    subprocess.run(command, cwd=tmp_path, env=variables, check=True, timeout=PATIENCE)
