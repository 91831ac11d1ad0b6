import shutil
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest

from analysis import analyze
from analysis.tables.bundle import bundle_files, read_bundle, write_bundle
from analysis.tables.formats.workbook import bundle_workbook
from tests.support.simulated_ratings import simulated_bundle

FIRST_FORMAT = Path(__file__).parents[3] / "fixtures/formats/1/bundle"
REHEARSAL = simulated_bundle(finished=False)


def test_the_annotators_tables_end_with_the_caveats_in_files_and_workbook(tmp_path):
    write_bundle(REHEARSAL, tmp_path)
    sheets = pd.read_excel(BytesIO(bundle_workbook(REHEARSAL)), sheet_name=None)
    for name in ("ratings", "trials", "annotators"):
        for table in (pd.read_csv(tmp_path / f"{name}.csv"), sheets[name]):
            assert list(table) == [*REHEARSAL.tables[name], "study_caveats"]
            assert set(table["study_caveats"]) == {"simulated unfinished"}
        assert list(read_bundle(tmp_path).tables[name]) == list(REHEARSAL.tables[name])
    assert list(pd.read_csv(tmp_path / "scores.csv")) == list(sheets["scores"]) == list(REHEARSAL.scores)
    assert read_bundle(tmp_path).manifest["format"] == 2


def test_a_real_finished_study_has_no_column_of_caveats():
    files = bundle_files(simulated_bundle(simulated=False))
    assert "study_caveats" not in "".join(files.values())


@pytest.mark.parametrize(
    ("manifest", "warnings"),
    [
        ({"finished": False}, ["Simulated", "Unfinished"]),
        ({"finished": False, "simulated": False}, ["Unfinished"]),
    ],
)
def test_a_ratings_file_copied_elsewhere_still_warns(manifest, warnings, tmp_path):
    write_bundle(simulated_bundle(**manifest), tmp_path / "bundle")
    found = analyze(shutil.copy(tmp_path / "bundle/ratings.csv", tmp_path / "mine.csv"))
    assert [text.split()[0] for text in found.findings[: len(warnings) + 1]] == [*warnings, "Agreement:"]
    assert (found.reliability["scale"].tolist(), found.notes) == (["overall", "meaning", "form"], [])


def test_a_ratings_file_of_the_first_format_warns_by_the_manifest_beside_it():
    assert analyze(FIRST_FORMAT / "ratings.csv").findings[0].startswith("Simulated ratings.")
