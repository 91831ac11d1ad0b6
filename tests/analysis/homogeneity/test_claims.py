"""The findings say no more than the data show."""

from dataclasses import replace

import pandas as pd
import pytest

from analysis import measure_homogeneity
from analysis.homogeneity.inputs.responses import load_responses
from analysis.homogeneity.measures.encoders import encoder_table
from analysis.homogeneity.report.findings import findings
from analysis.homogeneity.report.tables import display_tables
from tests.support.corpora import planted

FOUR_MODELS = dict.fromkeys(["ash", "birch", "cedar", "elm"], 3)
RELEASES = pd.DataFrame({"model": ["ash", "birch"], "series": "trees", "release": [1, 2]})


def study(p=0.001, **correlations):
    return pd.DataFrame(
        {"metric": list(correlations), "scale": "meaning", "estimate": correlations.values(), "p_adjusted": p}
    )


def said(corpus, metrics="jaccard", **options):
    return " ".join(measure_homogeneity(corpus, metrics, **options).findings)


@pytest.fixture(scope="module")
def divided():
    """Models share each prompt's words, but each pads its answers to a length of its own."""
    corpus = planted(habit=0)
    padding = corpus["model"].map({"ash": 0, "birch": 900, "cedar": 1800}) + corpus.index // 9 * 20
    return corpus.assign(
        response=[text + "!" * n for text, n in zip(corpus["response"], padding, strict=True)]
    )


@pytest.fixture(scope="module")
def reworded():
    """The findings and tables of a plain corpus, with some cells of its results replaced."""
    corpus = planted()
    results, responses = measure_homogeneity(corpus, "jaccard"), load_responses([corpus], None, False, 0)

    def reword(**cells):
        changed = replace(results, **{name: results.tables[name].assign(**cells[name]) for name in cells})
        return " ".join(text for _, text in findings(responses, changed, [])), display_tables(changed)

    return reword


@pytest.mark.parametrize(("rho", "shown"), [(0.8, "0.80"), (-0.8, "−0.80"), (0.603, "0.603")])
def test_a_stronger_metric_that_was_left_out_is_named(rho, shown):
    text = said(planted(), ["jaccard", "length"], study=study(infomatch=rho, jaccard=0.6, length=0.3))
    assert "best" not in text and "Of the 2 metrics measured here" in text
    assert f"infomatch was stronger (ρ = {shown}), but it is not measured here" in text


def test_a_weaker_metric_that_was_left_out_is_not():
    assert "infomatch" not in said(planted(), study=study(infomatch=0.5, jaccard=0.6))


def test_a_study_without_a_test_is_no_null_result():
    assert "was tested against the ratings" in said(planted(), study=study(p=None, jaccard=0.9))
    text = said(planted(), study=study(p=[0.4, 0.001], jaccard=0.1, infomatch=0.7))
    assert "No metric measured here clearly tracked" in text and "infomatch tracked them" in text


@pytest.mark.parametrize(
    ("linked", "start"),
    [
        (None, "How alike: The metrics disagree."),
        (study(length=0.7, jaccard=0.6), "How alike in meaning: The metrics that track meaning disagree."),
        (study(length=0.7), "By dimension: The metrics disagree."),
    ],
)
def test_opposite_verdicts_are_both_given(divided, linked, start):
    found = measure_homogeneity(divided, ["length", "jaccard"], study=linked).findings
    finding, *_ = [text for text in found if "disagree" in text]
    assert finding.startswith(f"{start} By jaccard, different models' answers are more like one model's")
    assert "By length, they are more like unrelated answers" in finding


def test_metrics_that_agree_are_not_said_to_disagree():
    assert "disagree" not in said(planted(habit=0), ["jaccard", "word_cosine"])


@pytest.mark.parametrize("prompts", [1, 4])
def test_too_few_prompts_give_no_null_result(prompts):
    results = measure_homogeneity(planted(prompts, FOUR_MODELS, habit=8), "jaccard", models=RELEASES)
    text = " ".join(results.findings)
    # One prompt is tested by permutation alone.
    assert ("100% of the time, against 25% by chance. This could not be tested" in text) == (prompts > 1)
    assert "could not be tested for change" in text
    assert "not clearly above" not in text and "none of" not in text
    assert set(results.changes["verdict"]) == {"untested"}
    assert display_tables(results)["changes-1"].cells[0][1].detail == "not tested"


def test_a_fingerprint_that_no_shuffle_could_show_is_untested():
    # Two models with two samples have three groupings, so two prompts cannot give a p under 1/9.
    results = measure_homogeneity(planted(2, {"ash": 2, "birch": 2}, habit=8), "jaccard")
    text = " ".join(results.findings)
    assert "Whether models have a fingerprint could not be tested" in text
    assert "the prompts are too few to test" in text and "not clearly" not in text
    assert display_tables(results)["fingerprints"].cells[0][3].text == "not tested"


def test_a_ratio_without_an_interval_is_untested():
    assert "could not be tested" in said(planted(2, {"ash": 1, "birch": 1}))


def test_encoders_that_were_not_tested_do_not_agree():
    columns = {"jaccard": "embedding", "word_cosine": "embedding@other"}
    tables = measure_homogeneity(planted(1, dict.fromkeys("abc", 2)), list(columns)).tables
    renamed = {
        name: table.replace({"metric": columns}) for name, table in tables.items() if "metric" in table
    }
    assert set(encoder_table(renamed)["question"]) == {"Closest models"}


def test_rounding_never_contradicts_the_sentence(reworded):
    text, tables = reworded(
        distances={"homogeneity": 0.75, "homogeneity_ci_low": 0.502, "homogeneity_ci_high": 0.998},
        identification={"accuracy": 0.254, "ci_low": 0.252, "ci_high": 0.256, "chance": 0.25},
        conventions={"mean": lambda table: table["model"].map({"ash": 0.002, "birch": 0.5, "cedar": 0.997})},
    )
    assert "models differ" in text and "0.502 to 0.998" in text
    assert tables["distances"].cells[1][4].detail == "[0.502, 0.998]"
    assert "25.4% (95% interval 25.2% to 25.6%) of the time, against 25.0%" in text
    assert "0.2% to 99.7% have lists" in text


def test_a_clear_result_the_other_way_is_said(reworded):
    text, _ = reworded(
        distances={"homogeneity": 1.2, "homogeneity_ci_low": 1.1, "homogeneity_ci_high": 1.3},
        fingerprints={"verdict": "further from itself"},
        identification={"accuracy": 0.1, "ci_low": 0.05, "ci_high": 0.15, "verdict": "below chance"},
    )
    assert "even closer than" in text and "clearly further apart on 1" in text and "below 33%" in text


def test_a_simulated_unfinished_study_is_marked_wherever_it_appears(tmp_path):
    study(jaccard=0.6).assign(study_caveats="simulated unfinished").to_csv(tmp_path / "copy.csv", index=False)
    out = tmp_path / "out"
    results = measure_homogeneity(
        planted(8, {"ash": 2, "birch": 2}), "jaccard", study=tmp_path / "copy.csv", out=out
    )
    assert "simulated" in results.findings[0] and "unfinished" in results.findings[1]
    for name in ("report.html", "tables/distances.tex", "figures/distances.svg"):
        text = (out / name).read_text()
        assert "ratings are simulated" in text and "is unfinished" in text
    tables = [pd.read_csv(path) for path in out.glob("*.csv")]
    marks = [set(table["study_caveats"]) for table in tables if "tracks" in table]
    assert marks == [{"simulated unfinished"}] * 2
