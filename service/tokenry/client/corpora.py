from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Unpack

from tokenry.client.options import Documents, UploadOptions
from tokenry.client.results.registry import Corpus, Document
from tokenry.client.transport import Transport, path_of
from tokenry.client.uploads import OnProgress, Source, Upload
from tokenry.errors import NotFound


class Corpora:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def create(
        self,
        name: str,
        documents: Documents | None = None,
        *,
        parallel: Mapping[str, Sequence[str]] | None = None,
        language: str | None = None,
    ) -> Corpus:
        """Store texts that are in memory: `documents`, or `parallel` sentences by language."""
        return self._transport.post(
            Corpus, "/corpora", name=name, documents=documents, parallel=parallel, language=language
        )

    def upload(
        self,
        name: str | None,
        *files: Source,
        on_progress: OnProgress | None = None,
        **options: Unpack[UploadOptions],
    ) -> Corpus:
        """Stream paths or binary files, each typed by its extension.

        With no name, the corpus is named after the files' hash, and nothing is sent if it exists.
        `on_progress` is given the bytes sent and their total, if that is known.
        """
        upload = Upload(files, on_progress)
        if name is None:
            name = f"files-{upload.fingerprint(options)[:24]}"
            with suppress(NotFound):
                return self.get(name)
        return upload.send(self._transport, Corpus, "/corpora", query={"name": name, **options})

    def get(self, name: str) -> Corpus:
        return self._transport.get(Corpus, path_of("/corpora/{}", name))

    def list(self) -> Iterator[Corpus]:
        return self._transport.items(Corpus, "/corpora")

    def documents(self, name: str, *, language: str | None = None) -> Iterator[Document]:
        path = path_of("/corpora/{}/documents", name)
        return self._transport.items(Document, path, language=language)

    def delete(self, name: str) -> None:
        self._transport.delete(path_of("/corpora/{}", name))
