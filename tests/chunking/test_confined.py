import pytest

from tokenry.chunking import confined
from tokenry.chunking.chunking import Chunker
from tokenry.chunking.limits import Limits
from tokenry.contract.chunking import ChunkOptions, ChunkRequest
from tokenry.errors import InvalidInput
from tokenry.tokenizer.vocabulary.stored_form import dump_document

CODE = {"max_tokens": 30, "overlap": 5, "structure": "code", "language": "python"}
MARKDOWN = {"max_tokens": 30, "structure": "markdown"}
TEXT = "# Title\ndef f():\n    return 1\n\n" * 100


@pytest.fixture
def chunk(load, monkeypatch):
    """Chunks as the server does, but hands far smaller trees to a child. It counts those."""
    monkeypatch.setattr(confined, "_OWN_BLOCKS", 150)
    monkeypatch.setattr(confined, "_OWN_PARSER_STEPS", 1_000)

    def read_document():
        run.children += 1
        return dump_document(load("bytes").vocabulary)

    def run(texts, options, **limits):
        limits = Limits(structured_bytes=2**22, **limits)
        given = {"text" if isinstance(texts, str) else "texts": texts}
        request = ChunkRequest(vocabulary="bytes", **given, **options)
        return confined.chunk_confined(load("bytes"), read_document, request, limits)

    run.children = 0
    return run


@pytest.mark.parametrize("options", [CODE, MARKDOWN])
def test_only_a_large_tree_goes_to_a_child_and_its_chunks_are_the_same(chunk, load, options):
    chunker = Chunker(load("bytes"), ChunkOptions(**options))
    assert chunk(TEXT[:100], options) == [chunker.chunk(TEXT[:100])]
    assert chunk.children == 0
    assert chunk(["a", TEXT], options) == chunker.chunk_batch(["a", TEXT])
    assert chunk.children == 1


def test_the_child_keeps_the_limits(chunk):
    with pytest.raises(InvalidInput, match=r"In text 1: .* more than 160 blocks"):
        chunk(["a", TEXT], MARKDOWN, blocks=160)


@pytest.mark.slow
def test_a_tree_that_needs_too_much_memory_is_refused(chunk, monkeypatch):
    monkeypatch.setattr(confined, "_CHILD_MEMORY_PER_BYTE", 1)
    monkeypatch.setattr(confined, "_CHILD_LEAST_MEMORY", 250 * 2**20)
    assert chunk(TEXT, CODE)
    with pytest.raises(InvalidInput, match="over 250 MiB of memory"):
        chunk("(" * 2**21, CODE)


def test_the_child_is_stopped_when_the_check_raises(chunk):
    def check():
        if chunk.children:
            raise ConnectionError

    with pytest.raises(ConnectionError):
        chunk(TEXT * 1_000, CODE, check=check)
