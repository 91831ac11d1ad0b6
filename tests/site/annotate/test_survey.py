import pytest

from analysis.config.files import config_toml, parse_config, read_config
from analysis.errors import InputError
from analysis.tables.bundle import bundle_files, read_bundle, write_bundle
from analysis.tables.reader import Upload
from annotation_site.studies.models import Sitting
from annotation_site.studies.services.fieldwork import decisions
from annotation_site.studies.services.results.export import export_study
from annotation_site.studies.services.results.reports import write_report
from annotation_site.web.links import study_link
from tests.support.annotator import Annotator
from tests.support.studies import make_study

pytestmark = pytest.mark.django_db
SURVEY = [
    {"name": "language", "type": "choice", "question": "First language?", "labels": ["English", "Other"]},
    {"name": "age", "type": "slider", "low": 18, "high": 99},
    {"name": "overall", "labels": ["Easy", "Hard"], "when": "after"},  # A scale has this name too.
    {"name": "job", "type": "text", "when": "after"},
]


def take_part(study, language, age, job):
    person = Annotator(study_link(study)).submit()
    person.post(person.form.action, person.form.hidden | {"language": language, "age": age})
    person.go_to(8).submit()
    if job is not None:
        person.post(person.form.action, person.form.hidden | {"overall": 2, "job": job})
    return person


@pytest.fixture
def study():
    return make_study(survey=SURVEY)


def test_the_survey_opens_and_closes_a_sitting_and_must_be_answered(study):
    person = Annotator(study_link(study))
    assert "your answers about yourself" in person.html
    person.submit().post(person.form.action, person.form.hidden | {"language": 2, "age": 7})
    assert (person.status, person.form.checked, Sitting.objects.get().survey) == (422, {"language": "2"}, {})

    person = take_part(study, 1, 30, None)

    assert (person.code, list(person.form.radios)) == (None, ["overall"])
    assert person.submit(1).code
    assert Sitting.objects.last().survey == {"language": 1, "age": 30, "overall": 1, "job": ""}


def test_answers_are_summarised_in_the_datasheet_and_exported_only_on_request(study, tmp_path):
    take_part(study, 1, 30, "lighthouse keeper")
    take_part(study, 2, 41, "")
    leaver = take_part(study, 2, 99, None)
    leaver.post(leaver.form.action + "withdraw/")

    write_report(study, tmp_path / "report")
    write_bundle(export_study(study, survey=True), tmp_path / "asked")

    methods = (tmp_path / "report/methods.md").read_text()
    for line in ("English: 1; Other: 1", "median 35.5, from 30 to 41", "Easy: 0; Hard: 2", "job: 1 answered"):
        assert line in methods
    usual = "".join(bundle_files(export_study(study)).values()) + methods
    assert "lighthouse" not in usual and "survey_age" not in usual
    assert read_bundle(tmp_path / "asked").annotators.filter(like="survey_").values.tolist() == [
        ["English", "30", "2", "lighthouse keeper"],
        ["Other", "41", "2", ""],
        ["", "", "", ""],
    ]


def test_erasure_reaches_the_answers(study):
    take_part(study, 1, 30, "lighthouse keeper")
    decisions.erase(study, "a001", None)
    assert Sitting.objects.get().survey == {}


def test_the_settings_survive_a_file_and_mistakes_are_named():
    config = parse_config({"survey": SURVEY})
    assert (
        read_config(
            Upload("study.toml", config_toml(config.model_dump(exclude_unset=True), config).encode())
        ).survey
        == config.survey
    )
    for survey, problem in [
        ([{"name": "ease"}], "survey.1.labels: Field required"),
        ([SURVEY[0] | {"when": "during"}], "survey.1.when"),
        (SURVEY[:1] * 2, "same name"),
    ]:
        with pytest.raises(InputError, match=problem):
            parse_config({"survey": survey})
