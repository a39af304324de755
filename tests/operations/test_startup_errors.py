"""A mistake at start is one line that names the cause and the way out."""

import socket

import pytest

from support.processes import free_port, run_tokenry


@pytest.fixture
def refusal(tmp_path):
    def run(*arguments, **settings):
        ended = run_tokenry(*arguments, cwd=tmp_path, **settings)
        assert (ended.returncode, ended.stdout) == (1, ""), ended.stderr
        [line] = ended.stderr.splitlines()
        return line

    return run


@pytest.mark.parametrize("command", ["serve", "api"])
def test_a_taken_port_is_named(refusal, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = refusal(command, "--port", port)
    assert f"Port {port}" in line
    assert "--port" in line


def test_a_folder_that_cannot_be_made_is_named(refusal, tmp_path):
    (tmp_path / "file").touch()
    line = refusal("serve", "--port", 0, "--data-dir", "file/data")
    assert f"Cannot write to the data folder {tmp_path / 'file/data'}" in line


def test_a_folder_that_exists_but_takes_no_file_is_named(refusal):
    # Permissions do not stop root, and this folder does.
    assert "Cannot write to the data folder /proc" in refusal("migrate", data_dir="/proc")


def test_a_file_that_is_no_database_is_refused_and_kept(refusal, tmp_path):
    stored = tmp_path / "registry.sqlite3"
    stored.write_text("not a database\n" * 100)
    assert "database" in refusal("serve", "--port", 0, data_dir=tmp_path)
    assert stored.read_text() == "not a database\n" * 100


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("max_json_bytes", "16MB"),
        ("job_lease_seconds", "0"),
        ("stale_seconds", "nan"),
        ("threads", "-1"),
        ("rate_limit", "fast"),
        ("log_level", "loud"),
        ("database_url", "mysql://user:hunter2@127.0.0.1/db"),
        ("database_url", "postgresql://user:hunter2"),
        ("database_url", "postgresql://user:hunter2@127.0.0.1/db?sslmod=require"),
        ("broker_url", "redis://:hunter2@127.0.0.1:port"),
        ("broker_url", "127.0.0.1:hunter2"),
    ],
)
def test_a_bad_setting_is_named_and_no_password_is_shown(refusal, setting, value):
    line = refusal("serve", "--port", 0, **{setting: value})
    assert f"TOKENRY_{setting.upper()} must " in line
    assert "hunter2" not in line


def test_a_misspelt_setting_is_refused_before_an_empty_registry_is_made(refusal, tmp_path):
    line = refusal("migrate", databse_url="postgresql:///db")
    assert "TOKENRY_DATABSE_URL is not a setting. Did you mean TOKENRY_DATABASE_URL?" in line
    assert list(tmp_path.iterdir()) == []

    beside_the_real_one = {"data_dir": tmp_path / "data", "data_dirs": "another program's"}
    assert run_tokenry("migrate", **beside_the_real_one).returncode == 0


@pytest.mark.parametrize("command", ["serve --port 0", "api --port 0", "worker", "migrate"])
def test_an_unreachable_database_is_named_without_its_password(refusal, command):
    url = f"postgresql://tokenry:hunter2@127.0.0.1:{free_port()}/tokenry"
    line = refusal(*command.split(), database_url=url)
    assert "TOKENRY_DATABASE_URL" in line
    assert "hunter2" not in line


@pytest.mark.parametrize("command", ["api --port 0", "worker"])
def test_an_unmigrated_database_says_to_migrate(refusal, stack, command):
    assert "tokenry migrate" in refusal(*command.split(), **stack)


@pytest.mark.parametrize("command", ["serve", "api"])
def test_listening_beyond_loopback_needs_a_key(refusal, tmp_path, command):
    assert run_tokenry("migrate", cwd=tmp_path).returncode == 0
    line = refusal(command, "--host", "0.0.0.0", "--port", 0)
    assert f"tokenry keys create --role admin --data-dir {tmp_path / 'tokenry-data'}" in line
