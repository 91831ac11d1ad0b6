import re
import tomllib

import pytest

from analysis.config.files import config_toml, parse_config, read_config, starter_toml
from analysis.config.settings import StudyConfig
from analysis.errors import InputError
from analysis.tables.reader import Upload


def read(text, encoding="utf-8"):
    return read_config(Upload("study.toml", text.encode(encoding)))


def test_the_starter_file_sets_nothing():
    config = read(starter_toml())
    assert config.model_dump() == StudyConfig().model_dump()
    assert config.design.model_fields_set == set()


def test_every_commented_line_of_the_starter_file_is_valid_and_the_default():
    body = starter_toml().split("\n\n", 1)[1]
    values = tomllib.loads(re.sub(r"(?m)^# ?", "", body))
    different = {"rounds": True, "metrics": {"include", "encoder_prefix", "usual_language"}}
    different["metrics"] |= {"bertscore_model", "bertscore_layer", "cross_encoder"}
    different["design"] = {"shared_pairs", "compare"}
    assert parse_config(values).model_dump(exclude=different) == StudyConfig().model_dump(exclude=different)


def test_the_papers_protocol():
    config = read(starter_toml(paper=True))
    assert config.design.trim == 0.05
    assert [(r.scales, r.wait_hours) for r in config.schedule] == [
        (["overall"], 0),
        (["meaning", "form"], 24),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_survive_being_written_and_read(encoding):
    config = parse_config({"title": 'Étude "1"', "design": {"seed": 4}, "text": {"practice": []}})
    assert (
        read(config_toml(config.model_dump(exclude_unset=True), config), encoding).model_dump()
        == config.model_dump()
    )


def test_rewording_a_default_scale_keeps_its_question_and_its_check():
    scales = [{"name": "meaning", "labels": list("abcde")}, {"name": "form", "labels": list("abcdefg")}]
    config = parse_config({"scales": scales})
    assert [scale.question for scale in config.scales] == [s.question for s in StudyConfig().scales[1:]]
    assert list(config.catch_answers) == ["meaning"]


@pytest.mark.parametrize(("points", "identical", "passing"), [(5, 5, [4, 5]), (2, 2, [2]), (7, 1, [1, 2])])
def test_a_catch_pair_can_be_failed_on_any_scale(points, identical, passing):
    config = parse_config({"scales": [{"name": "x", "labels": ["label"] * points, "identical": identical}]})
    assert [point for point in range(1, points + 1) if point in config.catch_answers["x"]] == passing


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[design]\nanotators = 3", "study.toml: design: unknown key 'anotators'. Did you mean 'annotators'"),
        ('title = "a\\u0000"', "NUL"),
        pytest.param("title = " + "9" * 5000, "not valid TOML", id="long number"),
        ("[desing]", "Did you mean 'design'"),
        ("seed = 3", r"'seed' belongs under \[design\]"),
        ("[design]\nannotators = 0", "design.annotators: Input should be greater"),
        ("[design\n", "not valid TOML.*line 1"),
        ('[[scales]]\nname = "kind"', "reserved"),
        ('[[scales]]\nname = "x"\nidentical = 9', "1 to 5"),
        ('[[rounds]]\nscales = ["overall"]', "each scale in exactly one round"),
        ('[recruiting]\nservice = "prolific"', "needs completion_code"),
        ('[recruiting]\ncompletion_url = "javascript:alert(1)"', "recruiting.completion_url"),
    ],
)
def test_a_mistake_names_the_setting(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
