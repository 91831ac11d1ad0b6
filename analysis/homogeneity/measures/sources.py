"""Summaries against their source. The values here are similarities, and an article is a prompt."""

import numpy as np
import pandas as pd
from scipy import special

from analysis.homogeneity.measures.resemblance import model_means
from analysis.stats.resampling import LEVEL

SOURCE_METRICS = ("jaccard", "word_cosine")
MIN_ARTICLES = 4


def source_tables(scores: pd.DataFrame, frame: pd.DataFrame, models: list[str]) -> dict[str, pd.DataFrame]:
    """`scores` has a column for each metric, and the index of the responses that have a source."""
    scores, frame = scores.dropna(axis=1, how="all"), frame.loc[scores.index]
    if scores.empty:
        return {}
    keys = ["prompt_id", "model", "sample"]
    each = frame[keys].join(scores).sort_values(keys, ignore_index=True)
    groups = each.melt(keys, var_name="metric").dropna().groupby(["metric", "prompt_id", "model"], sort=False)
    curves = groups["value"].agg(samples="size", mean="mean", sd="std").reset_index()
    variance = curves["sd"].pow(2).groupby([curves["metric"], curves["model"]]).mean()
    between = curves.groupby(["metric", "model"])["mean"].std()
    spreads = pd.DataFrame({"sd_repeats": np.sqrt(variance), "sd_articles": between})
    means = model_means(scores, frame, models).join(spreads, on=["metric", "model"])
    agreement = pd.concat([_agreement(part) for _, part in curves.groupby("metric", sort=False)])
    return {
        "source_scores": each,
        "source_means": means,
        "source_curves": curves,
        "source_agreement": agreement.reset_index(drop=True),
    }


def _agreement(curves: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r between each two models' curves over the articles they share, with Fisher's interval."""
    wide = curves.pivot(index="prompt_id", columns="model", values="mean")
    a, b = np.triu_indices(wide.shape[1], 1)
    present = wide.notna().to_numpy(int)
    shared, r = (present.T @ present)[a, b], wide.corr(min_periods=MIN_ARTICLES).to_numpy()[a, b]
    with np.errstate(all="ignore"):
        centre, reach = np.arctanh(r.clip(-1, 1)), special.ndtri(1 - LEVEL / 2) / np.sqrt(shared - 3)
        low, high = np.tanh(centre - reach), np.tanh(centre + reach)
    names = {"metric": curves["metric"].iloc[0], "model_a": wide.columns[a], "model_b": wide.columns[b]}
    return pd.DataFrame(names | {"prompts": shared, "pearson": r, "ci_low": low, "ci_high": high})
