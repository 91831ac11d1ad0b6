"""A report is for readers: it names its study, its dates, and each scale by its heading."""

import re

import pandas as pd
import pytest
from django.utils import timezone

from annotation_site.studies.services.results import reports
from tests.support.studies import honest, join, make_study, rate


@pytest.mark.django_db
def test_the_page_has_headings_and_the_files_have_names(tmp_path):
    scales = [
        {"name": "q_wahl", "heading": "Welche?", "type": "preference"},
        {"name": "q_ton", "heading": "Tonfall", "type": "points"},
    ]
    design = {"annotators": 3, "main_pairs": 18, "raters_per_pair": 2, "repeats": 1}
    study = make_study(design=design, scales=scales)
    for _ in range(3):
        rate(
            join(study),
            lambda pair, kind: {
                "q_wahl": 2 if kind == "catch" else min(3, honest(pair, kind)),
                "q_ton": honest(pair, kind),
            },
        )
    reports.write_report(study, tmp_path)
    page = re.sub(r'"data:[^"]*"', "", (tmp_path / "report.html").read_text())
    assert f"Study pilot, rated {timezone.now():%Y-%m-%d}" in page
    assert "Tonfall" in page and re.findall(r".{0,60}q_(?:wahl|ton).{0,30}", page) == []
    assert set(pd.read_csv(next(tmp_path.rglob("agreement.csv")))["scale"]) == {"q_wahl", "q_ton"}
    assert list(tmp_path.rglob("ranking-q-wahl.svg"))
