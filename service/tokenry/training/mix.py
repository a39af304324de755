"""The weights that give each corpus its `share`, and apply `language_temperature`.

No text is dropped: the part that is weighted least counts once, and the others count more.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

from tokenry.errors import InvalidInput

ALL = ""  # in place of a corpus or a language, where they are not told apart or there is none
FRACTION_UNIT = 1024  # counts are whole numbers, so a fractional weight is rounded to 1/1024
MAX_WEIGHTED_BYTES = 2**62  # so that no count can pass 64 bits


class Part(NamedTuple):
    corpus: str
    language: str


Amounts = dict[Part, Decimal]  # Decimal's powers are the same on every machine


def mix_weights(
    sizes: Mapping[Part, int], shares: Mapping[str, float], temperature: float
) -> tuple[dict[Part, int], int]:
    """Return each part's weight, and the weight that means once. `sizes` are in bytes."""
    if not shares and temperature == 1:
        return dict.fromkeys(sizes, 1), 1
    amounts = {part: Decimal(size) for part, size in sorted(sizes.items()) if size}
    if shares:
        amounts = _with_shares(amounts, shares)
    if temperature != 1:
        check_languages(part.language for part in amounts)
        amounts = _with_temperature(amounts, Decimal(str(temperature)))
    rates = {part: amount / sizes[part] for part, amount in amounts.items()}
    least = min(rates.values(), default=1)
    weights = {part: round(FRACTION_UNIT * rates.get(part, least) / least) for part in sizes}
    if sum(weights[part] * size for part, size in sizes.items()) > MAX_WEIGHTED_BYTES:
        raise InvalidInput(
            "invalid_weight",
            "The mix needs weights too large for counts to fit in 64 bits. Make the shares less "
            "extreme, or bring `language_temperature` nearer to 1.",
            "/corpora",
        )
    if any(weight % FRACTION_UNIT for weight in weights.values()):
        return weights, FRACTION_UNIT
    return {part: weight // FRACTION_UNIT for part, weight in weights.items()}, 1


def check_languages(languages: Iterable[str | None]) -> None:
    if not any(languages):
        raise InvalidInput(
            "language_required",
            "`language_temperature` evens out languages, and no document has one. "
            "Give them a `language`.",
            "/language_temperature",
        )


def _with_shares(amounts: Amounts, shares: Mapping[str, float]) -> Amounts:
    """The corpora with no share divide what is left, in proportion to their sizes."""
    wanted = {name: Decimal(str(share)) for name, share in shares.items()}
    wanted[ALL] = 1 - sum(wanted.values(), Decimal())
    return _scaled(
        amounts, lambda part: part.corpus if part.corpus in shares else ALL, lambda _: wanted
    )


def _with_temperature(amounts: Amounts, temperature: Decimal) -> Amounts:
    """Text with no language, such as code, keeps its part of the whole."""

    def flattened(totals: dict[str, Decimal]) -> dict[str, Decimal]:
        powers = {tag: total ** (1 / temperature) for tag, total in totals.items() if tag != ALL}
        labelled, whole = sum(totals[tag] for tag in powers), sum(powers.values())
        return totals | {tag: power / whole * labelled for tag, power in powers.items()}

    return _scaled(amounts, lambda part: part.language, flattened)


def _scaled(
    amounts: Amounts,
    group_of: Callable[[Part], str],
    wanted_totals: Callable[[dict[str, Decimal]], dict[str, Decimal]],
) -> Amounts:
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for part, amount in amounts.items():
        totals[group_of(part)] += amount
    wanted = wanted_totals(dict(totals))
    return {p: amount * wanted[group_of(p)] / totals[group_of(p)] for p, amount in amounts.items()}
