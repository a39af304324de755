"""The jobs that make and remove a dataset.

The corpora's streams, end to end, are divided into shards of equal size. A shard holds the
documents that start in it, and has files of its own. So the files depend only on the documents and
the options, and not on how the corpora are stored or on which task writes them.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from errno import EDQUOT, ENOSPC
from functools import partial
from itertools import pairwise
from typing import Any

import orjson
from sqlalchemy import delete, exists, select

from tokenry.chat.batches import TrainingEncoder
from tokenry.chat.templates.sandbox import MAX_CHILDREN
from tokenry.contract import datasets as contract
from tokenry.contract.json_form import from_json, to_json
from tokenry.datasets.encoding import Batch, document_batches, encode_chat_block, whole_chats
from tokenry.datasets.layout import Layout
from tokenry.datasets.tally import TOO_LONG, Tally
from tokenry.datasets.writing import DocumentFailed, write_files
from tokenry.errors import Conflict, InvalidInput, OutOfSpace, TokenryError, Unavailable
from tokenry.object_store import StorageUnreachable
from tokenry.registry.database import blobs
from tokenry.registry.database.connection import Transaction
from tokenry.registry.database.models import Corpus, Dataset, DatasetFile
from tokenry.registry.datasets.files import DatasetFiles
from tokenry.registry.datasets.store import MANIFEST, refuse_if_named, refuse_if_occupied
from tokenry.registry.jobs.tasks import MAX_TASKS, LeaseLost, Progress
from tokenry.tokenizer.corpus_stream import DOCUMENT_END
from tokenry.tokenizer.engines.interface import Tokenizer, usable_threads
from tokenry_workers.reading import map_ahead, read_ahead
from tokenry_workers.work import Work

ENCODE_STEP = "dataset.encode"
PUBLISH_STEP = "dataset.publish"

_MAX_FILES = 50_000  # of one split, shared between the shards
_FEWEST_FILES_PER_SHARD = 16


def plan(work: Work) -> None:
    registry, destination = work.registry, work.details["destination"]
    dataset = work.write(lambda session: _begin(session, work))
    if dataset is None:
        registry.datasets.schedule_removals(destination)
        return work.postpone()
    files = DatasetFiles(registry.database, registry.storage, registry.settings, dataset)
    files.lock()
    corpora = _corpora(work)
    total = sum(corpus.stream_bytes for corpus in corpora)
    count = -(-total // work.details["layout"]["shard_bytes"])
    shard_bytes = -(-total // count)
    shared = {"dataset": dataset.id, "layout": work.details["layout"], "shard_bytes": shard_bytes}
    firsts = _first_shards_of_tasks(work, corpora, shard_bytes, count)
    tasks = [shared | {"shards": shards} for shards in pairwise([*firsts, count])]
    try:
        return work.fan_out(ENCODE_STEP, tasks, PUBLISH_STEP, Progress("encoding", 0, total))
    except LeaseLost:
        if registry.jobs.get(work.job.id).state == "cancelled":  # its removal may be over
            files.unlock()
        raise


def encode_shards(work: Work) -> None:
    registry, details = work.registry, work.details
    dataset, files = _dataset(work, Dataset.id == details["dataset"])
    tokenizer = registry.catalog.resolve(dataset.summary["vocabulary"]).tokenizer
    corpora = [registry.corpora.get(each["name"]) for each in dataset.summary["corpora"]]
    layout, shard_bytes = from_json(Layout, details["layout"]), details["shard_bytes"]
    shards = range(*details["shards"])
    total = sum(corpus.stream_bytes for corpus in corpora)
    start, end = min(shards.start * shard_bytes, total), min(shards.stop * shard_bytes, total)
    max_files = max(_MAX_FILES * shard_bytes // total, _FEWEST_FILES_PER_SHARD)
    tally = Tally()
    # Parquet is made from a draft of the ids, which need never reach the disk.
    new_file = partial(files.draft, sync_early=layout.format != "parquet")
    with (
        _naming_a_full_disk(),
        _naming_the_document(work, corpora, start),
        closing(_Documents(work, corpora, start, end)) as documents,
    ):
        for shard in shards:
            rows = documents.starting_before((shard + 1) * shard_bytes)
            with (
                closing(_encoded(work, rows, tokenizer, layout)) as batches,
                closing(write_files(batches, layout, new_file, tally)) as written,
            ):
                for split, number, extension, content, document_count, tokens in written:
                    if number >= max_files:
                        raise InvalidInput(
                            "too_many_files",
                            f"The dataset would have more than {_MAX_FILES:,} files. "
                            "Raise `tokens_per_file`.",
                            limit=_MAX_FILES,
                        )
                    name = f"{split}-{shard:06}-{number:05}{extension}"
                    counts = {"split": split, "documents": document_count, "tokens": tokens}
                    files.add(name, content, work.write, **counts)
    work.finish_shard(to_json(tally), end - start)


def publish(work: Work) -> None:
    dataset, files = _dataset(work, Dataset.job == work.job.id)
    listed = [*map(contract.DatasetFile.of, work.registry.datasets.files(dataset.id))]
    tally = Tally.total(from_json(Tally, output) for output in work.shard_outputs())
    summary = to_json(_summary(from_json(contract.DatasetRecipe, dataset.summary), listed, tally))
    files.remove_drafts()
    with _naming_a_full_disk(), files.draft() as content:
        manifest = {"name": work.job.name, **summary, "files": to_json(listed)}
        content.write(orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
        files.add(MANIFEST, content, work.write, split=None, documents=0, tokens=0)
    files.unlock()  # from now on, the manifest shows whose the folder is

    def name_dataset(session: Transaction) -> dict[str, Any]:
        refuse_if_named(session, work.job.name)
        stored = session.get_one(Dataset, dataset.id)
        stored.name, stored.state, stored.summary = work.job.name, "ready", summary
        stored.created_at = session.now
        shown = ("vocabulary", "digest", "documents", "tokens", "file_count")
        return {"dataset": work.job.name} | {name: summary[name] for name in shown}

    work.finish(name_dataset)


def remove(work: Work) -> None:
    """If the storage is unreachable, the record stays for a later job. Else it always goes."""
    registry, dataset_id = work.registry, work.details["dataset"]
    # In this order the manifest goes first, so that nobody sees half a dataset.
    recorded = list(registry.datasets.recorded_files(dataset_id))
    try:
        _, files = _dataset(work, Dataset.id == dataset_id)
        if recorded and files.is_replaced():
            raise Conflict(
                "destination_taken", "Its folder has another dataset's manifest or lock."
            )
        for done, file in enumerate(recorded):
            work.progress("removing", done, len(recorded))
            files.remove(file)
        files.remove_drafts()
        files.unlock()
    except (StorageUnreachable, Unavailable, OutOfSpace):
        raise
    except TokenryError as error:
        work.write(lambda session: _forget(session, dataset_id, recorded))
        detail = f"The dataset is deleted, but some of its files are left. {error.detail}"
        raise TokenryError(error.code, detail) from None
    work.finish(lambda session: _forget(session, dataset_id, recorded))


def _encoded(
    work: Work, rows: Iterator[bytes], tokenizer: Tokenizer, layout: Layout
) -> Generator[Batch, None, None]:
    """Encode on other threads, so that the cores are busy while this one writes."""
    if layout.kind == "text":
        return read_ahead(document_batches(rows, tokenizer))
    encode = partial(encode_chat_block, TrainingEncoder(tokenizer, work.job.created_at))
    children = min(usable_threads(work.registry.settings.threads), MAX_CHILDREN)
    return map_ahead(encode, whole_chats(rows), children)


def _summary(
    recipe: contract.DatasetRecipe, files: Sequence[contract.DatasetFile], tally: Tally
) -> contract.DatasetSummary:
    left_out = sorted(tally.left_out.values(), key=lambda each: each.first_document)
    if not files:
        reasons = ", ".join(f"{each.count:,} as {each.reason}" for each in left_out)
        is_limit = TOO_LONG in tally.left_out
        remedy = "Raise `max_tokens` or `pack_to`" if is_limit else "Use on_error=fail to see why"
        raise InvalidInput("empty_dataset", f"Everything was left out: {reasons}. {remedy}.")
    documents = sum(file.documents for file in files)
    # A task that ran before an upgrade may have reported no lengths.
    has_all_lengths = sum(tally.lengths.values()) == documents
    return contract.DatasetSummary.of(
        recipe,
        documents=documents,
        tokens=sum(file.tokens for file in files),
        trained_tokens=tally.trained_tokens if recipe.kind == "chats" else None,
        rows=tally.rows if recipe.pack_to else None,
        lengths=tally.percentiles() if has_all_lengths else None,
        left_out=left_out,
        bytes=sum(file.bytes for file in files),
        file_count=len(files),
    )


def _forget(session: Transaction, dataset_id: int, files: Sequence[DatasetFile]) -> dict[str, Any]:
    session.execute(delete(DatasetFile).filter_by(dataset_id=dataset_id))
    for file in files:
        if file.blob_id is not None:
            blobs.remove(session, file.blob_id)
    if dataset := session.get(Dataset, dataset_id):
        session.delete(dataset)
    return {"file_count": len(files)}


def _begin(session: Transaction, work: Work) -> Dataset | None:
    """Reserve the destination. None while an earlier dataset's files there await removal."""
    if dataset := session.scalar(select(Dataset).filter_by(job=work.job.id)):
        return dataset
    destination = work.details["destination"]
    refuse_if_occupied(session, destination)
    if destination and session.scalar(select(exists().where(Dataset.destination == destination))):
        return None
    dataset = Dataset(
        state="building",
        job=work.job.id,
        destination=destination,
        summary=work.details["summary"],
        created_at=session.now,
        created_by=work.job.created_by,
    )
    session.add(dataset)
    return dataset


