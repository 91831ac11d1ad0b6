from analysis.rendering import display


def test_a_bound_shows_its_side_of_zero():
    assert display.bounds(-0.003, 0.33) == "[−0.003, 0.33]"
    assert display.bounds(0.00004, 0.2) == "[0.00004, 0.20]"
    assert display.bounds(-12.0, -0.3, 0) == "[−12, −0.3]"
    assert display.bounds(0, 1e-17) == "[0.00, 0.00]"


def test_rounding_does_not_claim_all_none_or_perfect():
    assert [display.percent(share) for share in (0.996, 0.004, 1, 0)] == ["99.6%", "0.4%", "100%", "0%"]
    assert [display.coefficient(value) for value in (0.998, -0.9996, 1 - 1e-15)] == [
        "0.998",
        "−0.9996",
        "1.00",
    ]


def test_a_p_value_shows_its_side_of_the_level():
    assert [display.p_value(p) for p in (0.0496, 0.0504, 0.2)] == ["0.0496", "0.0504", "0.200"]


def test_an_estimate_reads_as_zero_only_where_its_interval_allows():
    assert display.estimate(0.003, 0.001, 0.005) == "0.003"
    assert display.estimate(0.003, -0.2, 0.2) == "0.00"
