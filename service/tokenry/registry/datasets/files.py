"""A dataset's files, in the database or at its destination.

One folder can have many names, so a job locks it with a file inside before it writes there. Each
file is recorded, with its hash, before it is written. A task that runs again writes the same bytes,
so it takes a recorded file with that hash for its own. Nothing else is ever replaced or removed.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import IO, Any, cast

from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from tokenry.access import SERVER, acting_as
from tokenry.contract import limits
from tokenry.errors import Conflict, NotFound
from tokenry.object_store import Location, Storage
from tokenry.object_store.checked_file import CheckedFile, file_changed
from tokenry.object_store.hashed_draft import HashedDraft
from tokenry.object_store.patterns import Pattern
from tokenry.registry.database import blobs, vacuum
from tokenry.registry.database.connection import Database, Transaction
from tokenry.registry.database.models import BlobPart, Dataset, DatasetFile
from tokenry.registry.datasets.store import MANIFEST, is_live
from tokenry.settings import MIB, Settings

_LOCK = ".tokenry.lock"  # holds the id of the job that is writing the folder
_FILE_NAME = re.compile(rf"(train|validation)-\d+-\d+\.\w+|{re.escape(MANIFEST)}")
_BLOCKS_CHECKED_AHEAD = 4  # before a download is answered; the client asks for so many at a time
_REMOVED_AT_ONCE = 32 * MIB

# Runs a function in a transaction that commits only while the task holds its lease.
Write = Callable[[Callable[[Transaction], Any]], Any]


class DatasetFiles:
    def __init__(
        self, database: Database, storage: Storage, settings: Settings, dataset: Dataset
    ) -> None:
        self._database, self._dataset = database, dataset
        self._settings = settings
        self._folder = storage.locate_recorded(dataset.destination) if dataset.destination else None
        self._storage = storage

    def lock(self) -> None:
        """Take the destination for this job, unless another has it or has left files there."""
        if self._folder is None:
            return
        lock, backend = self._folder.child(_LOCK), self._storage.backend(self._folder)
        self._refuse_if_files_exist(self._folder)
        with self._new_file() as content:
            content.write(owner := self._dataset.job.encode())
            backend.create(lock, content, hashlib.sha256(owner).hexdigest())
        if not self._holds_lock(self._folder):
            raise Conflict(
                "destination_taken",
                f"Another job is writing to {self._folder.url}, perhaps by another name. Choose "
                f"another `destination` or, if there is no such job, delete {_LOCK} there.",
            )
        self._refuse_if_files_exist(self._folder)  # a job may have finished meanwhile

    def unlock(self) -> None:
        if self._folder is not None and self._holds_lock(self._folder):
            self._storage.backend(self._folder).remove(self._folder.child(_LOCK))

    def is_replaced(self) -> bool:
        """Whether the destination has come to hold another dataset, whose files may be alike."""
        if self._folder is None or self._holds_lock(self._folder):
            return False
        location, backend = self._folder.child(MANIFEST), self._storage.backend(self._folder)
        if backend.size(location) is None:
            return backend.size(self._folder.child(_LOCK)) is not None
        own = self._recorded(MANIFEST)
        return own is None or not backend.holds(location, own.bytes, own.sha256)

    @contextmanager
    def draft(self, *, sync_early: bool = False) -> Iterator[IO[bytes]]:
        """A new file, for `add`. With `sync_early`, it goes to a disk while it is written."""
        syncs = sync_early and self._folder is not None and self._folder.scheme == "file"
        with self._new_file() as file, HashedDraft(file, will_be_synced=syncs) as draft:
            yield cast(IO[bytes], draft)

    def add(self, name: str, content: IO[bytes], write: Write, **counts: Any) -> None:
        """`content` is a draft. `counts` are the file's split, documents and tokens."""
        assert isinstance(content, HashedDraft)
        if self._folder is not None:
            location = self._folder.child(name)
            exists = self._storage.backend(location).size(location) is not None
            if exists and not self._recorded(name):
                raise destination_taken(location.url)
        size, sha256, checksums = content.hashes()
        values = {"name": name, "bytes": size, "sha256": sha256, **counts}
        values["checksums"] = checksums if self._folder else None
        file = write(lambda session: self._record(session, values))
        if self._folder is None:
            self._fill_blob(file, content.file)
        else:
            self._publish(file, content.file)

    def read(self, file: DatasetFile, start: int, end: int) -> Iterator[bytes]:
        """Yield only bytes that are as they were written.

        A change in the first blocks raises here, and a later one when its block is asked for.
        """
        if self._folder is None:
            return self._read_blob(file, start, end)
        location = self._folder.child(file.name)
        checksums = file.checksums or self._add_checksums(file, location)
        blocks = CheckedFile(self._storage, location, file.bytes, checksums).slices(start, end)
        return chain(list(islice(blocks, _BLOCKS_CHECKED_AHEAD)), blocks)

    def remove(self, file: DatasetFile) -> None:
        if self._folder is not None:
            location, backend = self._folder.child(file.name), self._storage.backend(self._folder)
            if backend.holds(location, file.bytes, file.sha256):
                backend.remove(location)
            return
        for start in range(0, file.bytes, _REMOVED_AT_ONCE):
            with self._database.write(durable=False) as session:
                parts = delete(BlobPart).filter_by(blob_id=file.blob_id)
                session.execute(parts.where(BlobPart.start < start + _REMOVED_AT_ONCE))
            while self._database.file and vacuum.release_space(self._database):
                pass

    def remove_drafts(self) -> None:
        if self._folder is not None:
            self._storage.backend(self._folder).remove_drafts(self._folder, self._dataset.job)

    def _new_file(self) -> AbstractContextManager[IO[bytes]]:
        if self._folder is None:
            return TemporaryFile()
        return self._storage.backend(self._folder).draft(self._folder, self._dataset.job)

    def _holds_lock(self, folder: Location) -> bool:
        owner = self._dataset.job.encode()
        sha256 = hashlib.sha256(owner).hexdigest()
        return self._storage.backend(folder).holds(folder.child(_LOCK), len(owner), sha256)

    def _refuse_if_files_exist(self, folder: Location) -> None:
        for start in ("train-", "validation-", MANIFEST):
            for file, _ in self._storage.backend(folder).find(Pattern.in_folder(folder, start)):
                if _FILE_NAME.fullmatch(file.parts[-1]):
                    raise destination_taken(file.url)

    def _recorded(self, name: str) -> DatasetFile | None:
        with self._database.read() as session:
            return session.get(DatasetFile, (self._dataset.id, name))

    def _add_checksums(self, file: DatasetFile, location: Location) -> bytes:
        sha256, checksums = CheckedFile(self._storage, location, file.bytes).finish_recording()
        if sha256 != file.sha256:
            raise file_changed(location)
        with self._database.write() as session:
            row = update(DatasetFile).filter_by(dataset_id=file.dataset_id, name=file.name)
            session.execute(row.values(checksums=checksums))
        return checksums

    def _record(self, session: Transaction, values: dict[str, Any]) -> DatasetFile:
        if earlier := session.get(DatasetFile, (self._dataset.id, values["name"])):
            if earlier.sha256 != values["sha256"]:
                raise Conflict(
                    "workers_disagree",
                    f"Two workers made different bytes for {earlier.name}. Run the same releases "
                    "of tokenry and pyarrow on all of them, and make the dataset again.",
                )
            return earlier
        file = DatasetFile(dataset_id=self._dataset.id, **values)
        if self._folder is None:
            total = select(func.sum(DatasetFile.bytes)).filter_by(dataset_id=self._dataset.id)
            size = int(session.scalar(total) or 0) + file.bytes
            limits.DATASET_IN_DATABASE.check(size, self._settings)
            file.blob_id = blobs.begin(session, file.bytes)
        session.add(file)
        return file

    def _fill_blob(self, file: DatasetFile, content: IO[bytes]) -> None:
        content.seek(0)
        for start in range(0, file.bytes, blobs.PART_BYTES):
            part = {"blob_id": file.blob_id, "start": start, "data": content.read(blobs.PART_BYTES)}
            # Either an earlier attempt stored this part, or the dataset has been removed.
            with suppress(IntegrityError), self._database.append(blobs.PART_BYTES) as connection:
                connection.execute(insert(BlobPart), part)

    def _publish(self, file: DatasetFile, content: IO[bytes]) -> None:
        assert self._folder
        location, backend = self._folder.child(file.name), self._storage.backend(self._folder)
        if backend.create(location, content, file.sha256):
            if self._is_orphan(file):  # the removal job may have passed this name already
                self.remove(file)
        elif not backend.holds(location, file.bytes, file.sha256):
            raise destination_taken(location.url)

    def _is_orphan(self, file: DatasetFile) -> bool:
        """Whether no live dataset claims the file, which means that this one was cancelled."""
        claims = select(DatasetFile.name).join(Dataset).where(DatasetFile.name == file.name)
        there = claims.where(Dataset.destination == self._dataset.destination, is_live())
        with acting_as(SERVER), self._database.read() as session:
            return session.scalar(there.limit(1)) is None

    def _read_blob(self, file: DatasetFile, start: int, end: int) -> Iterator[bytes]:
        for offset in range(start - start % blobs.PART_BYTES, end, blobs.PART_BYTES):
            with self._database.read() as session:
                part = session.get(BlobPart, (file.blob_id, offset))
            if part is None:
                raise NotFound("unknown_dataset", "The dataset has just been deleted.")
            yield part.data[max(start - offset, 0) : end - offset]


def destination_taken(url: str) -> Conflict:
    return Conflict(
        "destination_taken",
        f"{url} exists, and no file is ever overwritten. Choose another `destination`.",
    )
