"""Built-in measurements: the tokens of FLORES-200 in each language, for each vocabulary family.

FLORES-200 is by the NLLB Team at Meta (2022), under CC BY-SA 4.0. The table holds only figures
about its `devtest` set, and none of its text. `rebuild.py` writes the table.
"""

import csv
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from math import sqrt
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from tokenry.pricing.premiums import Premium

FLORES = "flores200"
ENGLISH = "eng_Latn"
SENTENCES = 1_012
TABLE = Path(__file__).with_name("tokens.csv")
# With these, the range that any eleven families give holds for the twelfth, in every language.
_LOW_MARGIN, _HIGH_MARGIN = 1.1, 1.15
_ENGLISH_HIGH_MARGIN = 1.4


class Measurement(NamedTuple):
    """All sentences of one language, each counted alone and with no special tokens."""

    tokens: int
    low: float  # with `high`, the 95% interval of the premium over English
    high: float


Measurements = Mapping[str, Measurement]  # of one vocabulary, by language


class Size(NamedTuple):
    """A vocabulary's tokens for one language's sentences, with the least and most they could be."""

    tokens: int
    low: float
    high: float


def read_table(path: Path) -> dict[str, dict[str, Measurement]]:
    """The measurements by family, and then by language."""
    table: dict[str, dict[str, Measurement]] = {}
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            measurement = Measurement(int(row["tokens"]), float(row["low"]), float(row["high"]))
            table.setdefault(row["family"], {})[row["language"]] = measurement
    return table


@cache
def measurements() -> Mapping[str, Measurements]:
    return read_table(TABLE)


def assumed_measurements(families: Mapping[str, Measurements], nearest: str | None) -> Measurements:
    """Return what a vocabulary that is none of `families` could measure.

    The tokens are those of the `nearest` family, or else the median's. The low end is a square
    root because new vocabularies gain most on the languages with the highest premiums.
    """
    assumed = {}
    for language in next(iter(families.values())):
        tokens = {name: each[language].tokens for name, each in families.items()}
        premiums = [tokens[name] / each[ENGLISH].tokens for name, each in families.items()]
        assumed[language] = Measurement(
            tokens=tokens[nearest] if nearest else median_low(tokens.values()),
            low=1 if language == ENGLISH else sqrt(min(premiums)) / _LOW_MARGIN,
            high=1 if language == ENGLISH else max(premiums) * _HIGH_MARGIN,
        )
    return assumed


def assumed_size(families: Mapping[str, Measurements], assumed: Measurement) -> Size:
    """Return the size of a language, from what `assumed_measurements` gave for it."""
    english = [each[ENGLISH].tokens for each in families.values()]
    return Size(
        assumed.tokens,
        low=min(english) / _LOW_MARGIN * assumed.low,
        high=max(english) * _ENGLISH_HIGH_MARGIN * assumed.high,
    )


def built_in_premiums(family: str, reference: str) -> dict[str, Premium]:
    return premiums_over(reference, measurements()[family])


def premiums_over(reference: str, by_language: Measurements) -> dict[str, Premium]:
    """Return each language's premium over `reference`.

    The table has intervals against English only. For another reference, the ends of the two
    languages' intervals are divided crosswise, which errs on the wide side.
    """
    base = by_language[reference]
    return {
        language: Premium(
            Fraction(own.tokens, base.tokens),
            (1.0, 1.0) if language == reference else (own.low / base.high, own.high / base.low),
            SENTENCES,
        )
        for language, own in by_language.items()
    }
