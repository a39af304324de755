import itertools
import pickle
import subprocess
import sys
from dataclasses import asdict

import numpy
import pytest

from support.processes import PATIENCE
from support.registry import refused
from tokenry import Client
from tokenry.contract.json_form import to_json

TEXT = "Hello, naïve 雪 🦙!\n\nA second <|endoftext|> [SEP] paragraph. " * 3
# Threads have run, and a connection is open, before the pool forks.
DATA_LOADER = """
import multiprocessing, sys
from tokenry import Client

url, reference, cache = sys.argv[1:]
client = Client(url, cache_dir=cache)
tokenizer = client.tokenizer(reference, threads=2)
texts = [f"Batch {number} of words. " * 500 for number in range(16)]
expected = tokenizer.encode_batch(texts)

def inherited(number):
    asked = client.encode(reference, texts[number]).ids
    return tokenizer.encode_batch(texts)[number] if asked == expected[number] else None

with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(inherited, range(4)) == expected[:4]
    assert pool.map(tokenizer.encode, texts) == expected
"""


@pytest.mark.parametrize("name", ["gpt2", "bert"])
def test_it_answers_as_the_server_does_on_both_engines(client, server, name):
    reference = server.reference(name)
    tokenizer = client.tokenizer(name)

    assert tokenizer.vocabulary == reference
    for flags in itertools.product((False, True), repeat=2):
        special = dict(zip(("parse_special", "add_special"), flags, strict=True))
        asked = {"vocabulary": reference, "text": TEXT, **special}
        ids = server.post("/encode", **asked)["ids"]
        assert tokenizer.encode(TEXT, **special) == ids
        assert tokenizer.encode_batch(iter([TEXT, TEXT]), **special) == [ids, ids]
        assert tokenizer.count(TEXT, **special) == len(ids)
        decoded = server.post("/decode", vocabulary=reference, ids=ids, skip_special=flags[0])
        assert tokenizer.decode(ids, skip_special=flags[0]) == decoded["text"]
        cut = server.post("/truncate", **asked, max_tokens=9, keep="end")
        assert asdict(tokenizer.truncate(TEXT, 9, keep="end", **special)).items() < cut.items()
        chunks = server.post("/chunk", **asked, max_tokens=20, overlap=3)["chunks"]
        assert to_json(tokenizer.chunk(TEXT, 20, overlap=3, **special)) == chunks


def test_numpy_reads_the_ids_without_a_copy(client, lower):
    tokenizer = client.tokenizer(lower)
    buffer = tokenizer.encode_array("lower")

    ids = numpy.asarray(buffer)

    assert (ids.dtype, ids.tolist()) == (numpy.uint32, [257, 101, 114])
    assert numpy.shares_memory(ids, numpy.asarray(buffer))
    for form in (buffer, ids, list(ids), iter([257, 101, 114]), [257, ids[1], 114]):
        assert tokenizer.decode(form) == "lower"


def test_bad_input_is_refused(client, lower):
    tokenizer = client.tokenizer(lower)
    assert (tokenizer.decode([233]), tokenizer.decode_bytes([233])) == ("\ufffd", b"\xe9")
    with refused(422, "unknown_id", "position 1"):
        tokenizer.decode([1, -1])
    with refused(422, "lone_surrogate"):
        tokenizer.encode("\ud83d")
    with pytest.raises(TypeError, match="list of texts"):
        tokenizer.encode_batch("one text")


@pytest.mark.parametrize("name", ["gpt2", "bert"])
def test_it_works_in_a_forked_pool(server, name, tmp_path):
    command = [sys.executable, "-c", DATA_LOADER, server.url, server.reference(name), tmp_path]
    subprocess.run(command, check=True, timeout=PATIENCE)


def test_a_pickle_needs_neither_server_nor_cache(client, lower):
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).encode('lower'))"
    pickled = pickle.dumps(client.tokenizer(lower))

    printed = subprocess.check_output([sys.executable, "-c", script], input=pickled, env={})

    assert printed == b"[257, 101, 114]\n"
    assert client.url.encode() not in pickled


def test_a_version_is_fetched_once_and_then_outlives_the_server(start_server, tmp_path):
    server = start_server()
    client = Client(server.url, cache_dir=tmp_path, retries=0)
    for text in ("aaaa", "bbbb"):
        server.train("demo", [text])
    for version in (1, 2, 1):
        client.vocabularies.set_alias("demo", "live", version)
        tokenizer = client.tokenizer("demo@live")
        assert tokenizer.vocabulary == f"demo@{version}"
    assert server.stop() == 0

    assert server.log().count("/export") == 2
    for reference in ("demo@1", f"demo@{tokenizer.digest}"):
        assert client.tokenizer(reference).encode("aabb") == [256, 98, 98]
    with refused(503, "server_unreachable", "ask for demo@1"):
        client.tokenizer("demo@live")
    with refused(503, "server_unreachable"):
        client.tokenizer("demo@3")


def test_a_damaged_cache_is_fetched_again(client, lower, tmp_path):
    client.tokenizer(lower)
    (path,) = tmp_path.glob("cache/vocabularies/*")
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"<s>", b"<t>"))

    assert "<s>" in client.tokenizer(lower).special_tokens
    assert path.read_bytes() == whole


def test_a_deleted_version_is_not_served_from_the_cache(client, server, unique):
    reference = server.train(unique, ["aaaa"])
    client.tokenizer(reference)
    client.vocabularies.delete(reference)

    with refused(404, "unknown_vocabulary"):
        client.tokenizer(reference)


def test_a_cache_that_cannot_be_written_is_only_a_warning(client, lower, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    with pytest.warns(UserWarning, match="TOKENRY_CACHE_DIR"):
        assert client.tokenizer(lower).encode("low") == [257]
