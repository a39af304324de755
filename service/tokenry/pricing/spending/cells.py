"""Names, times, counts and amounts, as logs and spreadsheets write them."""

import re
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cache
from typing import TypeGuard

MAX_TEXT_LENGTH = 256

_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' \u00a0\u202f’])\d{3}(\1\d{3})*", re.ASCII)
_WHOLE = re.compile(r"(\d{1,15})([.,]0*)?", re.ASCII)
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}\.000", re.ASCII)
_EXPONENT = re.compile(r"\d\.(\d{1,18})[eE]\+?(\d\d?)", re.ASCII)
_AMOUNT = re.compile(r"\d{1,15}(\.\d{0,40})?([eE][-+]?\d\d?)?", re.ASCII)
_THOUSANDS_COMMAS = re.compile(r"\d{1,3}(,\d{3})+\.\d*", re.ASCII)
_ONE_OR_A_THOUSAND = re.compile(r"[1-9]\d{0,2},\d{3}", re.ASCII)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_CLOCK = re.compile(r"\d{1,2}:\d\d")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)\b(.*)")
_DAY_FIRST = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})\b(.*)")
# Unix time has had ten digits since 2001.
_FIRST_SECOND, _LAST_SECOND = 10**9, 10**10


class BadValue(ValueError):
    """Its message completes a sentence that begins with the line's number."""


def plain_name(key: str) -> str:
    """Return a name's letters and digits, in lower case."""
    return re.sub(r"[\W_]+", "", key[:200]).lower()


def spaced_name(key: str) -> str:
    """Return a name's words in lower case: `maxTokens` and `MAX_TOKENS` give `max tokens`."""
    return " ".join(_WORD.findall(key[:200])).lower()


@cache
def plain_names(names: str) -> tuple[str, ...]:
    """Return the plain form of each name in a layout's list."""
    return tuple(map(plain_name, names.split()))


def read_text(value: object) -> str | None:
    """Read a model's name or a group's key. It is text, so JSON and CSV give the same groups."""
    if value is None:
        return None
    if type(value) is str and value.isascii() and len(value) <= MAX_TEXT_LENGTH:
        return value.strip() or None
    if isinstance(value, dict | list):
        raise BadValue(f"has {value!r:.60} where a name or a number is needed.")
    text = str(value).lower() if isinstance(value, bool) else str(value).strip()
    if len(text) > MAX_TEXT_LENGTH:
        raise BadValue(f"has {text!r:.60}..., which is over {MAX_TEXT_LENGTH} characters long.")
    return text.encode(errors="replace").decode() or None


def read_flag(value: object) -> bool:
    return str(value).strip().lower() in ("true", "t")  # 1 could be the number of a batch


def read_amount(value: object) -> Decimal | None:
    """Read dollars. None if they could mean two amounts, as 1,234 could, or none at all."""
    text = str(value).strip("$ ")
    if _ONE_OR_A_THOUSAND.fullmatch(text):
        return None
    text = text.replace(",", "" if _THOUSANDS_COMMAS.fullmatch(text) else ".")
    return Decimal(text) if _AMOUNT.fullmatch(text) else None


def is_quoted_count(value: object) -> TypeGuard[str]:
    """Whether it is a count in quotes, as databases write their 64-bit numbers in JSON."""
    return type(value) is str and value.isascii() and value.isdecimal() and len(value) < 16


def read_count(name: str, value: object) -> int:
    if type(value) is int and value >= 0:
        return value
    text = str(value).strip()
    if is_quoted_count(text):
        return int(text)
    if _AMBIGUOUS.fullmatch(text):
        raise BadValue(
            f"has {text} in {name!r:.60}, which could be {text[:-4]} or {text[:-4]}000. "
            "Write token counts with no separators."
        )
    if _GROUPED.fullmatch(text) and len(text) < 20:
        return int(re.sub(r"\D", "", text))
    if whole := _WHOLE.fullmatch(text):
        return int(whole[1])
    # A spreadsheet also writes a rounded number so, and then it has too few digits.
    found = _EXPONENT.fullmatch(text)
    if found and len(found[1]) >= int(found[2]) and Decimal(text) % 1 == 0:
        return int(Decimal(text))
    raise BadValue(f"has {value!r:.60} in {name!r:.60}, where a whole number of tokens is needed.")


def read_time(value: object, day: object = None) -> datetime:
    """In UTC, which is also assumed where no zone is given. `day` completes a time of day."""
    if day is not None and isinstance(value, str | time) and _CLOCK.match(str(value)):
        value = f"{read_time(day).date()} {value}"
    try:
        moment = _moment(value)
        if moment.tzinfo is UTC:
            return moment
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise BadValue(
            f"has the time {value!r:.60}. Write it with the year first, as in 2026-03-01 or "
            "2026-03-01T09:30:00Z, or as Unix time."
        ) from None


def _moment(value: object) -> datetime:
    if isinstance(value, str):
        text = value.strip()
        if text[:10].isdecimal() and len(text) > len("20260301"):
            return _unix_time(float(text))
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return datetime.fromisoformat(_as_iso(text))
    if isinstance(value, int | float):
        return _unix_time(value)
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    raise ValueError


def _unix_time(number: float) -> datetime:
    for per_second in (1, 10**3, 10**6, 10**9):
        if _FIRST_SECOND <= number / per_second < _LAST_SECOND:
            return datetime.fromtimestamp(number // per_second, UTC)
    raise ValueError


def _as_iso(text: str) -> str:
    """A date with slashes and the year last is refused: 01/02/2026 has two meanings."""
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day, clock = found.groups()
    elif found := _DAY_FIRST.fullmatch(text):
        day, month, year, clock = found.groups()
    else:
        raise ValueError
    clock = re.sub(r"^(\d):", r"0\1:", clock.removesuffix("UTC").strip(", "))
    return f"{year}-{month:0>2}-{day:0>2} {clock}".strip()
