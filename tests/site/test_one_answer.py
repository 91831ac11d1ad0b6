"""The dashboard, `status`, the API, the export and the report must agree, whatever has happened."""

import json
import re
from collections import Counter
from contextlib import suppress
from statistics import median

import pandas as pd
import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from typer.testing import CliRunner

import analysis
from analysis.config.settings import DesignSettings
from analysis.report.annotators import annotator_checks
from analysis.report.history import history
from analysis.report.loading import load_inputs
from analysis.tables.bundle import bundle_files, read_bundle, write_bundle
from annotation_site.cli import app
from annotation_site.cli import instance as cli_instance
from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Sitting
from annotation_site.studies.services.fieldwork import answers, decisions, remarks
from annotation_site.studies.services.fieldwork.progress import find_progress
from annotation_site.studies.services.results.export import export_study
from annotation_site.studies.services.results.reports import write_report
from annotation_site.studies.services.setup import lifecycle
from annotation_site.web.links import study_link
from tests.support.annotator import Annotator
from tests.support.api import Script
from tests.support.researcher import Researcher
from tests.support.studies import careless, fill, gold, honest, join, make_study, rate

pytestmark = pytest.mark.django_db
DESIGN = {"annotators": 3, "main_pairs": 16, "raters_per_pair": 2, "halo_pairs": 0, "repeats": 1}
GOLD = [gold(1, overall=[1, 5]), gold(2, meaning=[1, 4]), gold(3, form=[2, 5])]
someone = st.integers(0, 50)


def one_slip(pair_id, kind):
    return 1 + len(set(pair_id)) % 2 * 4 if kind == "catch" else honest(pair_id, kind)


def straight(pair_id, kind):
    return 5


@pytest.fixture(autouse=True)
def _commands_use_the_tests_database(monkeypatch):
    monkeypatch.setattr(cli_instance, "open_instance", lambda: None)


class Fieldwork(RuleBasedStateMachine):
    """Keeps its own record of the minutes that each person should be shown with."""

    def __init__(self, study, researcher, script, folder):
        super().__init__()
        self.before = transaction.savepoint()
        self.study, self.researcher, self.script, self.folder = study, researcher, script, folder
        self.tokens, self.minutes = [], Counter()

    def sitting(self, number):
        return Sitting.objects.get(token=self.tokens[number % len(self.tokens)])

    @initialize()
    def two_people_finish(self):
        for rater in (honest, one_slip):
            self.arrive(rater, None, 40)

    @rule(
        rater=st.sampled_from([honest, one_slip, straight, careless]),
        pairs=st.sampled_from([None, None, 3, 0]),
        seconds=st.sampled_from([40, 0.1, 3000]),
    )
    def arrive(self, rater, pairs, seconds):
        lifecycle.open_study(self.study)
        self.study.sittings.update(idle_at=timezone.now())
        with suppress(Refused):
            self.tokens.append(join(self.study))
            sitting = rate(self.tokens[-1], rater, pairs, seconds)
            self.minutes[sitting.pseudonym] = sitting.answered * min(seconds, 600) / 60

    @rule(who=someone)
    def exclude_or_reinstate(self, who):
        sitting = self.sitting(who)
        decide = decisions.reinstate if sitting.excluded else decisions.exclude
        decide(self.study, sitting.pseudonym, f"about {sitting.pseudonym}", self.researcher.user)

    @rule(who=someone)
    def withdraw(self, who):
        remarks.withdraw(find_progress(self.sitting(who).token))

    @rule(who=someone)
    def erase(self, who):
        if len(self.tokens) > 1:
            sitting = self.sitting(who)
            self.tokens.remove(sitting.token)
            decisions.erase(self.study, sitting.pseudonym, self.researcher.user)

    @rule(which=someone, kind=st.sampled_from(["main", "catch", "gold"]))
    def leave_out_or_restore(self, which, kind):
        pairs = list(self.study.pairs.filter(kind=kind))
        if (pair := pairs[which % len(pairs)]).left_out:
            decisions.restore_pair(self.study, pair.name, None)
        else:
            decisions.leave_out_pair(self.study, pair.name, "cut off", None)

    @rule(who=someone)
    def correct_and_go_on(self, who):
        sitting = self.sitting(who)
        if step := answers.previous_step(progress := find_progress(sitting.token)):
            answers.correct(progress, step, {"overall": 1, "meaning": 2, "form": 3})
            self.minutes[sitting.pseudonym] += (rate(sitting.token).answered - sitting.answered) * 40 / 60

    @rule()
    def every_door_agrees(self):
        status = json.loads(CliRunner().invoke(app, ["status", "pilot", "--json"]).stdout)
        api = pd.DataFrame(self.script.rows("pilot/annotators/")).set_index("annotator")
        dashboard = self.researcher.get("pilot/dashboard/").response.context_data
        write_bundle(export_study(self.study), self.folder)
        bundle = read_bundle(self.folder)
        exported = bundle.annotators.set_index("annotator")

        totals = self.script.get("pilot/")["status"]
        assert (
            totals
            == {key: status[key] for key in totals}
            == {key: getattr(dashboard["status"], key) for key in totals}
        )
        assert (totals["admitted"], totals["counted"]) == (len(exported), exported["counted"].sum())
        assert self.script.rows("pilot/ratings/") == bundle.ratings.to_dict("records")
        flags = {person["annotator"]: set(person["flags"]) for person in status["annotators"]}
        assert flags == api["flags"].map(set).to_dict() == exported["flags"].str.split().map(set).to_dict()
        assert dashboard["flagged"] == sum(map(bool, flags.values()))
        assert len(status["corrections"]) == (bundle.decisions["action"] == "corrected").sum()
        published = "".join(bundle_files(bundle).values())
        assert "an-account" not in published
        assert not [
            name for name in exported.index[exported["state"] == "erased"] if f"about {name}" in published
        ]
        if not totals["counted"]:
            return

        inputs = load_inputs(self.folder)
        report = annotator_checks(inputs)
        assert dict(zip(report["annotator"], report["flags"].str.split().map(set), strict=True)) == flags
        raters = inputs.main.groupby("pair_id").size()
        coverage = dashboard["coverage"]
        assert (coverage["Fully rated"], coverage["Partly rated"]) == (
            (raters == 2).sum(),
            (raters == 1).sum(),
        )
        assert sum(coverage.values()) == 16
        counted = report[report["counted"]]
        expected = [self.minutes[name] for name in counted["annotator"]]
        assert counted["minutes"].tolist() == pytest.approx(expected)
        assert (api.loc[counted["annotator"], "seconds"] / 60).tolist() == pytest.approx(expected)
        assert dashboard["median_seconds"] / 60 == pytest.approx(median(expected))
        flow = history(report.to_dict("records"), bundle.decisions)["flow"]
        assert (sum(flow.values()), flow["counted"]) == (totals["admitted"], totals["counted"])
        assert flow.get("excluded", 0) == totals["excluded"]

    def teardown(self):
        try:
            if self.tokens:
                self.every_door_agrees()
        finally:
            transaction.savepoint_rollback(self.before)


