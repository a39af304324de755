"""`tokenry.train`, against the server's worker and its registry."""

import gzip
import json
import os
import pickle
import pty
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import tracemalloc
from contextlib import suppress
from itertools import repeat

import pyarrow
import pyarrow.parquet
import pytest

import tokenry
from support.registry import refused

WORDS = {"en": "the red green apple pear of and low lower", "ja": "雪 が 降る 赤い りんご の 梨"}
PARALLEL = {"en": ["the red apple", "green pear"], "ja": ["赤い りんご", "梨 の 雪"]}


def documents():
    """About 70 KB, so that superwords learn from a sample. Many of them come twice."""
    chance = random.Random(0)
    made = [
        {"text": " ".join(chance.choices(WORDS[language].split(), k=12)), "language": language}
        for language in chance.choices(["en", "en", "en", "ja"], k=900)
    ]
    return made + made[:300]


def assert_same(client, job, tokenizer):
    version = client.vocabularies.get(job.wait().result["vocabulary"])
    assert (tokenizer.digest, tokenizer.stop_reason) == (version.digest, version.stop_reason)
    assert list(tokenizer.merges()) == list(client.vocabularies.merges(version.vocabulary))


@pytest.mark.parametrize(
    "options",
    [
        {"eos_token": "</s>", "digit_groups": {"size": 3, "from": "right"}},
        {"mode": "char_bpe", "language_temperature": 3, "deduplicate": True},
        {"superwords_from": 280, "superword_sample_bytes": 2**15, "deduplicate": True},
        {"objective": "parity"},
        {"mode": "unigram"},
    ],
    ids=lambda options: "-".join(options),
)
def test_it_gives_the_servers_digest_and_ledger(client, unique, options, monkeypatch):
    monkeypatch.setenv("TOKENRY_CORPUS_ROW_BYTES", "1000")
    options, here, there = {"vocab_size": 320} | options, {}, {}
    if "objective" in options:
        client.corpora.create(unique, parallel=PARALLEL)
        here, there = {"parity_corpus": PARALLEL}, {"parity_corpus": unique}
    job = client.train(unique, documents=documents(), **options, **there)

    assert_same(client, job, tokenry.train(texts=documents(), **options, **here))


def test_files_are_read_as_an_upload_and_nothing_is_written(client, unique, tmp_path, monkeypatch):
    records = documents()
    lines = "\n".join(map(json.dumps, records[:400]))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records[400:]), tmp_path / "b.parquet")
    (tmp_path / "c.txt").write_text("雪 lower " * 40_000)
    (tmp_path / "empty.txt").touch()
    corpus = client.corpora.upload(unique, *sorted(tmp_path.iterdir()))
    (tmp_path / ".hidden.txt").write_text("zz " * 100_000)
    job = client.train(unique, corpora=[unique], vocab_size=300)
    monkeypatch.setenv("TOKENRY_CORPUS_ROW_BYTES", "10000")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))

    tokenizer = tokenry.train(tmp_path, vocab_size=300)

    assert_same(client, job, tokenizer)
    assert tokenizer.warnings == corpus.warnings != []


def test_chats_are_trained_on_by_their_text(client, unique, tmp_path):
    chats = [{"messages": [{"role": "user", "content": each["text"]}]} for each in documents()]
    (tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, chats)))
    client.corpora.upload(unique, tmp_path / "chats.jsonl")
    options = {"superwords_from": 280, "superword_sample_bytes": 2**15, "vocab_size": 300}

    job = client.train(unique, corpora=[unique], **options)
    assert_same(client, job, tokenry.train(tmp_path / "chats.jsonl", **options))


def test_a_base_is_extended_pruned_and_cut_down_even_after_a_pickle(client, unique):
    base = pickle.loads(pickle.dumps(tokenry.train(texts=documents(), vocab_size=290)))
    assert_same(client, client.train(unique, documents=documents(), vocab_size=290), base)

    for texts, options in [
        (["plum plum"], {"max_merges": 2}),
        (["the red apple"], {"prune_to": 270}),
        (None, {"vocab_size": 280}),
    ]:
        job = client.train(unique, documents=texts, base=f"{unique}@1", **options)
        assert_same(client, job, tokenry.train(texts=texts, base=base, **options))


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (["low"], {"vocab_sise": 300}),
        (["low"], {"mode": "letters"}),
        (["low"], {"vocab_size": 10}),
        (["low"], {"vocab_size": 10**7}),
        (["low"], {"objective": "parity"}),
        (["low"], {"language_temperature": 2}),
        ([""], {}),
        (None, {}),
    ],
)
def test_it_refuses_what_the_server_refuses(client, unique, texts, options):
    with pytest.raises(tokenry.TokenryError) as there:
        client.train(unique, documents=texts, **options).wait()
    with refused(422, there.value.code) as here:
        tokenry.train(texts=texts, **options)
    assert here.value.pointer == there.value.pointer


def test_a_mistaken_source_is_named(tmp_path):
    with pytest.raises(TypeError, match="in a list"):
        tokenry.train(texts="low lower")
    with pytest.raises(FileNotFoundError):
        tokenry.train(tmp_path / "absent.txt")
    with refused(422, "invalid_request") as caught:
        tokenry.train(texts=["low", None])
    assert caught.value.pointer == "/texts/1"
    with refused(422, "invalid_request"):
        tokenry.train(texts=["low"], document_per="line")
    with refused(422, "conflicting_fields"):
        tokenry.train(texts=iter(["low"]), superwords_from=260)


def test_texts_are_read_on_the_callers_thread():
    rows = sqlite3.connect(":memory:").execute("select 'low low'")
    assert tokenry.train(texts=(text for (text,) in rows)).encode("low") == [257]


def test_a_generator_is_not_held_in_memory(monkeypatch):
    monkeypatch.setenv("TOKENRY_CORPUS_ROW_BYTES", "100000")
    tokenry.train(texts=["the modules are loaded"])

    tracemalloc.start()
    tokenizer = tokenry.train(texts=repeat("low " * 1000, 5000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert next(tokenizer.merges()).pair_count == 5_000_000
    assert peak < 2_000_000


def test_ctrl_c_stops_the_merging():
    def interrupt(phase, done, total):
        if phase == "merging":
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        tokenry.train(texts=documents(), on_progress=interrupt)


@pytest.mark.slow
def test_a_terminal_shows_progress_until_ctrl_c():
    script = "import itertools, tokenry; tokenry.train(texts=itertools.repeat('low lower'))"
    screen, terminal = pty.openpty()
    variables = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([sys.executable, "-c", script], stderr=terminal, env=variables) as child:
        os.close(terminal)
        shown = b""
        while b"counting" not in shown:
            shown += os.read(screen, 4096)
        child.send_signal(signal.SIGINT)
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)

    assert child.returncode == -signal.SIGINT
    assert b"KeyboardInterrupt" in shown
