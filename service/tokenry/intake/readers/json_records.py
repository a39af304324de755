"""Records in JSON: one on each line, one after another, or in an array."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import orjson

from tokenry.contract.corpora import ReadingOptions
from tokenry.errors import InvalidInput
from tokenry.intake import chats
from tokenry.intake.documents import (
    Chat,
    Fragment,
    Record,
    check_one_kind,
    first_names,
    listed,
    skipped_empty,
)
from tokenry.intake.files import File
from tokenry.intake.streams import CHUNK_BYTES, MAX_RECORD_LENGTH, RecordTooLarge, record_too_large

_MISSING = object()
_FOR_AN_ARRAY = "For a file that is one array of records, send format=json."
# Parsing holds the GIL, and millions of arrays or objects would take seconds.
_MAX_CONTAINERS = 500_000
_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)
_NOTE_THEN_RECORD = re.compile(r"\ufeff?(?:```|//|#).*+[\s\[]*+(?P<record>\{\s*+.*)")
_SPACE = re.compile(r"[ \t\r\n]*")


def read_lines(file: File) -> Iterator[Record]:
    source = file.source
    for number, line in enumerate(file.lines(), 1):
        if line.isspace():
            continue
        if len(line) > _MAX_CONTAINERS:
            _check_containers(line, f"{source}: line {number}")
        try:
            yield Record(source, number, orjson.loads(line))
        except orjson.JSONDecodeError as error:
            advice = f" {_FOR_AN_ARRAY}" if line.startswith("[") else ""
            raise InvalidInput(
                "bad_json_line",
                f"{source}: line {number} is not JSON: {error.msg}, at column {error.pos + 1}. "
                f"JSON Lines has one whole object on each line.{advice}",
                line=number,
            ) from None


def read_values(file: File) -> Iterator[Record]:
    return _Scanner(file.texts(), file.source).records()


def holds_records(file: File, field: str) -> bool:
    """Whether the file is a list of records, and not one document such as a package.json.

    It is if its first object has `field` or a chat, is in an array, or is followed by another.
    """
    scanner = _Scanner(_peeked_texts(file), file.source)
    try:
        opening = scanner.next_character()
        first = next(scanner.records(), None) if opening in ("{", "[") else None
        if first is None or not isinstance(first.fields, dict):
            return False
        if isinstance(look_up(first.fields, field), str | None):
            return True
        if file.revision == 1:
            return False
        if opening == "[" or _holds_a_chat(first.fields) or scanner.next_character() == "{":
            return True
    except (_NotJson, RecordTooLarge, UnicodeError):
        return False
    _refuse_if_wrapped(first.fields, field, file.source)
    return False


def refuse_if_after_a_note(file: File, field: str) -> None:
    """Refuse to take records for plain text only because a comment or a fence is above them."""
    note = _NOTE_THEN_RECORD.match(file.peek().decode(file.charset, "replace"))
    if note and any(f'"{key}"' in note["record"] for key in (field, *chats.TURN_KEYS)):
        raise InvalidInput(
            "ambiguous_format",
            f"{file.source} has records, but its first line is not JSON. Remove that line, or "
            "send format=text to keep the file as it is.",
            file=file.source,
        )


def starts_with_a_line(file: File) -> bool:
    """Whether the first line is a whole object, as in JSON Lines."""
    start = file.peek().decode(file.charset, "replace").lstrip("\ufeff \t\r\n")
    try:
        return isinstance(orjson.loads(start.partition("\n")[0]), dict)
    except orjson.JSONDecodeError:
        return False


def _holds_a_chat(record: Mapping[str, Any]) -> bool:
    has_turns = any(chats.is_turns(record.get(key)) for key in chats.TURN_KEYS)
    return has_turns or all(isinstance(record.get(key), str) for key in ("prompt", "completion"))


def _peeked_texts(file: File) -> Iterator[str]:
    decoder, seen = codecs.getincrementaldecoder(file.charset)("replace"), 0
    while more := file.peek(2 * seen + 1)[seen:]:
        yield decoder.decode(more).removeprefix("" if seen else "\ufeff")
        seen += len(more)


def _refuse_if_wrapped(whole: Mapping[str, Any], field: str, source: str) -> None:
    """Refuse one object that has the records inside it, as pandas and many APIs write."""
    for key, value in whole.items():
        match value:
            case [dict(record), *_] if isinstance(look_up(record, field), str) or _holds_a_chat(
                record
            ):
                break
            case {"0": str()} if key == field:
                break
    else:
        return
    raise InvalidInput(
        "ambiguous_format",
        f"{source} is one object, with its texts inside {key!r:.60}. Save them as JSON Lines, "
        "with a record on each line, or send format=text to keep the file as it is.",
        file=source,
        key=key[:60],
    )


def read_documents(
    read_records: Callable[[File], Iterator[Record]], file: File, options: ReadingOptions
) -> Iterator[Fragment]:
    return documents_in(read_records(file), file, options)


def documents_in(
    records: Iterable[Record], file: File, options: ReadingOptions, unit: str = "line"
) -> Iterator[Fragment]:
    """Yield each record's text or, where it has none, its chat."""
    field, empty = options.text_field, 0
    names_language = field.casefold() == "language"
    first_text = first_chat = 0  # their records' numbers
    for source, number, record in records:
        if isinstance(record, dict):
            text = look_up(record, field)
            label = None if names_language else record.get(find_key(record, "language"))
        else:
            text, label = record if isinstance(record, str) else _MISSING, None
        language = (label.strip() if isinstance(label, str) else None) or options.language
        if text and isinstance(text, str):
            first_text = first_text or number
            yield Fragment(_encoded(text, source, unit, number), language, True)
        elif file.revision > 1 and (chat := _chat_in(record, text, options, bool(first_chat))):
            first_chat = first_chat or number
            yield Chat(chats.read_chat(chat, f"{source}: {unit} {number}"), language, True)
        elif isinstance(text, str | None):
            empty += 1
        else:
            raise _no_text(f"{source}: {unit} {number}", record, field, text)
        if first_text and first_chat:
            check_one_kind(
                {"chats": f"{source}: {unit} {first_chat}", "text": f"{unit} {first_text}"}
            )
    if empty:
        file.warnings.append(skipped_empty(file.source, empty, field))


