import re

import pytest
from click.testing import CliRunner

from support.manual import PROJECT, run_shell, shell_blocks
from support.servers import Api
from tokenry.cli.main import main

RANKS = "YQ== 0\nYg== 1\nYWI= 2\n"
FILE = """\
vocabularies:
  NAME:
    source: ranks.tiktoken
    split: gpt2
    aliases: [live]
models:
  NAME: {vocabulary: NAME@live, prices: [{from: 2026-01-01, input_per_million: 0.10}]}
keys:
  NAME:
    role: reader
    secret_env: TEAM_KEY
    expires_at: 2100-01-01
"""


@pytest.fixture
def apply(company, tmp_path, unique):
    """Run the command on a file in which NAME stands for a name of this test's own."""
    (tmp_path / "ranks.tiktoken").write_text(RANKS)

    def run(text, *flags, secret=unique * 2):
        (tmp_path / "t.yaml").write_text(text.replace("NAME", unique))
        key = company.root.settings["admin_key"]
        variables = {"TOKENRY_URL": company.root.url, "TOKENRY_API_KEY": key, "TEAM_KEY": secret}
        ended = CliRunner().invoke(main, ["apply", str(tmp_path / "t.yaml"), *flags], env=variables)
        assert secret not in ended.output
        return ended.exit_code, ended.stdout.replace(unique, "NAME").splitlines(), ended.stderr

    return run


def test_it_makes_only_the_changes_that_check_lists(company, apply, unique, tmp_path):
    def converges(text, steps):
        before = company.root.get("/audit", limit=1)
        assert apply(text, "--check")[:2] == (1, steps)
        assert company.root.get("/audit", limit=1) == before
        assert apply(text)[:2] == (0, steps)
        after = company.root.get("/audit", limit=1)
        assert apply(text)[:2] == apply(text, "--check")[:2] == (0, [])
        assert company.root.get("/audit", limit=1) == after

    steps = ["import NAME", "move the alias NAME@live", "put the model NAME", "create the key NAME"]
    converges(FILE, steps)
    holder = Api(company.root.url, unique * 2)
    assert holder.encode(f"{unique}@live", "ab") == [2]

    [pin] = re.findall(r"`(digest: \S+)`", apply(FILE)[2])
    pinned = FILE.replace("    split:", f"    {pin}\n    split:")
    company.root.train(unique, ["a version that the file does not have"])
    converges(pinned, ["import NAME"])
    (tmp_path / "ranks.tiktoken").unlink()  # the server has it, so it is not read again
    changed = pinned.replace("0.10", "0.2") + "    uses: [NAME]\naliases:\n  NAME@next: 2\n"
    converges(changed, ["move the alias NAME@next", "put the model NAME", "update the key NAME"])
    assert holder.get("/keys/self")["uses"] == [unique]

    assert apply("keys:")[:2] == (0, [])
    assert holder.encode(f"{unique}@live", "ab") == [2]
    status, _, errors = apply(changed, secret="another" * 5)
    assert status == 1
    assert "revoke that key first" in errors


@pytest.mark.parametrize(
    ("old", "new", "line", "saying"),
    [
        ("    split", "\tsplit", 4, "not YAML"),
        ("split:", "splti:", 4, "Did you mean `split`"),
        ("split: gpt2", "split: gpt2\n    split: o200k", 5, "twice"),
        ("split: gpt2", f"split: gpt2\n    digest: sha256:{'0' * 64}", 5, "another vocabulary"),
        ("ranks.tiktoken", "absent.tiktoken", 2, "not a file"),
        ("[live]", "[live, latest]", 5, "highest version"),
        ("models:", "modles:", 6, "Unknown section"),
        ("models:", "aliases:\n  NAME@old: 7\nmodels:", 7, "No vocabulary"),
        ("NAME@live", "absent", 7, "No vocabulary"),
        ("vocabulary: NAME@live", "like: no-such-model", 7, "no-such-model"),
        ("reader", "owner", 10, "Must be one of"),
        ("TEAM_KEY", "UNSET_VARIABLE", 11, "not set"),
        ("TEAM_KEY", "TOKENRY_URL", 11, "32 to 512"),
        ("secret_env: TEAM_KEY", "secret: in-the-file", 11, "secret_env"),
        ("2100", "2001", 12, "in the future"),
        ("expires_at: 2100-01-01", "rate_limit: often", 12, "100/second"),
    ],
)
def test_a_mistake_is_named_by_its_line_and_nothing_changes(company, apply, old, new, line, saying):
    before = company.root.get("/audit", limit=1)
    status, steps, errors = apply(FILE.replace(old, new))
    assert (status, steps) == (1, [])
    assert re.search(rf"t\.yaml:{line}: .*{re.escape(saying)}", errors), errors
    assert company.root.get("/audit", limit=1) == before


def test_an_open_server_is_not_closed_with_no_admin(server, tmp_path):
    (tmp_path / "t.yaml").write_text("keys:\n  ci: {role: writer, secret_env: KEY}")
    variables = {"TOKENRY_URL": server.url, "KEY": "k" * 32}
    ended = CliRunner().invoke(main, ["apply", str(tmp_path / "t.yaml"), "--check"], env=variables)
    assert "t.yaml:1: The first key closes this server" in ended.stderr


@pytest.mark.slow
def test_the_manual_takes_a_fresh_server_to_counting_with_no_internet(
    start_server, tmp_path, published_paths
):
    (tmp_path / "o200k_base").symlink_to(*published_paths("o200k"))
    for repository, name in (("google/gemma-3-1b-it", "gemma3"), ("Qwen/Qwen3-8B", "qwen3")):
        (tmp_path / repository).parent.mkdir()
        (tmp_path / repository).symlink_to(published_paths(name)[0].parent)
    shown = re.findall(
        r"```text\n(.*?)```", (PROJECT / "docs/guides/teams.md").read_text(), re.DOTALL
    )

    printed = run_shell(
        "\n".join(shell_blocks("docs/guides/teams.md")), tmp_path, url=start_server().url
    )

    assert printed == "".join(shown)
