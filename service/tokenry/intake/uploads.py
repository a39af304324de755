"""Reads what a request sends as one corpus: its files, or the documents in its JSON body."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from tokenry.contract.corpora import CorpusKind, ReadingOptions, UploadQuery
from tokenry.errors import InvalidInput, Notice
from tokenry.folders import is_bookkeeping
from tokenry.intake import readers
from tokenry.intake.chats import read_chat
from tokenry.intake.documents import (
    Chat,
    Fragment,
    Intake,
    check_language_count,
    check_one_kind,
    encoded,
    kind_of,
)
from tokenry.intake.files import File, Upload, open_upload, unpack
from tokenry.intake.parallel import Alignment, unequal_languages
from tokenry.intake.readers import TEXT, XLSX, Format, translations
from tokenry.intake.streams import Allowance
from tokenry.pricing.languages import language_in_filename
from tokenry.settings import Settings

_HOW_TO_TYPE = "Name its `format`, send a Content-Type such as text/csv, or give it its extension."


def read_uploads(uploads: Iterable[Upload], options: UploadQuery, settings: Settings) -> Intake:
    """Each upload is read before the next is asked for."""
    reader = _CorpusReader(
        options, Allowance(settings.max_corpus_bytes, settings.max_workbook_bytes)
    )
    return Intake(reader.read(uploads), parallel=options.parallel, warnings=reader.warnings)


def read_inline(
    documents: Sequence[str | Mapping[str, str | None]], language: str | None = None
) -> Intake:
    def fragments() -> Iterator[Fragment]:
        for index, document in enumerate(documents):
            fields = {"text": document} if isinstance(document, str) else document
            data = encoded(fields["text"] or "", f"/documents/{index}")
            yield Fragment(data, fields.get("language") or language, True)

    return Intake(fragments())


def read_inline_chats(records: Sequence[object], language: str | None = None) -> Intake:
    return Intake(
        Chat(read_chat(record, f"Chat {index}", f"/chats/{index}"), language, True)
        for index, record in enumerate(records)
    )


def read_inline_parallel(sentences: Mapping[str, Sequence[str]]) -> Intake:
    warnings: list[Notice] = []

    def fragments() -> Iterator[Fragment]:
        check_language_count(len(sentences))
        if len({len(texts) for texts in sentences.values()}) > 1:
            raise unequal_languages({label: len(texts) for label, texts in sentences.items()})
        alignment = Alignment(warnings)
        for label, texts in sentences.items():
            language = alignment.add_language(label, "parallel")
            for text in texts:
                yield from alignment.add_sentence(language, encoded(text, "/parallel"))
        yield from alignment.finish()

    return Intake(fragments(), parallel=True, warnings=warnings)


def check_field_applies(options: ReadingOptions, format_names: set[str]) -> None:
    if options.field and format_names == {TEXT.name}:
        raise InvalidInput(
            "conflicting_options",
            "`field` names a record's key or a column, but everything was read as plain text. "
            f"{_HOW_TO_TYPE}",
            option="field",
        )


def plain_files(file: File, format_option: str | None) -> Iterator[File]:
    """The file itself, or the files that are compressed or archived in it."""

    def is_workbook(zipped: File) -> bool:
        is_named_archive = zipped.extension == ".zip"
        return not is_named_archive and readers.stated_format(zipped, format_option) is XLSX

    return unpack(file, is_workbook)


class _CorpusReader:
    def __init__(self, options: UploadQuery, allowance: Allowance) -> None:
        self.warnings: list[Notice] = []
        self._options, self._allowance = options, allowance
        self._alignment = Alignment(self.warnings)

    def read(self, uploads: Iterable[Upload]) -> Iterator[Fragment]:
        options = self._options
        self._check_options()
        formats = set()
        sources: dict[CorpusKind, str] = {}
        for file in self._files(uploads):
            kind = readers.corpus_format(file, options)
            formats.add(kind.name)
            if not file.name:  # a bare body, so no other file follows
                check_field_applies(options, formats)
            is_empty = True
            for fragment in self._fragments(file, kind):
                if is_empty and fragment.data:
                    is_empty = False
                    sources.setdefault(kind_of(fragment), file.source)
                    check_one_kind(sources)
                yield fragment
            if is_empty:
                file.warn("empty_file", " has no text.")
        check_field_applies(options, formats)
        if options.parallel and sources:
            yield from self._alignment.finish()

    def _check_options(self) -> None:
        options = self._options
        if options.parallel and (
            options.language or options.field or options.document_per == "paragraph"
        ):
            raise InvalidInput(
                "conflicting_options",
                "With parallel=true a sentence is a line or a cell, and its language comes from "
                "the file's or column's name. Leave out `language`, `field` and `document_per`.",
                option="parallel",
            )

    def _files(self, uploads: Iterable[Upload]) -> Iterator[File]:
        for upload in uploads:
            file = open_upload(upload, self._options.charset, self._allowance, self.warnings)
            if not is_bookkeeping([file.name]):
                yield from plain_files(file, self._options.format)

    def _fragments(self, file: File, kind: Format) -> Iterator[Fragment]:
        if self._options.parallel:
            return self._sentences(file, kind)
        return readers.read_documents(file, kind, self._options)

    def _sentences(self, file: File, kind: Format) -> Iterator[Fragment]:
        if kind.table:
            with kind.table(file, translations.LanguageColumns()) as table:
                if table:
                    yield from translations.read_sentences(table, self._alignment, self.warnings)
            return
        label = language_in_filename(file.name) if kind is TEXT else None
        if label is None:
            raise InvalidInput(
                "unknown_language",
                f"{file.source} is neither a table nor a text file named for its language, like "
                f"ja.txt or eng_Latn.devtest. If it is a table: {_HOW_TO_TYPE}",
                file=file.source,
            )
        language = self._alignment.add_language(label, file.source)
        for line in file.lines():
            yield from self._alignment.add_sentence(language, line.rstrip("\r\n").encode())
