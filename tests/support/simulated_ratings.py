"""Simulated ratings with a known structure, for the tests and benchmarks of the statistics."""

from itertools import product

import numpy as np
import pandas as pd

from analysis.stats.correlation import compare_with_best, correlate
from analysis.tables.bundle import COLUMNS, FORMAT, Bundle

SCALES = ["overall", "meaning", "form"]


def draw(rng, prompts, columns, prompt_share=0.5):
    """Standard normal columns with a row per pair. Pairs of one prompt share part of their variance."""
    shared = rng.normal(size=(prompts.max() + 1, columns))[prompts]
    own = rng.normal(size=(len(prompts), columns))
    return np.sqrt(prompt_share) * shared + np.sqrt(1 - prompt_share) * own


def simulate(seed=0, pairs=90, annotators=8, per_pair=3, per_prompt=1, unrelated=1, equals=0):
    """Ratings from 1 to 5, and scores. Overall follows meaning alone; the panel is the same for every seed.

    The metrics `strong` and `weak` follow meaning, `layout` follows form, and `noise0`... follow nothing.
    `equal0`... each follow meaning exactly as well as `strong` does, with errors of their own.
    """
    rng = np.random.default_rng(seed)
    prompts = np.arange(pairs) // per_prompt
    meaning, form, *errors = draw(rng, prompts, 5).T
    truth = 0.8 * np.column_stack([meaning, meaning, form])

    pair = np.repeat(np.arange(pairs), per_pair)
    rater = rng.random((pairs, annotators)).argsort(axis=1)[:, :per_pair].ravel()
    leniency = np.linspace(-0.5, 0.5, annotators)[rater, None]
    # Part of a person's error is the same on all three scales.
    slip = 0.45 * rng.normal(size=(len(pair), 1)) + 0.55 * rng.normal(size=(len(pair), 3))
    ids = np.array([f"p{number:06}" for number in range(pairs)])
    ratings = pd.DataFrame(
        {
            "annotator": np.char.add("a", rater.astype(str)),
            "pair_id": ids[pair],
            "prompt_id": np.char.add("q", prompts[pair].astype(str)),
        }
    )
    ratings[SCALES] = np.rint(3 + truth[pair] + leniency + slip).clip(1, 5)

    noise = draw(rng, prompts, unrelated)
    noise[:, 4::5] = noise[:, 4::5] > 0  # Every fifth one is binary.
    scores = {"strong": meaning + errors[0], "weak": meaning + 2.5 * errors[1], "layout": form + errors[2]}
    scores |= {f"noise{number}": column for number, column in enumerate(noise.T)}
    scores |= {f"equal{number}": meaning + error for number, error in enumerate(draw(rng, prompts, equals).T)}
    return ratings, pd.DataFrame({"pair_id": ids} | scores)


def simulate_pool(seed=0, pairs=1200, per_prompt=1, errors=(0.8, 1.2)):
    """Candidates with their true `quality`, and the metrics `mine` and `theirs`, whose errors overlap."""
    prompts = np.arange(pairs) // per_prompt
    quality, common, *own = draw(np.random.default_rng(seed), prompts, 4).T
    scores = {"mine": errors[0] * own[0], "theirs": errors[1] * own[1]}
    return pd.DataFrame(
        {"pair_id": [f"p{number:06}" for number in range(pairs)], "prompt_id": prompts, "quality": quality}
        | {name: quality + 0.6 * common + error for name, error in scores.items()}
    )


def rate_sample(sample, pool, rng, annotators=8):
    """Ratings of `meaning` from 1 to 5 for a table from `sample_pairs`, by the panel of `simulate`."""
    rows = sample.merge(pool[["pair_id", "prompt_id", "quality"]])
    wanted = np.arange(annotators) < rows["raters"].to_numpy()[:, None]
    rater = rng.random(wanted.shape).argsort(axis=1)[wanted]
    rows = rows.loc[rows.index.repeat(rows["raters"])].reset_index(drop=True)
    noise = np.linspace(-0.5, 0.5, annotators)[rater] + 0.71 * rng.normal(size=len(rows))
    meaning = np.rint(3 + 0.8 * rows["quality"] + noise).clip(1, 5)
    return rows.drop(columns=["raters", "quality"]).assign(
        annotator=np.char.add("a", rater.astype(str)), meaning=meaning
    )


