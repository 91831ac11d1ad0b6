import json

import pytest

from analysis.config.files import PAPER_ROUNDS
from analysis.errors import InputError
from analysis.tables.bundle import bundle_files, read_bundle, write_bundle
from annotation_site.studies.errors import NotFound
from annotation_site.studies.models import Answer, Participant, Report, Sitting
from annotation_site.studies.services import simulation
from annotation_site.studies.services.fieldwork import decisions, remarks, review
from annotation_site.studies.services.fieldwork.progress import find_progress
from annotation_site.studies.services.results import rating_rows
from annotation_site.studies.services.results.export import export_study
from tests.support.studies import careless, fill, honest, join, make_study, rate

pytestmark = pytest.mark.django_db


def test_the_default_design_comes_out_whole_after_a_rehearsal():
    study = make_study(design={})
    bundle = export_study(simulation.simulate(study))

    ratings = bundle.ratings[bundle.ratings["counted"]]
    assert ratings["kind"].value_counts().to_dict() == {"main": 270, "halo": 24, "repeat": 24, "catch": 16}
    assert sorted(ratings["annotator"].value_counts()) == [41] * 2 + [42] * 6
    assert set(ratings[ratings["kind"] == "main"].groupby("pair_id")["annotator"].nunique()) == {3}
    sides = bundle.trials.pivot(index=["annotator", "pair_id"], columns="kind", values="swapped")
    repeated = sides.dropna(subset="repeat")
    assert (repeated["main"] != repeated["repeat"]).all()
    [excluded] = bundle.annotators[~bundle.annotators["counted"]].itertuples()
    assert (excluded.decision, "attention" in excluded.flags) == ("excluded", True)
    assert (bundle.manifest["simulated"], bundle.manifest["finished"]) == (True, True)
    assert not study.sittings.exists()


def test_rounds_join_into_one_row_an_item():
    bundle = export_study(simulation.simulate(make_study(rounds=PAPER_ROUNDS)))
    assert bundle.ratings[["overall", "meaning", "form"]].notna().all(axis=None)
    assert len(bundle.trials) == 2 * len(bundle.ratings)


@pytest.mark.parametrize("people", [0, 1])
def test_a_bundle_reads_back_as_it_was_written(tmp_path, people):
    study = make_study()
    for _ in range(people):
        remarks.leave_comment(find_progress(rate(join(study)).token), "=SUM(A1)\n'+ok")
        rate(join(study), pairs=3)
    bundle = export_study(study)

    write_bundle(bundle, tmp_path)

    for name, table in read_bundle(tmp_path).tables.items():
        assert (list(table), table.to_dict("records")) == (
            list(bundle.tables[name]),
            bundle.tables[name].to_dict("records"),
        )
    assert ("\"'=SUM(A1)" in (tmp_path / "annotators.csv").read_text()) == bool(people)
    assert read_bundle(tmp_path).ratings["counted"].sum() == 8 * people


def test_secrets_and_recruiters_ids_stay_out_unless_asked_for():
    study = make_study(recruiting={"service": "custom"})
    sitting = rate(join(study, "worker-0042"))

    text = "".join(bundle_files(export_study(study)).values())

    assert not [s for s in ("worker-0042", study.secret, sitting.token, sitting.completion_code) if s in text]
    assert export_study(study, recruiter_ids=True).annotators["recruiter_id"].tolist() == ["worker-0042"]


def test_the_way_back_from_a_study_is_not_published():
    credit = "https://school.example/credit?credit_token=hush&survey_code={id}"
    study = make_study(recruiting={"service": "sona", "completion_url": credit, "completion_code": "PAYME"})
    manifest = json.dumps(export_study(study).manifest)
    assert "hush" not in manifest
    assert "PAYME" not in manifest


def test_a_pair_left_out_is_uncounted_until_it_is_restored():
    study = fill(make_study())
    first = study.pairs.first().name
    with pytest.raises(InputError, match="reason"):
        decisions.leave_out_pair(study, first, " ", None)
    decisions.leave_out_pair(study, first, "cut off", None)

    bundle = export_study(study)

    assert set(bundle.ratings.loc[~bundle.ratings["counted"], "pair_id"]) == {first}
    assert bundle.pairs.set_index("pair_id").loc[first, "left_out"] == "cut off"
    decisions.restore_pair(study, first, None)
    assert export_study(study).ratings["counted"].all()


def test_erasing_removes_one_persons_data_and_frees_the_seat():
    study = make_study(recruiting={"service": "custom"})
    token = rate(join(study, "leaver")).token
    remarks.leave_comment(find_progress(token), "my private remark")
    remarks.report_pair(find_progress(token), 1, "my private remark")
    rate(join(study, "stayer"))
    Report.objects.create(study=study, html="a001", archive=b"")

    decisions.erase(study, "leaver", None)

    bundle = export_study(study, recruiter_ids=True)
    assert set(bundle.ratings["annotator"]) == set(bundle.trials["annotator"]) == {"a002"}
    assert bundle.annotators["state"].tolist() == ["erased", "finished"]
    assert "private" not in str([*study.events.values(), *Sitting.objects.values()])
    assert (Answer.objects.count(), Participant.objects.count(), Report.objects.count()) == (8, 1, 0)
    with pytest.raises(NotFound):
        find_progress(token)
    assert rate(join(study, "newcomer")).seat.number == 1


def test_flags_and_running_agreement_follow_the_ratings():
    study = make_study(design={})
    rate(join(study), lambda pair, kind: 5)
    rate(join(study), lambda pair, kind: 6 - honest(pair, kind) if kind != "catch" else 5)
    review.refresh(fill(study))

    flags = [set(sitting.flags) for sitting in study.sittings.all()]
    assert flags[:2] == [{"straight_line", "disagrees"}, {"disagrees"}]
    for pseudonym in ("a001", "a002"):
        decisions.exclude(study, pseudonym, "", None)
    review.refresh(fill(study))
    assert study.agreement == {"overall": 1, "meaning": 1, "form": 1}
    assert not any(sitting.flags for sitting in study.sittings.filter(counted=True))


def test_an_excluded_persons_ratings_stay_uncounted():
    study = make_study()
    rate(join(study), careless)
    assert export_study(study).ratings["counted"].tolist() == [False] * 8


def test_a_withdrawn_persons_answers_are_in_no_export_but_are_counted():
    study = make_study()
    rate(join(study))
    remarks.withdraw(find_progress(rate(join(study), pairs=3).token))
    bundle = export_study(study)
    assert set(bundle.ratings["annotator"]) == set(bundle.trials["annotator"]) == {"a001"}
    assert rating_rows.row_keys(study).count() == len(bundle.ratings)
    assert bundle.annotators["state"].tolist() == ["finished", "withdrawn"]
    assert bundle.manifest["withdrawn"] == {"annotators": 1, "answers": 3}