def _chat_in(record: Any, found: object, options: ReadingOptions, follows_chats: bool) -> object:
    """Return the record if it is meant as a chat. `found` is what it has in place of a text."""
    if options.field:
        return record | {"messages": found} if chats.is_turns(found) else None
    is_meant = follows_chats or (isinstance(record, dict) and chats.names_a_chat(record))
    return record if is_meant else None


def _encoded(text: str, source: str, unit: str, number: int) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidInput(
            "bad_json_line",
            f"{source}: {unit} {number} has a lone surrogate. Remove it.",
            line=number,
        ) from None


def look_up(record: Mapping[str, Any], field: str) -> object:
    """The value of the key `field`, or else at a path such as `meta.body` or `turns.0.text`."""
    if (key := find_key(record, field)) is not None:
        return record[key]
    value: Any = record
    for step in field.split("."):
        if isinstance(value, dict) and (key := find_key(value, step)) is not None:
            value = value[key]
        elif isinstance(value, list) and step.isdecimal() and len(step) < 10:
            value = value[int(step)] if int(step) < len(value) else None
        elif value is not None:
            return _MISSING
    return value


def find_key(keys: Iterable[str], name: str) -> str | None:
    """The key `name`, in any letter case."""
    if name in keys:
        return name
    folded = name.casefold()
    for key in keys:
        if key.strip().casefold() == folded:
            return key
    return None


def _no_text(where: str, record: object, field: str, found: object) -> InvalidInput:
    if not isinstance(record, dict):
        return InvalidInput(
            "bad_json_line",
            f"{where} is {_kind(record)}, where an object is needed. {_FOR_AN_ARRAY}",
        )
    if found is _MISSING:
        return InvalidInput(
            "missing_field",
            f"{where} has no key {field!r:.60}. It has {listed(list(record))}. "
            "Name one with `field`, or a nested one as in field=meta.body. To keep the file as it "
            "is, send format=text.",
            value=field,
            place=where,
            choices=first_names(list(record)),
        )
    return InvalidInput(
        "bad_json_line", f"{where} has {_kind(found)} in {field!r:.60}, where a string is needed."
    )


def _kind(value: object) -> str:
    kinds = {list: "an array", dict: "an object", bool: "a boolean", type(None): "null"}
    return kinds.get(type(value), "a number" if isinstance(value, int | float) else "no text")


class _NotJson(InvalidInput):
    pass


def _check_containers(text: str, where: str) -> None:
    def count(text: str) -> int:
        return text.count("[") + text.count("{")

    if count(text) > _MAX_CONTAINERS and count(_STRING.sub("", text)) > _MAX_CONTAINERS:
        raise RecordTooLarge(
            "record_too_large",
            f"{where} has more than {_MAX_CONTAINERS:,} arrays and objects. "
            "Leave out the fields that are not needed.",
            limit=_MAX_CONTAINERS,
        )


class _Scanner:
    """Parses one value at a time, so that an array of any length is never held whole."""

    def __init__(self, texts: Iterator[str], source: str) -> None:
        self._texts, self._source = texts, source
        self._decoder = json.JSONDecoder()
        self._text, self._at, self._line = "", 0, 1

    def records(self) -> Iterator[Record]:
        while character := self.next_character():
            if character != "[":
                yield self._record()
                continue
            self._at += 1
            while self.next_character() != "]":
                yield self._record()
                if (character := self.next_character()) not in (",", "]"):
                    raise self._not_json("a comma or the end of the array is missing", self._line)
                self._at += character == ","
            self._at += 1

    def next_character(self) -> str:
        """Skip white space, and return the character after it, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space
            self._move_to(space.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _record(self) -> Record:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # A value that the buffer's end cuts short fails within a few characters of it.
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if is_cut and self._read_more():
                    continue
                line = self._line + self._text.count("\n", self._at, error.pos)
                raise self._not_json(error.msg.removesuffix(" at"), line) from None
            except (RecursionError, ValueError):
                raise self._not_json("it is too deep, or a number too long", self._line) from None
            record = Record(self._source, self._line, value)
            self._move_to(end)
            return record

    def _move_to(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _read_more(self) -> bool:
        """At least doubles what is unread, so that a long value is parsed only a few times."""
        parts = [self._text[self._at :]]
        unread = length = len(parts[0])
        where = f"{self._source}: the record on line {self._line}"
        if unread > MAX_RECORD_LENGTH:
            raise record_too_large(where)
        for text in self._texts:
            parts.append(text)
            if (length := length + len(text)) > min(2 * unread, MAX_RECORD_LENGTH):
                break
        if length == unread:
            return False
        self._text, self._at = "".join(parts), 0
        if unread > CHUNK_BYTES:
            _check_containers(self._text, where)
        return True

    def _not_json(self, cause: str, line: int) -> InvalidInput:
        return _NotJson(
            "bad_json_line",
            f"{self._source}: line {line} is not JSON: {cause}. "
            "To store the file as it is, send format=text.",
            file=self._source,
            line=line,
            reason=cause,
        )
