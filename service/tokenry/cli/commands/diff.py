"""`tokenry vocabularies diff`, and its check of real texts."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import click

import tokenry
from tokenry.cli import options
from tokenry.cli.escaping import one_line
from tokenry.cli.flags import flags
from tokenry.cli.output import show_json
from tokenry.cli.reading import files_to_upload
from tokenry.contract.corpora import ReadingOptions, UploadQuery
from tokenry.contract.inspection import Diff
from tokenry.errors import InvalidInput
from tokenry.settings import Settings

_SHOWN_TEXTS, _SHOWN_IDS, _SHOWN_CHARACTERS = 5, 8, 60

Ids = list[int] | str  # or else the code of the error


class ChangedText(NamedTuple):
    where: str
    text: str
    position: int  # of the first id that differs
    old: Ids  # from there on
    new: Ids


@click.command()
@options.vocabulary
@click.argument("files", nargs=-1, type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--from", "old", metavar="VOCABULARY", required=True, help="The older vocabulary.")
@click.option("--check", is_flag=True, help="Fail if a text in FILES gets other ids.")
@flags(ReadingOptions)
@options.as_json
def diff(
    vocabulary: str,
    files: tuple[Path, ...],
    old: str,
    check: bool,
    fields: dict[str, Any],
    as_json: bool,
) -> None:
    """Count the tokens kept, added and removed, and list what changed. --json also maps the ids.

    --check reads FILES as a corpus's files are read, and compares the ids of each document, each
    of its lines and each chat. With no FILES, it fails if any text could get other ids.

    \b
    Example:
      tokenry vocabularies diff notes@2 --from notes@1
    """
    if not check and (files or fields):
        raise click.UsageError("FILES, and how to read them, go only with --check.")
    client = options.connect()
    found = client.vocabularies.diff(vocabulary, old)
    count, first = 0, []
    if files:
        changed = _changed_texts(client, found, files, fields)
        first = list(islice(changed, _SHOWN_TEXTS))
        count = len(first) + sum(1 for _ in changed)

    if as_json:
        spellings = {str(token): ids for token, ids in found.spellings.items()}
        checked = {"changed_texts": count, "first_changed": [each._asdict() for each in first]}
        show_json({**vars(found), "spellings": spellings, **(checked if files else {})})
    else:
        for line in _report(found, first):
            click.echo(one_line(line))
    if count:
        raise click.ClickException(f"{count:,} of the texts got other ids.")
    if check and not (files or found.same_ids):
        raise click.ClickException("Some texts may get other ids. Name FILES to try yours.")


def _report(found: Diff, changed: Sequence[ChangedText]) -> Iterator[str]:
    yield f"{found.kept:,} kept, {found.added:,} added, {found.removed:,} removed"
    yield from (f"{change.kind}: {change.detail}" for change in found.changes)
    yield "Every text keeps its ids." if found.same_ids else "Some texts may get other ids."
    for where, text, position, old, new in changed:
        yield f"{where}: {text!r} has {new} from position {position}, and had {old}"


def _changed_texts(
    client: tokenry.Client, found: Diff, paths: Sequence[Path], reading: dict[str, Any]
) -> Iterator[ChangedText]:
    versions = found.old.vocabulary, found.vocabulary
    tokenizers = {version: client.tokenizer(version) for version in versions}

    def of_chat(version: str, chat: str) -> list[int]:
        return list(client.encode_messages(version, **json.loads(chat)).ids)

    def of_text(version: str, text: str) -> list[int]:
        return tokenizers[version].encode(text)

    def with_special(version: str, text: str) -> list[int]:
        return tokenizers[version].encode(text, parse_special=True, add_special=True)

    def compare(where: str, text: str, *ways: Callable[[str, str], list[int]]) -> list[ChangedText]:
        for encode in ways:
            old, new = (_ids_or_error(encode, version, text) for version in versions)
            if old != new:
                return [_describe(where, text, old, new)]
        return []

    if not (files := files_to_upload(paths)):
        raise click.UsageError("There is no file to check in those folders.")
    for path in files:
        for number, (text, chat) in enumerate(_documents(path, reading), 1):
            where = f"{path}, document {number}"
            if chat and (as_chat := compare(where, chat, of_chat)):
                yield from as_chat
                continue
            # A text's start has rules of its own, so each line is tried as a text too.
            in_lines = [
                changed
                for at, line in enumerate(text.split("\n"), 1)
                for changed in compare(f"{where}, line {at}", line, of_text, with_special)
            ]
            yield from in_lines or compare(where, text, of_text, with_special)


def _documents(path: Path, reading: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    """Yield the text of each document of a file, with its JSON if it is a chat."""
    from tokenry.intake import Upload, read_uploads
    from tokenry.intake.chats import text_of
    from tokenry.intake.documents import Chat

    with path.open("rb") as file:
        intake = read_uploads([Upload(file, path.name)], UploadQuery(**reading), Settings())
        document = bytearray()
        for fragment in intake.fragments:
            if isinstance(fragment, Chat):
                yield text_of(fragment.data).decode(), fragment.data.decode()
                continue
            document += fragment.data
            if fragment.ends_document:
                yield document.decode(), None
                document.clear()


def _ids_or_error(encode: Callable[[str, str], list[int]], version: str, text: str) -> Ids:
    try:
        return encode(version, text)
    except InvalidInput as error:
        return error.code


def _describe(where: str, text: str, old: Ids, new: Ids) -> ChangedText:
    at = 0
    if isinstance(old, list) and isinstance(new, list):
        at = next(at for at, (was, now) in enumerate(zip_longest(old, new)) if was != now)
    old, new = (ids if isinstance(ids, str) else ids[at : at + _SHOWN_IDS] for ids in (old, new))
    return ChangedText(where, text[:_SHOWN_CHARACTERS], at, old, new)
