"""A table with a column for each language, and the cells in it that are not translations."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from langcodes import tag_is_valid

from tokenry.errors import InvalidInput, Notice
from tokenry.intake.documents import Fragment, listed
from tokenry.intake.parallel import Alignment
from tokenry.intake.readers.tables import Header, Row, Table
from tokenry.pricing.languages import is_language_header, parse_language

_NUMBER = re.compile(r"\W*+\d[\W\d]*")  # 7, #7, 2.1 or 2-1
# What a failed formula leaves in a cell, in any language of Excel, LibreOffice or Google Sheets.
# It must also be in capitals, which tells it from most hashtags.
_FORMULA_ERROR = re.compile(
    r"#[¡¿]?[^\W\d][\w./ ]{1,24}[!?]"  # #VALUE!, #DIV/0!, #¿NOMBRE?, #ЗНАЧ!
    r"|#\w/\w"  # #N/A, #Н/Д
    r"|#(NV|YOK|SAKNAS|HIÁNYZIK|NENÍ_K_DISPOZICI|GETTING_DATA)"
)
_NUMBERED_ERROR = re.compile(r"(Err|Fehler|Erro|Errore|Fout|Ошибка) ?: ?[57]\d\d|#{3,}")
# "Loading..." is a Google Sheets formula that has not finished.
_PLACEHOLDER = re.compile(r"Loading(\.\.\.|…)|(?i:tbd|tba|n/a)|TODO")
_NOT_COUNTRIES = ("ID", "QA", "PK", "TM")  # as a column's name
# A program that saves in a narrow encoding writes "?" for each character that it lacks.
_ALL_LOST = re.compile(r"(?=.*\?\?)[\W\d]*", re.DOTALL)
_SOME_LOST = re.compile(r"\?\?|[^\W\d]\?[^\W\d]")
_SUSPECT_SHARE = 0.25  # of a column's cells; a few may just have "What???" or a URL


class LanguageColumns:
    def columns(self, row: Row, below: Sequence[Row]) -> Mapping[int, str]:
        columns = {
            column: name.strip()
            for column, name in row.cells.items()
            if is_language_header(name.strip()) and not _is_numbering(column, below)
        }
        return columns if len(columns) > 1 else {}

    def missing(self, source: str, found: Sequence[str]) -> InvalidInput:
        return InvalidInput(
            "too_few_languages",
            f"{source} needs a header that names at least two languages, such as en and Japanese. "
            f"Its columns are {listed(found)}.",
        )


def read_sentences(
    table: Table, alignment: Alignment, warnings: list[Notice]
) -> Iterator[Fragment]:
    header = table.header
    languages = {
        column: alignment.add_language(name, table.source)
        for column, name in header.columns.items()
    }
    if others := [name.strip() for at, name in header.row.cells.items() if at not in languages]:
        if countries := [name for name in others if _is_country_code(name)]:
            raise InvalidInput(
                "unknown_language",
                f"{table.source}: {listed(countries)} is a country's code. Head its column with "
                "the language, such as ja or Japanese, or rename it if it holds no translations.",
                value=countries[0],
            )
        detail = (
            f"{table.source}: these columns were not read as languages: {listed(others)}. If one "
            "is a language, give it a tag with a script, such as id-Latn for Indonesian."
        )
        warnings.append(Notice("ignored_columns", detail))
    cells = _Cells(header)
    for row in table.rows:
        if not _is_second_header(header, row) and (sentences := cells.translations(row)):
            for column, language in languages.items():
                yield from alignment.add_sentence(language, sentences.get(column, "").encode())
    if damaged := [header.columns[column] for column in cells.columns_with_lost_characters()]:
        raise InvalidInput(
            "lost_characters",
            f"{table.source}: {listed(damaged)} has question marks in place of its characters. "
            "The file was probably saved in an encoding that lacks them, as Excel's plain CSV is. "
            "Save it from the original as CSV UTF-8 or xlsx.",
            value=damaged[0],
        )


class _Cells:
    """Sorts out the cells that hold no translation, and counts those that have lost characters."""

    def __init__(self, header: Header) -> None:
        self._is_english = {at: _base_language(name) == "en" for at, name in header.columns.items()}
        self._filled: Counter[int] = Counter()
        self._suspect: Counter[int] = Counter()

    def translations(self, row: Row) -> dict[int, str]:
        return {
            column: cell
            for column, cell in row.cells.items()
            if column in self._is_english and self._is_translation(column, cell.strip())
        }

    def columns_with_lost_characters(self) -> list[int]:
        """One cell among others may just be a `???` that someone typed."""
        return [
            column
            for column, suspect in sorted(self._suspect.items())
            if suspect > _SUSPECT_SHARE * self._filled[column]
            and suspect >= min(2, self._filled[column])
        ]

    def _is_translation(self, column: int, text: str) -> bool:
        if (_FORMULA_ERROR.fullmatch(text) and text.isupper()) or _NUMBERED_ERROR.fullmatch(text):
            return False
        if self._is_english[column]:  # where "Loading..." and "???" are what someone wrote
            return True
        self._filled[column] += 1
        if "?" in text:
            if _ALL_LOST.fullmatch(text):
                self._suspect[column] += 1
                return False
            self._suspect[column] += bool(_SOME_LOST.search(text))
        return not _PLACEHOLDER.fullmatch(text)


def _is_country_code(name: str) -> bool:
    """Whether it is like `JP` or `US`, which name no language."""
    is_shaped = re.fullmatch("[A-Z]{2}", name) and name not in _NOT_COUNTRIES
    return bool(is_shaped) and tag_is_valid(f"und-{name}") and not tag_is_valid(name)


def _is_numbering(column: int, rows: Sequence[Row]) -> bool:
    """Tells a column "No" or "Nr" of numbers from Norwegian and Ndebele."""
    cells = [row.cells[column] for row in rows if column in row.cells]
    return bool(cells) and all(_NUMBER.fullmatch(cell) for cell in cells)


def _is_second_header(header: Header, row: Row) -> bool:
    """Whether the row names the same languages again, as "en, de" does under "English, German"."""
    return row.number == header.row.number + 1 and all(
        _base_language(row.cells.get(column, "")) == _base_language(name)
        for column, name in header.columns.items()
    )


def _base_language(label: str) -> str | None:
    language = parse_language(label[:100])
    return language.language if language else None
