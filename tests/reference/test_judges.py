"""Published by Calderon, Reichart and Dror (2025), or computed with scipy on their data."""

import pandas as pd
import pytest

from analysis import analyze
from analysis.kinds import Level
from analysis.stats.stand_in import StandIn, alternative_annotator_test
from analysis.tables.judges import judge_answers

SCALES = ["coherence", "consistency", "fluency", "relevance"]


def test_summeval(reference_data):
    people = pd.read_csv(reference_data / "summeval/ratings.csv")
    people = people.melt(["annotator", "pair_id"], SCALES, "scale", "rating")
    judges = judge_answers(reference_data / "summeval/judges.csv", dict.fromkeys(SCALES, Level.ORDINAL))
    people, judges = (rows.assign(pair_id=rows["pair_id"] + rows["scale"]) for rows in (people, judges))

    def run(name, scales):
        answers = judges[judges["judge"] == name].set_index("pair_id")["answer"]
        return alternative_annotator_test(people[people["scale"].isin(scales)], answers, True, 0.2)

    stacked = {name: run(name, SCALES) for name in judges["judge"].unique()}
    assert [found.winning_rate for found in stacked.values()] == [0] * 6
    assert [round(stacked[name].advantage, 2) for name in ("gpt-4o", "mistral-v03")] == [0.48, 0.62]
    assert run("gpt-4o", ["coherence"])[2:] == (1, pytest.approx(0.7519, abs=5e-5), StandIn.PASSES)
    assert run("gpt-4o", ["consistency"])[2:] == (0, pytest.approx(0.4379, abs=5e-5), StandIn.WORSE)


def test_mtbench(reference_data):
    people = pd.read_csv(reference_data / "mtbench/ratings.csv")
    people["rating"] = people["better"].map({"a": 1, "tie": 0, "b": -1})
    judges = judge_answers(reference_data / "mtbench/judges.csv", {"better": Level.PREFERENCE})
    found = {
        name: alternative_annotator_test(people, rows.set_index("pair_id")["answer"], False, 0.2)
        for name, rows in judges.groupby("judge")
    }
    assert [each.winning_rate for each in found.values()] == [0] * 6
    assert [round(found[name].advantage, 2) for name in ("gpt-4o", "gemini_pro", "llama-31")] == [
        0.77,
        0.76,
        0.69,
    ]
    assert found["gpt-4o"].verdict == StandIn.NOT_SHOWN


def test_the_report_reproduces_the_judges_and_keeps_the_agreement(reference_data):
    folder = reference_data / "summeval"
    results = analyze(folder / "ratings.csv", judges=folder / "judges.csv", epsilon=0.2)
    pd.testing.assert_frame_equal(results.agreement, analyze(folder / "ratings.csv").agreement)
    test = results.judge_tests.query("judge == 'gpt-4o'").set_index("scale")
    assert test.loc["coherence", ["winning_rate", "advantage"]].tolist() == pytest.approx(
        [1, 0.7519], abs=5e-5
    )
    assert results.ranked("coherence").loc["judge@gpt-4o", "estimate"] == pytest.approx(0.5345, abs=5e-5)
    by_model = results.model_correlations.query("metric == 'judge@gpt-4o' and scale == 'coherence'")
    found = by_model.set_index("method").loc[["spearman", "kendall", "pairwise_accuracy"], "estimate"]
    assert found.tolist() == pytest.approx([0.7971, 0.6333, 0.8167], abs=5e-5)

    folder = reference_data / "mtbench"
    results = analyze(folder / "ratings.csv", judges=folder / "judges.csv", epsilon=0.2)
    pd.testing.assert_frame_equal(results.agreement, analyze(folder / "ratings.csv").agreement)
    assert round(results.judge_tests.set_index("judge").loc["gpt-4o", "advantage"], 2) == 0.77
