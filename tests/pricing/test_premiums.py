import random
import statistics
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenry.pricing.premiums import SentenceCounts, gini, measure_premiums


def premiums(**tokens):
    counts = SentenceCounts({name: np.array(each, np.int32) for name, each in tokens.items()})
    return measure_premiums(counts, "en")


@pytest.fixture
def pairs():
    draw = random.Random(1)
    english = [draw.randint(5, 40) for _ in range(200)]
    return [(count, round(count * draw.uniform(1.5, 3))) for count in english]


def test_the_interval_is_that_of_a_plain_bootstrap_over_pairs_of_sentences(pairs):
    draw = random.Random(2)
    samples = (draw.choices(pairs, k=len(pairs)) for _ in range(4000))
    ratios = [sum(b for _, b in sample) / sum(a for a, _ in sample) for sample in samples]
    low, *_, high = statistics.quantiles(ratios, n=40)
    english, other = zip(*pairs, strict=True)
    interval = premiums(en=english, xx=other)["xx"].interval
    # A 90% interval would be off by 8% of the width at each end.
    assert interval == pytest.approx((low, high), abs=0.05 * (high - low))


def test_an_interval_is_the_same_every_time_and_beside_any_other_language(pairs):
    english, other = zip(*pairs, strict=True)
    assert (
        premiums(en=english, xx=other)["xx"] == premiums(yy=other[::-1], xx=other, en=english)["xx"]
    )


def test_a_premium_is_a_ratio_of_sums_not_a_mean_of_ratios():
    assert premiums(en=[100, 600], xx=[1000, 600])["xx"].ratio == Fraction(1600, 700)


@pytest.mark.slow
@given(st.lists(st.fractions(Fraction(1, 10), 20), min_size=1, max_size=20))
def test_gini_is_half_the_relative_mean_difference(values):
    differences = sum(abs(one - other) for one in values for other in values)
    assert gini(values) == pytest.approx(float(differences / (2 * len(values) * sum(values))))
