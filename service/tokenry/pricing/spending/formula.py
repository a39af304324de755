"""Within one tier of one set of rates, a price is a weighted sum of a usage object's counts."""

from collections.abc import Mapping
from decimal import Decimal, Inexact
from typing import Any, NamedTuple

import numpy as np
from genai_prices import types as data
from genai_prices.data_units import unit_data
from genai_prices.units import UnitRegistry
from numpy.typing import NDArray

from tokenry.models.price_list import rate_at
from tokenry.pricing.spending.usage import TOTALS, Weights

_REGISTRY = UnitRegistry(unit_data)
_UNITS = _REGISTRY.units
_LARGEST_SUM = 2**63 - 1


class Formula(NamedTuple):
    """The matrix has a column for each count. Its rows give the token totals, then the cost in
    each tier, then remainders such as the input less its cached part."""

    matrix: NDArray[np.int64]
    tiers: list[tuple[int, int, Decimal]]  # highest first: the input that it starts above, row, fee
    step: Decimal  # the amount of money that 1 stands for
    max_count: int  # with larger counts, a sum could overflow

    def apply(self, counts: list[int]) -> tuple[list[int], Decimal] | None:
        """The tokens and cost, or None if the counts are too large or contradict each other."""
        if sum(counts) > self.max_count:
            return None
        sums = self.matrix.dot(counts).tolist()
        if min(sums) >= 0:
            for start, row, fee in self.tiers:
                if sums[0] > start:
                    return sums[: len(TOTALS)], sums[row] * self.step + fee
        return None


def derive_formula(
    rates: data.ModelPrice, weights: Mapping[str, Weights] | None, size: int
) -> Formula | None:
    """None where the price is not an exact weighted sum, as for a rate per hour."""
    if weights is None or not size:
        return None
    stated = {name: vars(rates).get(unit.price_key) for name, unit in _UNITS.items()}
    priced = {unit: rate for unit, rate in stated.items() if rate is not None}
    nothing = (0,) * size
    # A unit is charged for what the more specific units inside it leave over.
    charged: dict[str, Weights] = {}
    for unit in sorted(priced, key=lambda unit: -len(_UNITS[unit].dimensions)):
        inner = [charged[each] for each in charged if unit in _REGISTRY.ancestor_usage_keys(each)]
        columns = zip(weights.get(unit, nothing), *inner, strict=True)
        charged[unit] = tuple(whole - sum(parts) for whole, *parts in columns)

    tiered = (rate for rate in priced.values() if isinstance(rate, data.TieredPrices))
    starts = sorted({-1, *(tier.start for rate in tiered for tier in rate.tiers)}, reverse=True)
    try:
        costs, fees = zip(*(_tier(start, priced, charged, size) for start in starts), strict=True)
    except Inexact:
        return None
    finest = min(cost.normalize().as_tuple().exponent for row in costs for cost in row)
    step = Decimal(10) ** finest
    rows = [
        *(weights.get(unit, nothing) for unit in TOTALS),
        *([int(cost / step) for cost in row] for row in costs),
        *(remainder for remainder in charged.values() if min(remainder) < 0),
    ]
    largest = max(1, *(abs(weight) for row in rows for weight in row))
    if largest > _LARGEST_SUM:
        return None
    tiers = [(start, len(TOTALS) + at, fees[at]) for at, start in enumerate(starts)]
    return Formula(np.array(rows, np.int64), tiers, step, _LARGEST_SUM // largest)


def _tier(
    start: int, priced: Mapping[str, Any], charged: Mapping[str, Weights], size: int
) -> tuple[list[Decimal], Decimal]:
    """What one of each count costs above `start` input tokens, and the fee for a request."""
    each = {
        unit: (rate_at(rate, start + 1) or Decimal(0)) / _UNITS[unit].per
        for unit, rate in priced.items()
        if unit == "requests" or any(charged[unit])
    }
    costs = [
        sum((rate * charged[unit][at] for unit, rate in each.items()), Decimal(0))
        for at in range(size)
    ]
    return costs, each.get("requests", Decimal(0))
