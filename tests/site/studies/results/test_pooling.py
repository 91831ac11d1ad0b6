"""Pooling the exports of real studies."""

from dataclasses import replace

import krippendorff
import pandas as pd
import pytest

from analysis import analyze
from analysis.errors import InputError
from analysis.report.pooling.bundles import pool, read_parts
from analysis.tables.bundle import read_bundle, write_bundle
from annotation_site.studies.services.results.export import export_study
from tests.support.instances import FIRST_FORMAT, LIVED_IN
from tests.support.studies import SMALL, fill, join, make_study, rate

pytestmark = pytest.mark.django_db


def test_pairs_in_common_are_one_pair_and_the_annotators_differ(tmp_path):
    for name in ("first", "second"):
        write_bundle(export_study(fill(make_study(name, design=SMALL | {"main_pairs": 12}))), tmp_path / name)
    rows = pd.concat(
        pd.read_csv(tmp_path / name / "ratings.csv").assign(part=name) for name in ("first", "second")
    )
    table = rows.query("kind == 'main'").pivot(index=["part", "annotator"], columns="pair_id", values="form")

    results = analyze([tmp_path / "first", tmp_path / "second"], scales="form", out=tmp_path / "report")

    assert len(results.annotator_checks) == 6 and results.pair_means["n"].tolist() == [4] * 12
    alphas = results.parts.query("metric == ''").set_index("part")["estimate"]
    assert alphas["(pooled)"] == pytest.approx(
        krippendorff.alpha(table.to_numpy(float), level_of_measurement="ordinal")
    )
    alone = analyze(tmp_path / "second", scales="form").ranked("form")["estimate"]
    beside = results.parts.query("part == 'second'").set_index("metric")["estimate"]
    assert beside[alone.index].tolist() == pytest.approx(alone.tolist())
    assert "Each study beside the whole" in (tmp_path / "report/report.html").read_text()


def test_a_pair_with_its_sides_exchanged_is_the_same_pair_and_its_preference_is_mirrored():
    study = make_study(
        design={"annotators": 1, "main_pairs": 6, "raters_per_pair": 1},
        scales=[{"name": "better", "type": "preference"}],
    )
    rate(join(study), lambda pair, kind: 2 if kind == "catch" else 1)
    first = export_study(study)

    def turned(table):
        other = {
            name: name[:-1] + "ba"["ab".index(name[-1])] for name in table if name.endswith(("_a", "_b"))
        }
        return table.rename(columns=other).assign(pair_id="x" + table["pair_id"])

    second = replace(
        first,
        ratings=turned(first.ratings).replace({"better": {"a": "b", "b": "a"}}),
        trials=turned(first.trials).assign(swapped=~first.trials["swapped"]),
        pairs=turned(first.pairs),
        scores=turned(first.scores),
        manifest=first.manifest | {"study": "turned"},
    )
    whole = pool(read_parts([first, second]))
    assert whole.pairs["pair_id"].tolist() == first.pairs["pair_id"].tolist()
    columns = ["pair_id", "better", "model_a"]
    mains = whole.ratings.query("kind == 'main'")[columns].to_numpy().tolist()
    assert mains[:6] == mains[6:] == first.ratings.query("kind == 'main'")[columns].to_numpy().tolist()


def test_format_1_ids_that_collide_stay_different_pairs():
    parts = [read_bundle(folder / "bundle") for folder in (FIRST_FORMAT, LIVED_IN)]
    assert {"p001"} < set(parts[0].pairs["pair_id"]) & set(parts[1].pairs["pair_id"])
    whole = pool(read_parts(parts))
    assert whole.pairs["pair_id"].nunique() == sum(len(part.pairs) for part in parts)
    assert analyze(parts).findings[0].startswith("Simulated")


def test_other_wording_and_one_study_twice_are_refused():
    first = export_study(fill(make_study("first")))
    other = export_study(
        fill(
            make_study(
                "other",
                scales=[{"name": "overall"}, {"name": "meaning", "question": "Alike?"}, {"name": "form"}],
            )
        )
    )
    with pytest.raises(
        InputError, match=r"scales.meaning.question is 'How similar.* in first, and 'Alike\?' in other"
    ):
        analyze([first, other])
    with pytest.raises(InputError, match="count twice"):
        analyze([first, first])
