"""Totals a log by the caller's keys. Memory follows the number of groups, not of records."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal, localcontext
from functools import lru_cache
from typing import Any, NamedTuple

import genai_prices

from tokenry.errors import InvalidInput, Notice
from tokenry.models.price_list import SOURCE
from tokenry.pricing.prices import EXACT, money, name_list
from tokenry.pricing.spending.cells import BadValue
from tokenry.pricing.spending.pricing import Priced, Pricer, Unpriced
from tokenry.pricing.spending.records import Entry, RecordReader, as_text, find_value

MAX_UNPRICED = 10_000
_KEY_LENGTH_PER_GROUP = 256
_day = lru_cache(maxsize=1_000)(date.isoformat)
_TOKEN_FIELDS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")
_DOUBTS = {
    "loose_model_match": "These were priced as their nearest match. Check them: {}.",
    "undated_records": (
        "Records with no `time` were priced as of now, and the price of these has changed or "
        "varies by the hour: {}."
    ),
    "standard_rates_used": (
        f"{SOURCE} has no special rates for these at their records' time, so the standard rates "
        "were used: {}."
    ),
    "unread_cache_fields": (
        f"{SOURCE} does not read these fields, so their tokens were priced as ordinary input: {{}}."
    ),
    "no_output_tokens": "Only input was priced in records with no count of output tokens: {}.",
    "no_output_price": f"{SOURCE} has no price for the output of these, which is left out: {{}}.",
}


class ReportOptions(NamedTuple):
    group_by: list[str]
    max_groups: int
    # For records that do not state their own.
    model: str | None = None
    provider: str | None = None
    processing: str | None = None


@dataclass(slots=True)
class _Group:
    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal = Decimal(0)


class Report:
    def __init__(self, options: ReportOptions) -> None:
        self._options = options
        self._reader = RecordReader()
        self._pricer = Pricer(datetime.now(UTC))
        self._groups: dict[tuple[str | None, ...], _Group] = {}
        self._room = options.max_groups
        self._unpriced: dict[tuple[str | None, str], dict[str, Any]] = {}
        self._key_readers = [_key_reader(name) for name in options.group_by]

    def add(self, records: Iterable[tuple[str, int, Any]]) -> None:
        """Each record is the name of its file, the number of its line, and its fields."""
        options = self._options
        with localcontext(EXACT):
            for source, line, fields in records:
                try:
                    entry = self._reader.read(fields)
                    entry.model = entry.model or options.model
                    entry.provider = entry.provider or options.provider
                    entry.processing = entry.processing or options.processing
                    priced = self._pricer.price(entry)
                    if isinstance(priced, Unpriced):
                        self._add_unpriced(entry.model, priced, source, line)
                    else:
                        self._add_priced(entry, priced)
                except BadValue as error:
                    raise InvalidInput("bad_record", f"{source}: line {line} {error}") from None
                except RecursionError:
                    detail = f"{source}: line {line} is nested too deeply."
                    raise InvalidInput("bad_record", detail) from None

    def summary(self, reading_warnings: Iterable[Notice]) -> dict[str, Any]:
        """The answer of /cost-reports, without its groups."""
        if not (self._groups or self._unpriced):
            raise InvalidInput("empty_log", "The log has no records.")
        with localcontext(EXACT):
            total = sum((group.cost for group in self._groups.values()), Decimal(0))
        return {
            "total_cost": money(total),
            "currency": "USD",
            "requests": sum(group.requests for group in self._groups.values()),
            "unpriced": list(self._unpriced.values()),
            "source": SOURCE,
            "version": genai_prices.__version__,
            "warnings": [*self._warnings(), *reading_warnings],
        }

    def groups(self) -> Iterator[dict[str, Any]]:
        """In the order of their keys, with missing values last."""
        for keys in sorted(self._groups, key=lambda keys: [(k is None, k or "") for k in keys]):
            group = self._groups[keys]
            yield {
                "keys": dict(zip(self._options.group_by, keys, strict=True)),
                "requests": group.requests,
                **{name: getattr(group, name) for name in _TOKEN_FIELDS},
                "cost": money(group.cost),
            }

    def _add_priced(self, entry: Entry, priced: Priced) -> None:
        keys = tuple([read(entry, priced) for read in self._key_readers])
        group = self._groups.get(keys) or self._new_group(keys)
        input_tokens, cached_tokens, cache_write_tokens, output_tokens = priced.tokens
        group.requests += 1
        group.input_tokens += input_tokens
        group.cached_tokens += cached_tokens
        group.cache_write_tokens += cache_write_tokens
        group.output_tokens += output_tokens
        group.cost += priced.cost

    def _new_group(self, keys: tuple[str | None, ...]) -> _Group:
        length = sum(map(len, filter(None, [*self._options.group_by, *keys])))
        self._room -= 1 + length // _KEY_LENGTH_PER_GROUP
        if self._room < 0:
            raise InvalidInput(
                "too_many_groups",
                f"The log has more than {self._options.max_groups:,} groups "
                "(TOKENRY_MAX_REPORT_GROUPS), where one with long keys counts as several. "
                "Group by fewer keys, or by ones with fewer values.",
                "/group_by",
            )
        return self._groups.setdefault(keys, _Group())

    def _add_unpriced(self, model: str | None, why: Unpriced, source: str, line: int) -> None:
        if listed := self._unpriced.get((model, why.code)):
            listed["requests"] += 1
        elif len(self._unpriced) < MAX_UNPRICED:
            place = {"first_line": line, "file": source}
            self._unpriced[model, why.code] = {
                "model": model,
                **why._asdict(),
                "requests": 1,
                **place,
            }
        else:
            raise InvalidInput(
                "too_many_groups",
                f"The log has more than {MAX_UNPRICED:,} models that cannot be priced. Check that "
                "`model` holds a model's name.",
            )

    def _warnings(self) -> Iterator[Notice]:
        if left_out := sum(each["requests"] for each in self._unpriced.values()):
            yield Notice(
                "unpriced_records",
                f"The totals leave out the records that could not be priced: {left_out:,}.",
            )
        for code, names in self._pricer.doubts.items():
            listed = name_list(list(names)).encode(errors="replace").decode()
            yield Notice(code, _DOUBTS[code].format(listed))
        if columns := self._reader.ignored_columns:
            yield Notice(
                "ignored_columns",
                f"These columns were not read: {name_list(list(map(repr, columns)))}. Each row is "
                f"one request, whose counts are in {', '.join(_TOKEN_FIELDS)}.",
            )
        for position, name in enumerate(self._options.group_by):
            if self._groups and all(keys[position] is None for keys in self._groups):
                key = "time" if name in ("day", "month") else name
                yield Notice("unknown_group_key", f"No priced record has a value for {key!r}.")


def _key_reader(name: str) -> Callable[[Entry, Priced], str | None]:
    built_in: dict[str, Callable[[Entry, Priced], str | None]] = {
        "model": lambda entry, priced: entry.model,
        "provider": lambda entry, priced: priced.provider,
        "processing": lambda entry, priced: priced.processing,
        "day": lambda entry, priced: _day(entry.time.date()) if entry.time else None,
        "month": lambda entry, priced: _day(entry.time.date())[:7] if entry.time else None,
    }
    return built_in.get(name.lower()) or (lambda entry, _: as_text(find_value(entry.scopes, name)))
