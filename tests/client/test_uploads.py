import io
import tracemalloc

import pytest

from support.registry import refused


def test_a_file_is_streamed_and_its_progress_reported(client, unique, tmp_path):
    size, reports = 16 * 2**20, []
    (tmp_path / "large.txt").write_bytes(b"low " * (size // 4))
    client.keys.current()

    tracemalloc.start()
    corpus = client.corpora.upload(
        unique, tmp_path / "large.txt", on_progress=lambda *report: reports.append(report)
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert corpus.bytes == size
    assert peak < size / 8
    assert reports == sorted(reports)
    assert reports[-1] == (size, size)


def test_paths_and_open_files_are_typed_by_their_extension(client, unique, tmp_path):
    (tmp_path / 'a "雪".csv').write_text("text,other\nfirst,x\n")
    (tmp_path / "b.jsonl").write_text('{"text": "second"}\n')

    with (tmp_path / "b.jsonl").open("rb") as opened:
        client.corpora.upload(unique, tmp_path / 'a "雪".csv', opened, io.BytesIO(b"third"))

    texts = [document.text for document in client.corpora.documents(unique)]
    assert texts == ["first", "second", "third"]


def test_documents_are_listed_by_language(client, unique):
    client.corpora.create(unique, parallel={"en": ["snow"], "ja": ["雪"]})
    assert [each.text for each in client.corpora.documents(unique, language="ja")] == ["雪"]


def test_a_file_that_changes_meanwhile_stores_nothing(client, unique, tmp_path):
    path = tmp_path / "log.txt"
    path.write_text("first line\n")

    with refused(422, "file_changed"):
        client.corpora.upload(
            unique, path, on_progress=lambda sent, _: sent and path.write_text("")
        )
    with refused(404):
        client.corpora.get(unique)


def test_a_refusal_in_mid_upload_arrives_as_itself(client, tmp_path):
    (tmp_path / "large.txt").write_bytes(b"low " * 2**23)
    with refused(422, "invalid_request"):
        client.corpora.upload("Not A Name", tmp_path / "large.txt")


def test_a_missing_file_is_found_out_before_anything_is_sent(client, tmp_path):
    with pytest.raises(FileNotFoundError):
        client.corpora.upload("any", tmp_path / "absent.txt")


def test_an_export_comes_back_in(client, lower, unique):
    ranks = client.vocabularies.export(lower, "tiktoken")

    version = client.vocabularies.import_files(
        unique, io.BytesIO(ranks.data), split="words", special_tokens={"<end>": 300}
    )

    assert (ranks.vocabulary, ranks.filename) == (lower, "client-lower-1.ranks.tiktoken")
    assert ranks.split_pattern
    assert (version.merge_count, version.special_tokens) == (2, {"<end>": 300})
