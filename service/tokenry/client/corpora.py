"""`client.corpora`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tokenry.access import Scope
from tokenry.client.jobs import AsyncJob, submit
from tokenry.client.transport import Resource, path_of
from tokenry.client.uploads import OnProgress, Source, Upload
from tokenry.contract.corpora import (
    Corpus,
    CorpusRequest,
    Document,
    DocumentQuery,
    LinkedFile,
    UploadQuery,
)
from tokenry.contract.keys import Caller
from tokenry.contract.keywords import takes
from tokenry.errors import NotFound


class Corpora(Resource):
    """Named sets of texts or chats, as `client.corpora`."""

    @takes(CorpusRequest, without=("source", "document_per", "format", "charset", "field"))
    async def create(
        self, name: str, documents: Sequence[str | Mapping[str, Any]] | None = None, **options: Any
    ) -> Corpus:
        """Store what is in memory: `documents`, `chats`, or `parallel` sentences by language.

        >>> client.corpora.create("greetings", ["Good morning", "Thank you"]).document_count
        2
        """
        return await self._transport.post(
            Corpus, "/corpora", name=name, documents=documents, **options
        )

    @takes(UploadQuery)
    async def upload(
        self,
        name: str | None,
        *files: Source,
        on_progress: OnProgress | None = None,
        vocabulary: str | None = None,
        **options: Any,
    ) -> Corpus:
        """Stream paths or binary files, each typed by its extension.

        With no name, the corpus is named after the files' hash, and nothing is sent if it exists.
        A key of several teams then needs `vocabulary`, the name that will be trained on it.
        `on_progress` is given the bytes sent and their total, if that is known.
        """
        upload = Upload(files, on_progress)
        if name is None:
            scope = Scope.of(await self._transport.get(Caller, "/keys/self"))
            start = scope.start_for_corpus(vocabulary) if scope else ""
            fingerprint = await self._transport.waiting.run(upload.fingerprint, options)
            name = f"{start}files-{fingerprint[:24]}"
            with suppress(NotFound):
                return await self.get(name)
        return await upload.send(
            self._transport, Corpus, "/corpora", query={"name": name, **options}
        )

    @takes(CorpusRequest)
    async def link(
        self,
        name: str,
        source: str,
        *,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> AsyncJob:
        """Start a job that links files where they lie, such as `s3://corpora/web/*.parquet`.

        `source` must be under one of the server's TOKENRY_STORAGE_PREFIXES.
        """
        body = {"name": name, "source": source, **options}
        return await submit(self._transport, "/corpora", body, idempotency_key)

    async def get(self, name: str) -> Corpus:
        """Return a corpus's digest, kind, size, languages and warnings."""
        return await self._transport.get(Corpus, path_of("/corpora/{}", name))

    def list(self) -> AsyncIterator[Corpus]:
        """Yield every corpus, by name."""
        return self._transport.items(Corpus, "/corpora")

    @takes(DocumentQuery)
    def documents(self, name: str, **filters: Any) -> AsyncIterator[Document]:
        """Yield an uploaded corpus's documents in order, or only those in one language."""
        path = path_of("/corpora/{}/documents", name)
        return self._transport.items(Document, path, **filters)

    def files(self, name: str) -> AsyncIterator[LinkedFile]:
        """Yield a linked corpus's files in order, with their sizes and hashes."""
        return self._transport.items(LinkedFile, path_of("/corpora/{}/files", name))

    async def delete(self, name: str) -> None:
        """Delete a corpus. What was made from it stays, and so do a linked corpus's files."""
        await self._transport.delete(path_of("/corpora/{}", name))
