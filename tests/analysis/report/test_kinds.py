"""The reports of preference and single-response studies, from bundles."""

import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import InputError, analyze
from analysis.tables.bundle import COLUMNS, FORMAT, Bundle
from tests.support.printing import compile_tables
from tests.support.simulated_models import simulate_points, simulate_preferences

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:pingouin")
QUALITY = np.array([-1.5, 0, 1.5])
BETTER = {"name": "better", "type": "preference"}
TOPIC = {"name": "topic", "type": "choice", "labels": ["Town", "Nature", "Art & $5"]}
WHY = {"name": "why", "type": "text"}


def bundle(rows, scales, design=None):
    rows = rows.replace({"m000": "small_1 & <b>"}).assign(kind="main", counted=True, round=1, seconds=30.0)
    rows = rows.assign(position=rows.groupby("annotator").cumcount() + 1, submitted_at="2026-03-01T10:00:00Z")
    first = rows.drop_duplicates("pair_id").rename(columns={"model": "model_a"})
    pairs = first.reindex(columns=COLUMNS["pairs"], fill_value="").assign(stratum=pd.NA)
    people = pd.DataFrame({"annotator": rows["annotator"].unique(), "state": "finished", "counted": True})
    return Bundle(
        rows[COLUMNS["ratings"] + [scale["name"] for scale in scales]],
        rows.reindex(columns=COLUMNS["trials"], fill_value=False),
        people.assign(checks_failed=0).reindex(columns=COLUMNS["annotators"], fill_value=""),
        pairs.assign(prompt="Name a colour.", response_a="Red, says " + pairs["pair_id"]),
        first.filter(regex="^(pair_id|length|score|jaccard)"),
        pd.DataFrame(columns=COLUMNS["decisions"]),
        {"format": FORMAT, "simulated": True, "settings": {"scales": scales, "design": design or {}}},
    )


def preference_bundle(rows, *scales):
    return bundle(rows.assign(better=rows["rating"].map({1: "a", 0: "tie", -1: "b"})), [BETTER, *scales])


PREFERENCES = simulate_preferences(0, QUALITY, prompts=30, per_prompt=2, pull=1.0).assign(
    jaccard=lambda rows: rows["length_a"] + rows["length_b"],
    topic=lambda rows: np.array(TOPIC["labels"])[rows["prompt_id"].astype(int) % 3],
    why=lambda rows: np.where(rows.index == 4, "<b>Clearer</b> & *shorter*", ""),
)
POINTS = simulate_points(0, QUALITY, prompts=12).rename(columns={"score": "score_a"})


def written(source, folder):
    """The results, and the words of the findings, methods, page, tables and figures."""
    results = analyze(source, out=folder)
    page = re.sub(r"(?s)<style.*?</style>|<[^>]*>", "", (folder / "report.html").read_text())
    files = [folder / "methods.md", *folder.glob("tables/*"), *folder.glob("figures/*.svg")]
    return results, " ".join([*results.findings, unescape(page), *(path.read_text() for path in files)])


@pytest.fixture(scope="module")
def preference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("preference")
    return folder, *written(preference_bundle(PREFERENCES, TOPIC, WHY), folder)


def test_a_preference_study_ranks_its_models_and_never_speaks_of_similarity(preference):
    _, results, words = preference
    assert results.models["model"].tolist() == ["m002", "m001", "small_1 & <b>"]
    assert "Of 3 models, m002 comes first" in results.findings[1]
    assert "With only 3 models, that says little about a metric." in results.findings[2]
    assert "raters lean left" in words and "Bradley-Terry" in words
    assert not re.search("(?i)similar|halo", words)


def test_a_preference_meets_each_responses_own_scores_and_no_symmetric_one(preference):
    results, pairs = preference[1], PREFERENCES.groupby("pair_id")
    lead, means = pairs["score_a"].first() - pairs["score_b"].first(), pairs["rating"].mean()
    expected = stats.spearmanr(np.r_[lead, -lead], np.r_[means, -means]).statistic
    assert results.ranked("better")["estimate"]["score"] == pytest.approx(expected)
    assert (
        set(results.correlations["metric"])
        == set(results.model_correlations["metric"])
        == {"length", "score"}
    )