def _corpora(work: Work) -> list[Corpus]:
    return [work.registry.corpora.get(each["name"]) for each in work.details["summary"]["corpora"]]


def _dataset(work: Work, condition: Any) -> tuple[Dataset, DatasetFiles]:
    registry = work.registry
    with registry.database.read() as session:
        dataset = session.scalar(select(Dataset).where(condition))
    if dataset is None:  # the job was cancelled, and its dataset has been removed
        raise LeaseLost
    return dataset, DatasetFiles(registry.database, registry.storage, registry.settings, dataset)


def _first_shards_of_tasks(
    work: Work, corpora: Sequence[Corpus], shard_bytes: int, count: int
) -> list[int]:
    """A compressed file is read from its start, so one task takes all the shards inside it."""
    firsts, entry_points = [], set()
    for shard in range(0, count, -(-count // MAX_TASKS)):
        offset, position = shard * shard_bytes, 0
        while position < len(corpora) and offset >= corpora[position].stream_bytes:
            offset, position = offset - corpora[position].stream_bytes, position + 1
        if position < len(corpora):
            # Offsets inside one section lead to the same entry point, which is its end.
            inside = min(offset + 1, corpora[position].stream_bytes - 1)
            entry = position, work.registry.texts.next_entry_point(corpora[position], inside).offset
            if entry not in entry_points:
                entry_points.add(entry)
                firsts.append(shard)
    return firsts


class _Documents:
    """The documents that start between two offsets of the corpora's streams, end to end."""

    def __init__(self, work: Work, corpora: Sequence[Corpus], start: int, end: int) -> None:
        self._work, self._start, self._end = work, start, end
        # The byte before `start` shows whether a document starts there.
        self._position = max(start - 1, 0)
        self._is_at_document_start = start == 0
        self._rows = read_ahead(self._read(corpora, self._position))
        self._rest = b""

    def starting_before(self, offset: int) -> Iterator[bytes]:
        for _ in self._up_to_document_start(self._start):
            if self._position >= self._end:  # a document of an earlier task covers all of this one
                return
        yield from self._up_to_document_start(offset)

    def close(self) -> None:
        self._rows.close()

    def _up_to_document_start(self, offset: int) -> Iterator[bytes]:
        """Yield the stream up to the first document that starts at or after `offset`."""
        while self._position < offset or not self._is_at_document_start:
            if not (row := self._rest or next(self._rows, b"")):
                return
            cut = row.find(DOCUMENT_END, max(offset - 1 - self._position, 0)) + 1 or len(row)
            row, self._rest = row[:cut], row[cut:]
            self._position += cut
            self._is_at_document_start = row.endswith(DOCUMENT_END)
            self._work.progress("encoding", min(self._position, self._end) - self._start, 0)
            yield row

    def _read(self, corpora: Sequence[Corpus], offset: int) -> Iterator[bytes]:
        for corpus in corpora:
            yield from self._work.registry.texts.stream(corpus, max(offset, 0))
            offset -= corpus.stream_bytes


@contextmanager
def _naming_the_document(work: Work, corpora: Sequence[Corpus], start: int) -> Iterator[None]:
    """Say which document failed, of those that start at or after an offset of the streams."""
    try:
        yield
    except DocumentFailed as failure:
        texts, error, index = work.registry.texts, failure.error, failure.index
        for corpus in corpora:
            if start >= corpus.stream_bytes:
                index += corpus.document_count
            elif start > 0:
                index += texts.document_at(corpus, start - 1) + 1
            start -= corpus.stream_bytes
            if index < corpus.document_count:
                break
            index -= corpus.document_count
        raise InvalidInput(
            error.code,
            f"This cannot be encoded: {texts.describe_document(corpus, index)}. {error.detail} "
            "To leave such ones out, send on_error=skip.",
            corpus=corpus.name,
            document=index,
        ) from None


@contextmanager
def _naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (ENOSPC, EDQUOT):
            raise
        raise OutOfSpace(
            "out_of_space",
            "The disk is full: the destination's if that is file://, else the worker's TMPDIR.",
        ) from None
