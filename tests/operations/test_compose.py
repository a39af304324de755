"""docker-compose.yml, as Compose reads it. No Docker engine is needed."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.processes import Process, environment, free_port
from support.servers import Api
from support.services import program

PROJECT = Path(__file__).parents[2]
SECRETS = {"POSTGRES_PASSWORD": "a/b@c:d", "TOKENRY_ADMIN_KEY": "admin-key-" + "k" * 30}


def compose_config(**variables):
    has_plugin = (
        shutil.which("docker")
        and subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0
    )
    compose = ["docker", "compose"] if has_plugin else [program("docker-compose")]
    options = ["--file", PROJECT / "docker-compose.yml", "--env-file", os.devnull]
    return subprocess.run(
        [*compose, *options, "config", "--format", "json"],
        env={"PATH": os.environ["PATH"], "HOME": str(Path.home()), **variables},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def services():
    checked = compose_config(**SECRETS, API_PORT=str(free_port()))
    assert checked.returncode == 0, checked.stderr
    return json.loads(checked.stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    checked = compose_config(**{name: text for name, text in SECRETS.items() if name != missing})
    assert checked.returncode != 0
    assert f"set {missing}" in checked.stderr


def test_a_bucket_given_in_the_environment_reaches_the_workers_and_the_api():
    bucket = {
        "TOKENRY_STORAGE_PREFIXES": "s3://a/b",
        "AWS_SECRET_ACCESS_KEY": "secret",
        "AWS_SESSION_TOKEN": "token",
    }
    services = json.loads(compose_config(**SECRETS, **bucket).stdout)["services"]
    for name in ("worker", "api"):
        assert services[name]["environment"].items() >= bucket.items()
        assert services[name]["environment"]["AWS_ENDPOINT_URL"] is None  # unset, and not empty
    assert '".[code,s3]"' in (PROJECT / "Dockerfile").read_text()


def test_only_the_api_is_published(services):
    assert [name for name, service in services.items() if "ports" in service] == ["api"]


def test_the_migration_runs_once_and_all_else_is_checked_and_restarted(services):
    lasting = {name: service for name, service in services.items() if name != "migrate"}
    assert all("healthcheck" in service and "restart" in service for service in lasting.values())
    assert "restart" not in services["migrate"]
    for name in ("api", "worker"):
        waits_for = services[name]["depends_on"]["migrate"]
        assert waits_for["condition"] == "service_completed_successfully"


def test_the_database_is_on_a_volume_and_the_image_is_not_root(services):
    assert [volume["type"] for volume in services["postgres"]["volumes"]] == ["volume"]
    last_stage = (PROJECT / "Dockerfile").read_text().split("FROM ")[-1]
    assert "\nUSER 10001\n" in last_stage


def test_its_commands_and_health_checks_run_the_main_job(
    services, postgres_url, redis_server, tmp_path
):
    """Only the addresses of PostgreSQL and Redis differ from those in the containers."""
    addresses = {"TOKENRY_DATABASE_URL": postgres_url, "TOKENRY_BROKER_URL": redis_server.url}
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def inside(name):
        assert addresses.keys() <= services[name]["environment"].keys()
        given = {name: text for name, text in services[name]["environment"].items() if text}
        variables = environment() | given | addresses | path
        return {"env": variables, "cwd": tmp_path}

    def is_healthy(name):
        kind, *check = services[name]["healthcheck"]["test"]
        command = ["sh", "-c", *check] if kind == "CMD-SHELL" else check
        return subprocess.run(command, capture_output=True, **inside(name)).returncode == 0

    with ExitStack() as cleanup:

        def up(name):
            process = Process(services[name]["command"], tmp_path / f"{name}.log", **inside(name))
            cleanup.callback(process.kill)
            return process

        assert not is_healthy("api")
        assert not is_healthy("worker")
        assert up("migrate").wait() == 0
        api, worker = up("api"), up("worker")
        api.wait_until(lambda: is_healthy("api"), "it was healthy")
        worker.wait_until(lambda: is_healthy("worker"), "it was healthy")

        url = f"http://127.0.0.1:{services['api']['ports'][0]['target']}"
        assert Api(url).http.get("/vocabularies").status_code == 401
        admin = Api(url, SECRETS["TOKENRY_ADMIN_KEY"])
        admin.upload("letters", b"aaabdaaabac")
        reference = admin.train("letters", corpora=["letters"], split="none")
        assert admin.encode(reference, "aaabd") == [258, 100]
        admin.http.close()
        assert (api.stop(), worker.stop()) == (0, 0)
    assert not (tmp_path / "tokenry-data").exists()
