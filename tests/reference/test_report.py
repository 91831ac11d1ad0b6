"""Published results, from public ratings. Each data set's README gives its source."""

import pytest

from analysis import analyze


def statistic(results, name):
    return results.agreement.query("statistic == @name")["estimate"].tolist()


def test_the_papers_study(reference_data):
    found = analyze(reference_data / "paper/ratings.csv", reference_data / "paper/scores.csv")
    meaning, form = found.ranked("meaning")["estimate"], found.ranked("form")["estimate"]
    rho = [meaning["embedding"], meaning["infomatch"], form["embedding"]]
    halo = found.halo_pairs.set_index(["pair_id", "scale"])["mean"].unstack()[["overall", "meaning", "form"]]

    assert rho == pytest.approx([0.417, 0.606, 0.140], abs=5e-4)
    assert halo.to_numpy().ravel() == pytest.approx(
        [2.13, 2, 4, 2.5, 1.75, 4.13, 2.63, 2.5, 3.63], abs=0.0051
    )
    assert statistic(found, "alpha_ordinal") == pytest.approx([0.3734, 0.3294, 0.6056], abs=5e-5)
    assert statistic(found, "icc_1_k") == pytest.approx([0.6632, 0.5885, 0.8209], abs=5e-5)


def test_simplicity_da(reference_data):
    ratings, scores = (reference_data / "simplicity_da" / name for name in ("ratings.csv", "scores.csv"))
    key = ["sent_id", "sys_name"]
    raw, z = analyze(ratings, pair=key), analyze(ratings, scores, pair=key, standardize=True)
    pearson = z.correlations.query("metric == 'bertscore_P' and method == 'pearson'")["estimate"].item()

    assert statistic(raw, "icc_1_1") + statistic(raw, "icc_1_k") == pytest.approx([0.2936, 0.8618], abs=5e-5)
    assert statistic(z, "icc_1_1") + statistic(z, "icc_1_k") == pytest.approx([0.386, 0.904], abs=5e-4)
    assert pearson == pytest.approx(0.617463, abs=5e-7)


def test_newsroom(reference_data):
    found = statistic(analyze(reference_data / "newsroom/ratings.csv"), "alpha_ordinal")
    assert found == pytest.approx([0.284873, 0.115121, -0.015808, 0.064972], abs=5e-7)
