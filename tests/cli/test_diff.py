"""`vocabularies diff --check` guards a change."""

import json
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def diff(server, lower):
    """The command for a version that also has the merge of "a" and "b", and another template."""
    template = "{% for m in messages %}{{ m.content }}{% endfor %}"
    wider = server.train("cli-wider", ["ab ab"], base=lower, max_merges=1, chat_template=template)
    return "vocabularies", "diff", wider, "--from", lower


def test_texts_that_keep_their_ids_pass(tokenry, diff):
    Path("a.txt").write_text("low\nlower\n")
    lines = tokenry(*diff, "--check", "a.txt").splitlines()
    assert lines[0] == "260 kept, 1 added, 0 removed"
    assert "merges: 3 merges, from 2. The first 2 are the same." in lines


def test_texts_that_change_fail_and_the_first_few_are_shown(tokenry, diff):
    Path("a.txt").write_text("low\n" + "low ab\n" * 7)
    result = tokenry.run(*diff, "--check", "a.txt")
    assert result.exit_code == 1
    assert "7 of the texts got other ids" in result.stderr
    assert [line for line in result.stdout.splitlines() if line.startswith("a.txt")] == [
        f"a.txt, document 1, line {at}: 'low ab' has [260] from position 2, and had [97, 98]"
        for at in range(2, 7)
    ]


def test_records_and_chats_are_read_as_in_a_corpus(tokenry, diff):
    Path("a.jsonl").write_text('{"body": "low"}\n{"body": "\\u0061b"}\n')
    result = tokenry.run(*diff, "--json", "--field", "body", "--check", "a.jsonl")
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["changed_texts"], answer["same_ids"]) == (1, 1, False)
    assert answer["first_changed"][0]["text"] == "ab"

    Path("chats.jsonl").write_text('{"messages": [{"role": "user", "content": "low"}]}\n')
    assert "has [257] from position 0, and had [258, 257]" in (
        tokenry.run(*diff, "--check", "chats.jsonl").stdout
    )


def test_with_no_files_any_text_counts(tokenry, diff, lower):
    assert tokenry.run(*diff, "--check").exit_code == 1
    assert "Every text keeps its ids." in tokenry(*diff[:2], lower, "--from", lower, "--check")


def test_files_that_would_check_nothing_are_refused(tokenry, diff):
    Path("a.txt").write_text("ab")
    Path("empty").mkdir()
    assert "--check" in tokenry.error(*diff, "a.txt")
    assert "b.txt" in tokenry.error(*diff, "--check", "b.txt")
    assert "no file" in tokenry.error(*diff, "--check", "empty")
