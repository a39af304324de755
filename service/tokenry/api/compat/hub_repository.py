"""A name as a repository on the Hugging Face Hub: its versions are commits, each of two files."""

import hashlib
from itertools import product
from typing import NamedTuple

import orjson

from tokenry.api.http.context import registry, reserve_memory
from tokenry.contract.compatibility import HubAuthor, HubCommit, HubFile, HubRef, HubRefs
from tokenry.errors import NotFound
from tokenry.formats.confined import hub_files
from tokenry.registry.database.models import Version
from tokenry.registry.vocabularies.snapshot import Entry


class UnknownRevision(NotFound):
    pass


class File(NamedTuple):
    data: bytes
    blob_id: str  # as Git names it, which is what `hf cache verify` checks


def commit_of(entry: Entry | Version) -> str:
    """Clients never ask again about a commit that they hold, so it must follow the content."""
    if settings := registry().vocabularies.source_settings(entry):
        content = orjson.dumps([entry.digest, settings], option=orjson.OPT_SORT_KEYS)
        return hashlib.sha256(content).hexdigest()[:40]
    return _start_of_digest(entry)


def _start_of_digest(entry: Entry | Version) -> str:
    return entry.digest.removeprefix("sha256:")[:40]


def find_revision(name: str, revision: str) -> Entry:
    catalog = registry().catalog
    if entry := catalog.snapshot().references.get(f"{name}@{revision}"):
        return entry
    for name_of, entry in product((commit_of, _start_of_digest), catalog.versions(name)):
        if name_of(entry) == revision:
            return entry
    try:
        return catalog.find(f"{name}@{revision}")
    except NotFound as error:
        raise UnknownRevision(error.code, error.detail) from None


def refs_of(name: str) -> HubRefs:
    """`main` and the aliases can move, so they are branches. Version numbers are tags."""
    catalog = registry().catalog
    versions = catalog.versions(name)
    branches = {"main": versions[-1], **(catalog.snapshot().aliases.get(name) or {})}
    return HubRefs(
        branches=[_ref("heads", branch, entry) for branch, entry in branches.items()],
        tags=[_ref("tags", str(entry.version), entry) for entry in versions],
    )


def _ref(kind: str, name: str, entry: Entry) -> HubRef:
    return HubRef(name=name, ref=f"refs/{kind}/{name}", target_commit=commit_of(entry))


def describe_commit(version: Version) -> HubCommit:
    return HubCommit(
        id=commit_of(version),
        title=version.reference,
        message=f"{version.mode} with {version.size:,} ids",
        authors=[HubAuthor(user=version.created_by)] if version.created_by else [],
        date=f"{version.created_at:%Y-%m-%dT%H:%M:%S.%fZ}",
    )


def list_files(entry: Entry) -> list[HubFile]:
    return [
        HubFile(path=path, size=len(file.data), oid=file.blob_id)
        for path, file in files_of(entry).items()
    ]


def files_of(entry: Entry) -> dict[str, File]:
    def export() -> tuple[dict[str, File], int]:
        reserve_memory(registry().catalog.document_size(entry))
        vocabularies = registry().vocabularies
        exported = hub_files(vocabularies.document(entry), vocabularies.source_settings(entry))
        files = {name: File(data, _blob_id(data)) for name, data in exported.items()}
        return files, sum(map(len, exported.values()))

    return registry().cache.get(("hub", commit_of(entry)), export)


def _blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
