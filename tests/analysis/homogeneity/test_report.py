import re

import pandas as pd
import pytest

from analysis import InputError, measure_homogeneity
from analysis.homogeneity.measures.encoders import encoder_table
from tests.support.corpora import planted
from tests.support.printing import compile_tables, pdf_text

ODD_NAME = "=<b>$x_1$ & 50%"
METRICS = ["length", "word_cosine", "jaccard"]
STUDY = """metric,scale,method,estimate,p_adjusted
length,overall,spearman,0.9,0.001
length,form,spearman,0.5,0.01
jaccard,meaning,spearman,0.6,0.001
jaccard,form,spearman,-0.6,0.001
word_cosine,meaning,spearman,0.7,0.2
word_cosine,meaning,pearson,0.8,0.001
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/correlations.csv").write_text(STUDY)
    return tmp_path / "study"


def test_the_folder_is_whole_keeps_names_as_text_and_is_replaced_by_the_next(tmp_path, study):
    corpus, out = planted(source=True).replace({"model": {"ash": ODD_NAME}}), tmp_path / "out"
    models = pd.DataFrame({"model": [ODD_NAME, "birch"], "series": "<i>", "stage": ["base", "sft"]})
    results = measure_homogeneity(corpus, METRICS[:2], out=out, models=models, study=study)
    page = (out / "report.html").read_text()
    headings = ["findings", "distances", "models", "fingerprints", "change", "source", "screening", "method"]
    assert re.findall(r'<h2 id="(\w+)"', page) == headings
    assert "<b>" not in page and "<i>" not in page and "&lt;b&gt;$x_1$" in page
    assert f"'{ODD_NAME}" in (out / "screening.csv").read_text()
    assert r"\$x\_1\$ \& 50\%" in (out / "tables/conventions.tex").read_text()
    assert list(pd.read_csv(out / "distances.csv")["inter"]) == pytest.approx(
        list(results.distances["inter"])
    )

    (out / "encoders.csv").write_text("The user's own.")
    measure_homogeneity(planted(samples={"ash": 2}), "length", out=out)
    assert (out / "encoders.csv").exists()
    assert [path.name for path in out.rglob("*") if re.search("change|source|finger|map-", path.name)] == []


@pytest.fixture(scope="module")
def wide_report(tmp_path_factory):
    """Long names in several scripts, and enough steps that the page folds their tables away."""
    names = ["zephyr-7b-β", "通义千问-72B", "meta-llama/Llama-3.3-70B-Instruct-Turbo@2024-12-06"]
    corpus, out = planted(8, dict.fromkeys("abc", 2), source=True), tmp_path_factory.mktemp("wide")
    corpus = corpus.replace({"model": dict(zip("abc", names, strict=True))})
    models = pd.DataFrame({"model": names, "series": names[2], "stage": ["base", "sft", "dpo"]})
    measure_homogeneity(corpus, METRICS, out=out, models=models)
    return out


def test_every_latex_table_compiles_and_fits(wide_report, tmp_path):
    tables = [path.read_text() for path in wide_report.glob("tables/*.tex")]
    assert len(tables) == 11 and "zephyr-7b-β" in compile_tables(tables, tmp_path)


def test_printing_drops_no_table(wide_report, new_page, tmp_path):
    page = new_page()
    page.goto((wide_report / "report.html").as_uri())
    page.pdf(path=tmp_path / "report.pdf")
    printed = pdf_text(tmp_path / "report.pdf")
    assert page.locator("details table").count() == 3
    notes = page.locator("figure.table figcaption").all_text_contents()
    assert [note for note in notes if printed.count(note) < notes.count(note)] == []


def test_metrics_that_track_people_lead(study):
    results = measure_homogeneity(planted(), METRICS, study=study / "report.html")
    found = results.distances[["metric", "tracks"]].to_numpy().tolist()
    assert found == [["jaccard", "meaning"], ["length", "form"], ["word_cosine", ""]]
    assert results.findings[0].startswith("How alike in meaning: By jaccard")
    assert results.findings[1].startswith("How alike in form: By length")


def test_mistakes_with_the_study_are_named(study):
    (study / "agreement.csv").touch()
    for options, message in [
        ({"out": study}, "holds a study's report"),
        ({"study": study.parent}, "has no correlations.csv"),
        ({"study": pd.DataFrame({"metric": ["bleu"]})}, "no scale column"),
        ({"study": study}, "none of these metrics"),
        ({"out": study / "correlations.csv/report"}, "is a file"),
    ]:
        with pytest.raises(InputError, match=message):
            measure_homogeneity(planted(2), "list_use", **options)


@pytest.mark.parametrize(
    ("corpus", "claims"),
    [
        (
            planted(habit=0),
            ["not clearly further apart", "none of 1 metric", "not clearly above"],
        ),
        (planted(habit=8), ["more like unrelated answers", "on 1 of 1 metric", "against 33% by chance"]),
        (planted(samples={"ash": 1, "birch": 1}), ["are closer than unrelated answers", "no intra distance"]),
        (planted(samples={"ash": 2}), ["How varied", "With one model"]),
    ],
)
def test_findings_follow_the_evidence(corpus, claims):
    text = " ".join(measure_homogeneity(corpus, "jaccard").findings)
    assert [claim for claim in claims if claim not in text] == []


def test_conclusions_are_compared_across_encoders():
    columns = {"jaccard": "embedding", "word_cosine": "embedding@agrees", "list_use": "embedding@blind"}
    tables = measure_homogeneity(planted(), list(columns)).tables
    renamed = {
        name: table.replace({"metric": columns}) for name, table in tables.items() if "metric" in table
    }
    fingerprint = encoder_table(renamed).query("question == 'Fingerprint'")
    assert list(fingerprint["answer"]) == ["closer to itself", "closer to itself", "untested"]
    assert not fingerprint["holds"].any()
    agreeing = {name: table[table["metric"] != "embedding@blind"] for name, table in renamed.items()}
    assert encoder_table(agreeing).query("question == 'Fingerprint'")["holds"].tolist() == [True, True]
