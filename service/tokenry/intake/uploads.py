"""Reads the files of an upload as one corpus."""

from collections.abc import Iterable, Iterator
from typing import Any

from tokenry.errors import InvalidInput, Notice
from tokenry.folders import is_bookkeeping
from tokenry.intake import readers
from tokenry.intake.documents import Fragment, Intake, ReadingOptions, checked
from tokenry.intake.files import File, Upload, open_upload, unpack
from tokenry.intake.parallel import Alignment
from tokenry.intake.readers import FORMATS, TEXT, XLSX, Format, plain_text, translations
from tokenry.intake.streams import Allowance, check_charset
from tokenry.pricing.languages import language_in_filename
from tokenry.settings import Settings

_HOW_TO_TYPE = "Name its `format`, send a Content-Type such as text/csv, or give it its extension."


def read_uploads(
    uploads: Iterable[Upload],
    *,
    parallel: bool = False,
    max_bytes: int,
    max_workbook_bytes: int = Settings.max_workbook_bytes,
    **options: Any,
) -> Intake:
    """`options` are `ReadingOptions`. Each upload is read before the next is asked for."""
    allowance = Allowance(max_bytes, max_workbook_bytes)
    reader = _CorpusReader(ReadingOptions(**options), parallel, allowance)
    return Intake(checked(reader.read(uploads)), parallel, reader.warnings)


def check_options(options: ReadingOptions) -> None:
    if options.document_per not in (None, *plain_text.READERS):
        raise InvalidInput("bad_option", "`document_per` must be file, line or paragraph.")
    if options.format not in (None, *FORMATS):
        raise InvalidInput("bad_option", f"`format` must be one of {', '.join(FORMATS)}.")
    if options.charset:
        check_charset(options.charset)


def check_field_applies(options: ReadingOptions, format_names: set[str]) -> None:
    if options.field and format_names == {TEXT.name}:
        raise InvalidInput(
            "conflicting_options",
            "`field` names a record's key or a column, but everything was read as plain text. "
            f"{_HOW_TO_TYPE}",
        )


def plain_files(file: File, format_option: str | None) -> Iterator[File]:
    """The file itself, or the files that are compressed or archived in it."""

    def is_workbook(zipped: File) -> bool:
        is_named_archive = zipped.extension == ".zip"
        return not is_named_archive and readers.stated_format(zipped, format_option) is XLSX

    return unpack(file, is_workbook)


class _CorpusReader:
    def __init__(self, options: ReadingOptions, parallel: bool, allowance: Allowance) -> None:
        self.warnings: list[Notice] = []
        self._options, self._parallel, self._allowance = options, parallel, allowance
        self._alignment = Alignment(self.warnings)

    def read(self, uploads: Iterable[Upload]) -> Iterator[Fragment]:
        options = self._options
        self._check_options()
        size, formats = 0, set()
        for file in self._files(uploads):
            kind = readers.corpus_format(file, options)
            formats.add(kind.name)
            if not file.name:  # a bare body, so no other file follows
                check_field_applies(options, formats)
            earlier_size = size
            for fragment in self._fragments(file, kind):
                size += len(fragment.data)
                yield fragment
            if size == earlier_size:
                file.warn("empty_file", " has no text.")
        check_field_applies(options, formats)
        if self._parallel and size:
            yield from self._alignment.finish()

    def _check_options(self) -> None:
        options = self._options
        check_options(options)
        if self._parallel and (
            options.language or options.field or options.document_per == "paragraph"
        ):
            raise InvalidInput(
                "conflicting_options",
                "With parallel=true a sentence is a line or a cell, and its language comes from "
                "the file's or column's name. Leave out `language`, `field` and `document_per`.",
            )

    def _files(self, uploads: Iterable[Upload]) -> Iterator[File]:
        for upload in uploads:
            file = open_upload(upload, self._options.charset, self._allowance, self.warnings)
            if not is_bookkeeping([file.name]):
                yield from plain_files(file, self._options.format)

    def _fragments(self, file: File, kind: Format) -> Iterator[Fragment]:
        if self._parallel:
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
            )
        language = self._alignment.add_language(label, file.source)
        for line in file.lines():
            yield from self._alignment.add_sentence(language, line.rstrip("\r\n").encode())
