"""`client.datasets`."""

import hashlib
import os
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import Any

from tokenry.client.jobs import AsyncJob, submit
from tokenry.client.transport import Resource, path_of
from tokenry.client.uploads import OnProgress
from tokenry.contract.datasets import Dataset, DatasetFile, DatasetRequest, Manifest
from tokenry.contract.keywords import takes
from tokenry.errors import Conflict

_RANGE_BYTES = 16 * 2**20  # a request that breaks is sent again, so no more than this is lost


class Datasets(Resource):
    """Corpora encoded into token files, as `client.datasets`."""

    @takes(DatasetRequest)
    async def create(
        self,
        name: str,
        vocabulary: str,
        corpora: str | Sequence[str],
        *,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> AsyncJob:
        """Start a job that encodes corpora into `megatron`, `llmc`, `npy` or `parquet` files.

        Chats need no `format`: they become `input_ids` and `labels`, in Parquet.

        >>> corpus = client.corpora.create("fables", ["The fox ran.", "The crow sang."])
        >>> job = client.datasets.create("fables", "demo", "fables", format="npy", separator="")
        >>> job.wait().result["documents"]
        2
        """
        names = [corpora] if isinstance(corpora, str) else [*corpora]
        body = {"name": name, "vocabulary": vocabulary, "corpora": names}
        return await submit(self._transport, "/datasets", {**body, **options}, idempotency_key)

    async def get(self, name: str) -> Manifest:
        """Return a dataset's manifest, which lists its files in order."""
        return await self._transport.get(Manifest, path_of("/datasets/{}", name))

    async def download(
        self, name: str, folder: str | os.PathLike[str], *, on_progress: OnProgress | None = None
    ) -> list[Path]:
        """Save a dataset's files in a folder, checking each one's hash, and return their paths.

        A file that is already there is kept if it is the same, and is an error if it is not.
        `on_progress` is given the bytes done and their total.
        """
        manifest, done = await self.get(name), 0

        def advance(size: int) -> None:
            nonlocal done
            done += size
            if on_progress:
                on_progress(done, manifest.bytes)

        Path(folder).mkdir(parents=True, exist_ok=True)
        return [await self._download(name, file, Path(folder), advance) for file in manifest.files]

    def list(self) -> AsyncIterator[Dataset]:
        """Yield every dataset, by name and without its files."""
        return self._transport.items(Dataset, "/datasets")

    async def delete(self, name: str) -> None:
        """Delete a dataset. A job removes its files, also from a `destination`."""
        await self._transport.delete(path_of("/datasets/{}", name))

    async def _download(
        self, name: str, file: DatasetFile, folder: Path, advance: Callable[[int], None]
    ) -> Path:
        route = path_of("/datasets/{}/files/{}", name, file.name)  # refuses a name with a slash
        path = folder / Path(file.name).name
        if path.exists():
            if await self._transport.waiting.run(_sha256, path) != file.sha256:
                raise Conflict("file_exists", f"{path} exists with other content. Move it away.")
            advance(file.bytes)
            return path
        partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as target:
                for start in range(0, file.bytes, _RANGE_BYTES):
                    span = {"Range": f"bytes={start}-{start + _RANGE_BYTES - 1}"}
                    response = await self._transport.send("GET", route, headers=span)
                    advance(target.write(response.content))
            if await self._transport.waiting.run(_sha256, partial) != file.sha256:
                raise Conflict("file_changed", f"{file.name} does not have its manifest's hash.")
            return partial.rename(path)
        finally:
            partial.unlink(missing_ok=True)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        readable: Any = file
        return hashlib.file_digest(readable, "sha256").hexdigest()
