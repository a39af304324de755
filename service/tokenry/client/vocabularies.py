"""`client.vocabularies`."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from email.message import Message
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

from tokenry.client.transport import Resource, path_of, write_json
from tokenry.client.uploads import Source, Upload
from tokenry.contract.common import CountedToken
from tokenry.contract.inspection import Curve, CurveQuery, Diff, LedgerRow, MergeQuery, TokenQuery
from tokenry.contract.keywords import takes
from tokenry.contract.vocabularies import (
    Alias,
    Export,
    ExportFormat,
    ImportOptions,
    Portability,
    Split,
    Version,
)
from tokenry.formats.gguf.header import header_of

Row = TypeVar("Row")


class Vocabularies(Resource):
    """The stored vocabularies, as `client.vocabularies`.

    A reference is `name` (its highest version), `name@3`, `name@alias` or `name@sha256:<hex>`.
    """

    async def get(self, reference: str) -> Version:
        """Describe the version that a reference names.

        >>> version = client.vocabularies.get("demo@1")
        >>> version.vocabulary, version.size
        ('demo@1', 260)
        """
        return await self._transport.get(Version, path_of("/vocabularies/{}", reference))

    def list(self) -> AsyncIterator[Version]:
        """Iterate over the highest version of each name."""
        return self._transport.items(Version, "/vocabularies")

    def versions(self, name: str) -> AsyncIterator[Version]:
        """Iterate over all versions of one name."""
        return self._transport.items(Version, path_of("/vocabularies/{}/versions", name))

    async def delete(self, reference: str) -> None:
        """Delete one version, given as `name@3`."""
        await self._transport.delete(path_of("/vocabularies/{}", reference))

    @takes(MergeQuery)
    def merges(self, reference: str, **filters: Any) -> AsyncIterator[LedgerRow]:
        """Iterate over the merges in the order they were learned, with their counts.

        `contains` keeps only the merges whose token contains that text.

        >>> [(row.left.text, row.right.text) for row in client.vocabularies.merges("demo@1")]
        [('l', 'o'), ('lo', 'w')]
        """
        return self._rows(LedgerRow, reference, "merges", **filters)

    @takes(TokenQuery)
    def tokens(
        self,
        reference: str,
        *,
        ids: Sequence[int] = (),
        **filters: Any,
    ) -> AsyncIterator[CountedToken]:
        """Iterate over the tokens in order of id.

        `contains` keeps only tokens with that text in them, and `max_frequency` only those that
        occur at most that often in the training text. Any `ids` keep only those.

        >>> [token.id for token in client.vocabularies.tokens("demo@1", contains="lo")]
        [256, 257]
        >>> [token.text for token in client.vocabularies.tokens("demo@1", ids=[257])]
        ['low']
        """
        listed = ",".join(map(str, ids)) or None
        return self._rows(CountedToken, reference, "tokens", **filters, ids=listed)

    async def split(self, reference: str) -> Split:
        """Return the steps by which a version splits text into pieces.

        >>> client.vocabularies.split("demo@1").steps
        ['words']
        """
        return await self._transport.get(Split, path_of("/vocabularies/{}/split", reference))

    @takes(CurveQuery)
    async def curve(self, reference: str, **options: Any) -> Curve:
        """Return how the training text shrank as merges were learned, at up to `points` sizes."""
        path = path_of("/vocabularies/{}/curve", reference)
        return await self._transport.get(Curve, path, **options)

    async def diff(self, reference: str, old: str) -> Diff:
        """Map a version's ids to those of `old`, to resize an embedding matrix.

        `old_ids[i]` is the id that token `i` had, or None. `spellings` has, for each added token,
        the old ids for its bytes. `changes` lists each part that differs, and `same_ids` is true
        only if no text can encode differently.

        >>> job = client.train("wider", base="demo@1", special_tokens=["<lo>"]).wait()
        >>> diff = client.vocabularies.diff("wider@1", "demo@1")
        >>> diff.kept, diff.old_ids[-2:], diff.spellings
        (260, [259, None], {260: [60, 256, 62]})
        """
        path = path_of("/vocabularies/{}/diff", reference)
        diff = await self._transport.get(Diff, path, **{"from": old})
        return replace(diff, spellings={int(token): ids for token, ids in diff.spellings.items()})

    @takes(ImportOptions)
    async def import_files(self, name: str, *files: Source, **options: Any) -> Version:
        """Import tokenizer files (paths or binary files) as the next version of `name`.

        `split`, `special_tokens`, `lowercase` and `transformers_ids` supply what some formats do
        not record; docs/reference/imports.md says which. Read the result's `warnings` for what
        could not be kept. Of a GGUF given by its path, only the header is sent.

        >>> from pathlib import Path
        >>> exported = client.vocabularies.export("demo@1", "tokenizer_json")
        >>> size = Path("tokenizer.json").write_bytes(exported.data)
        >>> client.vocabularies.import_files("imported", "tokenizer.json").vocabulary
        'imported@1'
        """
        given = {
            field: value.encode(errors="surrogatepass")
            if isinstance(value, str)
            else write_json(value)
            for field, value in options.items()
            if value is not None
        }
        path = path_of("/vocabularies/{}/import", name)
        sent = [
            (isinstance(file, str | PathLike) and header_of(Path(file))) or file for file in files
        ]
        return await Upload(sent).send(self._transport, Version, path, form=given)

    async def export(self, reference: str, format: ExportFormat = "tokenry") -> Export:
        """Download a version in a file format. The result has the `data` and a `filename`."""
        path = path_of("/vocabularies/{}/export", reference)
        response = await self._transport.send("GET", path, query={"format": format})
        attachment = Message()
        attachment["Content-Disposition"] = response.header("Content-Disposition") or ""
        return Export(
            vocabulary=response.header("Tokenry-Vocabulary") or "",
            digest=response.header("Tokenry-Digest") or "",
            filename=PureWindowsPath(attachment.get_filename("export")).name,  # never a path
            data=response.content,
            split_pattern=response.header("Tokenry-Split-Pattern"),
        )

    async def portability(self, reference: str) -> Portability:
        """Say for each other program whether it gives a version's ids, and if not, why.

        >>> items = client.vocabularies.portability("demo@1").items
        >>> [item.target for item in items if item.status == "same"]
        ['transformers', 'tiktoken']
        """
        path = path_of("/vocabularies/{}/portability", reference)
        return await self._transport.get(Portability, path)

    async def get_alias(self, name: str, alias: str) -> Alias:
        """Return the version that an alias points at."""
        return await self._transport.get(Alias, _alias_path(name, alias))

    async def set_alias(self, name: str, alias: str, version: int) -> Alias:
        """Create an alias, or move it to another version.

        >>> client.vocabularies.set_alias("demo", "stable", 1).vocabulary
        'demo@1'
        >>> client.vocabularies.get("demo@stable").version
        1
        """
        response = await self._transport.send(
            "PUT", _alias_path(name, alias), body={"version": version}, repeatable=False
        )
        return self._transport.read(Alias, response)

    async def delete_alias(self, name: str, alias: str) -> None:
        """Delete an alias. The version that it points at is kept."""
        await self._transport.delete(_alias_path(name, alias))

    async def _rows(
        self, kind: type[Row], reference: str, table: str, **query: object
    ) -> AsyncIterator[Row]:
        """Resolve the reference first, so that all pages are of one version if an alias moves."""
        version = await self.get(reference)
        path = path_of("/vocabularies/{}/{}", version.vocabulary, table)
        async for row in self._transport.items(kind, path, **query):
            yield row


def _alias_path(name: str, alias: str) -> str:
    return path_of("/vocabularies/{}/aliases/{}", name, alias)
