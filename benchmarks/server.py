"""A real `tokenry serve` on a temporary data folder, for benchmarks to measure."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import psutil

ROLES = ("api", "worker")


class Server:
    def __init__(self, url: str, pid: int, data_dir: Path) -> None:
        self.url = url
        self.pid = pid
        self.data_dir = data_dir
        self.http = httpx.Client(base_url=url, timeout=1800, trust_env=False)

    def upload(self, name: str, path: Path, **query: str) -> Any:
        with path.open("rb") as file:
            blocks = iter(lambda: file.read(2**20), b"")
            headers = {"Content-Length": str(path.stat().st_size)}
            params = {"name": name, **query}
            return answer(
                self.http.post("/corpora", params=params, content=blocks, headers=headers)
            )

    def import_files(self, name: str, *paths: Path) -> Any:
        files = [("files", (path.name, path.read_bytes())) for path in paths]
        return answer(self.http.post(f"/vocabularies/{name}/import", files=files))

    def wait(self, job: Any) -> Any:
        """Return the job (given as itself or as its response) once it has succeeded."""
        job = answer(job) if isinstance(job, httpx.Response) else job
        while job["state"] in ("queued", "running"):
            time.sleep(0.05)
            job = answer(self.http.get(f"/jobs/{job['id']}"))
        if job["state"] != "succeeded":
            raise RuntimeError(f"The job did not succeed: {job}")
        return job

    def processes(self, role: str) -> list[psutil.Process]:
        """The processes of "api" or "worker", the main one first."""
        found = []
        for process in psutil.Process(self.pid).children(recursive=True):
            with suppress(psutil.Error):
                if role in process.cmdline():
                    found.append(process)
        return found

    def peak_memory(self) -> dict[str, int]:
        """The highest resident size, in bytes, that any live process of each role has had."""
        return {role: max(map(peak_bytes, self.processes(role))) for role in ROLES}


def answer(response: httpx.Response) -> Any:
    if not response.is_success:
        raise RuntimeError(f"{response.status_code}: {response.text}")
    return response.json()


def peak_bytes(process: psutil.Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


@contextmanager
def running_server(
    *, workers: int = 1, cores: Sequence[int] = (), python: str | None = None, **settings: object
) -> Iterator[Server]:
    """`workers` counts HTTP processes, `cores` pins the server, `foo=1` is TOKENRY_FOO=1.

    `python` is that of another environment, whose tokenry is run in place of this one.
    """
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("TOKENRY_")}
    pinning = ["taskset", "--cpu-list", ",".join(map(str, cores))] if cores else []
    command = [
        python or sys.executable,
        "-m",
        "tokenry",
        "serve",
        "--port=0",
        f"--workers={workers}",
    ]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        settings = {"data_dir": Path(folder, "data"), **settings}
        given = {f"TOKENRY_{name.upper()}": str(value) for name, value in settings.items()}
        with subprocess.Popen(
            [*pinning, *command], env=inherited | given, stdout=subprocess.PIPE, stderr=log
        ) as process:
            try:
                assert process.stdout is not None
                if not (ready := process.stdout.readline().decode()):
                    raise RuntimeError(f"The server did not start: {Path(log.name).read_text()}")
                while "worker ready" not in Path(log.name).read_text():
                    if process.poll() is not None:
                        raise RuntimeError(f"The worker failed: {Path(log.name).read_text()}")
                    time.sleep(0.05)
                server = Server(ready.split()[-1], process.pid, Path(str(settings["data_dir"])))
                with server.http:
                    yield server
            finally:
                process.terminate()