def rows_of(ratings, scale="meaning"):
    """One scale, in the form that `analysis.stats` takes."""
    return ratings.assign(cluster=ratings["prompt_id"], rating=ratings[scale])


def called_weaker(ratings, scores):
    """Whether each metric is found weaker than the best on meaning."""
    pairs, scores = ratings.groupby("pair_id"), scores.set_index("pair_id")
    data = scores, pairs[["meaning"]].mean(), pairs["prompt_id"].first().to_numpy()
    verdicts = compare_with_best(*data, correlate(*data, ["spearman"])).set_index("metric")["verdict"]
    return verdicts.reindex(scores.columns) == "weaker than the best"


def simulated_bundle(seed=0, **manifest):
    """An export of 60 pairs. `a0` fails one catch pair; `careless` fails both and is excluded."""
    main, scores = simulate(seed, pairs=60, annotators=6, per_prompt=3)
    people = sorted(set(main["annotator"]))
    halo = pd.DataFrame(product(people, ["h1", "h2"]), columns=["annotator", "pair_id"])
    catch = pd.DataFrame(product([*people, "careless"], ["c1", "c2"]), columns=["annotator", "pair_id"])
    catch[SCALES] = 5.0
    catch.loc[(catch["annotator"] == "careless") | (catch.index == 0), "form"] = 1.0
    careless = main[main["annotator"] == "a1"].assign(
        annotator="careless", overall=1.0, meaning=1.0, form=1.0
    )
    kinds = {
        "main": pd.concat([main, careless]),
        "repeat": main.groupby("annotator").head(2),
        "halo": halo.assign(overall=2.0, meaning=2.0, form=4.0),
        "catch": catch,
    }
    ratings = pd.concat([rows.assign(kind=kind) for kind, rows in kinds.items()], ignore_index=True)
    ratings = ratings.fillna({"prompt_id": ""}).assign(counted=ratings["annotator"] != "careless")

    trials = ratings.sample(frac=1, random_state=seed).reset_index(drop=True)
    trials = trials.assign(round=1, position=trials.groupby("annotator").cumcount() + 1, seconds=30.0)
    trials = trials.assign(swapped=trials.index % 2 == 0, submitted_at="2026-03-01T10:00:00Z")
    annotators = pd.DataFrame({"annotator": [*people, "careless"]}, columns=COLUMNS["annotators"]).fillna("")
    annotators = annotators.assign(seat=[*range(1, 7), 2], state="finished", counted=annotators.index < 6)
    annotators.loc[6, ["decision", "reason"]] = "excluded", "failed every catch pair"
    pairs = ratings.drop_duplicates("pair_id").reindex(columns=COLUMNS["pairs"]).reset_index(drop=True)
    strata = pd.qcut(scores.set_index("pair_id")["strong"], 4, labels=False) + 1
    pairs = pairs.assign(stratum=pairs["pair_id"].map(strata).astype("Int64"), left_out="")
    pairs = pairs.assign(prompt="Name a colour.", model_a="one", model_b="two")
    pairs = pairs.assign(response_a="**Red**, says " + pairs["pair_id"], response_b="Blue.")
    usual = {
        "format": FORMAT,
        "simulated": True,
        "finished": True,
        "settings": {"design": {"stratify_by": "strong"}},
        "admission": "an open link",
        "metrics": {"strong": {"signature": "strong|v1", "note": ""}},
    }
    ratings, trials = ratings[COLUMNS["ratings"] + SCALES], trials[COLUMNS["trials"]]
    decisions = annotators.query("decision != ''").rename(columns={"decision": "action"})
    decisions = decisions.reindex(columns=COLUMNS["decisions"], fill_value="")
    return Bundle(
        ratings, trials, annotators.assign(checks_failed=0), pairs, scores, decisions, usual | manifest
    )
