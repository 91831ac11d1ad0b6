from random import Random

import numpy as np
import pytest

from analysis.config.questions import Points
from analysis.config.settings import QualitySettings, StudyConfig
from analysis.quality import Annotator, Rated, assess

SCALES = ("overall", "meaning", "form")
USUAL = StudyConfig().scales


def rated(pair, kind, *values, **timing):
    return Rated(str(pair), kind, dict(zip(SCALES, values, strict=False)), **timing)


def judge(items, others=(), scales=USUAL):
    people = {"a001": Annotator(items), "a002": Annotator(others)}
    return assess(people, scales, QualitySettings())["a001"]


@pytest.mark.parametrize(
    ("catches", "flagged", "excluded"),
    [
        ([(4, 4, 4), (5, 5, 5)], False, False),
        ([(5, 3, 5), (5, 5, 5)], True, False),
        ([(5, 3, 5), (1, 5, 5)], True, True),
        ([(1, 1, 1)], True, False),
        ([], False, False),
    ],
)
def test_attention(catches, flagged, excluded):
    result = judge([rated(number, "catch", *values) for number, values in enumerate(catches)])
    assert ("attention" in result.flags, bool(result.exclusion)) == (flagged, excluded)


def test_a_scale_without_an_identical_value_is_not_checked():
    assert not judge([rated(1, "catch", 1), rated(2, "catch", 1)], scales=[Points(name="overall")]).exclusion


@pytest.mark.parametrize(("again", "difference"), [((2, 4, 3), 1), ((1, 5, 3), 5 / 3)])
def test_inconsistent_means_more_than_one_point(again, difference):
    result = judge([rated(1, "main", 3, 3, 2), rated(1, "repeat", *again)])
    assert result.repeat_difference == pytest.approx(difference)
    assert ("inconsistent" in result.flags) == (difference > 1)


@pytest.mark.parametrize(("fives", "flagged"), [(18, True), (17, False)])
def test_straight_line_starts_at_nine_in_ten(fives, flagged):
    result = judge([rated(number, "main", 5 if number < fives else 2) for number in range(20)])
    assert ("straight_line" in result.flags) == flagged


def test_disagrees_is_the_correlation_with_co_raters():
    own, theirs = np.random.default_rng(3).integers(1, 6, (2, 30)).tolist()
    others = [rated(number, "main", value) for number, value in enumerate(theirs)]
    result = judge([rated(number, "main", value) for number, value in enumerate(own)], others)
    assert result.correlation == pytest.approx(np.corrcoef(own, theirs)[0, 1])
    assert ("disagrees" in result.flags) == (result.correlation < 0.2)


@pytest.mark.parametrize(("seconds", "flagged"), [(3, True), (30, False)])
def test_fast_compares_the_median_pair_with_its_length(seconds, flagged):
    items = [
        rated(number, "main", number % 5, seconds=[seconds if number else 900], words=400)
        for number in range(12)
    ]
    assert ("fast" in judge(items).flags) == flagged


def test_random_raters_are_excluded_as_often_as_chance_says():
    random = Random(0)
    people = [[rated(n, "catch", *random.choices(range(1, 6), k=3)) for n in range(2)] for _ in range(2000)]
    share = sum(bool(judge(items).exclusion) for items in people) / len(people)
    assert share == pytest.approx((1 - 0.4**3) ** 2, abs=0.02)
