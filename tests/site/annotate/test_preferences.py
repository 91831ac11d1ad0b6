"""A preference is about the pair's own responses, whichever side the screen put them on."""

import re
from html import unescape

import pandas as pd
import pytest

from analysis.report.annotators import annotator_checks
from analysis.report.loading import load_inputs
from analysis.tables.bundle import read_bundle, write_bundle
from annotation_site.studies.services.fieldwork import review
from annotation_site.studies.services.results.export import export_study
from annotation_site.web.links import study_link
from tests.support.annotator import Annotator
from tests.support.studies import make_study

pytestmark = pytest.mark.django_db
DESIGN = {"annotators": 3, "main_pairs": 14, "raters_per_pair": 3, "repeats": 2}
LABELS = {
    2: ["A", "B"],
    3: ["A is better", "Tie", "B is better"],
    5: ["A, clearly", "A, slightly", "Tie", "B, slightly", "B, clearly"],
}


def preference_study(points=3, **settings):
    scale = {"name": "preference", "type": "preference", "labels": LABELS[points]}
    return make_study(design=DESIGN, scales=[scale], quality={"max_words_per_minute": 1e12}, **settings)


def order(text):
    return len(text), text


def longer(html, points):
    """The button for the longer response on the page, or for what an instructed check asks."""
    if asked := re.search(r"reading, answer (\d)", html):
        return asked[1]
    left, right = map(
        order, map(unescape, re.findall(r'<pre class="raw">(.*?)</pre>', html, re.S)[-2:] or ["", ""])
    )
    return (points + 1) // 2 if left == right else 1 if left > right else points


def sit(study, choose):
    person = Annotator(study_link(study))
    while person.form.action:
        person.submit(choose(person.html))
    return person


@pytest.mark.parametrize("points", LABELS)
def test_raters_who_always_choose_the_longer_response_agree_and_raise_no_flag(points, tmp_path):
    study = preference_study(points)
    for _ in range(3):
        sit(study, lambda html: longer(html, points))
    write_bundle(export_study(study), tmp_path)
    bundle = read_bundle(tmp_path)
    rows = bundle.ratings.query("kind != 'catch'").merge(
        bundle.pairs[["pair_id", "response_a", "response_b"]]
    )
    assert bundle.trials["swapped"].mean() > 0.4
    assert rows["preference"].tolist() == [
        "a" if order(row.response_a) > order(row.response_b) else "b" for row in rows.itertuples()
    ]
    assert set(rows.get("preference_strength", [2])) == {2}
    assert bundle.ratings.query("kind == 'catch'")["preference"].tolist() == ["tie"] * (
        0 if points == 2 else 6
    )
    assert bundle.annotators["flags"].tolist() == [""] * 3
    assert annotator_checks(load_inputs(tmp_path))["flags"].tolist() == [""] * 3
    review.refresh(study)
    assert study.agreement == {"preference": 1}


@pytest.mark.parametrize(
    ("points", "reason"), [(3, "failed all 2 catch pairs"), (2, "missed both instructed checks")]
)
def test_always_pressing_the_left_button_is_caught(points, reason):
    study = preference_study(points)
    sit(study, lambda html: 3 - int(asked[1]) if (asked := re.search(r"reading, answer (\d)", html)) else 1)
    [person] = export_study(study).annotators.itertuples()
    assert (person.flags, person.reason) == ("attention inconsistent straight_line", reason)


def test_a_correction_shows_and_stores_the_right_side():
    study = preference_study()
    items = study.seats[0].items.order_by("position")
    position = next(item.position for item in items if item.swapped)
    person = Annotator(study_link(study))
    while person.form.hidden.get("position") != str(position + 1):
        person.submit(1)
    assert export_study(study).ratings["preference"].iloc[-1] == "b"
    assert person.get(f"{person.form.action}previous/").form.checked == {"preference": "1"}
    person.submit(3)
    bundle = export_study(study)
    assert bundle.ratings["preference"].iloc[-1] == "a"
    assert bundle.decisions["reason"].iloc[0].endswith("preference b to a")


def test_the_upgrade_step_recovers_preferences_that_were_asked_as_points(tmp_path, monkeypatch, pytestconfig):
    study = make_study(design=DESIGN | {"catch_pairs": 0}, scales=[{"name": "better", "labels": LABELS[3]}])
    sit(study, lambda html: longer(html, 3))
    write_bundle(bundle := export_study(study), tmp_path / "export")
    monkeypatch.chdir(tmp_path)
    changelog = (pytestconfig.rootpath / "CHANGELOG.md").read_text()
    exec(re.search(r"```python\n(.*?)```", changelog, re.S)[1], {})
    rows = pd.read_csv("recovered.csv").merge(bundle.pairs[["pair_id", "response_a", "response_b"]])
    assert rows["better"].tolist() == [
        "a" if order(row.response_a) > order(row.response_b) else "b" for row in rows.itertuples()
    ]
