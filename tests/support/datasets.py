"""Making datasets in a test, and reading their files as the programs that use them do."""

import io
import random
import struct

import numpy as np
import pyarrow.parquet

from support.registry import finish
from tokenry.contract.corpora import CorpusRequest
from tokenry.contract.datasets import DatasetRequest

WORDS = ("low", "lower", " ", " ", "\n", "雪", "🙂", "'s", "12", "<|end|>", "é")


def sample_documents(count, longest=60):
    chance = random.Random(count)
    return ["a" + "".join(chance.choices(WORDS, k=chance.randrange(longest))) for _ in range(count)]


def link(registry, name, source, **options):
    """The job, once it has ended."""
    return finish(
        registry, registry.links.submit(CorpusRequest(name=name, source=source, **options))
    )


def submit_dataset(registry, name, corpus, **options):
    request = {"name": name, "vocabulary": "demo", "corpora": [corpus], "format": "megatron"}
    return registry.datasets.submit(DatasetRequest(**request | options))


def make_dataset(registry, name, corpus, **options):
    """The name and hash of each of its files."""
    job = finish(registry, submit_dataset(registry, name, corpus, **options))
    assert job.state == "succeeded", job.error
    return hashes_of(registry, name)


def hashes_of(registry, name):
    files = registry.datasets.files(registry.datasets.get(name).id)
    return [(file.name, file.sha256) for file in files]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def read_ids(format, data, dtype):
    if format == "npy":
        ids = np.load(io.BytesIO(data))
    elif format == "parquet":
        column = pyarrow.parquet.read_table(io.BytesIO(data))["input_ids"]
        ids = column.combine_chunks().flatten().to_numpy()
    elif format == "llmc":
        # As dev/data/data_common.py in llm.c writes it: 256 int32s, and then the ids.
        magic, version, count, *rest = struct.unpack_from("<256i", data)
        ids = np.frombuffer(
            data, {(20240520, 1): "<u2", (20240801, 7): "<u4"}[magic, version], -1, 1024
        )
        assert (len(ids), set(rest)) == (count, {0})
    else:
        ids = np.frombuffer(data, dtype)
    assert ids.dtype == dtype
    return ids.tolist()
