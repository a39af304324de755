"""Datasets: corpora encoded into token files."""

from typing import Literal

from tokenry.contract.common import Authorship, Provenance, VocabularyRequest
from tokenry.contract.corpora import CorpusKind
from tokenry.contract.declaring import Answer, field, invalid
from tokenry.contract.names import Name

DatasetFormat = Literal["megatron", "llmc", "npy", "parquet"]
OnError = Literal["fail", "skip"]

# 4 GB of wide ids, which fits llm.c's 32-bit count and one S3 request.
MAX_TOKENS_PER_FILE = 1_000_000_000


class DatasetRequest(VocabularyRequest):
    name: Name
    corpora: list[str] = field("Names, in the order to write.", minimum=1, maximum=1_000)
    format: DatasetFormat | None = field(
        "Required for text. Chats and packed rows are always `parquet`.", default=None
    )
    separator: str | None = field(
        "The special token that follows each document, or in `llmc` precedes it. By default the "
        'end-of-text token, or else EOS; `""` for none.',
        default=None,
    )
    add_bos: bool | None = field(
        "Start each document with BOS. By default, if the vocabulary adds it.", default=None
    )
    max_tokens: int | None = field(
        "Leave out longer documents or chats. None is ever cut.", default=None, minimum=1
    )
    pack_to: int | None = field(
        "Join whole documents or chats into rows of at most this many tokens.",
        default=None,
        minimum=1,
        maximum=2**24,
    )
    on_error: OnError = field(
        "What to do about a document or chat that cannot be encoded.", default="fail"
    )
    tokens_per_file: int | None = field(
        "An upper bound. Files end between documents, and a longer document gets its own.",
        default=None,
        minimum=1,
        maximum=MAX_TOKENS_PER_FILE,
    )
    validation_share: float = field(
        "Of the documents, chosen by their hashes, such as 0.01.", default=0.0, maximum=1
    )
    destination: str | None = field(
        "A folder under TOKENRY_STORAGE_PREFIXES. Without it, the files go into the database.",
        default=None,
    )

    def check(self) -> None:
        super().check()
        if self.pack_to and self.format not in (None, "parquet"):
            raise invalid("pack_to", "This needs a format that has rows: `parquet`.")


class DatasetCorpus(Answer):
    name: str
    digest: str


class DatasetRecipe(Provenance):
    """What a dataset is made from, and how. Stored ones may lack the fields that have defaults."""

    corpora: list[DatasetCorpus]
    kind: CorpusKind = "text"
    format: DatasetFormat
    dtype: Literal["uint16", "int32", "uint32"]
    separator: str
    add_bos: bool
    max_tokens: int | None = None
    pack_to: int | None = None
    on_error: OnError = "fail"
    tokens_per_file: int | None
    validation_share: float


class LeftOut(Answer):
    reason: str = field("`too_long`, or the code of the error that was skipped.")
    count: int
    first_document: int = field("Its index from 0, through all the corpora in their order.")


class Lengths(Answer):
    """The tokens of the documents or chats that were kept. A percentile is by nearest rank."""

    median: int
    p90: int
    p99: int
    max: int


class DatasetSummary(DatasetRecipe):
    documents: int = field("Or chats. Those that were left out do not count.")
    tokens: int = field("With separators and BOS.")
    trained_tokens: int | None = field("For chats: the labels that are not -100.", default=None)
    rows: int | None = field("With `pack_to`.", default=None)
    lengths: Lengths | None = None
    left_out: list[LeftOut] = field(default_factory=list)
    bytes: int = field("Of all its files.")
    file_count: int


class Dataset(DatasetSummary, Authorship):
    name: str
    destination: str | None
    job: str


class DatasetFile(Answer):
    name: str
    split: Literal["train", "validation"]
    bytes: int
    sha256: str
    documents: int = field("0 for an index file.")
    tokens: int = field("0 for an index file.")


class Manifest(Dataset):
    files: list[DatasetFile]