def test_a_choice_gets_nominal_agreement_and_no_mean(preference):
    results = preference[1]
    topic = results.agreement.query("scale == 'topic'").set_index("statistic")["estimate"]
    assert topic.to_dict() == {"alpha_nominal": 1, "exact": 1}
    assert set(results.pair_means["scale"]) == set(results.correlations["scale"]) == {"better"}


def test_a_reason_stands_beside_its_pair_as_text(preference):
    folder, results, _ = preference
    row, page = PREFERENCES.iloc[4], (folder / "report.html").read_text()
    assert results.reasons[["pair_id", "annotator", "swapped"]].values.tolist() == [
        ["p1", "a4", row["swapped"]]
    ]
    entry = page[page.index('<h2 id="reasons">') : page.index('<h2 id="method">')]
    assert "&lt;b&gt;Clearer&lt;/b&gt; &amp; *shorter*" in entry and "Red, says p1<" in entry
    assert "<b>" not in page


def test_every_new_table_and_figure_is_stamped_and_compiles(preference, tmp_path):
    folder = preference[0]
    names = ("models", "head-to-head-better", "model_correlations", "traits", "kappas", "presentation")
    text = compile_tables([(folder / f"tables/{name}.tex").read_text() for name in names], tmp_path)
    assert text.count("Simulated ratings.") >= len(names)
    assert "Simulated ratings." in (folder / "figures/ranking-better.svg").read_text()
    for name in ("models", "head_to_head", "model_correlations", "traits", "kappas", "reasons"):
        assert set(pd.read_csv(folder / f"{name}.csv")["study_caveats"]) == {"simulated"}


def test_raters_who_always_prefer_the_longer_response():
    lengths = {f"length_{side}": PREFERENCES[f"model_{side}"].str[1:].astype(float) for side in "ab"}
    rows = PREFERENCES.assign(**lengths, rating=np.sign(lengths["length_a"] - lengths["length_b"]))
    results = analyze(preference_bundle(rows))
    assert results.agreement["estimate"][:2].tolist() == [1, 1]
    assert results.models[["rank", "rank_low", "rank_high"]].values.tolist() == [[1] * 3, [2] * 3, [3] * 3]
    assert results.models["model"][0] == "m002" and results.models["estimate"].isna().all()
    assert results.traits["estimate"].tolist() == [1] and results.presentation["estimate"].tolist() == [0]


def test_each_scale_of_a_mixed_study_meets_its_own_scores():
    rows = PREFERENCES.assign(meaning=(3 + PREFERENCES["jaccard"]).round().clip(1, 5))
    results = analyze(preference_bundle(rows, {"name": "meaning"}), standardize=True)
    compared = results.correlations.groupby("scale")["metric"].agg(set).to_dict()
    assert compared == {"better": {"length", "score"}, "meaning": {"jaccard"}}
    assert results.pair_means.query("scale == 'better'")["mean"].tolist() == pytest.approx(
        rows.groupby("pair_id")["rating"].mean().tolist()
    )
    with pytest.raises(InputError, match="for points and sliders"):
        analyze(preference_bundle(rows), standardize=True)


def test_one_column_of_scores_is_a_lead_only_if_it_has_both_signs():
    study = preference_bundle(PREFERENCES)
    lead = study.scores["score_a"] - study.scores["score_b"]
    results = analyze(replace(study, scores=study.scores.assign(margin=lead, alike=lead.abs())))
    rho = results.ranked("better")["estimate"]
    assert rho["margin"] == pytest.approx(rho["score"]) and "alike" not in rho
    assert "Not compared with a preference: alike." in results.notes[1]


def test_a_single_response_study_speaks_of_responses(tmp_path):
    rows = POINTS.assign(quality=20 * POINTS["rating"], why="Fine.")
    study = bundle(rows, [{"name": "quality", "type": "slider"}, WHY], {"show": "single"})

    results, words = written(study, tmp_path)

    expected = rows.groupby("model")["quality"].mean().sort_values(ascending=False)
    assert results.models["estimate"].tolist() == pytest.approx(expected.tolist())
    assert "an interval alpha of" in words and "Response B" not in words
    assert not re.search(r"(?i)\bpairs?\b|similar|sides", words)
