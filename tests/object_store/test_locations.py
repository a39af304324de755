import os

import pytest

from support.datasets import names_in
from support.registry import refused
from tokenry.object_store import Storage
from tokenry.object_store.patterns import Pattern
from tokenry.settings import Settings


@pytest.fixture
def root(tmp_path):
    names = "a.txt b.json d/c.txt d/e/f.txt .hidden .git/g.txt ../data2/h.txt"
    for name in [*names.split(), "100% é.md"]:
        path = tmp_path / "data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("text")
    return tmp_path / "data"


@pytest.fixture
def storage(root):
    return Storage(Settings(storage_prefixes=f"{root.as_uri()}, s3://corpora/web/"))


def found(storage, root, pattern):
    pattern = Pattern(storage.locate(f"{root.as_uri()}/{pattern}"))
    files = [file for file, _ in storage.backend(pattern.base).find(pattern)]
    assert [storage.locate(file.url) for file in files] == files
    return sorted(os.path.relpath(f"/{file.path}", root) for file in files)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a.txt", ["a.txt"]),
        ("*.txt", ["a.txt"]),
        ("[ab].*", ["a.txt", "b.json"]),
        ("*/?.txt", ["d/c.txt"]),
        ("**/*.txt", ["a.txt", "d/c.txt", "d/e/f.txt"]),
        ("d/", ["d/c.txt", "d/e/f.txt"]),
        ("", ["100% é.md", "a.txt", "b.json", "d/c.txt", "d/e/f.txt"]),
        ("100%25%20%C3%A9.md", ["100% é.md"]),
        (".*", [".hidden"]),
        (".*/data2/*", []),
        ("missing/*", []),
    ],
)
def test_a_pattern_matches_as_in_a_shell(storage, root, pattern, expected):
    assert found(storage, root, pattern) == expected


@pytest.mark.parametrize(
    "url",
    [
        "{root}2/h.txt",
        "{root}*/h.txt",
        "{root}/../data2/h.txt",
        "{root}/%2e%2e/data2/h.txt",
        "{root}/d%2f..%2f..%2fdata2/h.txt",
        "{root}/a%00",
        "file://elsewhere.invalid{path}/a.txt",
        "{path}/a.txt",
        "s3://corpora/web2/a",
        "s3://corpora/web/../private/a",
        "s3://corpora/web/..\\private",
        "s3://corpora.invalid/web/a",
        "s3://corpora:9000/web/a",
        "s3://key:hunter2@corpora/web/a",
        "s3://corpora/web?endpoint_override=elsewhere.invalid&secret=hunter2",
        "https://corpora/web/a",
    ],
)
def test_no_url_leads_outside_the_prefixes(storage, root, url):
    with refused(422) as caught:
        storage.locate(url.format(root=root.as_uri(), path=root))
    assert "hunter2" not in caught.value.detail


def test_a_symbolic_link_is_followed_only_within_the_prefixes(storage, root):
    (root / "inside.txt").symlink_to("d/c.txt")
    (root / "d/e/circle").symlink_to(root / "d")
    assert found(storage, root, "**/*.txt") == ["a.txt", "d/c.txt", "d/e/f.txt", "inside.txt"]

    (root / "out.txt").symlink_to(root.parent / "data2/h.txt")
    (root / "folder").symlink_to(root.parent / "data2")
    for pattern in ("out.txt", "*.txt", "folder", "folder/*", "f*/h.txt"):
        with refused(422, "location_not_allowed"):
            found(storage, root, pattern)
    folder = storage.locate(f"{root.as_uri()}/folder")
    with refused(422, "location_not_allowed"):
        storage.backend(folder).read(folder.child("h.txt"), 0, 4)
    with (
        refused(422, "location_not_allowed"),
        storage.backend(folder).draft(folder.child("x"), "j"),
    ):
        pass
    assert names_in(root.parent / "data2") == ["h.txt"]


def test_a_pipe_is_not_a_file(storage, root):
    os.mkfifo(root / "pipe.txt")
    assert found(storage, root, "*.txt") == ["a.txt"]


def test_with_no_prefix_or_a_bad_one_the_setting_is_named():
    with refused(422, "storage_disabled", "TOKENRY_STORAGE_PREFIXES"):
        Storage(Settings()).locate("file:///data")
    with refused(422, "bad_setting", "TOKENRY_STORAGE_PREFIXES"):
        Storage(Settings(storage_prefixes="/data"))
