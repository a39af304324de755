"""What a format provides: how its files are recognized, read, written and verified."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tokenry.contract.vocabularies import ExportFormat, ImportOptions
from tokenry.errors import Notice
from tokenry.formats.common.files import Clue, File
from tokenry.formats.configuration import Configuration
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json

JSON_TYPE, ZIP_TYPE, TEXT_TYPE = "application/json", "application/zip", "text/plain"
BINARY_TYPE = "application/octet-stream"

# Texts with their ids, or texts that take the ids after the last.
SpecialTokens = Mapping[str, int] | Sequence[str]
Files = Mapping[str, bytes]


class Source(NamedTuple):
    """All that a format's reader is given."""

    files: Sequence[File]  # one for each of the format's clues, in their order
    config: Configuration
    options: ImportOptions
    max_id: int

    @property
    def file(self) -> File:
        return self.files[0]


class Reference(NamedTuple):
    """A format's own library with the vocabulary loaded, and the flags that give its ids here."""

    encode: Callable[[str], list[int]]
    parse_special: bool = False
    add_special: bool = False


class Reading(NamedTuple):
    vocabulary: Vocabulary
    # The format's own warnings, given the vocabulary once it is loaded.
    warnings: Callable[[Tokenizer], Iterable[Notice]] = lambda _: ()
    # If there is one, the import is refused unless it gives the same ids.
    reference: Reference | None = None


class Exporter(NamedTuple):
    filename: str  # one that ends in .zip holds all the files, and any other is the only file
    media_type: str
    write: Callable[[Tokenizer, Json], Files]  # given the source's settings; raises CannotCarry
    verify: Callable[[Tokenizer, Files], Reference] | None
    alternatives: str = "tokenry"  # what a refusal suggests
    # For a format that has no place for the pattern, which the user must then be told.
    split_pattern: Callable[[Tokenizer], str | None] = lambda _: None
    # For a format with a tokenizer_config.json: its content, given the source's settings.
    configure: Callable[[Vocabulary, Json], Json] | None = None


@dataclass(frozen=True)
class Format:
    clues: Sequence[Clue]  # one for each file that it needs, the main file first
    read: Callable[[Source], Reading]
    filenames: Sequence[str]  # glob patterns for its files in a model's folder
    options: Sequence[str] = ()  # the fields of `ImportOptions` that it takes
    takes_configuration: bool = True
    # Kinds of file that only repeat its content, and so are passed over without a warning.
    supersedes: Sequence[str] = ()
    exporters: Mapping[ExportFormat, Exporter] = field(default_factory=dict)
