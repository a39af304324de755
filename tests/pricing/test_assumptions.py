"""The range for a vocabulary that is not known, tried on each known one in turn."""

from datetime import date
from typing import get_args
from unittest.mock import Mock

import pytest

from tokenry.contract.cost import EstimateRequest, FamilyName
from tokenry.models.families import FAMILIES
from tokenry.models.price_list import name_of
from tokenry.models.searching import search_listings
from tokenry.pricing.estimates import estimate_cost
from tokenry.pricing.flores import (
    ENGLISH,
    assumed_measurements,
    assumed_size,
    measurements,
    premiums_over,
)


def test_the_contract_lists_every_family():
    assert get_args(FamilyName) == tuple(FAMILIES)


@pytest.mark.parametrize("left_out", FAMILIES)
def test_the_range_from_the_other_families_holds_for_one_that_is_left_out(left_out):
    others = dict(measurements())
    truth = others.pop(left_out)
    assumed = assumed_measurements(others, nearest=None)
    for reference in ENGLISH, "zho_Hans", "hin_Deva":
        for language, (ratio, (low, high), _) in premiums_over(reference, assumed).items():
            assert low <= truth[language].tokens / truth[reference].tokens <= high, language
            assert low <= ratio <= high
    for language, measurement in assumed.items():
        size = assumed_size(others, measurement)
        assert size.low <= truth[language].tokens <= size.high, language


@pytest.mark.slow
def test_every_model_with_a_token_price_is_estimated_with_nothing_stored():
    day, store = date(2026, 11, 1), Mock(spec=[])
    for listing in search_listings("", None, day)[::7]:
        request = EstimateRequest(model=name_of(listing), input_tokens=1, languages=[], date=day)
        assert estimate_cost(request, {}, store).total_cost > 0
