"""Built-in measurements: the tokens of FLORES-200 in each language, for each vocabulary family.

FLORES-200 is by the NLLB Team at Meta (2022), under CC BY-SA 4.0. The table holds only figures
about its `devtest` set, and none of its text. `rebuild.py` writes the table.
"""

import csv
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tokenry.pricing.premiums import Premium

FLORES = "flores200"
ENGLISH = "eng_Latn"
SENTENCES = 1_012
TABLE = Path(__file__).with_name("tokens.csv")


class Measurement(NamedTuple):
    """All sentences of one language, each counted alone and with no special tokens."""

    tokens: int
    low: float  # with `high`, the 95% interval of the premium over English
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
def measurements() -> Mapping[str, Mapping[str, Measurement]]:
    return read_table(TABLE)


def built_in_premiums(family: str, reference: str) -> dict[str, Premium]:
    """Each language's premium over `reference`.

    The table has intervals against English only. For another reference, the ends of the two
    languages' intervals are divided crosswise, which errs on the wide side.
    """
    by_language = measurements()[family]
    base = by_language[reference]
    return {
        language: Premium(
            Fraction(own.tokens, base.tokens),
            (1.0, 1.0) if language == reference else (own.low / base.high, own.high / base.low),
            SENTENCES,
        )
        for language, own in by_language.items()
    }
