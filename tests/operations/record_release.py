"""Record what this release stores, for every later one to open.

Run it once for each release that changes what is stored, with TOKENRY_TEST_DATABASE_URL set:

    PYTHONPATH=tests python tests/operations/record_release.py NAME_OF_THE_RELEASE

First add what the release newly stores to `fill`, `QUESTIONS` and `QUEUED`. A recording keeps its
own questions, so these can change without changing what earlier releases are held to.
"""

import io
import json
import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

from sentencepiece import SentencePieceTrainer

from support import sample_registry
from support.faults import freeze_when, thaw
from support.sample_registry import ADMIN_KEY, DOCUMENTS, LINKED_FOLDER, PROBE
from support.servers import Server, answer
from support.services import program
from support.stack import scaled_settings

SENTENCES = [
    f"the {animal} ran to the {place} in the snow"
    for animal in ("fox", "crow", "hare", "wolf")
    for place in ("wood", "river", "lower field")
]
LINKED_FILES = {
    "a.jsonl": "".join(json.dumps({"text": text}) + "\n" for text in SENTENCES),
    "b.txt": "雪がふる\nla neige fine\n",
}
TRAININGS = {
    "superwords": {"corpora": ["linked"], "vocab_size": 300, "superwords_from": 280},
    "fallback": {"corpora": ["linked"], "mode": "char_bpe", "byte_fallback": True},
    "framed": {"corpora": ["linked"], "max_merges": 9, "bos_token": "<s>", "eos_token": "</s>"},
}
QUESTIONS = [
    ("GET", "/corpora/linked", None),
    ("GET", "/corpora/linked/files", None),
    ("GET", "/datasets/tokens", None),
    ("GET", "/datasets/tokens/files/train-000000-00000.bin", None),
    ("GET", "/datasets/tokens/files/train-000000-00000.idx", None),
    ("GET", "/vocabularies/superwords/merges", None),
    *(
        ("POST", "/encode", {"vocabulary": name, "text": text, "add_special": True})
        for name in ("sentencepiece-bpe", "sentencepiece-unigram", *TRAININGS)
        for text in (PROBE, SENTENCES[0])
    ),
]
# These leave their options to the release's defaults, which a later release must still apply.
QUEUED = [
    ("/vocabularies", {"name": "queued-eos", "corpora": ["mixed"], "eos_token": "<|end|>"}),
    (
        "/vocabularies",
        {"name": "queued-bytes", "documents": SENTENCES, "mode": "char_bpe", "byte_fallback": True},
    ),
    (
        "/datasets",
        {"name": "queued-tokens", "vocabulary": "framed", "corpora": ["mixed"], "format": "npy"},
    ),
    ("/bigram-models", {"name": "queued-bigrams", "vocabulary": "framed", "corpus": "mixed"}),
    ("/evaluations", {"vocabularies": ["framed"], "corpus": "mixed"}),
]


def sentencepiece_model(model_type):
    written = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([*SENTENCES, *(each["text"].strip("\0") for each in DOCUMENTS)]),
        model_writer=written,
        model_type=model_type,
        vocab_size=340,
        hard_vocab_limit=False,
        byte_fallback=True,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    return written.getvalue()


def fill(server):
    sample_registry.fill(server)
    sample_registry.write_linked_files(server, LINKED_FILES)
    server.result(server.post("/corpora", name="linked", source=LINKED_FOLDER, document_per="line"))
    for name, options in TRAININGS.items():
        server.train(name, **options)
    for model_type in ("bpe", "unigram"):
        files = {"files": ("tokenizer.model", sentencepiece_model(model_type))}
        answer(server.http.post(f"/vocabularies/sentencepiece-{model_type}/import", files=files))
    dataset = {"vocabulary": "framed", "corpora": ["linked"], "format": "megatron"}
    server.result(server.post("/datasets", name="tokens", **dataset))


def record(folder, back_up, **settings):
    """Return a backup that holds queued jobs, and the answers that go with it."""
    server = Server(folder, admin_key=ADMIN_KEY, storage_prefixes=LINKED_FOLDER, **settings)
    try:
        fill(server)
        recorded = {
            "answers": sample_registry.read_back(server),
            "questions": [[each, sample_registry.ask(server, *each)] for each in QUESTIONS],
            "linked_files": LINKED_FILES,
        }
        worker = freeze_when(server, lambda: True, "an idle worker")
        jobs = [server.post(path, **body) for path, body in QUEUED]
        backup = back_up(server)
        thaw(worker)
        recorded["queued"] = {job["id"]: server.result(job) for job in jobs}
        queued_file = ("GET", "/datasets/queued-tokens/files/train-000000-00000.npy", None)
        recorded["questions"].append([queued_file, sample_registry.ask(server, *queued_file)])
        return backup, json.dumps(recorded, indent=1).encode()
    finally:
        server.kill()


def back_up_sqlite(server):
    command = [program("sqlite3"), "registry.sqlite3", "VACUUM INTO 'backup'"]
    subprocess.run(command, cwd=server.data_dir, check=True)
    return (server.data_dir / "backup").read_bytes()


def back_up_postgresql(server):
    options = ["--format=custom", "--compress=0", "--no-owner", server.settings["database_url"]]
    return subprocess.run([program("pg_dump"), *options], stdout=subprocess.PIPE, check=True).stdout


def main(release):
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        files["sqlite"], files["sqlite-answers.json"] = record(Path(folder), back_up_sqlite)
    with tempfile.TemporaryDirectory() as folder, scaled_settings(Path(folder)) as settings:
        recorded = record(Path(folder), back_up_postgresql, **settings)
        files["postgresql.dump"], files["postgresql-answers.json"] = recorded
    destination = Path(__file__).parent / "stored" / release
    destination.mkdir()
    for name, data in files.items():
        (destination / f"{name}.xz").write_bytes(lzma.compress(data))


if __name__ == "__main__":
    main(*sys.argv[1:])
