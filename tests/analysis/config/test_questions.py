import tomllib

import pytest

from analysis.config.files import config_toml, parse_config, starter_toml
from analysis.config.pitfalls import pitfall
from analysis.config.questions import Choice, Points, Preference, Slider
from analysis.errors import InputError

SEVEN = Preference(name="p", labels=list("1234567"))
SCALES = [Points(name="p"), Slider(name="p", low=-3, high=3), Choice(name="p", labels=["x", "y"]), SEVEN]


@pytest.mark.parametrize("scale", [*SCALES, Preference(name="p"), Preference(name="p", labels=["A", "B"])])
def test_every_answer_comes_back_from_the_export(scale):
    assert [scale.stored(scale.export(value)) for value in scale.values] == list(scale.values)
    assert not any(map(scale.accepts, (scale.values[0] - 1, scale.values[-1] + 1, None, "1")))


def test_a_graded_preference_has_a_side_and_a_strength():
    assert [SEVEN.worded(value) for value in SEVEN.values] == [
        "a 3",
        "a 2",
        "a 1",
        "tie 0",
        "b 1",
        "b 2",
        "b 3",
    ]


def test_a_sliders_catch_rule_is_as_wide_as_a_five_point_scales():
    passing = Slider(name="alike", identical=100).catch_answers(2)  # 4 and 5 of five points begin at 62.5.
    assert (62 in passing, 63 in passing) == (False, True)


@pytest.mark.parametrize(
    ("template", "kind", "controls"),
    [
        ("similarity", "similarity", (3, 2, False)),
        ("preference", "preference", (0, 2, False)),
        ("quality", "single", (0, 0, True)),
    ],
)
def test_each_template_has_its_own_controls_and_words(template, kind, controls):
    config = parse_config(tomllib.loads(starter_toml(template)))
    assert config.kind == kind
    assert (config.design.halo_pairs, config.design.catch_pairs, config.quality.instructed_check) == controls
    assert ("similar" in config.model_dump_json()) == (kind == "similarity")
    assert all(config.scales[0].name in pair.feedback for pair in config.text.practice)
    toml = config_toml(config.model_dump(exclude_unset=True), config)
    assert parse_config(tomllib.loads(toml)).model_dump() == config.model_dump()


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"scales": [{"name": "q", "labels": ["A is better", "Tie", "B is better"]}]}, 'type = "preference"'),
        ({"scales": [{"name": "q", "labels": ["response a", "response b"]}]}, 'type = "preference"'),
        ({"scales": [{"name": "q", "labels": ["A little", "A lot"]}]}, ""),
        ({"scales": [{"name": "q", "type": "points", "labels": ["A", "B", "C"]}]}, ""),
        ({"text": {"response_a": "Source", "response_b": "System output"}}, "swap_sides"),
        ({"text": {"response_a": "Source", "response_b": "Output"}, "design": {"swap_sides": False}}, ""),
        ({"text": {"response_a": "Antwort A", "response_b": "Antwort B"}}, ""),
        ({"text": {"response_a": "回答1", "response_b": "回答2"}}, ""),
        ({"text": {"response_a": "DATA", "response_b": "WEB"}}, "swap_sides"),
    ],
)
def test_settings_that_would_give_wrong_data_still_parse_and_are_named(settings, remedy):
    problem = pitfall(parse_config(settings))
    assert remedy in problem and bool(problem) == bool(remedy)


@pytest.mark.parametrize(
    ("scale", "design", "message"),
    [
        ({"type": "stars"}, {}, "one of points, preference"),
        ({"type": "preference", "labels": list("abcd")}, {}, "2, 3, 5 or 7"),
        ({"type": "preference"}, {"halo_pairs": 1}, "only a similarity study"),
        ({"type": "preference"}, {"show": "single"}, "needs two responses"),
        ({"type": "slider", "low": 5, "high": 5}, {}, "below its high"),
        ({"type": "choice", "labels": ["x", "x"]}, {}, "must differ"),
        ({"type": "text"}, {}, "gives no statistics"),
        ({"labels": list("abcdefghijkl")}, {}, r"scales\.1\.labels: .* at most 11"),
    ],
)
def test_mistakes_are_named(scale, design, message):
    with pytest.raises(InputError, match=message):
        parse_config({"scales": [{"name": "q", **scale}], "design": design})
