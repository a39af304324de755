"""The job that links a corpus: list its files, read them on any workers, and record them."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

from tokenry.contract.corpora import CorpusKind
from tokenry.errors import InvalidInput, Notice, TooLarge
from tokenry.folders import side_files
from tokenry.intake.documents import check_language_count, check_one_kind, kind_of
from tokenry.intake.sections import LinkedReading, SectionedFile
from tokenry.intake.uploads import check_field_applies
from tokenry.object_store.checked_file import CheckedFile
from tokenry.object_store.patterns import Pattern
from tokenry.pricing.languages import check_language
from tokenry.registry.corpora.links import linked_digest
from tokenry.registry.corpora.staging import Staging
from tokenry.registry.corpora.store import corpus_exists, find_corpus
from tokenry.registry.database.connection import Transaction
from tokenry.registry.jobs.tasks import MAX_TASKS, Progress
from tokenry_workers.work import Work

READ_STEP = "corpus_link.read"
PUBLISH_STEP = "corpus_link.publish"
MAX_FILES = 200_000

_MAX_WARNINGS = 100
_OPENING_BYTES = 2**19  # opening a file takes about as long as reading this much
_SECTIONS_PER_SHARD = 8


def list_files(work: Work) -> None:
    storage = work.registry.storage
    pattern = Pattern(storage.locate(work.details["source"]))
    found = {}
    for location, size in islice(storage.backend(pattern.base).find(pattern), MAX_FILES + 1):
        found[location.parts[len(pattern.base.parts) :]] = location.url, size
        work.progress("listing", len(found), 0)
    is_current = LinkedReading.from_json(work.details["reading"]).revision > 1
    left_out = side_files(found) if is_current and not pattern.name_start.startswith("_") else ()
    files = [file for names, file in found.items() if names not in left_out]
    if not files:
        raise InvalidInput(
            "no_files",
            f"No file matches {work.details['source']}. A `*` stays within one folder; "
            "use `**/*` to look in those below it.",
            url=work.details["source"],
        )
    if len(found) > MAX_FILES:
        raise TooLarge(
            "too_many_files",
            f"More than {MAX_FILES:,} files match. Link them as several corpora.",
            limit=MAX_FILES,
        )
    groups = _groups(sorted(files), work.registry.settings.shard_bytes)
    tasks = [{"reading": work.details["reading"], "files": group} for group in groups]
    progress = Progress("reading", 0, sum(size for _, size in files))
    work.fan_out(READ_STEP, tasks, PUBLISH_STEP, progress)


def read_files(work: Work) -> None:
    survey = _Survey(work)
    files = [survey.read(url, size) for url, size in work.details["files"]]
    output = {
        "files": files,
        "languages": list(survey.languages),
        "kinds": survey.kinds,
        "warnings": [*map(asdict, survey.warnings)],
    }
    work.finish_shard(output, survey.bytes_read)


def publish(work: Work) -> None:
    registry, options = work.registry, LinkedReading.from_json(work.details["reading"]).options
    outputs = work.shard_outputs()
    files = [file for output in outputs for file in output["files"]]
    languages = list(dict.fromkeys(each for output in outputs for each in output["languages"]))
    warnings = [each for output in outputs for each in output["warnings"]]
    kinds = {kind: url for output in outputs for kind, url in output.get("kinds", {}).items()}
    check_one_kind(kinds)
    check_language_count(len(set(languages) - {None}))
    check_field_applies(options, {name for file in files for name in file["formats"]})
    rows = list(_file_rows(files))
    document_count = sum(row["document_count"] for row in rows)
    text_bytes = sum(row["stream_bytes"] for row in rows) - document_count
    if not text_bytes:
        raise InvalidInput("empty_corpus", f"The files at {work.details['source']} have no text.")
    digest = linked_digest([(file["sha256"], file["formats"]) for file in files], options)

    def add_corpus(session: Transaction) -> dict[str, Any]:
        if existing := find_corpus(session, str(work.job.name)):
            if existing.digest != digest:
                raise corpus_exists(existing)
        else:
            corpus = staging.complete(session)
            corpus.name, corpus.created_by = work.job.name, work.job.created_by
            corpus.source, corpus.reading = work.details["source"], work.details["reading"]
            corpus.digest, corpus.document_count, corpus.bytes = digest, document_count, text_bytes
            corpus.kind = "chats" if "chats" in kinds else "text"
            corpus.run_languages, corpus.warnings = languages, warnings[:_MAX_WARNINGS]
        return {"corpus": work.job.name, "digest": digest, "file_count": len(files)}

    with Staging(registry.database, registry.settings.job_lease_seconds) as staging:
        staging.add_linked_files(rows)
        work.finish(add_corpus)


def _groups(files: Sequence[tuple[str, int]], shard_bytes: int) -> Iterator[list[tuple[str, int]]]:
    goal = max(shard_bytes, sum(size + _OPENING_BYTES for _, size in files) // MAX_TASKS)
    group, held = [], 0
    for url, size in files:
        group.append((url, size))
        if (held := held + size + _OPENING_BYTES) >= goal:
            yield group
            group, held = [], 0
    if group:
        yield group


def _file_rows(files: Sequence[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    start = 0
    for position, file in enumerate(files):
        stream_bytes = sum(length for *_, length in file["sections"])
        row = {name: file[name] for name in ("url", "size", "sha256", "document_count", "sections")}
        row |= {"position": position, "start": start, "stream_bytes": stream_bytes}
        yield row | {"checksums": base64.b64decode(file["checksums"])}
        start += stream_bytes


class _Survey:
    """Reads files through, to check, hash and measure them. It keeps none of their text."""

    def __init__(self, work: Work) -> None:
        self.languages: dict[str | None, None] = {}  # in order of first appearance
        self.kinds: dict[CorpusKind, str] = {}  # each with a file that has it
        self.warnings: list[Notice] = []
        self.bytes_read = 0
        self._work = work
        self._reading = LinkedReading.from_json(work.details["reading"])

    def read(self, url: str, size: int) -> dict[str, Any]:
        storage, settings = self._work.registry.storage, self._work.registry.settings
        content: Any = CheckedFile(storage, storage.locate(url), size)
        reader = SectionedFile(content, url, self._reading, settings.max_workbook_bytes)
        sections, documents, reported = [], 0, 0
        for section in reader.divide(max(settings.shard_bytes // _SECTIONS_PER_SHARD, 1)):
            length = 0
            for fragment in reader.read(section):
                if (kind := kind_of(fragment)) not in self.kinds:
                    self.kinds[kind] = repr(url)
                data, language, ends_document = fragment
                length += len(data) + ends_document
                documents += ends_document
                if language not in self.languages:
                    self._add_language(language, url)
                if abs(length - reported) > _OPENING_BYTES:
                    reported = length
                    self._work.progress("reading", self.bytes_read + min(content.tell(), size), 0)
            sections.append([*section, length])
        sha256, checksums = content.finish_recording()
        if not documents:
            reader.warnings.append(Notice("empty_file", f"{url!r} has no text."))
        self.warnings = (self.warnings + reader.warnings)[:_MAX_WARNINGS]
        self.bytes_read += size
        self._work.progress("reading", self.bytes_read, 0)
        return {
            "url": url,
            "size": size,
            "sha256": sha256,
            "checksums": base64.b64encode(checksums).decode(),
            "formats": sorted(reader.formats),
            "document_count": documents,
            "sections": sections,
        }

    def _add_language(self, language: str | None, url: str) -> None:
        try:
            self.languages[language and check_language(language)] = None
            check_language_count(len(self.languages.keys() - {None}))
        except InvalidInput as error:
            raise InvalidInput(error.code, f"{url!r}: {error.detail}") from None