def test_every_front_door_gives_the_same_counts_flags_and_times(tmp_path):
    researcher, script = Researcher("an-account"), Script("bo")
    study = make_study(owner=researcher.user, design=DESIGN, quality={"instructed_check": True}, gold=GOLD)
    study.collaborators.add(script.user)
    run_state_machine_as_test(
        lambda: Fieldwork(study, researcher, script, tmp_path),
        settings=settings(max_examples=7, stateful_step_count=20),
    )


def test_the_report_tells_everyones_story_once(tmp_path):
    study = make_study()
    first = join(study)
    remarks.report_pair(find_progress(first), 1, "garbled")
    progress = find_progress(rate(first, pairs=1).token)
    answers.correct(progress, answers.previous_step(progress), {"overall": 1, "meaning": 2, "form": 3})
    rate(first)
    decisions.exclude(study, "a001", "looked careless", None)
    decisions.erase(study, rate(join(study)).pseudonym, None)
    join(study)
    study.sittings.update(idle_at=timezone.now())
    fill(study)
    decisions.reinstate(study, "a001", "was not", None)
    catch = study.pairs.filter(kind="catch")[0].name
    decisions.leave_out_pair(study, catch, "not identical", None)

    write_report(study, tmp_path)

    methods = (tmp_path / "methods.md").read_text()
    flow = re.findall(r"^  - ([A-Z].*): (\d+)$", methods, re.M)
    assert "Consented in all: 6" in methods
    assert dict(flow) == {
        "Erased on request": "1",
        "Answered no pair": "1",
        "Reinstated, but a replacement counts": "1",
        "Counted": "3",
    }
    assert "a001: excluded (looked careless), then reinstated (was not); a replacement counts" in methods
    assert "3 catch items" in methods and "failed by counted annotators: 0 of 3" in methods
    assert "annotators corrected: 1" in methods and "reported as broken" in methods
    assert "0 rating" in CliRunner().invoke(app, ["status", "pilot"]).stdout  # a003 left, and was replaced.


def test_plan_the_console_and_create_agree_on_the_size_of_a_design():
    researcher = Researcher("ada")
    study = make_study(owner=researcher.user, design={"annotators": 28})
    by_command = json.loads(CliRunner().invoke(app, ["plan", "--annotators", "28", "--json"]).stdout)
    [planned] = [row for row in by_command if row["chosen"]]
    from_python = analysis.plan(DesignSettings(annotators=28)).query("chosen").iloc[0]
    lifecycle.store_study("draft", researcher.user)
    shown = researcher.get("draft/design/forecast/?design.annotators=28").response.context_data["forecast"]
    assert planned["main_pairs"] == from_python["main_pairs"] == shown.main_pairs == 315  # 28 * 90 / 8
    assert planned["cost"] == pytest.approx(shown.cost)
    assert study.config.design.main_pairs > 200  # The made-up responses give only 240 pairs.


def test_the_consent_page_gives_the_longest_seat():
    study = make_study(design={"seed": 4})
    assert sorted(study.seats.values_list("size", flat=True)) == [41] * 2 + [42] * 6
    assert "42 pairs" in Annotator(study_link(study)).html
