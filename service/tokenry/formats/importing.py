"""From uploaded files to a loaded vocabulary, or to a refusal that names the cause."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tokenry.contract.declaring import fields_of
from tokenry.contract.vocabularies import ImportOptions
from tokenry.errors import InvalidInput, Notice
from tokenry.formats import configuration
from tokenry.formats.checks import notices
from tokenry.formats.checks.probe import first_difference
from tokenry.formats.checks.trial import load_checked
from tokenry.formats.common.files import (
    ACCEPTED,
    File,
    Recognized,
    UnrecognizedFile,
    only_file,
    refuse_failed_download,
    unpack,
    unrecognized,
)
from tokenry.formats.common.interface import Format, Source
from tokenry.formats.common.refusals import BadFile, bad_file, refusing_bad_fields
from tokenry.formats.huggingface.tokenizer_config import settings_to_keep
from tokenry.formats.supported import CLUES, FORMATS
from tokenry.settings import Settings
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import MAX_ID, Vocabulary

# A damaged file with such a name fails the import. Any other is passed over, with a warning.
_NEEDED_NAME = re.compile(
    r"(tokenizer|vocab|encoder|special_tokens|added_tokens|chat_template).*\.json"
    r"|merges.*\.txt|.*\.(tiktoken|jinja|bpe)"
)


class Imported(NamedTuple):
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    warnings: list[Notice]
    source_settings: dict[str, Any]  # for `exporting`; they are outside the digest


def read_vocabulary(
    files: Mapping[str, bytes],
    *,
    max_bytes: int = Settings.max_import_bytes,
    max_id: int = MAX_ID,
    **given: Any,
) -> Imported:
    """Import `files`, with the fields of `ImportOptions` as keywords.

    It runs in this process, which a hostile file can crash: a server uses `confined`.
    """
    options, max_id = ImportOptions(**given), min(max_id, MAX_ID)
    recognized, unreadable = _recognize_all(unpack(files, max_bytes))
    format = _choose_format(recognized, unreadable)
    own_files = [only_file(recognized, clue.kind) for clue in format.clues]
    name = own_files[0].name
    _refuse_other_options(format, name, options)

    used = {*(clue.kind for clue in format.clues), *format.supersedes}
    used.update(configuration.KINDS if format.takes_configuration else ())
    config = configuration.read_configuration([each for each in recognized if each.kind in used])
    with refusing_bad_fields(name):
        reading = format.read(Source(own_files, config, options, max_id))
        tokenizer = load_checked(name, reading.vocabulary, max_id)
    if reading.reference and (difference := first_difference(tokenizer, reading.reference)):
        reason = f"would not keep its ids: in its own library, {difference}."
        raise bad_file("tokenizer_json_required", name, f"{reason} Upload the tokenizer.json.")

    unused = [*unreadable, *(file.name for kind, file in recognized if kind not in used)]
    warnings = [
        *reading.warnings(tokenizer),
        *notices.about_vocabulary(tokenizer),
        *notices.about_configuration(config, tokenizer),
        *notices.about_unused_files(unused),
    ]
    return Imported(reading.vocabulary, tokenizer, warnings, settings_to_keep(config))


def _recognize_all(files: Iterable[File]) -> tuple[list[Recognized], dict[str, BadFile]]:
    """Return the files of a known kind, and by name what is wrong with the others."""
    recognized, unreadable = [], {}
    for file in files:
        try:
            refuse_failed_download(file)
            if not (clue := next((clue for clue in CLUES if clue.holds(file)), None)):
                raise unrecognized(file)
            recognized.append(Recognized(clue.kind, file))
        except BadFile as error:
            if _NEEDED_NAME.fullmatch(file.basename):
                raise
            unreadable[file.name] = error
    return recognized, unreadable


def _choose_format(recognized: Sequence[Recognized], unreadable: Mapping[str, BadFile]) -> Format:
    """Return the first format whose main file is there, or else one that has its other file."""
    files = dict(recognized)
    present = [format for format in FORMATS if any(clue.kind in files for clue in format.clues)]
    if not present:
        if not unreadable:
            raise bad_file("no_vocabulary", "No file", f"has tokens. {ACCEPTED}")
        raise min(unreadable.values(), key=lambda error: isinstance(error, UnrecognizedFile))
    format = next((format for format in present if format.clues[0].kind in files), present[0])
    if absent := [clue.kind for clue in format.clues if clue.kind not in files]:
        given = next(files[clue.kind] for clue in format.clues if clue.kind in files)
        reason = f"needs its {absent[0]}. Upload both, or the tokenizer.json."
        raise bad_file("file_missing", given.name, reason)
    return format


def _refuse_other_options(format: Format, name: str, options: ImportOptions) -> None:
    for declared in fields_of(ImportOptions):
        option, is_unset = (
            declared.name,
            getattr(options, declared.name) in (declared.default, [], {}),
        )
        if not is_unset and option not in format.options:
            raise InvalidInput(
                "option_not_applicable",
                f"{name:.200} is a {format.clues[0].kind}, to which {option} does not apply. "
                f"Leave {option} out.",
                f"/{option}",
                file=name[:200],
            )
