"""Totals a log by the caller's keys. Memory follows the number of groups, not of records."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime, time
from decimal import Decimal, localcontext
from functools import lru_cache

import genai_prices
import msgspec

from tokenry.contract import limits
from tokenry.contract.cost import CostGroup, CostReport, ReportQuery, UnpricedRecords
from tokenry.errors import InvalidInput, Notice
from tokenry.models.own import OwnModels
from tokenry.models.price_list import EXACT, SOURCE, shortest
from tokenry.pricing.rates import Unpriced, name_list
from tokenry.pricing.spending.cells import (
    BadValue,
    is_quoted_count,
    read_amount,
    read_text,
    read_time,
)
from tokenry.pricing.spending.pricing import Charge, Defaults, Pricer
from tokenry.pricing.spending.records import Entry, JsonObject, read_entries
from tokenry.pricing.spending.repeats import FinalLines

Keys = tuple[str | None, ...]
KeyReader = Callable[[Entry, datetime | None, Charge], str | None]

MAX_UNPRICED_MODELS = 10_000
_KEY_LENGTH_PER_GROUP = 256
_MAX_PROGRESS = 2**62


class _Sum(msgspec.Struct, array_like=True, gc=False):
    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal = Decimal(0)


class _Outcome(msgspec.Struct, array_like=True, gc=False):
    """What one entry adds to the report."""

    position: int  # among all entries
    sums: list[tuple[Keys, _Sum]]
    unpriced: UnpricedRecords | None
    stated_cost: Decimal | None


def report_costs(
    records: Iterable[tuple[str, int, JsonObject]],
    query: ReportQuery,
    own_models: OwnModels,
    max_groups: int,
) -> CostReport:
    """Price a log. Each record is the name of its file, the number of its line, and its fields."""
    report = _Report(query, own_models, max_groups)
    write, read = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(_Outcome).decode
    with localcontext(EXACT), closing(FinalLines()) as final_lines:
        for source, line, record in records:
            try:
                for entry in read_entries(record):
                    outcome = report.price(entry, source, line)
                    if (response_id := entry.response_id) is None:
                        report.add(outcome)
                    else:
                        final_lines.add(response_id, _progress(entry), write(outcome))
            except BadValue as error:
                detail = f"{source}: line {line} {error}"
                raise InvalidInput("bad_record", detail, file=source, line=line) from None
            except RecursionError:
                detail = f"{source}: line {line} is nested too deeply."
                raise InvalidInput("bad_record", detail, file=source, line=line) from None
        for written in final_lines.read():
            report.add(read(written))
        return report.finish(final_lines.repeats)


class _Report:
    def __init__(self, query: ReportQuery, own_models: OwnModels, max_groups: int) -> None:
        midnight = datetime.combine(query.date, time(), UTC) if query.date else None
        self._defaults = Defaults(query.model, query.provider, query.processing, midnight)
        self._pricer = Pricer(self._defaults, own_models)
        self._key_names = query.group_keys
        self._key_readers = [_key_reader(name) for name in self._key_names]
        self._max_groups = self._room = max_groups
        self._entries = 0
        self._groups: dict[Keys, _Sum] = {}
        # With each, the first entry of its kind, and their number.
        self._unpriced: dict[tuple[str | None, ...], tuple[_Outcome, int]] = {}
        self._unpriced_models: set[str | None] = set()
        self._stated_cost: Decimal | None = None
        self._unread_cost: str | None = None  # where the first one is

    def price(self, entry: Entry, source: str, line: int) -> _Outcome:
        self._entries += 1
        facts = entry.facts
        day = facts.get("date")
        moment = read_time(stated, day) if (stated := facts.get("time", day)) is not None else None
        outcome = _Outcome(self._entries, [], None, None)
        if "cost" in facts:
            outcome.stated_cost = read_amount(facts["cost"])
            if outcome.stated_cost is None:
                self._unread_cost = self._unread_cost or f"{source}, line {line}"
        try:
            charges = self._pricer.price(entry, moment)
        except Unpriced as refusal:
            model = read_text(facts.get("model")) or self._defaults.model
            provider, processing = (read_text(facts.get(k)) for k in ("provider", "processing"))
            keys = self._keys(entry, moment, Charge(model, provider, processing, {}, Decimal(0)))
            outcome.unpriced = UnpricedRecords(
                keys=dict(zip(self._key_names, keys, strict=True)),
                model=model,
                code=refusal.code,
                reason=refusal.reason.encode(errors="replace").decode(),
                requests=1,
                first_line=line,
                file=source,
            )
        else:
            for charge in charges:
                outcome.sums.append((self._keys(entry, moment, charge), _sum(charge)))
        return outcome

    def add(self, outcome: _Outcome) -> None:
        for keys, more in outcome.sums:
            if (group := self._groups.get(keys)) is None:
                self._take_room(keys)
                self._groups[keys] = more
                continue
            group.requests += more.requests
            group.input_tokens += more.input_tokens
            group.cached_tokens += more.cached_tokens
            group.cache_write_tokens += more.cache_write_tokens
            group.output_tokens += more.output_tokens
            group.cost += more.cost
        if outcome.unpriced:
            self._add_unpriced(outcome, outcome.unpriced)
        if outcome.stated_cost is not None:
            self._stated_cost = (self._stated_cost or 0) + outcome.stated_cost

    def finish(self, repeats: int) -> CostReport:
        if not self._entries:
            raise InvalidInput("empty_log", "The log has no records of requests.")
        unpriced = [
            replace(first.unpriced, requests=count)
            for first, count in sorted(self._unpriced.values(), key=lambda each: each[0].position)
            if first.unpriced
        ]
        sums, stated = self._groups.values(), self._stated_cost
        return CostReport(
            groups=list(self._sorted_groups()),
            total_cost=shortest(sum((group.cost for group in sums), Decimal(0))),
            stated_cost=None if stated is None or self._unread_cost else shortest(stated),
            currency="USD",
            requests=sum(group.requests for group in sums),
            repeats=repeats,
            unpriced=unpriced,
            source=SOURCE,
            version=genai_prices.__version__,
            warnings=list(self._warnings(unpriced)),
        )

    def _keys(self, entry: Entry, moment: datetime | None, charge: Charge) -> Keys:
        return tuple([read(entry, moment, charge) for read in self._key_readers])

    def _take_room(self, keys: Keys) -> None:
        length = sum(map(len, filter(None, [*self._key_names, *keys])))
        self._room -= 1 + length // _KEY_LENGTH_PER_GROUP
        if self._room < 0:
            raise limits.REPORT_GROUPS.exceeded(self._max_groups, "/group_by")

    def _add_unpriced(self, outcome: _Outcome, records: UnpricedRecords) -> None:
        kind = records.model, records.code, *records.keys.values()
        first, count = self._unpriced.get(kind, (outcome, 0))
        if not count:
            self._take_room(kind)
            self._unpriced_models.add(records.model)
        if len(self._unpriced_models) > MAX_UNPRICED_MODELS:
            raise InvalidInput(
                "too_many_groups",
                f"The log has more than {MAX_UNPRICED_MODELS:,} models that cannot be priced. "
                "Check that `model` holds a model's name.",
                limit=MAX_UNPRICED_MODELS,
            )
        self._unpriced[kind] = first if first.position < outcome.position else outcome, count + 1

    def _sorted_groups(self) -> Iterator[CostGroup]:
        """In the order of their keys, with missing values last."""
        for keys in sorted(self._groups, key=lambda keys: [(k is None, k or "") for k in keys]):
            group = self._groups[keys]
            named = dict(zip(self._key_names, keys, strict=True))
            yield CostGroup.of(group, keys=named, cost=shortest(group.cost))

    def _warnings(self, unpriced: list[UnpricedRecords]) -> Iterator[Notice]:
        if left_out := sum(each.requests for each in unpriced):
            detail = f"The totals leave out the records that could not be priced: {left_out:,}."
            yield Notice("unpriced_records", detail)
        if undated := sorted(self._pricer.undated):
            yield Notice(
                "undated_records",
                "The price of these has changed or varies by the hour, and some of their records "
                f"have no `time`: {name_list(undated)}. Send `date` to choose whose prices apply.",
            )
        if self._unread_cost:
            detail = f"There is no `stated_cost`, since {self._unread_cost} has no plain amount."
            yield Notice("unread_cost", detail)
        for position, name in enumerate(self._key_names):
            if self._groups and all(keys[position] is None for keys in self._groups):
                key = "time" if name in ("day", "month") else name
                yield Notice("unknown_group_key", f"No priced record has a value for {key!r}.")


def _sum(charge: Charge) -> _Sum:
    count = charge.counts.get
    return _Sum(
        count("requests", 0),
        count("input", 0),
        count("cached", 0),
        count("cache_write", 0),
        count("output", 0),
        charge.cost,
    )


def _progress(entry: Entry) -> int:
    """Return a number that grows as a streamed response does, whatever its layout."""
    if entry.usage is None:
        return -1
    counts = [
        abs(int(each))
        for each in entry.usage.values()
        if type(each) is int or (type(each) is float and each.is_integer()) or is_quoted_count(each)
    ]
    return min(sum(counts), _MAX_PROGRESS)


_day = lru_cache(maxsize=1_000)(date.isoformat)
_BUILT_IN_KEYS: dict[str, KeyReader] = {
    "model": lambda entry, moment, charge: charge.model,
    "provider": lambda entry, moment, charge: charge.provider,
    "processing": lambda entry, moment, charge: charge.processing,
    "day": lambda entry, moment, charge: _day(moment.date()) if moment else None,
    "month": lambda entry, moment, charge: _day(moment.date())[:7] if moment else None,
}


def _key_reader(name: str) -> KeyReader:
    return _BUILT_IN_KEYS.get(name.lower()) or (
        lambda entry, moment, charge: read_text(entry.find(name))
    )
