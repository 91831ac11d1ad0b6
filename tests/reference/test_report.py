"""Published results, from public ratings. Each data set's README gives its source."""

import pandas as pd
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


def test_pandalm(reference_data):
    found = analyze(reference_data / "pandalm/ratings.csv")
    llama = found.models.iloc[0]

    assert found.kappas["kappa"].tolist() == pytest.approx([0.85, 0.88, 0.86], abs=0.005)
    alphas = statistic(found, "alpha_nominal") + statistic(found, "alpha_ordinal")
    assert alphas == pytest.approx([0.8642, 0.8775], abs=5e-5)
    assert found.models["model"].str.split("-").str[0].tolist() == [
        "llama",
        "pythia",
        "bloom",
        "opt",
        "cerebras",
    ]
    assert found.models["estimate"].tolist() == pytest.approx(
        [0.6954, 0.0864, -0.0128, -0.2143, -0.5546], abs=5e-5
    )
    assert llama["win_rate"] == pytest.approx(0.7039, abs=5e-5)
    # Student's t is 1.98 here.
    assert (llama["ci_high"] - llama["estimate"]) / 1.98 == pytest.approx(0.117, abs=5e-4)


def test_summeval(reference_data):
    judges = pd.read_csv(reference_data / "summeval/judges.csv")
    scores = judges.loc[judges["annotator"] == "gpt-4o", ["pair_id", "coherence"]]
    found = analyze(reference_data / "summeval/ratings.csv", scores, scales="coherence")
    ends, by_model = found.models.iloc[[0, -1]], found.model_correlations.set_index("method")["estimate"]

    assert ends["model"].tolist() == ["M22", "M11"]
    assert ends["estimate"].tolist() == pytest.approx([4.18, 2.28], abs=0.005)
    assert found.ranked("coherence")["estimate"].item() == pytest.approx(0.5345, abs=5e-5)
    assert by_model[["spearman", "kendall", "pairwise_accuracy"]].tolist() == pytest.approx(
        [0.7971, 0.6333, 0.8167], abs=5e-5
    )
